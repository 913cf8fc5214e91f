"""What every detector and reader is and gives."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from streamtext.geometry import EVERYWHERE, Array
from streamtext.records import Word, to_quad

if TYPE_CHECKING:
    from streamtext.text.lattice import Reading


class Reader(Protocol):
    def read(
        self, image: Array, quads: Array, tight: bool = True, stretch: float = 1.0
    ) -> list[list[Reading]]:
        """The words in each quad. A tight quad hugs the ink; any other has margins already."""


@dataclass(frozen=True)
class Detection:
    quad: Array
    reading: Reading
    confidence: float  # that there is a word here and that it is read right


class Detector(Protocol):
    def detect(self, image: Array, reader: Reader, wanted: Array = EVERYWHERE) -> list[Detection]:
        """The words of a BGR picture, doubtful ones too. Several threads may call it at once.

        Words away from the `wanted` boxes may be left out or broken.
        """


def sure_words(detections: list[Detection], least: float) -> list[Word]:
    sure = (found for found in detections if found.confidence >= least)
    return [Word(f.reading.text, round(f.confidence, 3), to_quad(f.quad)) for f in sure]
