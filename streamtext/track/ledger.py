"""Builds the `Line` and `Track` records from the lines that each frame shows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from streamtext.records import Frame, Line, Quad, Track, Word, view_quality
from streamtext.track.showing import Shown, Tracked


@dataclass
class _Entry[Item: (Word, Shown)]:
    item: Item  # as last shown
    start: float
    first_frame: int
    quad: Quad  # in its best view
    quality: float = -1.0
    end: float = 0.0
    last_frame: int = 0
    announced: bool = False
    words: dict[int | None, Word] = field(default_factory=dict)  # of a line, by their tracks

    def update(self, frame: Frame, item: Item) -> None:
        fresh = self.quality < 0 or item is not self.item
        if (
            fresh
            and (quality := view_quality(item.quad, item.confidence, *frame.size)) > self.quality
        ):
            self.quality, self.quad = quality, item.quad
        self.item, self.end, self.last_frame = item, frame.time + frame.duration, frame.index

    @property
    def times(self) -> tuple[float, float, int, int]:
        return self.start, self.end, self.first_frame, self.last_frame


class Entries(NamedTuple):
    """The fields of a `FrameResult` that the ledger gives."""

    in_view: tuple[Line, ...] = ()
    announced: tuple[Line, ...] = ()
    ended_lines: tuple[Line, ...] = ()
    ended: tuple[Track, ...] = ()


class Ledger:
    def __init__(self) -> None:
        self._lines: dict[int, _Entry[Shown]] = {}
        self._words: dict[int, _Entry[Word]] = {}
        self._showing: list[_Entry[Shown] | _Entry[Word]] = []
        self._next = 0, 0  # the connection and the number of the frame that should come next

    def enter(self, tracked: Tracked, lines: Sequence[Shown], last: bool = False) -> Entries:
        """`lines` are those of the frame that are reported, in reading order."""
        frame = tracked.frame
        # A frame's duration is a guess until the next one comes.
        for showing in self._showing if (frame.connection, frame.index) == self._next else ():
            showing.end = frame.time
        self._next, self._showing = (frame.connection, frame.index + 1), []
        in_view, announced = [], []
        for line in lines:
            entry = self._enter(frame, line)
            in_view.append(_line(entry, line.quad, line.words))
            if not entry.announced and line.id in tracked.settled:
                entry.announced = True
                announced.append(in_view[-1])
        for piece in tracked.merged:
            if piece in self._lines and not self._lines[piece].announced:
                del self._lines[piece]
        open_lines = {*tracked.open_lines, *(line.id for line in lines)}
        open_words = {*tracked.open_words, *(word.track for line in lines for word in line.words)}
        over = self.close() if last else self.close(open_lines, open_words)
        return over._replace(in_view=tuple(in_view), announced=(*announced, *over.announced))

    def _enter(self, frame: Frame, line: Shown) -> _Entry[Shown]:
        first = frame.time, frame.index
        entry = self._lines.get(line.id) or _Entry(line, *first, line.quad)
        self._lines[line.id] = entry
        entry.update(frame, line)
        self._showing.append(entry)
        for word in line.words:
            assert word.track is not None
            own = self._words.get(word.track) or _Entry(word, *first, word.quad)
            self._words[word.track], entry.words[word.track] = own, word
            own.update(frame, word)
            self._showing.append(own)
        return entry

    def close(
        self, open_lines: Collection[int] = (), open_words: Collection[int | None] = ()
    ) -> Entries:
        """Ends all but the open lines and words. A line that never settled is announced now."""
        announced, lines, tracks = [], [], []
        for entry in [self._lines.pop(i) for i in [*self._lines] if i not in open_lines]:
            words = tuple(entry.words[i] for i in entry.item.tracks if i in entry.words)
            lines.append(_line(entry, entry.quad, words))
            announced += lines[-1:] * (not entry.announced)
        for i in sorted(i for i in self._words if i not in open_words):
            own = self._words.pop(i)
            tracks.append(Track(i, own.item.text, own.item.confidence, *own.times, own.quad))
        return Entries((), tuple(announced), tuple(lines), tuple(tracks))


def _line(entry: _Entry[Shown], quad: Quad, words: tuple[Word, ...]) -> Line:
    line = entry.item
    return Line(line.id, line.text, line.confidence, *entry.times, quad, words, line.crop)
