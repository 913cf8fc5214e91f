"""Zhu 2.4: the paper's rules for merging the words of different layers and channels."""

from collections.abc import Callable

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array

# Shares of the smaller box.
SAME_ABOVE = 0.9
SEPARATE_BELOW = 0.3
FULL_SIZE_SEPARATE_BELOW = 0.2
FULL_SIZE_JOINED_ABOVE = 0.5
SIMILAR_HEIGHT = 1.3


def overlaps(boxes: Array) -> tuple[Array, Array]:
    """The areas that pairs of upright boxes share, and each box's own."""
    sides = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(
        boxes[:, None, :2], boxes[:, :2]
    )
    shared = sides.clip(0).prod(axis=2)
    return shared, shared.diagonal()


def _merge_overlapping(
    boxes: Array, separate_below: float, join: Callable[[Array, Array], Array]
) -> Array:
    """Merges each box in turn with the later ones that overlap it, by `join`."""
    shared, area = overlaps(boxes)
    share = shared / np.minimum.outer(area, area)
    free = np.ones(len(boxes), bool)
    merged = []
    for i in geometry.suppress(share > separate_below, -np.arange(len(boxes))):
        members = free & (share[i] > separate_below)
        merged.append(join(boxes[members], share[i, members]))
        free &= ~members
    return np.reshape(merged, (-1, 4))


def _average_or_largest(boxes: Array, shares: Array) -> Array:
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    return boxes[shares * areas > SAME_ABOVE * areas[0] - 1e-6].mean(axis=0)


def _outermost_or_likeliest(boxes: Array, shares: Array) -> Array:
    return geometry.bounds(boxes[shares > FULL_SIZE_JOINED_ABOVE].reshape(-1, 2))


def merged(boxes: Array, small: Array, scores: Array) -> Array:
    """The paper's three rules. `small` marks the boxes of Rs-text; the rest are of Rf-text."""
    rs, rf = boxes[small], boxes[~small][np.argsort(-scores[~small], kind="stable")]
    rs = rs[np.argsort(-overlaps(rs)[1], kind="stable")]
    rs = _merge_overlapping(rs, SEPARATE_BELOW, _average_or_largest)
    rf = _merge_overlapping(rf, FULL_SIZE_SEPARATE_BELOW, _outermost_or_likeliest)
    shared, area = overlaps(np.concatenate([rs, rf]))
    touching = (shared > SEPARATE_BELOW * np.minimum.outer(area, area))[: len(rs), len(rs) :]
    for i, j in np.argwhere(touching):
        heights = rs[i, 3] - rs[i, 1], rf[j, 3] - rf[j, 1]
        if max(heights) < SIMILAR_HEIGHT * min(heights):
            rs[i, 0], rs[i, 2] = min(rs[i, 0], rf[j, 0]), max(rs[i, 2], rf[j, 2])
    return np.concatenate([rs, rf[~touching.any(axis=0)]])
