"""Readers: from a picture and its quads to readings."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.alphabet import CHARACTERS
from streamtext.nets.layouts import READER_MARGINS, reader_crop
from streamtext.nets.runtime import Network, Runtime
from streamtext.read.decode import Decoder
from streamtext.read.language import Language
from streamtext.read.lattice import Reading

BATCH_COLUMNS = 4096  # bounds the network's memory on a crowded page


class Reader(Protocol):
    def read(
        self, image: Array, quads: Array, tight: bool = True, stretch: float = 1.0
    ) -> list[list[Reading]]:
        """The words in each quad. A tight quad hugs the ink; any other has margins already."""


class LatticeReader:
    """Any network that turns a crop into a CTC lattice."""

    def __init__(
        self, crop: Callable[[Array, Array, float], Array], network: Network, decoder: Decoder
    ) -> None:
        self._crop, self._network, self._decoder = crop, network, decoder

    def read(
        self, image: Array, quads: Array, tight: bool = True, stretch: float = 1.0
    ) -> list[list[Reading]]:
        ends, sides = READER_MARGINS if tight else (0, 0)
        crops = [self._crop(image, geometry.grow(quad, ends, sides), stretch) for quad in quads]
        extras = ends * geometry.heights(quads) / np.maximum(geometry.widths(quads), 1e-3)
        return [
            [_within(reading, extra) for reading in self._decoder.words(lattice)]
            for lattice, extra in zip(self._lattices(crops), extras.tolist(), strict=True)
        ]

    def _lattices(self, crops: list[Array]) -> list[Array]:
        lattices: dict[int, Array] = {}
        for width in sorted({crop.shape[1] for crop in crops}):
            alike = [i for i, crop in enumerate(crops) if crop.shape[1] == width]
            for first in range(0, len(alike), BATCH_COLUMNS // width):
                batch = alike[first : first + BATCH_COLUMNS // width]
                output = self._network(np.stack([crops[i] for i in batch]))
                lattices.update(zip(batch, output, strict=True))
        return [lattices[i] for i in range(len(crops))]


def ctc_reader(runtime: Runtime, language: Language, chars: str | None = None) -> LatticeReader:
    network = runtime("reader")
    decoder = Decoder(CHARACTERS, language, chars)
    return LatticeReader(reader_crop, lambda crops: np.exp(network(crops)), decoder)


def _within(reading: Reading, extra: float) -> Reading:
    """Restates a span of the crop as one of the quad, which is `extra` shorter at each end."""
    start, end = (min(max(x * (1 + 2 * extra) - extra, 0.0), 1.0) for x in reading.span)
    return replace(reading, span=(start, end))
