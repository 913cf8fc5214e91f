"""Gathers a source's lines into pages as they end.

Lines that leave together are a page, so a slide that builds up comes once, in full. Lines that
scroll are followed down their paragraph instead. Every line is on exactly one page.
"""

from bisect import bisect
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import groupby

from streamtext.outputs.document import paragraphs
from streamtext.outputs.document.page import SAME_MOMENT, Box, Entry, Page, Passage, bounds, overlap
from streamtext.outputs.document.stays import UNTIMED, Stay, Stays, View
from streamtext.outputs.document.stills import Stills
from streamtext.records import FrameResult, Line

MAX_WAIT = 4.0  # seconds that a line which has ended waits for the rest of its page
MAX_SCROLLED_LINES = 40  # in one passage
MAX_DEPARTED = 256  # earlier pages whose places are remembered


class PageBuilder:
    def __init__(self, stills: Stills | None) -> None:
        self._stills = stills
        self._stays = Stays()
        self._ended: list[Stay] = []  # not yet on a page
        self._departed: deque[tuple[float, Box]] = deque(maxlen=MAX_DEPARTED)  # end and place
        self._latest: FrameResult | None = None

    def add(self, result: FrameResult) -> list[Page]:
        """The pages that are now complete."""
        self._latest = result
        self._stays.add(result)
        self._close(result.ended_lines)
        if not self._ended:
            return []
        groups = _groups(self._ended)
        ready = [group for group in groups if result.lost or self._is_complete(group, result.time)]
        self._ended = [stay for group in groups if group not in ready for stay in group]
        return self._pages(ready, final=True)

    def finish(self, unfinished: Iterable[Line]) -> list[Page]:
        self._close(unfinished)
        groups, self._ended = _groups(self._ended), []
        return self._pages(groups, final=True)

    def draft(self) -> list[Page]:
        """The pages that the settled lines would make if the source ended now."""
        self._stays.offer_view()
        settled = [stay for stay in self._stays.open.values() if stay.settled]
        return self._pages(_groups(self._ended + settled), final=False)

    def _close(self, lines: Iterable[Line]) -> None:
        for line in lines:
            stay = self._stays.close(line)
            if not stay and self._latest:  # all that is known of its view is its own quad
                stay = Stay(line, line.id, View(replace(self._latest, in_view=(line,)), UNTIMED))
            if stay:
                self._ended.append(stay)

    def _is_complete(self, group: list[Stay], now: float) -> bool:
        """Whether no further line is expected to join these."""
        first, last = min(s.line.end for s in group), max(s.line.end for s in group)
        others = self._stays.open
        if now > last + MAX_WAIT:
            return True
        if group[0].scrolling:
            above = {stay.below for stay in others.values()}
            goes_on = group[-1].below in others or group[0].line.id in above
            return not goes_on or len(group) >= MAX_SCROLLED_LINES
        # An open line that was last seen at about the same time may yet end, and join this page.
        return now > first + SAME_MOMENT and not any(
            stay.settled and abs(stay.line.end - first) <= SAME_MOMENT for stay in others.values()
        )

    def _pages(self, groups: list[list[Stay]], final: bool) -> list[Page]:
        pages = []
        for group in groups:
            if group[0].scrolling:
                pages.append(self._scrolled_page(group))
                continue
            for part in self._by_age(group):
                for view, stays in _by_view(part):
                    pages.append(page := self._still_page(view, stays))
                    if final:
                        self._departed += [(page.end, passage.box) for passage in page.passages]
        return sorted(pages, key=lambda page: (page.start, page.rank))

    def _by_age(self, group: list[Stay]) -> list[list[Stay]]:
        """Splits lines that left together at each time when one replaced an earlier page's text.

        That keeps a footer, which was there all along, off the last slide's page.
        """

        def vacated(stay: Stay) -> float:
            """When the text that was in its place before it left."""
            place, start = bounds(stay.view.lines[stay.line.id].quad), stay.line.start
            ends = (
                end
                for end, box in self._departed
                if end <= start + SAME_MOMENT and overlap(box, place)
            )
            return max(ends, default=0.0)

        splits = sorted(vacated(stay) - SAME_MOMENT for stay in group)
        in_order = sorted(group, key=lambda stay: stay.line.start)
        return [list(part) for _, part in groupby(in_order, lambda s: bisect(splits, s.line.start))]

    def _still_page(self, view: View, stays: list[Stay]) -> Page:
        own = {stay.line.id: stay for stay in stays}
        blocks = paragraphs.blocks([line for line in view.result.in_view if line.id in own])
        ordered = [own[line.id] for block in blocks for line in block]
        wraps = [wraps for block in blocks for wraps in paragraphs.wraps(block)]
        entries = iter(self._entries(view, ordered, wraps))
        passages = [
            Passage(
                tuple(next(entries) for _ in block),
                paragraphs.is_heading(block, view.result.in_view),
            )
            for block in blocks
        ]
        return _page(passages, stays, scrolling=False)

    def _scrolled_page(self, stays: list[Stay]) -> Page:
        """To save pictures, a line shares the view of the one before if that shows it as fully."""
        entries: list[Entry] = []
        views = [stays[0].view]
        for stay in stays[1:]:
            there, best = views[-1].lines.get(stay.line.id), stay.view.lines[stay.line.id]
            views.append(views[-1] if there and len(there.words) >= len(best.words) else stay.view)
        wraps = paragraphs.wraps([stay.line for stay in stays])
        for view, run in groupby(range(len(stays)), views.__getitem__):
            shown = list(run)
            entries += self._entries(view, [stays[i] for i in shown], [wraps[i] for i in shown])
        return _page([Passage(tuple(entries))], stays, scrolling=True)

    def _entries(self, view: View, stays: Sequence[Stay], wraps: Sequence[bool]) -> list[Entry]:
        frame, shown = view.result, [view.lines[stay.line.id] for stay in stays]
        still = None
        if self._stills and view.duration != UNTIMED:
            seconds = 0 if stays[0].scrolling else max(s.line.end - s.line.start for s in stays)
            still = self._stills.take(frame, shown, seconds)
        time, size = frame.time + frame.duration / 2, (frame.width, frame.height)
        return [
            Entry(stay.line, time, size, line, still, runs_on)
            for stay, line, runs_on in zip(stays, shown, wraps, strict=True)
        ]


