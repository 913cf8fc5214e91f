"""Finds each label a spot that covers no word and no other label."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.overlay.lettering import label_mask
from streamtext.records import Word

CELL = 2  # pixels a side, in the map of what is taken, at 720p
RINGS = 7  # of ever further spots
SMALLER = 0.72  # of the font size, tried before a label moves away from its word
# Light, distinct colours on which dark text is legible. RGB.
PALETTE = (
    *((255, 214, 10), (48, 224, 160), (100, 210, 255), (255, 138, 176), (255, 159, 64)),
    *((190, 242, 80), (196, 168, 255), (255, 122, 107), (94, 234, 228), (240, 171, 252)),
)


@dataclass(frozen=True)
class Label:
    word: Word
    outline: Array  # its quad, moved out so that the stroke does not cover the letters
    colour: tuple[int, int, int]
    box: tuple[int, int, int, int] | None  # left, top, width, height; None if there is no room
    size: int = 0  # of the font
    far: bool = False  # it needs a line to its word


def font_size(width: int, height: int) -> int:
    return max(round(math.sqrt(width * height) / 46), 12)


def _outlines(quads: Array, gap: float) -> Array:
    along = geometry.along(quads) / np.maximum(geometry.widths(quads), 1)[:, None]
    down = geometry.down(quads) / np.maximum(geometry.heights(quads), 1)[:, None]
    corners = geometry.box(-0.5 * gap, -gap, 0.5 * gap, gap)
    return quads + corners @ np.stack([along, down], axis=1)


def _spots(quad: Array, size: int, text: str) -> Iterator[tuple[int, float, float, bool]]:
    """Font size, left, top and whether it is far, the best first."""
    left, top, right, bottom = geometry.bounds(quad).tolist()
    small = max(round(size * SMALLER), 10)
    for ring, font in ((0, size), (0, small), *((ring, small) for ring in range(1, RINGS))):
        height, width = label_mask(text, font).shape
        gap = 0.16 * size + ring * (height + 3)
        middle = (top + bottom - height) / 2
        for x in (left, right - width):
            yield font, x, top - gap - height, ring > 0
            yield font, x, bottom + gap, ring > 0
        yield font, right + gap + ring * height, middle, ring > 0
        yield font, left - gap - ring * height - width, middle, ring > 0


class Placer:
    """Remembers each track's spot, so that labels do not hop about."""

    def __init__(self) -> None:
        self._chosen: dict[int | None, int] = {}

    def place(self, words: Sequence[Word], width: int, height: int) -> list[Label]:
        size = font_size(width, height)
        cell = max(round(CELL * size / font_size(1280, 720)), 1)
        taken = np.zeros((height // cell + 1, width // cell + 1), np.uint8)
        quads = _outlines(geometry.as_quads([word.quad for word in words]), 0.13 * size)
        for quad in quads:
            cv2.fillConvexPoly(taken, (quad // cell).astype(np.int32), (1,))

        def claim(text: str, font: int, x: float, y: float) -> tuple[int, int, int, int] | None:
            rows, columns = label_mask(text, font).shape
            left, top = max(min(round(x), width - columns), 0), round(y)
            if top < 0 or top + rows > height or columns > width:
                return None
            window = taken[
                top // cell : (top + rows) // cell + 1, left // cell : (left + columns) // cell + 1
            ]
            if cv2.hasNonZero(window):
                return None
            window[:] = 1
            return left, top, columns, rows

        before, self._chosen = self._chosen, {}
        labels = {}
        # Older tracks choose first, so a newcomer does not push their labels away.
        for i in sorted(range(len(words)), key=lambda i: words[i].track or 0):
            word = words[i]
            colour = PALETTE[(word.track or i + 1) % len(PALETTE)]
            labels[i] = Label(word, quads[i], colour, None)
            spots = list(enumerate(_spots(quads[i], size, word.text)))
            if word.track and (last := before.get(word.track)) is not None:
                was_far = spots[last][1][3]
                spots.sort(key=lambda spot: (was_far and spot[1][3], spot[0] != last))
            for number, (font, x, y, far) in spots:
                if box := claim(word.text, font, x, y):
                    labels[i], self._chosen[word.track] = (
                        Label(word, quads[i], colour, box, font, far),
                        number,
                    )
                    break
        return [labels[i] for i in range(len(words))]
