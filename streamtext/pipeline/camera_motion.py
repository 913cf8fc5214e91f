"""Finds what is new in a picture once the camera's own motion has been taken out."""

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.pyramid import Pyramid

FLOW_PIXELS = 140_000
GRID = (12, 7)  # points across and down that are followed
MIN_LEVELS = 20  # by which a new pixel lies outside the range of its neighbours before
NEIGHBOURS = np.ones((3, 3), np.uint8)
MIN_BORDER = 0.05  # of the picture; a thinner strip that comes into view holds no whole word


def _homography(before: Array, after: Array) -> Array:
    """The motion that most of the picture shares, or none if that cannot be told."""
    pyramids = Pyramid(before), Pyramid(after)
    level = pyramids[0].level_within(FLOW_PIXELS)
    first, second = (pyramid[level] for pyramid in pyramids)
    across, down = ((np.arange(n, dtype=np.float32) + 0.5) / n for n in GRID)
    starts = np.dstack(np.meshgrid(across * first.shape[1], down * len(first))).reshape(-1, 2)
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, starts, starts.copy(), winSize=(16, 16), criteria=stop
    )
    starts, ends = ((points[found.ravel() > 0] + 0.5) * 2**level - 0.5 for points in (starts, ends))
    if len(starts) < 4:
        return np.eye(3)
    motion = cv2.findHomography(starts, ends, cv2.RANSAC, 1.0, maxIters=100)[0]
    return np.eye(3) if motion is None else motion


def _excess(before: Array, after: Array) -> Array:
    """How far each pixel of `after` lies outside the range of its 3x3 neighbours in `before`."""
    darker = cv2.subtract(cv2.erode(before, NEIGHBOURS), after)
    return cv2.max(darker, cv2.subtract(after, cv2.dilate(before, NEIGHBOURS)))


def unexplained(before: Array, after: Array) -> Array:
    """A mask of a grey picture's pixels that are no moved or blurred copy of an earlier one's."""
    motion, (rows, columns) = _homography(before, after), after.shape
    moved = cv2.warpPerspective(
        before, motion, (columns, rows), after.copy(), cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT
    )
    excess = cv2.min(_excess(moved, after), _excess(before, after))  # a caption does not move
    new = cv2.threshold(excess, MIN_LEVELS, 255, cv2.THRESH_BINARY)[1]
    border = MIN_BORDER * max(rows, columns)
    old_view = geometry.box(-border, -border, columns + border, rows + border)
    outline = geometry.transform(old_view, motion).clip(-(2**15), 2**15).astype(np.int32)
    return cv2.max(new, cv2.fillConvexPoly(np.full_like(after, 255), outline, (0,)))
