"""Renders label text, in the bundled font or a system font that has the script."""

import logging
import subprocess
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from streamtext.geometry import Array

# Inter 4.001, cut down to Latin, Greek, Cyrillic and the reader's symbols, with a ♪ of our own.
BUNDLED = str(Path(__file__).with_name("Inter-SemiBold.ttf"))
# Pillow finds these by name on macOS and Windows; elsewhere fontconfig is asked.
WIDE_FONTS = (
    "Arial Unicode.ttf",
    "Hiragino Sans GB.ttc",
    "msyh.ttc",
    "malgun.ttf",
    "Nirmala.ttf",
    "arial.ttf",
)

log = logging.getLogger(__name__)


@lru_cache(maxsize=64)
def _face(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(name, size)


def _has(name: str, character: str) -> bool:
    try:
        face = _face(name, 16)
    except OSError:
        return False
    return bytes(face.getmask(character)) != bytes(face.getmask("\uffff"))


@cache
def _warn_once() -> None:
    log.warning("no installed font has some of the characters read; install Noto Sans for them")


@cache
def font_for(character: str) -> str:
    if found := next((name for name in (BUNDLED, *WIDE_FONTS) if _has(name, character)), None):
        return found
    query = ["fc-match", "--format=%{file}", f"sans-serif:charset={ord(character):x}"]
    try:
        found = subprocess.run(query, capture_output=True, text=True, check=False).stdout
    except OSError:
        found = ""
    if found and _has(found, character):
        return found
    _warn_once()
    return BUNDLED


@lru_cache(maxsize=2048)
def label_mask(text: str, size: int) -> Array:
    """The text's coverage, with a margin around it. `size` is the font's, in pixels."""
    others = (name for name in map(font_for, text.replace(" ", "")) if name != BUNDLED)
    face = _face(next(others, BUNDLED), size)
    margin, height = round(0.3 * size), round(1.2 * size)
    canvas = Image.new("L", (round(face.getlength(text)) + 2 * margin, height))
    ImageDraw.Draw(canvas).text((margin, round(0.96 * size)), text, 255, face, anchor="ls")
    return np.asarray(canvas)
