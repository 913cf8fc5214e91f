"""Splits a field's pixels into ink and background, to tell a new value from an occlusion."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from streamtext import geometry
from streamtext.fields.extent import channel_max, columns_of
from streamtext.geometry import Array

ROWS = 28  # of the text's band
STROKE = np.ones((11, 11), np.uint8)  # wider than any stroke
AROUND_INK = np.ones((9, 57), np.uint8)  # as far as another digit would reach
MIN_INK = 0.45  # the share of the text's contrast from which a pixel is ink
MIN_DISTURBANCE = 0.22  # the share of it by which the ground must change to count
MIN_OCCLUDED = 30  # pixels of changed ground: about one segment of a digit
MIN_STROKE = 6  # pixels of ink that count as a stroke


class Appearance(NamedTuple):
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


class Occlusion(Enum):
    NONE = auto()
    NEW_GROUND = auto()  # the ground has changed evenly or behind most of the text: new light
    BEHIND = auto()  # a part has changed, and its text has not: a scene behind an overlay
    BESIDE = auto()  # a part has changed, where there was no text and is none
    OPAQUE = auto()  # a part has changed, and so has its text: a hand, glare or shade


def is_light(crop: Array) -> bool:
    """Whether its ink is lighter than its ground. Strokes take up less room than the ground."""
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    return bool(((grey - cv2.medianBlur(grey, len(grey) | 1).astype(np.float32)) ** 3).sum() > 0)


def appearance_of(image: Array, band: Array, light: bool) -> Appearance:
    patch = cv2.GaussianBlur(geometry.cut(image, band, columns_of(band, ROWS), ROWS), (3, 3), 0)
    ground = cv2.morphologyEx(patch, cv2.MORPH_OPEN if light else cv2.MORPH_CLOSE, STROKE)
    return Appearance(patch, channel_max(cv2.absdiff(patch, ground)), ground, light)


def _without_joins(moved: Array, appearance: Appearance, reference: Appearance) -> Array:
    """Drops small changed patches inside the text: thick joins of strokes, taken for ground."""
    inked = cv2.dilate(appearance.strokes | reference.strokes, STROKE[:7, :7]) > 0
    count, numbered, sizes, _ = cv2.connectedComponentsWithStats(moved.view(np.uint8))
    labels: Array = numbered
    outside = np.bincount(labels[~inked], minlength=count) >= MIN_STROKE
    return moved & (outside | (sizes[:, cv2.CC_STAT_HEIGHT] > 0.6 * ROWS))[labels]


def occlusion_of(appearance: Appearance, reference: Appearance) -> Occlusion:
    """Classifies how the ground around the text has changed since the `reference`."""
    limit, strokes = MIN_DISTURBANCE * reference.contrast + 4, reference.strokes > 0
    moved = channel_max(cv2.absdiff(appearance.ground, reference.ground)) > limit
    if moved.sum() < MIN_OCCLUDED or not strokes.any():
        return Occlusion.NONE
    # Only pixels that had the display's colour and no longer have it count. A loose box may take
    # in a moving scene, and a pixel that returns to that colour is being uncovered.
    usual = np.median(reference.ground[strokes], axis=0).astype(np.float32)
    moved &= channel_max(abs(appearance.ground - usual)) > limit
    display = (channel_max(abs(reference.ground - usual)) < 1.5 * limit).view(np.uint8)
    near = (cv2.erode(display, STROKE[:7, :7]) > 0) & (
        cv2.dilate(reference.strokes, AROUND_INK) > 0
    )
    near[:, : len(STROKE) // 2 + 1] = near[:, -len(STROKE) // 2 :] = False  # a bezel shakes in
    if (disturbed := near & _without_joins(moved, appearance, reference)).sum() < MIN_OCCLUDED:
        return Occlusion.NONE
    # New light changes all the ground alike, so an occluder is what differs from the median change.
    change = appearance.ground.astype(np.float32) - reference.ground
    uneven = near & (channel_max(abs(change - np.median(change[near], axis=0))) > limit)
    if uneven.sum() < MIN_OCCLUDED:
        return Occlusion.NEW_GROUND
    ink = near & (appearance.ink > MIN_INK / 2 * appearance.contrast)
    within = cv2.erode(uneven.view(np.uint8), STROKE[:5, :5]) > 0  # without the ink-like rim
    if ink[within].sum() > max(0.5 * strokes[within].sum(), MIN_STROKE):
        if ink[disturbed].sum() > 0.7 * ink.sum():
            return Occlusion.NEW_GROUND
        cores = within & (reference.ink > 0.7 * reference.contrast)
        kept = cores & (channel_max(cv2.absdiff(appearance.pixels, reference.pixels)) < limit)
        if kept.sum() >= 0.5 * cores.sum():
            return Occlusion.BEHIND
    return Occlusion.OPAQUE if strokes[uneven].sum() >= MIN_STROKE else Occlusion.BESIDE


def _inks(appearance: Appearance, others: Sequence[Appearance]) -> tuple[Array, list[Array]]:
    """Each ink map over its contrast, without the `others` that are from a band of another size."""
    alike = (other for other in others if other.ink.shape == appearance.ink.shape)
    return appearance.ink / appearance.contrast, [other.ink / other.contrast for other in alike]


def is_part_of(appearance: Appearance, whole: Appearance) -> bool:
    """Whether it has no stroke that `whole` lacks, as when a digit is dark."""
    ink, others = _inks(appearance, [whole])
    return any((ink - cv2.dilate(o, STROKE[:3, :3]) > MIN_INK).sum() < MIN_STROKE for o in others)


def is_blend_of(appearance: Appearance, neighbours: Sequence[Appearance]) -> bool:
    """Whether its ink lies between theirs everywhere, as that of a half-switched digit does."""
    ink, others = _inks(appearance, neighbours)
    if not others:
        return False
    beyond = abs(ink - ink.clip(np.min(others, axis=0), np.max(others, axis=0)))
    return int((beyond > MIN_INK).sum()) < MIN_STROKE
