"""Puts a frame's words in reading order, and keeps the lines that the user asked for."""

import re
from collections.abc import Sequence

import numpy as np

from streamtext import geometry
from streamtext.records import Word

LINE_GAP = 1.8  # text heights


def arrange(words: Sequence[Word], match: str | None) -> tuple[Word, ...]:
    """Lines run from the top down, and from the left where they share a row."""
    if not words:
        return ()
    quads = geometry.as_quads([word.quad for word in words])
    lines = geometry.text_lines(quads, LINE_GAP)
    if match:
        lines = [line for line in lines if re.search(match, " ".join(words[i].text for i in line))]
    centres, heights = quads.mean(axis=1), geometry.heights(quads)
    levels = [float(np.mean(centres[line, 1])) for line in lines]
    order, row_level, row_end = [], 0.0, -np.inf
    for level, line in sorted(zip(levels, lines, strict=True)):
        if level > row_end:
            row_level, row_end = level, level + 0.5 * heights[line[0]]
        order.append((row_level, centres[line[0], 0], line))
    return tuple(
        Word(words[i].text, words[i].confidence, words[i].quad, number, words[i].track)
        for number, (_, _, line) in enumerate(sorted(order))
        for i in line
    )
