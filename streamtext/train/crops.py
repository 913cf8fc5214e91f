"""A training crop for the reader, and the steps that all kinds of crop share."""

from dataclasses import dataclass
from enum import IntEnum, auto
from random import Random

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.layouts import READER_HEIGHT, READER_MARGINS, READER_STRETCH
from streamtext.train.material import Material
from streamtext.train.synth import camera, paint

INK_HEIGHT = 26  # of the text in a crop, in pixels
UPSIDE_DOWN_SHARE = 0.03  # steep text is read both ways, and the wrong way should give nothing
ASKEW_SHARE = 0.12
REVERSIBLE = frozenset("01689HIMNOSWXZbdlnopqsuxz")  # upside down, these still look like letters


class Match(IntEnum):
    """How much of a label a reading has to match, since real labels leave things out."""

    EXACT = 0
    SIGNS = auto()  # letters, digits and signs, in any case and with any spaces
    LETTERS = auto()  # letters and digits, in any case and with any signs and spaces
    PLATE = auto()  # exact but for spaces and dashes, with O and 0 as one


@dataclass(frozen=True)
class Sample:
    crop: Array
    text: str
    match: Match = Match.EXACT


def loosen(rng: Random, quad: Array, amount: float = 1.0) -> Array:
    """A tight quad as a detector might report it, with the reader's margins."""
    height = float(geometry.heights(quad))
    aspect = max(float(geometry.widths(quad)) / height, 0.1)
    left, right = (max(rng.gauss(READER_MARGINS[0], 0.15), -0.04) / aspect for _ in range(2))
    top, bottom = (max(rng.gauss(READER_MARGINS[1], 0.1), -0.07) for _ in range(2))
    loose = geometry.portion(
        quad, -left * amount, -top * amount, 1 + right * amount, 1 + bottom * amount
    )
    lean = rng.gauss(0, rng.choice((0.03, 0.03, 0.2))) * height / 2 * amount
    loose += np.outer([1, 1, -1, -1], geometry.along(quad) / (aspect * height) * lean)
    tilt = rng.gauss(0, rng.choice((0.02, 0.05, 0.13))) * amount
    loose += np.outer([1, -1, -1, 1], geometry.down(quad) * tilt)
    return loose + np.array([rng.gauss(0, 0.025 * height) for _ in range(8)], np.float32).reshape(
        4, 2
    )


def now_and_then_askew(rng: Random, quad: Array) -> Array:
    """The quad, or a box around it that the text climbs or falls across, as in a user's crop."""
    if rng.random() > ASKEW_SHARE:
        return quad
    run = geometry.along(quad)
    slope = min(float(geometry.heights(quad) / geometry.widths(quad)), 0.45) * rng.uniform(-1, 1)
    return geometry.enclose(quad, run + slope * np.array([-run[1], run[0]]))


def stretch(rng: Random) -> float:
    """Stretches some crops, as inference does when it reads a doubtful word again."""
    return 1.0 if rng.random() < 0.8 else READER_STRETCH


def film(rng: Random, crop: Array, min_height: int, blur: float) -> Array:
    """Degrades a crop at a lower resolution, as if its text were small in the frame."""
    size = crop.shape[1::-1]
    scale = min(rng.uniform(min_height, 46) / READER_HEIGHT, 1)
    small = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(camera.degrade(rng, small, blur * scale**1.3), size)


def with_room(rng: Random, quad: Array) -> Array:
    """Up to about a text height longer at each end."""
    aspect = float(geometry.widths(quad) / geometry.heights(quad))
    left, right = (rng.choice((0, rng.random(), rng.random())) / aspect for _ in range(2))
    return geometry.portion(quad, -left, 0, 1 + right, 1)


def painted(rng: Random, material: Material, mask: Array, outlined: bool = False) -> Array:
    """A crop's coverage mask, in colour on a plain ground or a photo."""
    ground = paint.shaded(rng, mask.shape, paint.random_colour(rng), rng.choice((0, 6, 18)))
    if outlined or rng.random() < 0.5:
        share = 1.0 if outlined else rng.choice((0.2, 0.4, 1.0))
        photo = material.background(rng, mask.shape[1], mask.shape[0])
        ground = cv2.addWeighted(photo, share, ground, 1 - share, 0)
    crop = paint.paint(rng, ground, mask, INK_HEIGHT, outlined)
    if rng.random() < 0.15:  # glare or shade
        crop = cv2.addWeighted(crop, 1, paint.shaded(rng, mask.shape, (128, 128, 128), 40), 1, -128)
    if rng.random() < 0.12:  # a reflection in glass, or a texture that runs through the letters
        share = rng.uniform(0.1, 0.35)
        photo = material.background(rng, mask.shape[1], mask.shape[0])
        crop = cv2.addWeighted(photo, share, crop, 1 - share, 0)
    return crop


def now_and_then_inverted(rng: Random, crop: Array, text: str) -> Sample:
    """The sample, or rarely the crop upside down with an empty label."""
    telling = [c for c in text if c.isalnum() and c not in REVERSIBLE]
    if len(telling) > 1 and rng.random() < UPSIDE_DOWN_SHARE:
        return Sample(cv2.rotate(crop, cv2.ROTATE_180), "")
    return Sample(crop, text)
