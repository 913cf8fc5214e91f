"""Splits a field's pixels into ink and ground, to tell a new value from a disturbance."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from streamtext import geometry
from streamtext.fields.extent import columns_of, largest
from streamtext.geometry import Array

ROWS = 28  # of the text's band
STROKE = np.ones((11, 11), np.uint8)  # wider than any stroke
AROUND_INK = np.ones((9, 57), np.uint8)  # as far as another digit would reach
MIN_INK = 0.45  # of the text's contrast
MIN_DISTURBANCE = 0.22  # of the text's contrast, in the ground
MIN_COVER = 30  # pixels of disturbed ground, about a segment
MIN_STROKE = 6  # pixels of ink that count as a stroke


class Look(NamedTuple):
    pixels: Array  # BGR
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
    NEW_GROUND = auto()  # it has changed evenly, or behind most of the text
    BEHIND = auto()  # a part has changed, and its text has not: a scene behind an overlay
    BESIDE = auto()  # a part has changed, where there was no text and is none
    OPAQUE = auto()  # a part has changed, and so has its text: a hand, glare or shade


def is_light(crop: Array) -> bool:
    """Whether its ink is lighter than its ground. Strokes take up less room than the ground."""
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    return bool(((grey - cv2.medianBlur(grey, len(grey) | 1).astype(np.float32)) ** 3).sum() > 0)


def look_at(image: Array, band: Array, light: bool) -> Look:
    patch = cv2.GaussianBlur(geometry.cut(image, band, columns_of(band, ROWS), ROWS), (3, 3), 0)
    ground = cv2.morphologyEx(patch, cv2.MORPH_OPEN if light else cv2.MORPH_CLOSE, STROKE)
    return Look(patch, largest(cv2.absdiff(patch, ground)), ground, light)


def _without_knots(moved: Array, look: Look, clear: Look) -> Array:
    """Where bold strokes meet, ink passes for ground. Such a patch is small and in the text."""
    inked = cv2.dilate(look.strokes | clear.strokes, STROKE[:7, :7]) > 0
    count, numbered, sizes, _ = cv2.connectedComponentsWithStats(moved.view(np.uint8))
    labels: Array = numbered
    outside = np.bincount(labels[~inked], minlength=count) >= MIN_STROKE
    return moved & (outside | (sizes[:, cv2.CC_STAT_HEIGHT] > 0.6 * ROWS))[labels]


def cover_of(look: Look, clear: Look) -> Cover:
    """What has happened to the ground around the text since it was seen `clear`."""
    limit, strokes = MIN_DISTURBANCE * clear.contrast + 4, clear.strokes > 0
    moved = largest(cv2.absdiff(look.ground, clear.ground)) > limit
    if moved.sum() < MIN_COVER or not strokes.any():
        return Cover.NONE
    # Only the display's own colour counts: a loose box may take in a moving scene beside it, and
    # a return to that colour is a cover that leaves.
    usual = np.median(clear.ground[strokes], axis=0).astype(np.float32)
    moved &= largest(abs(look.ground - usual)) > limit
    display = (largest(abs(clear.ground - usual)) < 1.5 * limit).view(np.uint8)
    near = (cv2.erode(display, STROKE[:7, :7]) > 0) & (cv2.dilate(clear.strokes, AROUND_INK) > 0)
    near[:, : len(STROKE) // 2 + 1] = near[:, -len(STROKE) // 2 :] = False  # a bezel comes and goes
    if (disturbed := near & _without_knots(moved, look, clear)).sum() < MIN_COVER:
        return Cover.NONE
    # Under new light all of the ground shifts, and a hand is what stands out from that.
    change = look.ground.astype(np.float32) - clear.ground
    uneven = near & (largest(abs(change - np.median(change[near], axis=0))) > limit)
    if uneven.sum() < MIN_COVER:
        return Cover.NEW_GROUND
    ink = near & (look.ink > MIN_INK / 2 * look.contrast)
    within = cv2.erode(uneven.view(np.uint8), STROKE[:5, :5]) > 0  # a cover's rim looks like ink
    if ink[within].sum() > max(0.5 * strokes[within].sum(), MIN_STROKE):
        if ink[disturbed].sum() > 0.7 * ink.sum():
            return Cover.NEW_GROUND
        cores = within & (clear.ink > 0.7 * clear.contrast)
        kept = cores & (largest(cv2.absdiff(look.pixels, clear.pixels)) < limit)
        if kept.sum() >= 0.5 * cores.sum():
            return Cover.BEHIND
    return Cover.OPAQUE if strokes[uneven].sum() >= MIN_STROKE else Cover.BESIDE


def _inks(look: Look, others: Sequence[Look]) -> tuple[Array, list[Array]]:
    """As shares of their contrast. A look from before the band was moved cannot be compared."""
    alike = (other for other in others if other.ink.shape == look.ink.shape)
    return look.ink / look.contrast, [other.ink / other.contrast for other in alike]


def is_part_of(look: Look, whole: Look) -> bool:
    """Whether it has no stroke that the other lacks."""
    ink, others = _inks(look, [whole])
    return any((ink - cv2.dilate(o, STROKE[:3, :3]) > MIN_INK).sum() < MIN_STROKE for o in others)


def is_blend_of(look: Look, neighbours: Sequence[Look]) -> bool:
    """Whether its ink lies between theirs everywhere, as that of a half-switched digit does."""
    ink, others = _inks(look, neighbours)
    if not others:
        return False
    beyond = abs(ink - ink.clip(np.min(others, axis=0), np.max(others, axis=0)))
    return int((beyond > MIN_INK).sum()) < MIN_STROKE
