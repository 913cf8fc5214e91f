"""Draws each line's outline and reading on a picture."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from streamtext.geometry import Array
from streamtext.overlay.lettering import label_mask
from streamtext.overlay.placement import Colour, Placer, font_size
from streamtext.records import Word
from streamtext.sources.pictures import Picture, load_picture

INK = (22, 17, 14)  # BGR
SHIFT = 4  # bits of sub-pixel precision, so that slow movement is smooth


@lru_cache(maxsize=1024)
def tag(text: str, size: int, colour: Colour) -> Array:
    """Text in a BGR colour on a dark ground: legible on any picture."""
    alpha = label_mask(text, size)[..., None] / 255
    return (alpha * colour + (1 - alpha) * INK).astype(np.uint8)


def paste(canvas: Array, pixels: Array, left: int, top: int) -> None:
    window = canvas[max(top, 0) :, max(left, 0) :][: len(pixels), : pixels.shape[1]]
    window[:] = pixels[: len(window), : window.shape[1]]


def stroke(canvas: Array, quad: Array, colour: Colour, thickness: int) -> None:
    """An outline with a shadow, which shows on a light picture too."""
    for offset, shade in ((1, INK), (0, colour)):
        fixed = [((quad + offset - 0.5) * 2**SHIFT).round().astype(np.int32)]
        cv2.polylines(canvas, fixed, True, shade, thickness, cv2.LINE_AA, SHIFT)


class Overlay:
    """Use one for each source: it keeps labels steady from frame to frame."""

    def __init__(self) -> None:
        self._placer = Placer()

    def draw(self, image: Picture, words: Sequence[Word]) -> Array:
        """An annotated copy of a picture, in BGR."""
        canvas = load_picture(image)
        height, width = canvas.shape[:2]
        thickness = max(font_size(width, height) // 13, 1)
        labels = self._placer.place(canvas, words)
        for label in labels:
            stroke(canvas, label.outline, label.colour[::-1], thickness)
        for label in labels:
            if label.spot and label.box:
                paste(canvas, tag(label.text, label.spot.size, label.colour[::-1]), *label.box[:2])
        return canvas
