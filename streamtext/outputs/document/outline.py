"""Puts a source's pages in order once all are known, and leaves out repeats."""

from collections import defaultdict, deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.archive.matching import letters
from streamtext.outputs.document.page import SAME_MOMENT, Box, Page, bounds, overlap
from streamtext.text.reading_order import reading_order

MIN_DISTINCTIVE = 20  # letters; a shorter text, such as "Yes.", may well be said twice
MAX_RECENT = 256  # passages whose places are remembered


class Part(NamedTuple):
    """A passage, by its page's number in the order of `Outline.add` and its own on that page."""

    page: int
    passage: int
    text: str
    box: Box


@dataclass(frozen=True, slots=True)
class Section:
    start: float
    end: float
    scrolling: bool
    parts: tuple[Part, ...]  # in reading order
    pictured: int  # the page whose picture stands for it


@dataclass(frozen=True, slots=True, eq=False)
class _Summary:
    """What is kept of a page, without its pictures."""

    section: Section
    rank: int
    lines: tuple[tuple[str, Box], ...]

    def covers(self, other: _Summary) -> bool:
        """Whether it has all the other's lines: in the same places, unless both scrolled."""
        anywhere = self.section.scrolling and other.section.scrolling
        return all(
            any(text == own and (anywhere or overlap(box, place)) for own, place in self.lines)
            for text, box in other.lines
        )


def _wording(text: str) -> str:
    """The form in which texts are compared: without punctuation, unless they hold a number."""
    return text if any(map(str.isdigit, text)) else letters(text)


class Outline:
    def __init__(self) -> None:
        self._pages: list[_Summary] = []

    def add(self, page: Page) -> Section:
        """Returns the page as a section of its own."""
        number = len(self._pages)
        parts = tuple(Part(number, i, _wording(p.text), p.box) for i, p in enumerate(page.passages))
        section = Section(page.start, page.end, page.scrolling, parts, number)
        lines = tuple((_wording(e.line.text), bounds(e.shown.quad)) for e in page.entries)
        self._pages.append(_Summary(section, page.rank, lines))
        return section

    def sections(self) -> list[Section]:
        pages = sorted(self._pages, key=lambda page: (page.section.start, page.rank))
        groups: list[list[Section]] = []
        for page in _without_standing_text(_without_revisits(pages)):
            if not (groups and _joins(groups[-1][0], page)):
                groups.append([])
            groups[-1].append(page)
        return [_merged(group) for group in groups]


def _without_revisits(pages: list[_Summary]) -> list[Section]:
    """Keeps only the first of the fullest showings of a slide or a headline that is repeated."""
    kept: set[_Summary] = set()
    holding: defaultdict[str, list[_Summary]] = defaultdict(list)
    for page in sorted(pages, key=lambda page: -len(page.lines)):
        texts = [text for text, _ in page.lines]
        candidates = min((holding[text] for text in texts), key=len)
        if sum(map(len, texts)) < MIN_DISTINCTIVE or not any(c.covers(page) for c in candidates):
            kept.add(page)
            for text in texts:
                holding[text].append(page)
    return [page.section for page in pages if page in kept]


def _without_standing_text(pages: list[Section]) -> list[Section]:
    """Drops a passage that equals the last one in its place, such as a logo that blinks at cuts."""
    recent: deque[Part] = deque(maxlen=MAX_RECENT)  # the latest first

    def is_new(part: Part) -> bool:
        return part.text != next((old.text for old in recent if overlap(old.box, part.box)), None)

    kept = []
    for page in pages:
        if page.scrolling:
            kept.append(page)
            continue
        if parts := tuple(filter(is_new, page.parts)):
            kept.append(replace(page, parts=parts))
        recent.extendleft(page.parts)
    return kept


def _joins(first: Section, page: Section) -> bool:
    """Whether both scrolled, or both appeared at one moment and were in view together."""
    if first.scrolling or page.scrolling:
        return first.scrolling and page.scrolling
    overlaps = min(first.end, page.end) - page.start > SAME_MOMENT or first.start == page.start
    return page.start - first.start <= SAME_MOMENT and overlaps


def _merged(pages: list[Section]) -> Section:
    """The page that left first has the picture, since the others were still there."""
    parts = [part for page in pages for part in page.parts]
    if len(pages) > 1 and not pages[0].scrolling:
        quads = geometry.corners(np.array([part.box for part in parts], np.float32))
        parts = [parts[i] for i in reading_order(quads)]
    briefest = min(pages, key=lambda page: page.end)
    end = max(page.end for page in pages) if briefest.scrolling else briefest.end
    return replace(briefest, start=pages[0].start, end=end, parts=tuple(parts))
