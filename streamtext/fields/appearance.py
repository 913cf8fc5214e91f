"""Splits a field's pixels into ink and ground, to tell a new value from a disturbance."""

from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array

ROWS = 28  # of the text's band
STROKE = np.ones((9, 9), np.uint8)  # wider than any stroke
AROUND_INK = np.ones((9, 57), np.uint8)  # as far as another digit would reach
MIN_INK = 0.45  # of the text's contrast
MIN_DISTURBANCE = 0.22  # of the text's contrast, in the ground
MIN_COVER = 30  # pixels of disturbed ground, about a segment
MIN_STROKE = 6  # pixels of ink that count as a stroke


class Look(NamedTuple):
    ink: Array  # (rows, columns), in levels
    ground: Array  # (rows, columns, 3): the picture without its strokes
    light: bool  # the ink is lighter than the ground

    @property
    def contrast(self) -> float:
        return max(float(np.partition(self.ink, -40, axis=None)[-40]), 8.0)

    @property
    def strokes(self) -> Array:
        return (self.ink > MIN_INK * self.contrast).view(np.uint8)


class Cover(Enum):
    NONE = auto()
    VEIL = auto()  # a part of the ground has changed, and text shows there: shade, or a reflection
    NEW_GROUND = auto()  # it has changed behind most of the text
    OPAQUE = auto()  # a hand, or glare


def look_at(image: Array, band: Array, light: bool | None = None) -> Look:
    columns = round(ROWS * float(geometry.widths(band) / geometry.heights(band)))
    patch = cv2.GaussianBlur(geometry.cut(image, band, min(max(columns, 8), 2048), ROWS), (3, 3), 0)
    if light is None:  # strokes take up less room than the ground does
        grey = cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)
        light = bool(((grey - cv2.medianBlur(grey, ROWS - 1).astype(float)) ** 3).sum() > 0)
    ground = cv2.morphologyEx(patch, cv2.MORPH_OPEN if light else cv2.MORPH_CLOSE, STROKE)
    return Look(_largest(cv2.absdiff(patch, ground)), ground, light)


def _largest(colours: Array) -> Array:
    blue, green, red = cv2.split(colours)
    return cv2.max(cv2.max(blue, green), red)


def cover_of(look: Look, clear: Look) -> Cover:
    """What has happened to the ground around the text since it was seen `clear`."""
    limit, strokes = MIN_DISTURBANCE * clear.contrast + 4, clear.strokes
    # A loose box may take in a moving scene beside the display, which has another colour.
    usual = np.median(clear.ground[strokes > 0], axis=0) if strokes.any() else np.zeros(3)
    display = _largest(abs(clear.ground - usual.astype(np.float32))) < 2 * limit
    near = cv2.erode(display.view(np.uint8), STROKE[:5, :5]) > 0
    near &= cv2.dilate(strokes, AROUND_INK) > 0
    disturbed = near & (_largest(cv2.absdiff(look.ground, clear.ground)) > limit)
    if disturbed.sum() < MIN_COVER:
        return Cover.NONE
    # Under new light all of the ground shifts, and a hand is what stands out from that.
    change = look.ground.astype(np.float32) - clear.ground
    uneven = near & (_largest(abs(change - np.median(change[near], axis=0))) > limit)
    ink = near & (look.strokes > 0)
    if uneven.sum() < MIN_COVER:
        return Cover.NEW_GROUND
    if ink[uneven].mean() < 0.5 * ink[near].mean():
        return Cover.OPAQUE
    return Cover.NEW_GROUND if ink[disturbed].sum() > 0.7 * ink.sum() else Cover.VEIL


def has_own_ink(look: Look, *others: Look) -> bool:
    """Whether it has a stroke that none of the others has, as no blend or part of them does."""
    own = look.ink / look.contrast
    for other in others:
        if other.ink.shape == own.shape:
            own = np.minimum(
                own,
                look.ink / look.contrast - cv2.dilate(other.ink, STROKE[:3, :3]) / other.contrast,
            )
    return int((own > MIN_INK).sum()) >= MIN_STROKE
