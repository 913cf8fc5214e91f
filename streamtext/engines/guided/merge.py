"""Merges the words that different layers and channels found in one place, for `guided`."""

from dataclasses import replace

import numpy as np

from streamtext import geometry
from streamtext.engines.zhu.group import Groups
from streamtext.engines.zhu.merge import SEPARATE_BELOW, overlaps
from streamtext.geometry import Array

SAME_IOU = 0.78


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
