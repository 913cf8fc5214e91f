"""What detectors and readers are.

`Detector` and `Reader` are all that a user's own stage needs. Our engines offer more, as
`LineDetector` and `WordReader`: word boxes, and the lattices that let views be fused.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from streamtext import geometry
from streamtext.geometry import EVERYWHERE, Array

if TYPE_CHECKING:
    from streamtext.text.lattice import Reading


@runtime_checkable
class Detector(Protocol):
    def detect(self, image: Array) -> Sequence[ArrayLike]:
        """The lines of a BGR picture, as quads that hug the text, clockwise from its top left."""


@runtime_checkable
class Reader(Protocol):
    def read(self, crops: Sequence[Array]) -> Sequence[tuple[str, float]]:
        """The text of each upright BGR crop, and a confidence from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Detection:
    """A line that has been found but not read."""

    quad: Array
    boxes: Array  # (n, 4, 2): where its words may be. Rival boxes overlap
    scores: Array  # (n,): the detector's belief in each box
    evidence: Array | None = None  # (n, len(Evidence)), for the default detector's verifier
    # For each word that may be upright letters one below another: their quads, from the top.
    stacks: tuple[Array, ...] = ()

    def moved(self, matrix: Array) -> Detection:
        quad, boxes = (geometry.transform(points, matrix) for points in (self.quad, self.boxes))
        stacks = tuple(geometry.transform(letters, matrix) for letters in self.stacks)
        return replace(self, quad=quad, boxes=boxes, stacks=stacks)


@dataclass(frozen=True, eq=False)
class WordView:
    """One word as it was read on one picture."""

    quad: Array
    reading: Reading
    confidence: float  # that there is a word here and that it is read right


@runtime_checkable
class LineDetector(Protocol):
    def find_lines(self, image: Array, wanted: Array = EVERYWHERE) -> list[Detection]:
        """The lines of a BGR picture, doubtful ones too. Several threads may call it at once.

        Lines away from the `wanted` boxes may be left out.
        """


@runtime_checkable
class WordReader(Protocol):
    def read_words(
        self, image: Array, quads: Array, tight: bool = True, stretch: float = 1.0
    ) -> list[list[Reading]]:
        """The words in each quad. A tight quad hugs the ink; any other has margins already."""
