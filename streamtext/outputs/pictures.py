"""Encodes pictures, and cuts the small crops of words and lines that outputs show."""

import base64

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.records import Line, Word

CROP_HEIGHT = 48
MAX_CROP_WIDTH = 480


def encode(image: Array, suffix: str, quality: int = 92) -> bytes:
    options = () if suffix == ".png" else (cv2.IMWRITE_JPEG_QUALITY, quality)
    return cv2.imencode(suffix, image, options)[1].tobytes()


def word_crop(image: Array, word: Word) -> Array:
    quad = geometry.grow(np.array(word.quad, np.float32), 0.25, 0.15)
    aspect = float(geometry.widths(quad)) / max(float(geometry.heights(quad)), 1)
    return geometry.cut(
        image, quad, min(round(CROP_HEIGHT * aspect) + 1, MAX_CROP_WIDTH), CROP_HEIGHT
    )


def line_crop(line: Line) -> Array:
    """Its best view, reduced if it is higher than a word's crop."""
    rows, columns = line.crop.shape[:2]
    size = max(round(columns * CROP_HEIGHT / rows), 1), CROP_HEIGHT
    return (
        cv2.resize(line.crop, size, interpolation=cv2.INTER_AREA) if rows > size[1] else line.crop
    )


def data_url(crop: Array) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode(crop, ".jpg", 80)).decode()
