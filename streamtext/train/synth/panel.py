"""A drawn object that bears one line of text, such as a plate or a display."""

from dataclasses import dataclass
from random import Random

import cv2

from streamtext.geometry import Array
from streamtext.train.synth import paint
from streamtext.train.synth.fonts import FontLibrary
from streamtext.train.synth.typeset import Spacing, typeset


@dataclass(frozen=True)
class Panel:
    picture: Array  # BGR, with some of the object's surroundings
    text: str
    line: Array  # the quad that is tight around the text
    outline: Array  # the object's quad


def add_small_print(
    rng: Random,
    fonts: FontLibrary,
    picture: Array,
    text: str,
    box: tuple[int, int, int, int],
    colour: paint.Colour,
) -> None:
    """Fills a box (left, top, right, bottom) with text that is no part of the panel's line."""
    left, top, right, bottom = box
    window = picture[max(top, 0) : bottom, max(left, 0) : right]
    if window.size and (font := fonts.pick_for(rng, text, lambda font: font.common)):
        mask = typeset([text.split()], font, Spacing(), margin=0).mask
        mask = cv2.resize(mask, window.shape[1::-1], interpolation=cv2.INTER_AREA)
        window[:] = paint.blend(window, paint.flat(window.shape, colour), mask)