def _page(passages: list[Passage], stays: list[Stay], scrolling: bool) -> Page:
    frame = stays[0].view.result
    epoch = frame.clock and frame.clock - timedelta(seconds=frame.time)
    return Page(tuple(passages), scrolling, min(stay.rank for stay in stays), epoch)


def _groups(stays: list[Stay]) -> list[list[Stay]]:
    """Lines at rest that left together, and then paragraphs that scrolled."""
    groups: list[list[Stay]] = []
    for stay in sorted((s for s in stays if not s.scrolling), key=lambda s: s.line.end):
        if not groups or stay.line.end > groups[-1][0].line.end + SAME_MOMENT:
            groups.append([])
        groups[-1].append(stay)
    scrolled = {s.line.id: s for s in sorted(stays, key=lambda s: s.rank) if s.scrolling}
    followers = {stay.below for stay in scrolled.values()}
    for first in sorted(scrolled, key=lambda i: i in followers):
        chain: list[Stay] = []
        link: int | None = first
        while link is not None and link in scrolled:
            chain.append(scrolled.pop(link))
            link = chain[-1].below
        groups += [chain] if chain else []
    return groups


def _by_view(stays: list[Stay]) -> Iterator[tuple[View, list[Stay]]]:
    """The view that has most of the lines, with those; then the same for the rest."""
    while stays:
        ids = {stay.line.id for stay in stays}
        views = dict.fromkeys(stay.view for stay in stays)
        view = max(views, key=lambda view: (len(ids & view.lines.keys()), view.duration))
        yield view, [stay for stay in stays if stay.line.id in view.lines]
        stays = [stay for stay in stays if stay.line.id not in view.lines]
