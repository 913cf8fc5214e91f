"""Fits a band to the text in it, since a reader makes up digits from a blank or a bezel."""

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array

ROWS = 24  # of the band
BEYOND = 6  # extra rows above and below: a bezel's edge reaches them, a character's does not
MIN_EDGE = 0.22  # share of the strongest edges, below which a row or column is blank
WINDOW_STEP = 25  # levels between a display's ground and what is beside it
ROOM = 0.22  # band heights that are left at each end
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_UPRIGHT, _LEVEL = np.ones((ROWS + 3, 1), np.uint8), np.ones((1, 2 * ROWS + 1), np.uint8)


def channel_max(colours: Array) -> Array:
    """The largest of each pixel's three channels."""
    blue, green, red = cv2.split(colours)
    return cv2.max(cv2.max(blue, green), red)


def columns_of(band: Array, rows: int) -> int:
    return min(max(round(rows * float(geometry.widths(band) / geometry.heights(band))), 8), 2048)


def _edges(image: Array, band: Array) -> Array:
    """(ROWS + 2 BEYOND, columns), without straight lines that are longer than a character."""
    tall = geometry.grow(band, 0, BEYOND / ROWS)
    patch = geometry.cut(image, tall, columns_of(band, ROWS), ROWS + 2 * BEYOND)
    smooth = cv2.GaussianBlur(patch, (3, 3), 0)
    edges = channel_max(cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, _NEIGHBOURS))
    upright, level = (
        cv2.morphologyEx(edges, cv2.MORPH_OPEN, line, borderValue=(0,))
        for line in (_UPRIGHT, _LEVEL)
    )
    edges[cv2.dilate(cv2.max(upright, level), _NEIGHBOURS) > edges // 2] = 0
    return edges


def trimmed(image: Array, band: Array) -> Array:
    """The band without its empty ends."""
    strengths = _edges(image, band)[BEYOND + 3 : -BEYOND - 2].max(axis=0)
    inked = np.flatnonzero(strengths >= MIN_EDGE * np.sort(strengths)[-4])
    start, end = np.clip((inked[[0, -1]] + (-ROOM * ROWS, 1 + ROOM * ROWS)) / len(strengths), 0, 1)
    return geometry.portion(band, start, 0, end, 1)


def text_rows(image: Array, band: Array) -> tuple[float, float]:
    """The top and the bottom of the text that runs through a band, in shares of its height."""
    strengths = np.sort(_edges(image, band), axis=1)[:, -3]
    blank = np.flatnonzero(strengths < 1.5 * MIN_EDGE * strengths[BEYOND:-BEYOND].max())
    middle = len(strengths) // 2
    # A segment display's 1 has a gap in its middle.
    top = blank[blank < middle - 3].max(initial=-1) + 2
    bottom = blank[blank > middle + 3].min(initial=len(strengths)) - 1
    return float(top - BEYOND) / ROWS, float(bottom - BEYOND) / ROWS


def window_columns(image: Array, band: Array) -> tuple[float, float]:
    """Where a display's window starts and ends along a band that may reach beyond it."""
    colours = np.median(geometry.cut(image, band, columns_of(band, ROWS), ROWS), axis=0)
    alike = abs(colours - np.median(colours, axis=0)).max(axis=1) < WINDOW_STEP
    steps = np.flatnonzero(abs(colours[2:] - colours[:-2]).max(axis=1) > WINDOW_STEP) + 1
    inside = np.flatnonzero(np.convolve(alike, np.ones(5), "same") == 5)
    if not len(inside):
        return 0.0, 1.0
    # Light may fade along a display, so its window ends only at a step.
    start = steps[steps <= inside[0]].max(initial=-1) + 1
    return start / len(colours), steps[steps >= inside[-1]].min(initial=len(colours)) / len(colours)
