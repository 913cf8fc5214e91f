"""A folder of fonts, one subfolder for each family, as a source of glyph bitmaps."""

import logging
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path
from random import Random

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from streamtext.errors import DataError
from streamtext.geometry import Array

EM = 40  # pixels
MAX_TRIES = 60

SUFFIXES = {".ttf", ".otf", ".woff"}
NOT_LETTERS = re.compile(r"Weather|Symbol|D050000L|Math|7SEGGCHAN|keys", re.IGNORECASE)
SMALL_CAPITALS = re.compile(r"^cinzel|-sc$|unicase")  # which `capitals_only` would miss
HAIRLINE = re.compile(r"Thin|ExtraLight|-[12]00-")
# Faces like Helvetica, Arial, Times and DIN carry most of the world's signs.
COMMON = {
    *("arimo", "barlow", "croscore", "dejavu-core", "freefont-ttf", "inter", "lato", "liberation"),
    *("montserrat", "open-sans", "oswald", "overpass", "roboto", "roboto-condensed", "texgyre"),
    *("source-sans-3", "urw-base35", "jost", "adf-gillius", "pc"),
}
PICTOGRAMS = frozenset("♪♫•■◆●▪★►")
FALLBACKS = ("DejaVuSans.ttf", "FreeSerif.ttf", "FreeSans.ttf", "LiberationSans-Regular.ttf")
COMMON_WEIGHT = 10.0
# The segment and dot faces are drawn often too, since no other family resembles them.
WEIGHTS = dict.fromkeys(COMMON, COMMON_WEIGHT) | {"dseg": 15.0, "doto": 4.0}

logging.getLogger("fontTools").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Glyph:
    ink: Array  # uint8 coverage
    left: int  # of the ink, from the pen
    top: int  # of the ink, from the baseline, negative above it
    advance: float


class Font:
    def __init__(self, path: Path, em: int = EM) -> None:
        self.path = path
        self.em = em
        self.fallback: Font | None = None  # draws the `PICTOGRAMS` that this font lacks
        self._glyphs: dict[str, Glyph] = {}

    @cached_property
    def _face(self) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(self.path, self.em, layout_engine=ImageFont.Layout.BASIC)

    @cached_property
    def characters(self) -> frozenset[str]:
        if self.path.name.startswith("DSEG7"):
            return frozenset("0123456789:.- ")
        with TTFont(self.path, lazy=True) as font:
            return frozenset(chr(code) for code in font.getBestCmap() or () if code < 0x2700)

    @cached_property
    def capitals_only(self) -> bool:
        """Whether the font draws small letters as capitals, which would mislabel them."""

        def shape(character: str) -> Array:
            return cv2.resize(self.glyph(character).ink, (12, 12)).astype(np.float32).ravel() / 255

        differences = [np.abs(shape(c) - shape(c.upper())).mean() for c in "adrgh"]
        return bool(SMALL_CAPITALS.search(self.path.parent.name) or np.median(differences) < 0.16)

    @cached_property
    def fixed_pitch(self) -> bool:
        return self.glyph("i").advance == self.glyph("M").advance

    @cached_property
    def name(self) -> str:
        """The full name, by which other programs find it."""
        with TTFont(self.path, lazy=True) as font:
            return str(font["name"].getDebugName(4))

    @cached_property
    def common(self) -> bool:
        return self.path.parent.name in COMMON

    @cached_property
    def upright(self) -> bool:
        """Neither slanted nor a hairline."""
        return _style_weight(self.path.name) == 1

    @cached_property
    def min_gap(self) -> float:
        """Between words. In a fixed pitch, only a full cell exceeds the gap beside a narrow 1."""
        if self.path.name.startswith("DSEG"):
            return self.glyph("0").advance
        return self.glyph(" ").advance * 0.8

    def can_draw(self, text: str) -> bool:
        return set(text) - self.characters <= (PICTOGRAMS if self.fallback else set())

    def glyph(self, character: str) -> Glyph:
        if character not in self._glyphs:
            if self.fallback and character in PICTOGRAMS and character not in self.characters:
                return self.fallback.glyph(character)
            left, top, right, bottom = map(int, self._face.getbbox(character, anchor="ls"))
            canvas = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
            ImageDraw.Draw(canvas).text((-left, -top), character, 255, self._face, anchor="ls")
            x, y, width, height = cv2.boundingRect(np.asarray(canvas))
            ink = np.array(canvas)[y : y + max(height, 1), x : x + max(width, 1)]
            advance = self._face.getlength(character)
            self._glyphs[character] = Glyph(ink, left + x, top + y, advance)
        return self._glyphs[character]


def is_held_out(path: Path) -> bool:
    """One family in twelve, and one of the two segment designs, is kept for testing."""
    family = path.parent.name
    if family == "dseg":
        return "Modern" in path.name
    return family not in COMMON and zlib.crc32(family.encode()) % 12 == 0


class FontLibrary:
    def __init__(self, folder: Path, held_out: bool = False, em: int = EM) -> None:
        families: dict[str, list[Font]] = {}
        for path in sorted(folder.rglob("*")):
            usable = path.suffix.lower() in SUFFIXES and not NOT_LETTERS.search(path.name)
            if usable and is_held_out(path) == held_out:
                families.setdefault(path.parent.name, []).append(Font(path, em))
        if not families:
            raise DataError(f"{folder}: no fonts; scripts/fetch-fonts.sh fetches them")
        self._families = families
        self.fonts = [font for family in families.values() for font in family]
        named = (Font(path, em) for name in FALLBACKS for path in sorted(folder.glob(f"*/{name}")))
        fallbacks = [font for font in named if font.characters >= PICTOGRAMS]
        for font, fallback in zip(self.fonts, cycle(fallbacks), strict=False):
            font.fallback = fallback
        weights: list[float] = []
        for name, family in families.items():
            styles = np.array([_style_weight(font.path.name) for font in family])
            weights.extend(styles / styles.sum() * WEIGHTS.get(name, 1))
        self._cumulative = np.cumsum(weights).tolist()

    def pick(self, rng: Random) -> Font:
        while True:
            font = rng.choices(self.fonts, cum_weights=self._cumulative)[0]
            if "0" in font.characters:
                return font

    def upright_in(self, families: frozenset[str]) -> list[Font]:
        found = (font for name in sorted(families) for font in self._families.get(name, ()))
        return [font for font in found if font.upright]

    def pick_for(
        self, rng: Random, text: str, suits: Callable[[Font], bool] = lambda _: True
    ) -> Font | None:
        """A font that draws a text as it is spelled, if one is found in a few tries."""
        for _ in range(MAX_TRIES):
            font = self.pick(rng)
            able = font.can_draw(text) and suits(font)
            if able and (text == text.upper() or not font.capitals_only):
                return font
        return None


def _style_weight(name: str) -> float:
    slanted = re.search("italic|oblique", name, re.IGNORECASE)
    return (0.25 if slanted else 1.0) * (0.2 if HAIRLINE.search(name) else 1.0)
