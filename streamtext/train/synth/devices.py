"""What devices draw on a picture: a camera's stamp, a caret and a mouse pointer."""

from random import Random

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.train.synth import paint
from streamtext.train.synth.fonts import FontLibrary
from streamtext.train.synth.phrases import stamp_words
from streamtext.train.synth.typeset import Block, Spacing, typeset

ARROW = (
    np.array([(0, 0), (0, 16), (4, 12.5), (6.5, 18.5), (9, 17.5), (6.5, 11.5), (11.5, 11.5)]) / 18
)


def stamp(rng: Random, fonts: FontLibrary) -> Block:
    while True:
        words, font = stamp_words(rng), fonts.pick(rng)
        able = font.characters.issuperset("".join(words)) and not font.capitals_only
        if able and (font.fixed_pitch or rng.random() < 0.03):
            spacing = Spacing(rng.uniform(0, 0.1), font.glyph("0").advance / font.em)
            return typeset([words], font, spacing)


def add_caret(rng: Random, mask: Array, quad: Array, em: int) -> None:
    """A hairline after the text that is taller than any letter."""
    _, top, right, bottom = geometry.bounds(quad).tolist()
    x, middle, half = right + rng.uniform(0.02, 0.15) * em, (top + bottom) / 2, 0.62 * em
    corners = (int(x), int(middle - half)), (int(x) + rng.randint(0, 2), int(middle + half))
    cv2.rectangle(mask, *corners, (255,), cv2.FILLED)


def add_frame(rng: Random, mask: Array, quad: Array) -> None:
    """The rim of a key or of a scoreboard's cell, around a character."""
    left, top, right, bottom = geometry.bounds(quad).tolist()
    x, y = round((left + right) / 2), round((top + bottom) / 2)
    across, down = (round(max(bottom - top, right - left) * rng.uniform(0.7, 1.2)) for _ in "xy")
    if rng.random() < 0.3:
        cv2.circle(mask, (x, y), max(across, down), (255,), rng.randint(1, 4), cv2.LINE_AA)
    else:
        cv2.rectangle(
            mask, (x - across, y - down), (x + across, y + down), (255,), rng.randint(1, 4)
        )


def add_pointer(rng: Random, crop: Array) -> None:
    rows, columns = crop.shape[:2]
    tip = rng.uniform(-0.2 * rows, columns), rng.uniform(0.2, 0.8) * rows
    outline = (ARROW * rng.uniform(0.6, 1.4) * rows + tip).round().astype(np.int32)
    fill, rim = rng.sample((paint.BLACK, paint.WHITE), 2)
    cv2.fillPoly(crop, [outline], fill, cv2.LINE_AA)
    cv2.polylines(crop, [outline], True, rim, 1, cv2.LINE_AA)
