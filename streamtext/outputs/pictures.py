"""Annotated pictures, and the small crops of words that other outputs show."""

import base64
from pathlib import Path

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.outputs.output import Output
from streamtext.overlay.draw import Overlay
from streamtext.records import FrameResult, Word

CROP_HEIGHT = 48
BETTER_VIEW = 1.15  # a crop is cut again when a view is this much better
WIDEST_CROP = 480


def encode(image: Array, suffix: str, quality: int = 92) -> bytes:
    options = () if suffix == ".png" else (cv2.IMWRITE_JPEG_QUALITY, quality)
    return cv2.imencode(suffix, image, options)[1].tobytes()


def word_crop(image: Array, word: Word) -> Array:
    quad = geometry.grow(np.array(word.quad, np.float32), 0.25, 0.15)
    aspect = float(geometry.widths(quad)) / max(float(geometry.heights(quad)), 1)
    return geometry.cut(image, quad, min(round(CROP_HEIGHT * aspect) + 1, WIDEST_CROP), CROP_HEIGHT)


def data_url(crop: Array) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode(crop, ".jpg", 80)).decode()


class AnnotatedPicture(Output):
    """Of a video, the frame that holds the most text."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch()  # fails now, not after the whole video
        self._best: tuple[float, FrameResult] | None = None

    def write(self, result: FrameResult) -> None:
        text = sum(word.confidence * len(word.text) for word in result.words)
        if self._best is None or text > self._best[0]:
            self._best = text, result

    def close(self) -> None:
        if self._best:
            result = self._best[1]
            picture = Overlay().draw(result.image, result.words)
            self._path.write_bytes(encode(picture, self._path.suffix.lower()))
        elif self._path.is_file() and not self._path.stat().st_size:
            self._path.unlink()
