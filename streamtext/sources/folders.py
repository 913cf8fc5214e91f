"""The pictures and videos that a folder stands for."""

import os
import re
from pathlib import Path
from typing import NamedTuple

PICTURE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic"),
    *(".heif", ".avif", ".ppm", ".pgm", ".jp2"),
}
MJPEG_SUFFIXES = {".mjpeg", ".mjpg"}
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".f4v", ".ts", ".mts", ".m2ts"),
    *(".mpg", ".mpeg", ".m2v", ".wmv", ".asf", ".3gp", ".3g2", ".ogv", ".gif", ".apng", ".mxf"),
    *(".vob", ".dv", ".y4m", ".h264", ".264", ".h265", ".265", ".hevc", ".dav", *MJPEG_SUFFIXES),
}
MEDIA_SUFFIXES = PICTURE_SUFFIXES | VIDEO_SUFFIXES


class Listing(NamedTuple):
    media: list[Path]  # in natural order
    others: list[Path]


def _natural(path: Path) -> list[str | int]:
    parts = re.split(r"([0-9]+)", str(path).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def list_folder(folder: Path, suffixes: set[str] = MEDIA_SUFFIXES) -> Listing:
    """The files in and below a folder, but for hidden ones.

    A folder that cannot be listed is among the media, so that opening it reports the cause.
    """
    media: list[Path] = []
    others: list[Path] = []
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            (media if path.suffix.lower() in suffixes else others).append(path)
    media += (Path(error.filename) for error in errors)
    return Listing(sorted(media, key=_natural), others)


def media_in(folder: Path, suffixes: set[str] = MEDIA_SUFFIXES) -> list[Path]:
    return list_folder(folder, suffixes).media
