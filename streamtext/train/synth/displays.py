"""Seven-segment and dot-matrix displays, with their unlit parts, units and glare."""

import string
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from random import Random

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.train.synth import paint, phrases
from streamtext.train.synth.fonts import Font, FontLibrary
from streamtext.train.synth.panel import Panel, add_small_print
from streamtext.train.synth.sentences import sentence
from streamtext.train.synth.typeset import Spacing, typeset

HEIGHT = 40  # of a segment digit, in pixels
BORDER = 34
# Segments are lettered clockwise from the top, and g is the middle one. Some digits have two forms.
LIT = {
    **{"0": ("abcdef",), "1": ("bc",), "2": ("abdeg",), "3": ("abcdg",), "4": ("bcfg",)},
    **{"5": ("acdfg",), "6": ("acdefg", "acdefg", "cdefg"), "7": ("abc", "abcf", "abc")},
    **{"8": ("abcdefg",), "9": ("abcdfg", "abcdfg", "abcfg"), "-": ("g",), " ": ("",)},
}
ENDS = {  # (column, row) of both ends, in a cell of 1 by 2
    **{"a": (0, 0, 1, 0), "b": (1, 0, 1, 1), "c": (1, 1, 1, 2), "d": (0, 2, 1, 2)},
    **{"e": (0, 1, 0, 2), "f": (0, 0, 0, 1), "g": (0, 1, 1, 1)},
}
UNITS = ("kWh", "kWh", "kW h", "kW", "kVAh", "V", "A", "Hz", "kg", "m3", "MAX", "HOLD", "AC", "T1")
BACKLIGHTS = (
    *((30, 220, 30), (90, 230, 60), (120, 190, 70), (20, 140, 240), (240, 170, 70)),
    *((150, 165, 150), (120, 135, 125), (175, 175, 175), (245, 220, 205), (30, 180, 130)),
)
DIODES = ((40, 40, 255), (40, 40, 255), (60, 255, 80), (20, 170, 255), (255, 200, 90), paint.WHITE)


@dataclass(frozen=True)
class Segments:
    """One design of digit, in pixels."""

    width: int
    stroke: float
    gap: float  # between the tips of two segments
    tip: float  # the length of a segment's pointed end, in half strokes
    variety: int  # chooses among a digit's forms

    @cached_property
    def _outlines(self) -> dict[str, Array]:
        half = self.stroke / 2
        cell = self.width - self.stroke, (HEIGHT - self.stroke) / 2
        outlines = {}
        for name, ends in ENDS.items():
            start, end = np.reshape(ends, (2, 2)) * cell + half - 0.5
            along = np.sign(end - start)
            start, end = start + along * self.gap, end - along * self.gap
            tip, side = along * half * self.tip, along[::-1] * (half - 0.4)
            corners = [start + tip + side, end - tip + side, end, end - tip - side]
            outlines[name] = (np.array([start, *corners, start + tip - side]) * 8).astype(np.int32)
        return outlines

    def ink(self, character: str) -> Array:
        ink = np.zeros((HEIGHT, self.width), np.uint8)
        for name in LIT[character][self.variety % len(LIT[character])]:
            cv2.fillConvexPoly(ink, self._outlines[name], (255,), cv2.LINE_AA, 3)
        return ink


def _value(rng: Random) -> str:
    roll = rng.random()
    if roll < 0.14:
        return phrases.clock(rng)
    if roll < 0.17:
        return rng.choice("- .").join(f"{rng.randrange(60):02}" for _ in range(rng.randint(2, 3)))
    digits = "".join(rng.choices(string.digits + "1", k=rng.choice((1, 2, 3, 4, 4, 5, 5, 6))))
    if rng.random() < 0.4:
        digits = digits.zfill(rng.randint(4, 8))
    if len(digits) > 1 and rng.random() < 0.65:
        places = min(rng.choice((1, 1, 1, 1, 2, 2, 3)), len(digits) - 1)
        digits = f"{digits[:-places]}.{digits[-places:]}"
    return "-" + digits if rng.random() < 0.08 else digits


