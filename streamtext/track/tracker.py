"""Follows words from frame to frame: carry, match, update, start, retire.

Frames are held for a while before they are given out. A word that a later key frame finds is
carried back through them to its true first frame, and they show its later, better reading.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, count

import numpy as np

from streamtext import geometry
from streamtext.geometry import EVERYWHERE, Array
from streamtext.protocols import Detection
from streamtext.records import Frame, Word, to_quad
from streamtext.timing import stage
from streamtext.track.appearance import Appearance, Place
from streamtext.track.flow import carry, follow
from streamtext.track.fusion import Fusion
from streamtext.track.matching import match
from streamtext.track.trail import Trail

PATIENCE = 1.2  # seconds for which a hidden word is expected back
MOST_MISSES = 3  # key frames in a row, for a word that is not being shown
LONGEST_BLINK = 3  # frames; a gap this short is filled in whatever they show
LATE_FRAMES = 30  # kept for a live stream, to carry late detections through
CLEAR_OF_EDGE = 1.0  # text heights; nearer than this, more letters may lie beyond
NO_COLOUR = np.empty((0, 0, 3), np.uint8)
CLEARLY_BETTER = 0.1  # of misfit
OVERLAP = 0.5  # words that share this much of the smaller are not both shown


@dataclass(frozen=True)
class Tracked:
    frame: Frame
    words: list[Word]  # in no order; the very same list while nothing changes
    open_ids: frozenset[int]  # the tracks that may still appear on later frames


@dataclass(eq=False)
class _Held:
    frame: Frame
    shot: int
    places: dict[Trail, Place] = field(default_factory=dict)
    glimpses: dict[Trail, Place] = field(default_factory=dict)  # of partly hidden words


def _room(quad: Array, frame: Frame) -> float:
    """From a word's ends to the picture's nearest edge, in text heights."""
    ends = (quad[[0, 1]] + quad[[3, 2]]) / 2
    return float(np.minimum(ends, frame.size - ends).min() / geometry.heights(quad))


class Tracker:
    def __init__(self, min_confidence: float) -> None:
        self._min_confidence = min_confidence
        self._trails: list[Trail] = []
        self._held: deque[_Held] = deque()  # not given out yet
        self._past: deque[_Held] = deque()  # given out
        self._ids = count(1)
        self._last_frames: dict[Trail, int] = {}  # of retired trails that held frames still show
        self._given: list[Trail] | None = None  # on the last frame that was given out
        self._words: list[Word] = []

    @property
    def _now(self) -> _Held:
        return self._held[-1] if self._held else self._past[-1]

    @stage("track")
    def advance(self, frame: Frame, shot: int = 0, changes: Array = EVERYWHERE) -> None:
        """Moves on to the next frame, on which words away from the `changes` stay as they were.

        A new `shot` number is a cut, which ends every track.
        """
        held = _Held(frame, shot)
        if self._trails:
            before = self._now
            if shot != before.shot:
                self._retire(self._trails)
            else:
                moving = self._touching(changes)
                resting = [t for t in self._trails if t not in moving]
                held.places = {t: before.places[t] for t in resting if t in before.places}
                held.glimpses = {t: before.glimpses[t] for t in resting if t in before.glimpses}
                if moving:
                    self._carry(before.frame, held, list(moving))
        for trail in self._trails:
            trail.place = held.places.get(trail)
            trail.seen = frame.time if trail.visible else trail.seen
        self._retire([t for t in self._trails if frame.time - t.seen > PATIENCE])
        self._held.append(held)

    def _touching(self, boxes: Array) -> dict[Trail, None]:
        """As a set that keeps their order."""
        if boxes is EVERYWHERE or not len(boxes):
            return dict.fromkeys(self._trails if len(boxes) else ())
        quads = geometry.as_quads([trail.quad for trail in self._trails])
        return dict.fromkeys(compress(self._trails, geometry.touching(quads, boxes)))

    def _carry(self, source: Frame, held: _Held, trails: list[Trail]) -> None:
        quads = geometry.as_quads([trail.quad for trail in trails])
        moved = follow(source, held.frame, quads, [t.look for t in trails], len(held.places))
        for trail, (quad, place, covered) in zip(trails, moved, strict=True):
            trail.quad, trail.covered = quad, covered
            if place:
                held.places[trail] = place
                self._uncover(trail, len(self._held))
            elif covered:
                held.glimpses[trail] = Place(quad, 1.0, 1.0)
                if _room(quad, held.frame) < 0:  # a word may take long to leave the picture
                    trail.seen = held.frame.time

    def _uncover(self, trail: Trail, end: int) -> None:
        """A word that is whole again was there all the while that a part of it showed."""
        for k in range(end - 1, -1, -1):
            if not (glimpse := self._held[k].glimpses.pop(trail, None)):
                return
            self._held[k].places[trail] = glimpse

    @stage("track")
    def observe(self, detections: Sequence[Detection], searched: Array = EVERYWHERE) -> None:
        """Takes the words that were found in the `searched` boxes of the current frame."""
        looks = [Appearance.of(self._now.frame, detection.quad) for detection in detections]
        self._take(detections, looks, searched)

    @stage("track")
    def observe_late(
        self, detections: Sequence[Detection], frame: Frame, shot: int, searched: Array = EVERYWHERE
    ) -> None:
        """The same for an earlier frame, whose words are first carried to the current one."""
        if shot != self._now.shot:
            return
        looks = [Appearance.of(frame, detection.quad) for detection in detections]
        for held in (*self._past, *self._held):
            if held.frame.index > frame.index and detections:
                quads = geometry.as_quads([detection.quad for detection in detections])
                places = carry(frame, held.frame, quads, looks)
                looks = [look for look, place in zip(looks, places, strict=True) if place]
                pairs = zip(detections, places, strict=True)
                detections = [replace(d, quad=place.quad) for d, place in pairs if place]
                frame = held.frame
        self._take(detections, looks, searched)

    def _take(
        self, detections: Sequence[Detection], looks: list[Appearance], searched: Array
    ) -> None:
        now, self._given = self._now, None
        matches = match(self._trails, detections, now.frame.time)
        found = dict(matches.continued)
        accounted = {*found.values(), *matches.excused}
        for trail in matches.grown:
            trail.fusion = Fusion()
        for trail in self._touching(searched):
            if trail.visible and trail not in accounted:
                trail.misses += 1
                trail.fusion.miss()
        for trail in matches.replaced:
            now.places.pop(trail, None)
        for piece, whole in matches.absorbed.items():
            for held in self._held:
                if place := held.places.pop(piece, None):
                    held.places.setdefault(whole, place)
        faded = (t for t in self._trails if t.misses >= MOST_MISSES and not self._is_showing(t))
        self._retire([*matches.replaced, *matches.absorbed, *faded])
        for j in matches.new:
            found[j] = Trail(detections[j].quad, detections[j].quad, looks[j], now.frame.time)
            self._trails.append(found[j])
        for j, trail in found.items():
            if trail not in self._trails:  # it had faded, but is found again
                self._trails.append(trail)
                self._last_frames.pop(trail, None)
            self._update(trail, detections[j], looks[j])
        self._fill_back([t for t in found.values() if t.confidence >= self._min_confidence])

    def _is_showing(self, trail: Trail) -> bool:
        waiting = trail.id is None and len(self._held) > 1
        recent = self._past and trail.shown >= self._past[-1].frame.time
        return trail.confidence >= self._min_confidence and bool(waiting or recent)

    def _update(self, trail: Trail, detection: Detection, look: Appearance) -> None:
        now = self._now
        trail.quad, trail.look, trail.seen = detection.quad, look, now.frame.time
        trail.found_at, trail.misses, trail.covered = detection.quad, 0, False
        self._uncover(trail, len(self._held) - 1)
        trail.whole |= _room(detection.quad, now.frame) > CLEAR_OF_EDGE
        trail.fusion.add(detection)
        now.glimpses.pop(trail, None)  # or still frames would inherit it in place of this view
        now.places[trail] = trail.place = Place(detection.quad)

    def _retire(self, trails: Sequence[Trail]) -> None:
        for trail in set(trails):
            frames = (held.frame.index for held in reversed(self._held) if trail in held.places)
            self._last_frames[trail] = next(frames, -1)
        self._trails = [trail for trail in self._trails if trail not in self._last_frames]

    def _fill_back(self, trails: list[Trail]) -> None:
        """Carries words back through the held frames that lack them, as far as they are there."""
        frames = list(self._held)
        limits = {trail: trail.swept for trail in trails}
        for trail in trails:
            trail.swept = self._now.frame.index
        for k in range(len(frames) - 1, 0, -1):
            later, earlier = frames[k], frames[k - 1]
            trails = [t for t in trails if t in later.places and earlier.frame.index > limits[t]]
            if not trails or earlier.shot != later.shot:
                return
            absent = [trail for trail in trails if trail not in earlier.places]
            if not absent:
                continue
            quads = geometry.as_quads([later.places[trail].quad for trail in absent])
            places = carry(later.frame, earlier.frame, quads, [trail.look for trail in absent])
            for trail, place in zip(absent, places, strict=True):
                blink = any(trail in h.places for h in frames[max(k - 1 - LONGEST_BLINK, 0) : k])
                if place:
                    self._claim(earlier, trail, place)
                elif blink:
                    earlier.places[trail] = later.places[trail]

    def _claim(self, held: _Held, trail: Trail, place: Place) -> None:
        """Where a text has replaced another, a frame goes to the one that it looks more like."""
        others = [other for other in held.places if other.confidence >= self._min_confidence]
        quads = geometry.as_quads([held.places[other].quad for other in others])
        for i in np.flatnonzero(geometry.covers(place.quad[None], quads)[0] > OVERLAP):
            theirs = held.places[others[i]]
            if theirs.misfit + CLEARLY_BETTER < place.misfit:
                return
            if others[i] in self._last_frames:
                if theirs.letter_misfit <= place.letter_misfit:
                    return
                del held.places[others[i]]
        held.places[trail] = place

    def release(self, keep: int, awaited: int | None = None) -> Iterator[Tracked]:
        """Gives out all but the latest `keep` frames.

        `awaited` is a key frame whose words will come late, through the frames after it.
        """
        while len(self._held) > keep:
            held = self._held.popleft()
            # Which words are shown is decided anew after a key frame, or when one comes or goes.
            before = self._past[-1].places if self._past else {}
            if self._given is None or before.keys() != held.places.keys():
                self._given, before = self._shown(held), {}
            if not before:
                self._words = [self._word(trail, held) for trail in self._given]
            elif any(before[trail] is not held.places[trail] for trail in self._given):
                self._words = [
                    word if before[trail] is held.places[trail] else self._word(trail, held)
                    for trail, word in zip(self._given, self._words, strict=True)
                ]
            for trail in self._given:
                trail.shown = held.frame.time
            # Tracking needs no colour, which is most of a picture's memory.
            self._past.append(replace(held, frame=replace(held.frame, render=lambda: NO_COLOUR)))
            while len(self._past) > 1 and (
                awaited is None
                or self._past[0].frame.index <= awaited
                or len(self._past) > LATE_FRAMES
            ):
                self._past.popleft()
            index = held.frame.index
            self._last_frames = {t: last for t, last in self._last_frames.items() if last > index}
            ids = (trail.id for trail in (*self._trails, *self._last_frames))
            yield Tracked(held.frame, self._words, frozenset(filter(None, ids)))

    def _shown(self, held: _Held) -> list[Trail]:
        trails = [trail for trail in held.places if trail.confidence >= self._min_confidence]
        if len(trails) < 2:
            return trails
        quads = geometry.as_quads([held.places[trail].quad for trail in trails])
        ranks = np.array([t.confidence * len(t.fusion.letters) ** 0.3 for t in trails])
        kept = geometry.suppress(geometry.covers(quads, quads) > OVERLAP, ranks)
        return [trails[i] for i in sorted(kept)]

    def _word(self, trail: Trail, held: _Held) -> Word:
        trail.id = trail.id or next(self._ids)
        trail.best = trail.fusion.letters, trail.confidence
        quad = to_quad(held.places[trail].quad)
        return Word(trail.fusion.text, round(trail.confidence, 3), quad, track=trail.id)
