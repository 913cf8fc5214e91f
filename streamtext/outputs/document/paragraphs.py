"""Tells, from the lines of one frame, which belong together and where a sentence runs on."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from streamtext.records import Line
from streamtext.text.reading_order import MAX_LEADING, MAX_SIZE_RATIO

MIN_HEADING_RATIO = 1.3  # of the other lines' height
MAX_HEADING_LINES = 2
MIN_FULL_LINE = 0.9  # of the longest, for a sentence to run on into a capital or a digit


def height(line: Line) -> float:
    return max(math.dist(line.quad[0], line.quad[3]), 1)


def _width(line: Line) -> float:
    return max(math.dist(line.quad[0], line.quad[1]), 1)


def continues(above: Line, below: Line) -> bool:
    """Whether `below` is the next line of a paragraph. It is measured along the text's slope."""
    (x, y), (right_x, right_y), width = above.quad[0], above.quad[1], _width(above)
    cos, sin = (right_x - x) / width, (right_y - y) / width
    along = [(u - x) * cos + (v - y) * sin for u, v in below.quad]
    drop = sum((v - y) * cos - (u - x) * sin for u, v in below.quad) / 4 - height(above) / 2
    lower, taller = sorted((height(above), height(below)))
    return (
        taller < MAX_SIZE_RATIO * lower
        and lower / 2 < drop < (1 + MAX_LEADING) * lower
        and min(along) < width
        and max(along) > 0
    )


def blocks(lines: Sequence[Line]) -> list[list[Line]]:
    """Cuts lines that are in reading order into paragraphs and lists."""
    found = [[lines[0]]]
    for above, below in pairwise(lines):
        if not continues(above, below):
            found.append([])
        found[-1].append(below)
    return found


def wraps(block: Sequence[Line]) -> list[bool]:
    """For each line, whether it was broken only because the next word did not fit.

    A list's items may fill their lines too, so a block counts as prose only if one of its full
    lines is followed by a line that begins in lower case.
    """
    room = max(map(_width, block))
    full = [
        _width(above) + _width(below) * (len(below.text.split()[0]) + 2) / len(below.text) > room
        for above, below in pairwise(block)
    ]
    lower = [
        is_full and line.text[0].islower() for is_full, line in zip(full, block[1:], strict=True)
    ]
    return [
        goes_on or (any(lower) and _width(line) > MIN_FULL_LINE * room)
        for goes_on, line in zip(lower, block[:-1], strict=True)
    ] + [False]


def is_heading(block: Sequence[Line], in_view: Sequence[Line]) -> bool:
    """Whether it comes before all the other text in view, and is larger."""
    own = {line.id for line in block}
    others = [height(line) for line in in_view if line.id not in own]
    return (
        len(block) <= MAX_HEADING_LINES
        and bool(others)
        and in_view[0].id in own
        and min(map(height, block)) > MIN_HEADING_RATIO * median(others)
    )
