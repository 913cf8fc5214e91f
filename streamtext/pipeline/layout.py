"""Keeps the lines that the user asked for, and numbers them in reading order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

lazy import regex

from streamtext import geometry
from streamtext.records import Word
from streamtext.text.pattern import MATCH_TIMEOUT, too_slow
from streamtext.text.reading_order import reading_order
from streamtext.track.showing import Shown

ORDER_FRAMES = 8  # for which the order of lines that only move is kept


@lru_cache(maxsize=4096)
def matches(pattern: str | None, text: str) -> bool:
    try:
        return not pattern or bool(regex.search(pattern, text, timeout=MATCH_TIMEOUT))
    except TimeoutError:
        raise too_slow(str(pattern)) from None


class Layout:
    def __init__(self, match: str | None) -> None:
        self._match = match
        self._given: Sequence[Shown] = ()
        self._ids: list[int] = []
        self._order: list[int] = []
        self._age = 0
        self._arranged: tuple[list[Shown], tuple[Word, ...]] = [], ()

    def arrange(self, lines: Sequence[Shown]) -> tuple[list[Shown], tuple[Word, ...]]:
        """The kept lines in order, and their words. The result for the last list is cached."""
        if lines is self._given:
            return self._arranged
        kept = [line for line in lines if matches(self._match, line.text)]
        ids = [line.id for line in kept]
        self._age += 1
        if ids != self._ids or self._age >= ORDER_FRAMES:
            self._order = reading_order(geometry.as_quads([line.quad for line in kept]))
            self._ids, self._age = ids, 0
        ordered = [
            kept[i]._replace(words=tuple(replace(word, line=number) for word in kept[i].words))
            for number, i in enumerate(self._order)
        ]
        self._given = lines
        self._arranged = ordered, tuple(word for line in ordered for word in line.words)
        return self._arranged
