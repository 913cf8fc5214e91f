"""The latest lines of all sources, each with its crop, for the page's list."""

import unicodedata
from collections import OrderedDict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count, takewhile
from threading import Lock
from typing import Any

from streamtext import geometry
from streamtext.outputs.output import Ending, Output
from streamtext.outputs.pictures import data_url, line_crop, word_crop
from streamtext.records import FrameResult, Line, SourceInfo, Track

MAX_GONE = 1000  # entries; those in view are always kept
MAX_EARLIER = 100  # values of one entry
MAX_GAP = 3.0  # seconds between two values of a clock or a counter
MIN_COVER = 0.5  # of the smaller of their quads


@dataclass(eq=False)
class Entry:
    """A line, or a run of lines in one place that differ only in their digits, as a clock's do."""

    id: int
    source: str
    still: bool  # the source is one picture, so times mean nothing
    epoch: float | None  # the Unix time of a live source's time 0
    first: float  # seconds in the source, like `start` and `end`
    line: Line  # the latest of the run
    crop: str = ""
    in_view: bool = False
    earlier: deque[dict[str, Any]] = field(default_factory=lambda: deque(maxlen=MAX_EARLIER))
    serial: int = 0  # of its last change

    def continues_with(self, line: Line) -> bool:
        near = line.start - MAX_GAP < self.line.end and self.line.start < line.end + MAX_GAP
        return near and _is_same_but_for_digits(line, self.line)

    def describe(self) -> dict[str, Any]:
        own = {
            name: getattr(self, name)
            for name in ("id", "source", "still", "epoch", "first", "crop")
        }
        return own | _value(self.line) | {"inView": self.in_view, "earlier": list(self.earlier)}


def _value(line: Line) -> dict[str, Any]:
    return {name: getattr(line, name) for name in ("text", "confidence", "start", "end")}


def _letters(text: str) -> str:
    """Without case or accents, which may be read differently from one tick to the next."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFD", text))).casefold()


def _is_same_but_for_digits(a: Line, b: Line) -> bool:
    if _letters(a.text) != _letters(b.text):
        return False
    return bool(geometry.covers(geometry.as_quads(a.quad), geometry.as_quads(b.quad)) > MIN_COVER)


class Feed(Output):
    def __init__(self, by: str = "line") -> None:
        """`by` is "line" or "word"."""
        self._by = by
        self._entries: OrderedDict[int, Entry] = OrderedDict()  # in the order of their changes
        self._open: dict[str, dict[int, Entry]] = {}  # by source and line id
        self._recent: dict[str, list[Entry]] = {}  # those that a new line may continue
        self._epochs: dict[str, float | None] = {}
        self._stills: set[str] = set()
        self._ids, self._serials = count(1), count(1)
        self._lock = Lock()

    def begin(self, source: SourceInfo) -> None:
        if source.still:
            self._stills.add(source.name)

    def write(self, result: FrameResult) -> None:
        source = result.source
        with self._lock:
            if result.clock and not result.lost:
                self._epochs[source] = result.clock.timestamp() - result.time
            if self._by == "line":
                self._take(source, result.announced, result.in_view, result.ended_lines)
            else:
                words = self._words_as_lines(result)
                new = [word for word in words if word.id not in self._open.get(source, ())]
                self._take(source, new, words, result.ended)
            self._recent[source] = [
                entry
                for entry in self._recent[source]
                if entry.line.id in self._open[source] or result.time - entry.line.end < MAX_GAP
            ]

    def end(self, source: SourceInfo, ending: Ending) -> None:
        with self._lock:
            if self._by == "line":
                self._take(source.name, ending.announced, (), ending.lines)
            else:
                self._take(source.name, (), (), ending.tracks)
            self._stills.discard(source.name)
            for table in (self._open, self._recent, self._epochs):
                table.pop(source.name, None)

    def _words_as_lines(self, result: FrameResult) -> list[Line]:
        lines = []
        for word in result.words:
            entry = self._open.get(result.source, {}).get(word.track or 0)
            known = entry.line if entry and entry.line.text == word.text else None
            start = entry.line.start if entry else result.time
            times = start, result.time + result.duration, result.frame, result.frame
            crop = known.crop if known else word_crop(result.image, word)
            lines.append(
                Line(word.track or 0, word.text, word.confidence, *times, word.quad, (), crop)
            )
        return lines

    def _take(
        self,
        source: str,
        new: Iterable[Line],
        showing: Iterable[Line],
        over: Iterable[Line | Track],
    ) -> None:
        open_entries = self._open.setdefault(source, {})
        self._recent.setdefault(source, [])
        changed = [self._enter(source, line) for line in reversed([*new])]  # the first is on top
        ended = {record.id: record for record in over}
        in_view = {line.id: line for line in showing}
        for line_id, entry in [*open_entries.items()]:
            before = entry.line.text, entry.in_view
            latest = ended.get(line_id)
            entry.line = latest if isinstance(latest, Line) else in_view.get(line_id, entry.line)
            entry.in_view = line_id in in_view and line_id not in ended
            if line_id in ended:
                del open_entries[line_id]
            if line_id in ended or before != (entry.line.text, entry.in_view):
                changed.append(entry)
        for entry in dict.fromkeys(changed):
            entry.crop, entry.serial = data_url(line_crop(entry.line)), next(self._serials)
            self._entries[entry.id] = entry
            self._entries.move_to_end(entry.id)
        if changed:
            gone = [entry.id for entry in self._entries.values() if not entry.in_view]
            for entry_id in gone[:-MAX_GONE]:
                del self._entries[entry_id]

    def _enter(self, source: str, line: Line) -> Entry:
        entry = next((e for e in self._recent[source] if e.continues_with(line)), None)
        if entry is None:
            still, epoch = source in self._stills, self._epochs.get(source)
            entry = Entry(next(self._ids), source, still, epoch, line.start, line)
            self._recent[source].append(entry)
        # A brief line is announced only as it ends, which may be after its successor.
        older, entry.line = sorted((entry.line, line), key=lambda one: one.start)
        entry.first = min(entry.first, line.start)
        if older.text != entry.line.text:
            entry.earlier.append(_value(older))
        if entry.line is line:
            self._open[source].pop(older.id, None)
            self._open[source][line.id] = entry
        return entry

    def since(self, serial: int) -> tuple[list[dict[str, Any]], int]:
        """The entries that have changed, and the serial to pass next time."""
        with self._lock:
            newer = [*takewhile(lambda e: e.serial > serial, reversed(self._entries.values()))]
            return [e.describe() for e in reversed(newer)], newer[0].serial if newer else serial
