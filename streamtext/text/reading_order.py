"""Puts lines in reading order: down each column, and one column after another."""

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array

MAX_LEADING = 1.5  # text heights between two lines of one paragraph
MAX_SIZE_RATIO = 1.6


def reading_order(quads: Array) -> list[int]:
    if len(quads) < 2:
        return [0] * len(quads)
    boxes = geometry.bounds(quads)
    blocks = _paragraphs(boxes, geometry.heights(quads))
    outlines = np.array([[*boxes[b, :2].min(axis=0), *boxes[b, 2:].max(axis=0)] for b in blocks])
    order = _xy_cut(outlines, np.arange(len(blocks)))
    return [line for block in order for line in blocks[block]]


def _paragraphs(boxes: Array, heights: Array) -> list[list[int]]:
    """Chains of lines, each the only one right below the one before."""
    left, top, right, bottom = boxes.T
    middle = (top + bottom) / 2
    taller, lower = np.maximum.outer(heights, heights), np.minimum.outer(heights, heights)
    below = (left < right[:, None]) & (left[:, None] < right) & (taller < MAX_SIZE_RATIO * lower)
    drop = middle - middle[:, None]
    below &= (drop > lower / 2) & (drop < (1 + MAX_LEADING) * lower)
    nearest = np.where(below, drop, np.inf)
    below &= drop < nearest.min(axis=1, keepdims=True) + lower / 2
    below &= drop < nearest.min(axis=0) + lower / 2
    # A title over two columns belongs to neither.
    below &= (below.sum(axis=1, keepdims=True) == 1) & (below.sum(axis=0) == 1)
    following: dict[int, int] = dict(zip(*np.argwhere(below).T.tolist(), strict=True))
    blocks = [[first] for first in np.flatnonzero(~below.any(axis=0)).tolist()]
    for block in blocks:
        while block[-1] in following:
            block.append(following[block[-1]])
    return blocks


def _xy_cut(boxes: Array, members: Array) -> list[int]:
    """Cuts into rows where a gap runs right across, else into columns, and orders each part."""
    for axis in (1, 0):
        order = members[np.argsort(boxes[members, axis], kind="stable")]
        reached = np.maximum.accumulate(boxes[order, axis + 2])
        cuts = np.flatnonzero(boxes[order[1:], axis] >= reached[:-1]) + 1
        if len(cuts):
            return [i for part in np.split(order, cuts) for i in _xy_cut(boxes, part)]
    return members[np.argsort(boxes[members, 1], kind="stable")].tolist()