def _segment_masks(rng: Random, text: str) -> tuple[Array, Array]:
    """The coverage of the lit segments, and that of all of them."""
    width = round(HEIGHT * rng.uniform(0.36, 0.64))
    stroke = min(HEIGHT * rng.uniform(0.06, 0.16), width / 3.6)
    design = Segments(width, stroke, rng.uniform(-1, 1.5), rng.uniform(0.3, 1), rng.randrange(3))
    spacing, dot = (
        round(rng.uniform(0.9, 2.4) * stroke + 1),
        max(round(stroke * rng.uniform(0.3, 0.6)), 1),
    )
    small_fraction = rng.uniform(0.5, 0.85) if rng.random() < 0.33 else 1
    own_cell = rng.random() < 0.3  # for the point; usually it is squeezed between two digits
    cells = " " * rng.choice((0, 0, 1, 2)) + text
    lit, every = np.zeros((2, HEIGHT + 4, len(cells) * (width + 2 * spacing)), np.uint8)
    x, scale, eight = 0, 1.0, design.ink("8")
    for character in cells:
        if character in ".:":
            room = spacing + 2 * dot if own_cell or character == ":" else rng.randint(0, 2)
            rows = (HEIGHT - dot + rng.randint(-1, 2),) if character == "." else (12, HEIGHT - 12)
            for y in rows:
                cv2.circle(lit, (x + (room - spacing) // 2, y), dot, (255,), -1, cv2.LINE_AA)
            x += room
            scale = small_fraction if character == "." else 1
            continue
        size = round(width * scale), round(HEIGHT * scale)
        for mask, ink in ((lit, design.ink(character)), (every, eight)):
            window = mask[HEIGHT - size[1] : HEIGHT, x : x + size[0]]
            np.maximum(window, cv2.resize(ink, size, interpolation=cv2.INTER_AREA), out=window)
        x += size[0] + spacing
    return lit[:, :x], every[:, :x]


def _add_glare(rng: Random, picture: Array) -> Array:
    """Reflections in the glass, which wash out what lies under them."""
    shape = rng.randint(2, 4), rng.randint(3, 8)
    knots = np.reshape([rng.random() ** 3 for _ in range(shape[0] * shape[1])], shape)
    veil = (knots * rng.uniform(60, 220)).astype(np.uint8)
    veil = cv2.resize(veil, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    light = paint.flat(picture.shape, rng.choice((paint.WHITE, paint.random_colour(rng))))
    return paint.blend(picture, light, veil)


def _lit_up(rng: Random, fonts: FontLibrary, lit: Array, every: Array, text: str) -> Panel:
    """Puts two masks, of the lit parts and of all parts, behind a display's glass."""
    pad_x, pad_y = rng.randint(4, 30), rng.randint(3, 20)
    has_unit = rng.random() < 0.4
    after = pad_x + 24 * has_unit
    border = ((BORDER + pad_y,) * 2, (BORDER + pad_x, BORDER + after))
    lit, every = np.pad(lit, border), np.pad(every, border)
    rows, columns = lit.shape
    left, top, width, height = cv2.boundingRect(lit)
    end = columns - BORDER - after

    liquid_crystal = rng.random() < 0.65
    if liquid_crystal:
        ground = rng.choice(BACKLIGHTS) if rng.random() < 0.8 else paint.random_colour(rng)
        strength = rng.choice((rng.uniform(0.12, 0.4), rng.uniform(0.3, 0.95)))
        dark = paint.random_colour(rng) if rng.random() < 0.3 else paint.BLACK
        colour = dark if paint.luma(ground) - paint.luma(dark) > 70 else paint.BLACK
        colour = colour if paint.luma(ground) > 90 else paint.WHITE
    else:
        ground = rng.uniform(0, 50), rng.uniform(0, 50), rng.uniform(0, 60)
        colour, strength = rng.choice(DIODES), rng.uniform(0.6, 1)
    glass = paint.shaded(rng, lit.shape, ground, rng.choice((3, 10, 22)))
    picture = glass.copy()
    if has_unit:
        y = top + rng.randint(-4, max(height - 10, 0))
        box = end + 1, y, end + rng.randint(14, 26), y + rng.randint(8, 14)
        add_small_print(rng, fonts, picture, rng.choice(UNITS), box, colour)
    for y in (top, top + height // 2) * (pad_x > 16 and rng.random() < 0.4):
        box = BORDER + 2, y, BORDER + pad_x - 4, y + rng.randint(8, 14)
        add_small_print(rng, fonts, picture, rng.choice(UNITS), box, colour)
    for y in (top - 13, top + height + 3):
        if pad_y > 9 and rng.random() < 0.4:
            x = rng.randint(BORDER, end)
            add_small_print(rng, fonts, picture, rng.choice(UNITS), (x, y, x + 24, y + 10), colour)
    cover = cv2.addWeighted(lit, 1, every, rng.choice((0, 1)) * rng.uniform(0.03, 0.2), 0)
    if liquid_crystal and rng.random() < 0.3:  # segments cast a shadow on the reflector
        shadow = np.roll(cv2.blur(lit, (3, 3)), (rng.randint(0, 3), rng.randint(-3, 3)), (0, 1))
        cover = cv2.addWeighted(cover, 1, shadow, rng.uniform(0.15, 0.4), 0)
    elif not liquid_crystal:  # glow
        cover = cv2.addWeighted(cover, 1, cv2.blur(lit, (7, 7)), rng.uniform(0, 0.9), 0)
    picture = paint.blend(picture, paint.flat(lit.shape, colour), cover)
    picture = cv2.addWeighted(picture, strength, glass, 1 - strength, 0)

    case = paint.shaded(rng, lit.shape, paint.random_colour(rng), 15)
    inside = np.s_[BORDER:-BORDER, BORDER:-BORDER]
    if rng.random() < 0.7:
        case[inside] = picture[inside]
        picture = case
    if rng.random() < 0.5:
        picture = _add_glare(rng, picture)
    outline = geometry.box(BORDER, BORDER, columns - BORDER, rows - BORDER)
    return Panel(picture, text, geometry.box(left, top, left + width, top + height), outline)


def segment_display(rng: Random, fonts: FontLibrary) -> Panel:
    text = _value(rng)
    lit, every = _segment_masks(rng, text)
    slope = rng.choice((0, rng.uniform(0.05, 0.2)))
    lean = np.array([[1, -slope, slope * len(lit)], [0, 1, 0]], np.float32)
    size = lit.shape[1] + round(slope * len(lit)), len(lit)
    lit, every = (cv2.warpAffine(mask, lean, size) for mask in (lit, every))
    return _lit_up(rng, fonts, lit, every, text)


@cache
def _small(path: Path, em: int) -> Font:
    return Font(path, em)


def matrix_display(rng: Random, fonts: FontLibrary) -> Panel | None:
    """A font at a few pixels to the em, with each pixel as a dot."""
    text = rng.choice((sentence(rng, rng.randint(3, 14), separators=False), phrases.figure(rng)))
    text = text.upper() if rng.random() < 0.5 else text
    font = fonts.pick_for(rng, text, lambda font: font.common and font.upright)
    if not font or not text.isascii() or not any(map(str.isalnum, text)):
        return None
    em = 16 if font.path.parent.name == "pc" else rng.choice((11, 13, 16))  # pc is a bitmap font
    pixels = typeset([text.split()], _small(font.path, em), Spacing(0.06, 0.45), 0).mask > 90
    pitch = 4 if em < 16 else 3
    dot = np.zeros((pitch, pitch), np.uint8)
    dot[:-1, :-1] = 255
    if pitch == 4 and rng.random() < 0.6:
        dot[:-1:2, :-1:2] = 110  # round
    every = np.tile(dot, pixels.shape)
    return _lit_up(rng, fonts, np.kron(pixels.astype(np.uint8), dot), every, text)
