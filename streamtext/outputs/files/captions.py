"""Tells subtitles from logos, signs and scoreboards, by where they are and how they move."""

import math
from dataclasses import dataclass, field
from statistics import median

from streamtext.outputs.files.cues import MAX_CUE, Caption
from streamtext.records import FrameResult, Line, Point

# Shares of the picture.
MAX_OFF_CENTRE = 0.06
MIDDLE = (0.18, 0.66)  # of a wide picture's height, which subtitles keep clear
CORNER = 0.15  # of its width, at each side, where logos are
HEIGHTS = (0.015, 0.14)

MAX_SLOPE = 0.06
MAX_DRIFT = 0.5  # text heights
MIN_RESTING = 0.6  # of its frames; a transition may carry a subtitle off


@dataclass
class _Watch:
    """What the frames have shown of an open line."""

    line: Line
    origins: dict[int | None, Point] = field(default_factory=dict)  # of its words
    frames: int = 0
    resting: int = 0  # frames on which its words were where they began
    tabular: int = 0  # frames on which two more lines rested on its row, as on a scoreboard

    def rests(self, line: Line) -> bool:
        self.line = line
        moves = [
            math.dist(word.quad[0], self.origins.setdefault(word.track, word.quad[0]))
            for word in line.words
        ]
        return median(moves) < MAX_DRIFT * math.dist(line.quad[0], line.quad[3])


class CaptionJudge:
    def __init__(self) -> None:
        self._watches: dict[int, _Watch] = {}
        self._size = 1, 1

    def watch(self, result: FrameResult) -> None:
        self._size = result.width, result.height
        resting = []
        for line in result.in_view:
            watch = self._watches.setdefault(line.id, _Watch(line))
            watch.frames += 1
            if watch.rests(line):
                watch.resting += 1
                resting.append((watch, self.caption(line)))
        inner = [c for _, c in resting if CORNER < (c.left + c.right) / 2 < 1 - CORNER]
        for watch, own in resting:
            if _is_centred(own):
                row = sum(own.top < (c.top + c.bottom) / 2 < own.bottom for c in inner)
                watch.tabular += row > 2

    def caption(self, line: Line) -> Caption:
        xs, ys = zip(*line.quad, strict=True)
        width, height = self._size
        box = min(xs) / width, min(ys) / height, max(xs) / width, max(ys) / height
        return Caption(line.start, line.end, line.text, *box)

    @property
    def open_captions(self) -> list[Caption]:
        return [self.caption(watch.line) for watch in self._watches.values()]

    def judge(self, line: Line) -> tuple[bool, bool]:
        """Whether a line that has ended behaved as subtitles do, and was placed as they are."""
        watch, caption = self._watches.pop(line.id, None) or _Watch(line), self.caption(line)
        (x0, y0), (x1, y1) = line.quad[:2]
        behaves = (
            abs(y1 - y0) < MAX_SLOPE * (x1 - x0) + 0.1 * math.dist(line.quad[0], line.quad[3])
            and HEIGHTS[0] < caption.height < HEIGHTS[1]
            and watch.resting > MIN_RESTING * watch.frames
            and line.end - line.start < MAX_CUE
        )
        upright = self._size[1] > self._size[0]  # a phone's captions may be at any height
        clear = upright or not MIDDLE[0] < (caption.top + caption.bottom) / 2 < MIDDLE[1]
        return behaves, clear and _is_centred(caption) and watch.tabular < watch.frames / 2


def _is_centred(caption: Caption) -> bool:
    return abs((caption.left + caption.right) / 2 - 0.5) < MAX_OFF_CENTRE
