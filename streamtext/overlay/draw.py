"""Draws each word's quad and reading on a picture."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from streamtext.geometry import Array
from streamtext.overlay.lettering import label_mask
from streamtext.overlay.placement import Label, Placer, font_size
from streamtext.records import Word
from streamtext.sources.pictures import Picture, load_picture

INK = (22, 17, 14)  # BGR
SHIFT = 4  # bits of sub-pixel precision, so that slow movement is smooth


@lru_cache(maxsize=1024)
def tag(text: str, size: int, colour: tuple[int, int, int]) -> Array:
    """Dark text on a BGR colour, in a dark frame: legible on any background."""
    alpha = label_mask(text, size)[..., None] / 255
    pixels = (alpha * INK + (1 - alpha) * colour).astype(np.uint8)
    return cv2.rectangle(pixels, (0, 0), (pixels.shape[1] - 1, len(pixels) - 1), INK)


def paste(canvas: Array, pixels: Array, left: int, top: int) -> None:
    window = canvas[max(top, 0) :, max(left, 0) :][: len(pixels), : pixels.shape[1]]
    window[:] = pixels[: len(window), : window.shape[1]]


def leader(label: Label) -> Array:
    """The line (2, 2) from the nearest edge of a word to its label."""
    assert label.box
    left, top, width, height = label.box
    quad = label.outline
    middles = (quad + np.roll(quad, 1, axis=0)) / 2
    start = middles[np.hypot(*(middles - (left + width / 2, top + height / 2)).T).argmin()]
    return np.array([start, start.clip((left, top), (left + width, top + height))])


def _stroke(canvas: Array, points: Array, colour: tuple[int, int, int], thickness: int) -> None:
    fixed = [((points - 0.5) * 2**SHIFT).round().astype(np.int32)]
    cv2.polylines(canvas, fixed, len(points) > 2, INK, thickness + 2, cv2.LINE_AA, SHIFT)
    cv2.polylines(canvas, fixed, len(points) > 2, colour, thickness, cv2.LINE_AA, SHIFT)


class Overlay:
    """Use one for each source: it keeps labels steady from frame to frame."""

    def __init__(self) -> None:
        self._placer = Placer()

    def draw(self, image: Picture, words: Sequence[Word]) -> Array:
        """An annotated copy of a picture, in BGR."""
        canvas = load_picture(image)
        height, width = canvas.shape[:2]
        thickness = max(round(font_size(width, height) / 12), 1)
        labels = self._placer.place(words, width, height)
        for label in labels:
            if label.far:
                _stroke(canvas, leader(label), label.colour[::-1], max(thickness // 2, 1))
            _stroke(canvas, label.outline, label.colour[::-1], thickness)
        for label in labels:
            if label.box:
                paste(canvas, tag(label.word.text, label.size, label.colour[::-1]), *label.box[:2])
        return canvas
