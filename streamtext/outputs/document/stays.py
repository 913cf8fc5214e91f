"""Follows each line while it is in view: how it moves, and which frame shows it best."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise

from streamtext.outputs.document.paragraphs import continues, height
from streamtext.records import FrameResult, Line

UNTIMED = -1.0  # the duration of a provisional view, which any other replaces
MIN_STEADY = 0.3  # seconds; a briefer view may be part of a transition
MIN_TRAVEL = 0.25  # of the picture, for a line to count as scrolling
MAX_REST = 1 / 3  # of a scrolling line's stay, in any one place
# Seconds out of view after which a line that has not settled is forgotten. It may have been merged
# into another, and then it is never ended.
MAX_UNSETTLED = 60.0


@dataclass(frozen=True, eq=False)
class View:
    """A run of frames with the same text, and one from its middle, away from any fade."""

    result: FrameResult
    duration: float

    @cached_property
    def lines(self) -> dict[int, Line]:
        return {line.id: line for line in self.result.in_view}


@dataclass(eq=False)
class Stay:
    """What is known of a line from its appearance to its end."""

    line: Line  # as last seen
    rank: int  # in the order of appearance, and then of reading
    view: View  # the best
    settled: bool = False
    below: int | None = None  # the id of the next line of its paragraph
    travel: complex = 0  # in pixels, as x + iy
    _resting_at: complex = 0
    _resting_since: float | None = None
    _longest_rest: float = 0.0

    def move_to(self, line: Line, time: float) -> None:
        """Motion is measured on a word, since a line that the picture's edge cuts seems to rest."""
        if line.words and line.words is not self.line.words:
            word = line.words[len(line.words) // 2]
            for before in self.line.words:
                if before.track == word.track:
                    self.travel += complex(*word.quad[0]) - complex(*before.quad[0])
        if self._resting_since is None or abs(self.travel - self._resting_at) > height(line) / 2:
            self._resting_at, self._resting_since = self.travel, time
        self._longest_rest = max(self._longest_rest, time - self._resting_since)
        self.line = line

    def offer(self, view: View) -> None:
        """Keeps the better view: a steady one, then the one with more words, then the longer."""

        def score(view: View) -> tuple[bool, int, float]:
            return view.duration >= MIN_STEADY, len(view.lines[self.line.id].words), view.duration

        self.view = max(self.view, view, key=score)

    @property
    def scrolling(self) -> bool:
        frame = self.view.result
        crossed = math.hypot(self.travel.real / frame.width, self.travel.imag / frame.height)
        length = self.line.end - self.line.start
        return crossed > MIN_TRAVEL and self._longest_rest < MAX_REST * length


class Stays:
    def __init__(self) -> None:
        self.open: dict[int, Stay] = {}
        self._ranks = count()
        self._texts: list[tuple[int, str, int]] = []  # of the current view
        self._start = self._end = 0.0
        self._frames = 0
        # The last two of the view's frames number 1, 2, 4, 8... The earlier of them is always a
        # quarter to half of the way through it, and no other frame has to be kept.
        self._samples: list[FrameResult] = []

    def add(self, result: FrameResult) -> None:
        texts = [(line.id, line.text, len(line.words)) for line in result.in_view]
        if texts != self._texts:
            self.offer_view()
            self._texts, self._start, self._frames, self._samples = texts, result.time, 0, []
            self.open = {
                i: stay
                for i, stay in self.open.items()
                if stay.settled or result.time - stay.line.end < MAX_UNSETTLED
            }
        self._frames, self._end = self._frames + 1, result.time + result.duration
        if self._frames.bit_count() == 1:
            self._samples = [*self._samples[-1:], result]
        for line in result.in_view:
            if line.id not in self.open:
                self.open[line.id] = Stay(line, next(self._ranks), View(result, UNTIMED))
            self.open[line.id].move_to(line, result.time)
        for line in result.announced:
            if line.id in self.open:
                self.open[line.id].settled = True

    def offer_view(self) -> None:
        """Offers the current view to each of its lines, and notes which line is below which."""
        if not self._samples:
            return
        view = View(self._samples[0], self._end - self._start)
        for line, following in pairwise([*view.result.in_view, None]):
            if line and (stay := self.open.get(line.id)):
                stay.offer(view)
                if following and continues(line, following):
                    stay.below = following.id

    def close(self, line: Line) -> Stay | None:
        """Removes and returns an ended line's stay. None if it is unknown or was forgotten."""
        if any(line.id == shown for shown, _, _ in self._texts):
            self.offer_view()
        if stay := self.open.pop(line.id, None):
            stay.line = line
        return stay
