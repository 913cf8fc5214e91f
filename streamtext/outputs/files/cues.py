"""Assembles the words of successive frames into subtitle cues."""

import re
from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np

from streamtext import geometry
from streamtext.records import FrameResult, Word
from streamtext.text.lattice import letters_of, marks_of

LONGEST_BLINK = 3  # frames without its words that do not split a cue
REMNANT = 1 / 3  # of its words; so few, for as long, are those that the next cue has in their place
SHORTEST_CUE = 0.2  # seconds; anything shorter is a fade's leftover
# What tells a subtitle from a logo or a sign, in shares of the picture or in text heights.
MOST_OFF_CENTRE = 0.06
BANDS = ((0.0, 0.18), (0.66, 1.0))
HEIGHTS = (0.015, 0.14)
MOST_SLOPE = 0.06
MOST_DRIFT = 0.5
LEAST_REST = 0.6  # of its frames; a transition may carry a subtitle off
LONGEST_CUE = 30.0  # seconds
USUAL_HEIGHT_RATIO = 1.6


@dataclass
class Cue:
    start: float
    end: float
    last_frame: int
    tracks: set[int | None]
    origins: dict[int | None, np.ndarray] = field(default_factory=dict)
    texts: Counter[str] = field(default_factory=Counter)  # frames for each wording
    height: float = 0.0  # of its text, as a share of the picture's
    most_words: int = 0
    last_whole: int = 0  # the last frame that had more than a remnant of them
    resting: int = 0  # frames on which its words were where they began

    @property
    def text(self) -> str:
        """The fullest of the wordings that lasted, since a word may be missed for a while."""
        lasting = max(self.texts.values()) / 4
        return max(
            self.texts,
            key=lambda text: (self.texts[text] >= lasting, len(letters_of(text)), self.texts[text]),
        )


def _rows(words: tuple[Word, ...]) -> list[list[Word]]:
    """The frame's lines, with those that share a row joined where a missed word parts them."""
    rows: list[list[Word]] = []
    for _, line in groupby(words, key=lambda word: word.line):
        following = list(line)
        if rows:
            ends = geometry.as_quads([rows[-1][-1].quad, following[0].quad])
            if len(geometry.text_lines(ends, gap=4)) == 1:
                rows[-1] += following
                continue
        rows.append(following)
    return rows


def _looks_like_subtitle(row: list[Word], width: int, height: int) -> bool:
    quads = geometry.as_quads([word.quad for word in row])
    left, top, right, bottom = geometry.bounds(quads.reshape(-1, 2)) / (
        width,
        height,
        width,
        height,
    )
    run, rise = geometry.along(quads).sum(axis=0)
    return bool(
        abs((left + right) / 2 - 0.5) < MOST_OFF_CENTRE
        and any(least <= (top + bottom) / 2 <= most for least, most in BANDS)
        and HEIGHTS[0] < np.median(geometry.heights(quads)) / height < HEIGHTS[1]
        and abs(rise) < MOST_SLOPE * run + 0.1 * geometry.heights(quads).max()
    )


def _is_rewording(first: str, second: str) -> bool:
    """Whether two texts differ by no more than a misreading. Other digits are another text."""
    a, b = letters_of(first), letters_of(second)
    return a == b or (
        re.findall(r"\d+", a) == re.findall(r"\d+", b)
        and SequenceMatcher(None, a, b).ratio() > 0.92
    )


class CueBuilder:
    def __init__(self, choose: bool) -> None:
        """With `choose`, only text that looks like a subtitle is taken."""
        self._choose = choose
        self._cues: list[Cue] = []
        self._current: Cue | None = None  # the cue of the previous frame
        self._frame = 0  # the latest
        self._taken = 0  # cues that `take_finished` has gone through
        self._heights: list[float] = []  # of those of them that may be subtitles

    def add(self, result: FrameResult) -> None:
        self._frame = result.frame
        if self._current:
            self._current.end, self._current = result.time, None
        rows = _rows(result.words)
        if self._choose:
            rows = [row for row in rows if _looks_like_subtitle(row, result.width, result.height)]
        if not rows:
            return
        words = [word for row in rows for word in row]
        text = "\n".join(" ".join(word.text for word in row) for row in rows)
        tracks = {word.track for word in words}
        cue = self._cues[-1] if self._cues else None
        if not (
            cue
            and result.frame - cue.last_frame <= LONGEST_BLINK + 1
            and self._continues(cue, tracks, text)
        ):
            if cue:
                cue.origins.clear()
            cue = Cue(result.time, result.time, result.frame, set())
            self._cues.append(cue)
        cue.last_frame, cue.most_words = result.frame, max(cue.most_words, len(words))
        if len(words) > REMNANT * cue.most_words:
            cue.last_whole = result.frame
        elif result.frame - cue.last_whole <= LONGEST_BLINK:
            return
        cue.end = result.time + (result.duration or 1)
        cue.tracks |= tracks
        cue.texts[text] += 1
        quads = geometry.as_quads([word.quad for word in words])
        size = float(np.median(geometry.heights(quads)))
        centres = zip(words, quads.mean(axis=1), strict=True)
        moved = [np.hypot(*(at - cue.origins.setdefault(word.track, at))) for word, at in centres]
        cue.height = size / result.height
        cue.resting += bool(np.median(moved) < MOST_DRIFT * size)
        self._current = cue

    @staticmethod
    def _continues(cue: Cue, tracks: set[int | None], text: str) -> bool:
        """A word that drops out or joins in is the same cue; a word in another's place is not."""
        shared = len(tracks & cue.tracks)
        if shared == min(len(tracks), len(cue.tracks)):
            lines = text.count("\n") == cue.text.count("\n")
            return lines or shared > 0.75 * max(len(tracks), len(cue.tracks))
        words, before = ([*filter(letters_of, wording.split())] for wording in (text, cue.text))
        if len(words) == len(before) and shared == len(tracks) - 1:
            return (letters_of(text), marks_of(text)) == (letters_of(cue.text), marks_of(cue.text))
        return _is_rewording(text, cue.text)

    def take_finished(self) -> list[Cue]:
        """The cues that have ended for good since the last call, judged by those so far."""
        count = len(self._cues)
        if count and self._frame - self._cues[-1].last_frame <= LONGEST_BLINK:
            count -= 1
        cues = [cue for cue in self._cues[self._taken : count] if self._is_plausible(cue)]
        self._taken = count
        self._heights += (cue.height for cue in cues)
        return self._of_usual_height(cues, self._heights)

    def cues(self) -> list[Cue]:
        """All of them, judged by all the others."""
        cues = [cue for cue in self._cues if self._is_plausible(cue)]
        return self._of_usual_height(cues, [cue.height for cue in cues])

    def _is_plausible(self, cue: Cue) -> bool:
        length, rests = cue.end - cue.start, cue.resting > LEAST_REST * cue.texts.total()
        return length >= SHORTEST_CUE and (not self._choose or (rests and length < LONGEST_CUE))

    def _of_usual_height(self, cues: list[Cue], heights: list[float]) -> list[Cue]:
        if not (self._choose and cues):
            return cues
        usual = np.median(heights)
        return [c for c in cues if abs(np.log(c.height / usual)) < np.log(USUAL_HEIGHT_RATIO)]
