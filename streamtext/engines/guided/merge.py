"""Merges the words that different layers and channels found in one place, for `guided`."""

from dataclasses import replace

import numpy as np

from streamtext import geometry
from streamtext.engines.zhu.group import Groups
from streamtext.geometry import Array

SAME_IOU = 0.78
SEPARATE_BELOW = 0.3  # share of the smaller box


def overlaps(boxes: Array) -> tuple[Array, Array]:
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
    shared, area = overlaps(groups.boxes)
    same = shared > SAME_IOU * (np.add.outer(area, area) - shared)
    kept = geometry.suppress(same, groups.letters * groups.probabilities)
    members = same[kept]
    support = members.sum(axis=1)
    boxes = (members[..., None] * groups.boxes).sum(axis=1) / support[:, None]
    return replace(groups[kept], boxes=boxes, support=support)


def choose(groups: Groups) -> Array:
    """The indices of the words that win where boxes overlap: with more letters and more layers."""
    shared, area = overlaps(groups.boxes)
    conflicts = shared > SEPARATE_BELOW * np.minimum.outer(area, area)
    return geometry.suppress(conflicts, groups.letters * groups.probabilities * groups.support**0.5)
