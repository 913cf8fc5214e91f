"""Tells subtitles from logos, signs and scoreboards, by where they are and how they move."""

import math
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from streamtext.outputs.document.page import bounds
from streamtext.outputs.files.cues import MAX_CUE, Caption
from streamtext.outputs.output import MAX_UNANNOUNCED_ABSENCE
from streamtext.records import FrameResult, Line, Point

# Shares of the picture.
MAX_OFF_CENTRE = 0.06
MIDDLE = (0.18, 0.66)  # of a wide picture's height, which subtitles keep clear
CORNER = 0.15  # of its width, at each side, where logos are
MIN_HEIGHT, MAX_HEIGHT = 0.015, 0.14

MAX_SLOPE = 0.06
MAX_DRIFT = 0.5  # text heights
MIN_RESTING = 0.6  # of its frames; a transition may carry a subtitle off


@dataclass
class _Evidence:
    """What the frames have shown of an open line."""

    line: Line
    origins: dict[int | None, Point] = field(default_factory=dict)  # of its words
    announced: bool = False
    at_rest: bool = False  # on the latest frame that showed it
    frames: int = 0
    resting: int = 0  # frames on which its words were where they began
    tabular: int = 0  # frames on which its row or the next had three lines, as on a scoreboard

    def add(self, line: Line) -> None:
        """Counts a frame that shows it."""
        self.line = line
        moves = [
            math.dist(word.quad[0], self.origins.setdefault(word.track, word.quad[0]))
            for word in line.words
        ]
        self.at_rest = median(moves) < MAX_DRIFT * math.dist(line.quad[0], line.quad[3])
        self.frames += 1
        self.resting += self.at_rest


class Verdict(NamedTuple):
    behaves: bool  # it is level, of a usual height, at rest and brief
    placed: bool  # it is centred, clear of the middle, and no part of a scoreboard


class SubtitleClassifier:
    def __init__(self) -> None:
        self._open: dict[int, _Evidence] = {}
        self._size = 1, 1

    def observe(self, result: FrameResult) -> None:
        self._size = result.width, result.height
        resting = []
        for line in result.in_view:
            evidence = self._open.setdefault(line.id, _Evidence(line))
            evidence.add(line)
            if evidence.at_rest:
                resting.append((evidence, self.caption(line)))
        inner = [c for _, c in resting if CORNER < (c.left + c.right) / 2 < 1 - CORNER]
        centred = [(evidence, own) for evidence, own in resting if _is_centred(own)]
        tabular = [own for _, own in centred if sum(map(own.is_level_with, inner)) > 2]
        for evidence, own in centred:
            evidence.tabular += any(map(own.adjoins, tabular))
        for line in result.announced:
            if line.id in self._open:
                self._open[line.id].announced = True
        recently = result.time - MAX_UNANNOUNCED_ABSENCE
        self._open = {i: e for i, e in self._open.items() if e.announced or e.line.end > recently}

    def caption(self, line: Line) -> Caption:
        (left, top, right, bottom), (width, height) = bounds(line.quad), self._size
        box = left / width, top / height, right / width, bottom / height
        return Caption(line.start, line.end, line.text, *box)

    @property
    def open_captions(self) -> list[Caption]:
        return [self.caption(evidence.line) for evidence in self._open.values()]

    def close(self, line: Line) -> Verdict:
        """Forgets a line that has ended, and says how far it was like a subtitle."""
        evidence, caption = self._open.pop(line.id, None) or _Evidence(line), self.caption(line)
        (x0, y0), (x1, y1) = line.quad[:2]
        behaves = (
            abs(y1 - y0) < MAX_SLOPE * (x1 - x0) + 0.1 * math.dist(line.quad[0], line.quad[3])
            and MIN_HEIGHT < caption.height < MAX_HEIGHT
            and evidence.resting > MIN_RESTING * evidence.frames
            and line.end - line.start < MAX_CUE
        )
        upright = self._size[1] > self._size[0]  # a phone's captions may be at any height
        clear = upright or not MIDDLE[0] < (caption.top + caption.bottom) / 2 < MIDDLE[1]
        placed = clear and _is_centred(caption) and evidence.tabular < evidence.frames / 2
        return Verdict(behaves, placed)


def _is_centred(caption: Caption) -> bool:
    return abs((caption.left + caption.right) / 2 - 0.5) < MAX_OFF_CENTRE
