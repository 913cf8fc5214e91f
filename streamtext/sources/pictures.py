"""Still pictures, from files or from memory."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from streamtext import urls
from streamtext.errors import SourceError, TruncatedError
from streamtext.geometry import Array
from streamtext.records import Frame, SourceInfo
from streamtext.settings import Settings
from streamtext.sources.folders import MJPEG_SUFFIXES
from streamtext.sources.source import (
    MAX_PIXELS,
    Source,
    between,
    check_size,
    ends_before_start,
    make_frame,
    reading,
)

Picture = str | os.PathLike[str] | Array | Image.Image

FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
ANIMATED = {"GIF", "PNG"}  # FFmpeg plays these when they have several frames
PAGED = {"TIFF", "WEBP", "AVIF"}
DAMAGED = "damaged picture"

pillow_heif.register_heif_opener()
# `check_size` refuses whatever Pillow would warn of.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, module="PIL")
# Pillow warns of a cut-off TIFF before it raises the error that is reported.
warnings.filterwarnings("ignore", "Corrupt EXIF|Truncated File", module="PIL.TiffImagePlugin")


def check_readable(path: str) -> None:
    if not os.path.lexists(path) and (name := urls.shown(path)) != path:
        raise SourceError(f"{name}: {urls.NOT_A_FILE}")
    try:
        if not Path(path).is_fifo():  # looking would use up a pipe's first bytes
            with open(path, "rb") as file:
                if not file.read(1):
                    raise SourceError(f"{path}: the file is empty")
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from None


def open_still(path: str) -> Image.Image | None:
    """The file as a picture that is not decoded yet, or None if it is something else."""
    # Pillow would take the first frame of a Motion JPEG video for the whole file.
    if Path(path).is_fifo() or Path(path).suffix.lower() in MJPEG_SUFFIXES:
        return None
    with reading(path, DAMAGED):
        try:
            image = Image.open(path, formats=FORMATS)
        except UnidentifiedImageError:
            return None
        except Image.DecompressionBombError:
            limit = f"{MAX_PIXELS // 10**6} megapixels"
            raise SourceError(f"{path}: past the limit of {limit}") from None
    with suppress(Exception):  # FFmpeg gives what there is of a broken animation
        if not (image.format in ANIMATED and getattr(image, "is_animated", False)):
            return image
    image.close()
    return None


def is_one_picture(value: object) -> bool:
    """False for a sequence of pictures, which an array with one more dimension is too."""
    if isinstance(value, np.ndarray):
        return value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4)
    return isinstance(value, Image.Image)


def _flattened(bgra: Array) -> Array:
    """On white, or on black if what is opaque is light, so that the content stays visible."""
    alpha = bgra[..., 3].astype(np.float32) / 255
    colours = np.ascontiguousarray(bgra[..., :3])
    if not alpha.any():  # screen grabbers leave the fourth channel empty
        return colours
    light = np.mean(cv2.mean(colours, cv2.compare(alpha, 0.5, cv2.CMP_GT))[:3]) > 160  # type: ignore[call-overload]
    return cv2.blendLinear(colours, np.full_like(colours, 0 if light else 255), alpha, 1 - alpha)


def _from_pil(image: Image.Image, name: str) -> Array:
    check_size(name, *image.size)
    with reading(name, DAMAGED):
        return _to_bgr(image)


def _to_bgr(image: Image.Image) -> Array:
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:  # or it would only copy
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits
        deep = np.asarray(image, np.float32)
        grey = cv2.normalize(deep, deep.copy(), 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    if image.has_transparency_data:
        return _flattened(cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA))
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)


def _from_array(array: Array) -> Array:
    if (
        array.dtype != np.uint8
        or array.ndim < 2
        or not array.size
        or array.shape[2:] not in [(), (1,), (3,), (4,)]
    ):
        raise SourceError(
            f"a picture is a uint8 array in grey, BGR or BGRA, not {array.dtype} {array.shape}"
        )
    check_size("array", array.shape[1], array.shape[0])
    if array.shape[2:] == (4,):
        return _flattened(array)
    return array.copy() if array.shape[2:] == (3,) else cv2.cvtColor(array, cv2.COLOR_GRAY2BGR)


def load_picture(picture: Picture) -> Array:
    """A new BGR array of the picture as a viewer shows it."""
    if isinstance(picture, np.ndarray):
        return _from_array(picture)
    if isinstance(picture, Image.Image):
        return _from_pil(picture, "picture")
    if not isinstance(picture, str | os.PathLike):
        raise SourceError(f"a picture is a path, an array or a PIL image, not {type(picture)}")
    path = os.fspath(picture)
    check_readable(path)
    image = open_still(path)
    if image is None:
        raise SourceError(f"{path}: not a still picture")
    with image:
        return _from_pil(image, path)


def picture_frame(bgr: Array, index: int = 0, duration: float = 0.0) -> Frame:
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    return make_frame(index, index * duration, duration, grey, bgr.copy)


class PictureFile(Source):
    """One frame, or one for each page of a TIFF and each picture of an animated WebP or AVIF."""

    def __init__(self, image: Image.Image, path: str, settings: Settings) -> None:
        self._image, self._path, self._settings = image, path, settings
        self._reached = 0.0  # the end of the latest page
        with ExitStack() as on_error:
            on_error.callback(image.close)
            self._first = _from_pil(image, path)
            on_error.pop_all()
        if image.format in PAGED and getattr(image, "is_animated", False):
            self.info = SourceInfo(path, start=settings.start)
        else:
            self.info = SourceInfo(path, still=True, path=path)

    def frames(self) -> Iterator[Frame]:
        if self.info.still:
            yield picture_frame(self._first)
            return
        empty = True
        try:
            for frame in between(self._pages(), self._settings.start, self._settings.end):
                empty = False
                yield frame
        except SourceError as error:
            raise (error if empty else TruncatedError(str(error))) from None
        if empty:
            raise ends_before_start(self._path, self._reached)

    def _pages(self) -> Iterator[Frame]:
        """They are not counted first, so that a cut-off file gives those that it has."""
        with reading(self._path, DAMAGED):
            for index, page in enumerate(ImageSequence.Iterator(self._image)):
                bgr = _from_pil(page, self._path) if index else self._first
                duration = (page.info.get("duration") or 1000) / 1000
                yield replace(picture_frame(bgr, index, duration), time=self._reached)
                self._reached += duration

    def close(self) -> None:
        self._image.close()
