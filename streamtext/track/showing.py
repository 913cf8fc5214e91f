"""Decides what is reported on a frame: which lines and words, and whether a line has settled."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import line_quad
from streamtext.geometry import Array
from streamtext.records import Frame, Quad, Word, to_quad
from streamtext.track import strip
from streamtext.track.fusion import WordEvidence
from streamtext.track.history import Held
from streamtext.track.ink import CHANGED, GONE, OUTSIDE, Sighting
from streamtext.track.tracklet import PROBATION, Tracklet

# A word is first shown at a confidence of 1 - share * (1 - min_confidence). These are the shares.
DOUBT_AT_ENTRY = 0.6
DOUBT_OF_ONE_VIEW = 0.35  # for a word that was seen once and has gone again, or a lone character
SETTLING_TIME = 0.5  # seconds for which a line's text has to stay the same


class Shown(NamedTuple):
    """A line on one frame."""

    id: int
    text: str  # all of it, even if some is outside the picture
    confidence: float
    quad: Quad
    words: tuple[Word, ...]
    tracks: tuple[int, ...]  # of its words, with those that are out of view
    crop: Array


@dataclass(frozen=True)
class Tracked:
    frame: Frame
    lines: list[Shown]  # in no order; the very same list while nothing changes
    settled: frozenset[int]
    open_lines: frozenset[int]  # the lines and the words that may appear on later frames
    open_words: frozenset[int]
    merged: dict[int, int]  # from the id of a line that proved to be a piece, to that of the whole


class Presenter:
    def __init__(self, min_confidence: float) -> None:
        self._min_confidence = min_confidence
        self._line_ids, self._word_ids = count(1), count(1)
        self._shown: dict[Tracklet, tuple[Sighting, Shown | None]] = {}  # on the latest frame
        self._lines: list[Shown] = []
        self._merged: dict[int, int] = {}

    def is_credible(self, tracklet: Tracklet) -> bool:
        return any(word.confidence >= self._min_confidence for word in tracklet.words)

    def revise(self, tracklet: Tracklet) -> None:
        """Drops the cached `Shown` of a line whose words have changed."""
        self._shown.pop(tracklet, None)

    def merge(self, piece: Tracklet, whole: Tracklet) -> None:
        whole.id = whole.id or piece.id
        if piece.id and whole.id and piece.id != whole.id:
            self._merged[piece.id] = whole.id

    def present(self, held: Held, alive: Collection[Tracklet], latest: Frame) -> Tracked:
        """`alive` are the lines that may yet be shown, and `latest` the tracker's own frame."""
        before, self._shown = self._shown, {}
        for tracklet, sighting in held.sightings.items():
            known = before.get(tracklet)
            if not (known and known[0] is sighting):
                known = sighting, self._line(tracklet, sighting, held.frame)
            self._shown[tracklet] = known
        lines = [line for _, line in self._shown.values() if line]
        if len(lines) != len(self._lines) or any(
            a is not b for a, b in zip(lines, self._lines, strict=True)
        ):
            self._lines = lines
        merged, self._merged = self._merged, {}
        settled = (t for t in held.sightings if _has_settled(t, latest, self._min_confidence))
        return Tracked(
            held.frame,
            self._lines,
            frozenset(t.id for t in settled if t.id),
            frozenset(t.id for t in alive if t.id),
            frozenset(word.id for t in alive for word in t.rivals if word.id),
            merged,
        )

    def _is_sure(self, word: WordEvidence, tracklet: Tracklet, frame: Frame) -> bool:
        """Whether to show a word. A video gives clutter many tries, so new words need more."""
        doubt = 1 - self._min_confidence
        if frame.duration and self._min_confidence and not (word.id or tracklet.follows_change):
            seen_once = len(word) == 1 and not (tracklet.visible or tracklet.resting)
            lone = len(tracklet.letters) == 1
            doubt *= DOUBT_OF_ONE_VIEW if seen_once or lone else DOUBT_AT_ENTRY
        return word.confidence >= 1 - doubt and word.is_established

    def _line(self, tracklet: Tracklet, sighting: Sighting, frame: Frame) -> Shown | None:
        sure = [i for i, word in enumerate(tracklet.words) if self._is_sure(word, tracklet, frame)]
        between = tracklet.words[sure[0] : sure[-1] + 1] if sure else []
        credible = [word for word in between if word.confidence >= self._min_confidence]
        showing = [word for word in credible if _is_showing(word, sighting, frame)]
        if not showing:
            return None
        tracklet.id = tracklet.id or next(self._line_ids)
        quads = geometry.transform(np.array([word.quad for word in showing]), sighting.pose)
        words = []
        for word, quad in zip(showing, quads, strict=True):
            word.id = word.id or next(self._word_ids)
            confidence = round(word.confidence, 3)
            words.append(Word(word.text, confidence, to_quad(quad), 0, word.id, tracklet.id))
        text = " ".join(word.text for word in credible)
        letters = sum(len(word.letters) for word in credible)
        confidence = round(sum(w.confidence * len(w.letters) for w in credible) / letters, 3)
        tracks = tuple(word.id for word in credible if word.id)
        quad = to_quad(line_quad(quads))
        return Shown(tracklet.id, text, confidence, quad, tuple(words), tracks, tracklet.crop)


def _is_showing(word: WordEvidence, sighting: Sighting, frame: Frame) -> bool:
    """Hidden letters keep their word. Changed ones withdraw it, unless it proves to be the same."""
    states = sighting.states_in(word.cells)
    if states.count(GONE) + states.count(OUTSIDE) > len(states) / 2:
        return False
    if word.id is None:
        return CHANGED not in states and sighting.shows_most_of(word.cells)
    return CHANGED not in states or word.last_whole >= frame.index


def _has_settled(tracklet: Tracklet, latest: Frame, min_confidence: float) -> bool:
    """Its text has stayed the same for a while, and no more of it is about to come into view."""
    states, (along, _) = tracklet.sighting.states, tracklet.pose[:, :2].T
    speed = float(tracklet.velocity @ along) / strip.text_height(tracklet.pose)
    entering = abs(speed) > 0.3 and states[0 if speed > 0 else -1] == OUTSIDE
    pending = any(not word.id and word.confidence >= min_confidence for word in tracklet.words)
    wait = 2 * PROBATION if pending else SETTLING_TIME
    return latest.time - tracklet.revised >= wait and not entering
