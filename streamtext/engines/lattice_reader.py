"""Reads the quads of a picture with any network that gives a CTC lattice."""

from dataclasses import dataclass, replace

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.layouts import READER_MARGINS, crop_width
from streamtext.nets.runtime import Cutter, Network
from streamtext.text.decode import Decoder
from streamtext.text.lattice import Reading

BATCH_COLUMNS = 4096  # bounds the network's memory on a crowded page


@dataclass(frozen=True)
class LatticeReader:
    """Any network that turns a crop into a CTC lattice."""

    network: Network
    decoder: Decoder
    height: int
    widths: tuple[int, ...]
    cut: Cutter = geometry.cut_all

    def read_words(
        self, image: Array, quads: Array, tight: bool = True, stretch: float = 1.0
    ) -> list[list[Reading]]:
        outer = geometry.as_quads(with_margins(quads, tight))
        widths = np.array([crop_width(quad, stretch, self.height, self.widths) for quad in outer])
        words: dict[int, list[Reading]] = {}
        for width in sorted(set(widths.tolist())):
            alike = np.flatnonzero(widths == width)
            for first in range(0, len(alike), BATCH_COLUMNS // width):
                batch = alike[first : first + BATCH_COLUMNS // width]
                lattices = self.network(self.cut(image, outer[batch], width, self.height))
                words.update(zip(batch.tolist(), map(self.decoder.words, lattices), strict=True))
        return without_margins([words[i] for i in range(len(quads))], quads, tight)


def with_margins(quads: Array, tight: bool) -> list[Array]:
    return [geometry.grow(quad, *READER_MARGINS) if tight else quad for quad in quads]


def without_margins(words: list[list[Reading]], quads: Array, tight: bool) -> list[list[Reading]]:
    """Restates the spans of the crops as those of the quads."""

    def within(reading: Reading, extra: float) -> Reading:
        start, end = (min(max(x * (1 + 2 * extra) - extra, 0.0), 1.0) for x in reading.span)
        return replace(reading, span=(start, end))

    extras = READER_MARGINS[0] * geometry.heights(quads) / np.maximum(geometry.widths(quads), 1e-3)
    pairs = zip(words, (extras * tight).tolist(), strict=True)
    return [[within(reading, extra) for reading in readings] for readings, extra in pairs]
