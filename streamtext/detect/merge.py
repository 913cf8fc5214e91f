"""Zhu 2.4: merges the words that different layers and channels found in one place."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from streamtext import geometry
from streamtext.detect.group import Groups
from streamtext.geometry import Array

SAME_IOU = 0.78
# Shares of the smaller box.
SEPARATE_BELOW = 0.3
SAME_ABOVE = 0.9
FULL_SIZE_SEPARATE_BELOW = 0.2
FULL_SIZE_JOINED_ABOVE = 0.5
SIMILAR_HEIGHT = 1.3


def _overlaps(boxes: Array) -> tuple[Array, Array]:
    """The areas that pairs of upright boxes share, and each box's own."""
    sides = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(
        boxes[:, None, :2], boxes[:, :2]
    )
    shared = sides.clip(0).prod(axis=2)
    return shared, shared.diagonal()


def average_copies(groups: Groups) -> Groups:
    """Words with nearly the same box become one, with their mean box."""
    if not len(groups):
        return groups
    shared, area = _overlaps(groups.boxes)
    same = shared > SAME_IOU * (np.add.outer(area, area) - shared)
    kept = geometry.suppress(same, groups.letters * groups.probabilities)
    members = same[kept]
    support = members.sum(axis=1)
    boxes = (members[..., None] * groups.boxes).sum(axis=1) / support[:, None]
    return replace(groups[kept], boxes=boxes, support=support)


def choose(groups: Groups) -> Array:
    """The indices of the words that win where boxes overlap: the fuller and better attested."""
    shared, area = _overlaps(groups.boxes)
    conflicts = shared > SEPARATE_BELOW * np.minimum.outer(area, area)
    return geometry.suppress(conflicts, groups.letters * groups.probabilities * groups.support**0.5)


def _merged(boxes: Array, separate_below: float, join: Callable[[Array, Array], Array]) -> Array:
    """Each box in turn takes up the later ones that it overlaps."""
    shared, area = _overlaps(boxes)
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


def as_published(boxes: Array, small: Array, scores: Array) -> Array:
    """The paper's three rules. `small` marks the boxes of Rs-text; the rest are of Rf-text."""
    rs, rf = boxes[small], boxes[~small][np.argsort(-scores[~small], kind="stable")]
    rs = rs[np.argsort(-_overlaps(rs)[1], kind="stable")]
    rs = _merged(rs, SEPARATE_BELOW, _average_or_largest)
    rf = _merged(rf, FULL_SIZE_SEPARATE_BELOW, _outermost_or_likeliest)
    shared, area = _overlaps(np.concatenate([rs, rf]))
    touching = (shared > SEPARATE_BELOW * np.minimum.outer(area, area))[: len(rs), len(rs) :]
    for i, j in np.argwhere(touching):
        heights = rs[i, 3] - rs[i, 1], rf[j, 3] - rf[j, 1]
        if max(heights) < SIMILAR_HEIGHT * min(heights):
            rs[i, 0], rs[i, 2] = min(rs[i, 0], rf[j, 0]), max(rs[i, 2], rf[j, 2])
    return np.concatenate([rs, rf[~touching.any(axis=0)]])
