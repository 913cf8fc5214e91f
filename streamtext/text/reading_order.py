"""Puts a frame's words in reading order, and keeps the lines that the user asked for."""

import re
from collections.abc import Sequence

import numpy as np

from streamtext import geometry
from streamtext.records import Word

LINE_GAP = 1.8  # text heights
LINE_FRAMES = 8


def arrange(words: Sequence[Word], match: str | None) -> tuple[Word, ...]:
    return in_lines(words, lines_of(words, match))


def in_lines(words: Sequence[Word], lines: list[list[int]]) -> tuple[Word, ...]:
    return tuple(
        Word(words[i].text, words[i].confidence, words[i].quad, number, words[i].track)
        for number, line in enumerate(lines)
        for i in line
    )


def lines_of(words: Sequence[Word], match: str | None) -> list[list[int]]:
    """They run from the top down, and from the left where they share a row."""
    if not words:
        return []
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
    return [line for _, _, line in sorted(order)]


class Layout:
    """Arranges a stream's words. Lines are worked out anew when the words change, or have aged."""

    def __init__(self, match: str | None) -> None:
        self._match = match
        self._words: Sequence[Word] = ()
        self._cast: list[tuple[int | None, str]] = []
        self._lines: list[list[int]] = []
        self._age = 0
        self._arranged: tuple[Word, ...] = ()

    def arrange(self, words: Sequence[Word]) -> tuple[Word, ...]:
        """The very same words give the very same tuple."""
        if words is not self._words:
            cast = [(word.track, word.text) for word in words]
            self._age += 1
            if cast != self._cast or self._age >= LINE_FRAMES:
                self._lines, self._age = lines_of(words, self._match), 0
            self._words, self._cast, self._arranged = words, cast, in_lines(words, self._lines)
        return self._arranged
