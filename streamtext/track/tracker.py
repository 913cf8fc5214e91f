"""Follows lines from frame to frame: carry, test the ink, read what needs it, match, retire."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.geometry import EVERYWHERE, Array
from streamtext.protocols import Detection, WordView
from streamtext.records import Frame
from streamtext.timing import stage
from streamtext.track import association, strip
from streamtext.track.carry import carry, is_visible, shifted
from streamtext.track.history import Held, History
from streamtext.track.ink import CHANGED, HIDDEN, OUTSIDE
from streamtext.track.showing import Presenter, Tracked
from streamtext.track.tracklet import Tracklet

Read = Callable[[Array, Sequence[Detection]], list[list[WordView]]]


class Parameters(NamedTuple):
    patience: float = 1.0  # seconds for which a line that has vanished is expected back
    occlusion_patience: float = 10.0  # the same for one that something has moved in front of
    sure: float = 0.9  # the confidence at which a word needs no further view
    enough_views: int = 6
    better_view: float = 1.3  # a line is read again when it is this much larger
    worn_template: float = 0.12  # or when its typical residual has risen to this
    room: float = 1.2  # text heights that are read beyond the ends of a changed line
    max_length: float = (
        150.0  # text heights; a ticker without gaps is cut into lines of this length
    )


PARAMETERS = Parameters()


class Tracker:
    def __init__(self, read: Read, min_confidence: float) -> None:
        self._read = read
        self._tracklets: list[Tracklet] = []
        self._history = History()
        self._presenter = Presenter(min_confidence)
        self._now: Held = None  # type: ignore[assignment]  # `advance` comes first
        self._shot = 0

    @stage("track")
    def advance(self, frame: Frame, shot: int = 0, changes: Array = EVERYWHERE) -> None:
        """Moves on to the next frame, on which lines away from the `changes` stay as they were.

        A new `shot` number is a cut, after which no hidden line is expected back.
        """
        before = self._now.frame if self._now else frame
        before.forget_image()
        if self._tracklets:
            if (before.size, before.connection) != (frame.size, frame.connection):
                self._tracklets = []
            elif moving := self._touching(changes):
                self._carry(before, frame, moving)
        self._now = Held(frame, {t: t.sighting for t in self._tracklets if t.visible})
        self._history.append(self._now)
        for tracklet in self._now.sightings:
            if tracklet.seen < before.time:
                self._history.fill_blink(tracklet)
            tracklet.seen = frame.time
        cut, self._shot = shot != self._shot, shot
        self._tracklets = [t for t in self._tracklets if t.visible or not (cut or self._is_over(t))]

    def _is_over(self, tracklet: Tracklet) -> bool:
        covered = tracklet.occluded and OUTSIDE not in tracklet.sighting.states
        patience = PARAMETERS.occlusion_patience if covered else PARAMETERS.patience
        return self._now.frame.time - tracklet.seen > patience

    def _touching(self, boxes: Array) -> list[Tracklet]:
        if boxes is EVERYWHERE or not len(boxes):
            return self._tracklets[:] if len(boxes) else []
        quads = geometry.as_quads([tracklet.bounds for tracklet in self._tracklets])
        return list(compress(self._tracklets, geometry.touching(quads, boxes)))

    def _carry(self, source: Frame, target: Frame, tracklets: list[Tracklet]) -> None:
        lines = [(t.template, t.sighting) for t in tracklets]
        velocities, noises = [t.velocity for t in tracklets], [t.noise for t in tracklets]
        lost = []
        for tracklet, sighting in zip(
            tracklets, carry(source, target, lines, velocities, noises), strict=True
        ):
            before = tracklet.sighting if tracklet.visible else None
            tracklet.visible = is_visible(sighting, before)
            if tracklet.visible:
                tracklet.follow(target, sighting)
                continue
            if before:
                covered = np.isin(before.states, (HIDDEN, OUTSIDE)).mean()
                tracklet.occluded = bool(covered > 0.3)
            lost.append(tracklet)
        # A hidden line moves as most lines do.
        moves = [t.velocity * (t in tracklets) for t in self._tracklets if t.visible]
        drift = np.median(moves, axis=0) if moves and lost else np.zeros(2)
        for tracklet in lost:
            pose = shifted(tracklet.pose, drift * tracklet.occluded)
            tracklet.sighting = tracklet.template.test(target, pose)

    def observe(
        self,
        detections: Sequence[Detection] = (),
        searched: Array | None = None,
        limit: int | None = None,
    ) -> Sequence[Detection]:
        """Reads what needs it on the current frame: changed ink, and lines that show more.

        On a key frame, `detections` are the lines that were found in the `searched` boxes. At
        most `limit` lines are read; the detections that are left over are returned.
        """
        with stage("track"):
            owners = [self._owner(detection) for detection in detections]
            if searched is not None:
                self._count_misses(detections, searched)
            wanted = [d for d, t in zip(detections, owners, strict=True) if _shows_more(d, t)]
            quads = geometry.as_quads([detection.quad for detection in wanted])
            changed = [
                tracklet
                for tracklet in self._tracklets
                if self._has_changed_ink(tracklet)
                and not any(association.overlap(tracklet, quad) > 0.5 for quad in quads)
            ][:limit]
        room = None if limit is None else limit - len(changed)
        lines = [*map(_in_place, changed), *wanted[:room]]
        if lines:
            read = self._read(self._now.frame.image, lines)
            with stage("track"):
                self._take(lines, read, changed)
        return wanted[len(lines) - len(changed) :]

    def _owner(self, detection: Detection) -> Tracklet | None:
        near = self._touching(geometry.bounds(detection.quad)[None])
        owners = [t for t in near if t.visible and association.overlap(t, detection.quad) > 0.5]
        return owners[0] if len(owners) == 1 else None

    def _count_misses(self, detections: Sequence[Detection], searched: Array) -> None:
        """Belief falls in a line that is in full view where the detector finds nothing."""
        expected = [t for t in self._touching(searched) if t.visible]
        quads = geometry.as_quads([detection.quad for detection in detections])
        covers = geometry.covers(geometry.as_quads([t.quad for t in expected]), quads)
        for tracklet in compress(expected, covers.max(axis=1, initial=0) < 0.3):
            for word in filter(tracklet.is_whole, tracklet.rivals):
                word.miss()
            self._presenter.revise(tracklet)

    def _has_changed_ink(self, tracklet: Tracklet) -> bool:
        frame, sighting = self._now.frame, tracklet.sighting
        if frame.index < tracklet.next_reading or sighting is tracklet.examined:
            return False
        if tracklet.visible:
            return CHANGED in sighting.states and self._presenter.is_credible(tracklet)
        return sighting.changed > 0.3 and not tracklet.occluded and tracklet.failed_readings < 2

    def _take(
        self, lines: list[Detection], read: list[list[WordView]], changed: list[Tracklet]
    ) -> None:
        frame = self._now.frame
        for tracklet in changed:  # until a reading succeeds, each waits twice as long as the last
            tracklet.next_reading = frame.index + 2 ** min(tracklet.failed_readings, 4)
            tracklet.failed_readings += 1
            tracklet.examined = tracklet.sighting
        updated: dict[Tracklet, None] = {}
        replaced: dict[Tracklet, Tracklet] = {}
        for k, (detection, views) in enumerate(zip(lines, read, strict=True)):
            detected = k >= len(changed)
            if not detected:
                views = _uncut(views, detection)
            if views and (line := self._assign(detection, views, detected, replaced)):
                updated[line] = None
        self._history.trace_back([t for t in updated if t in self._tracklets], replaced)

    def _assign(
        self,
        detection: Detection,
        views: list[WordView],
        detected: bool,
        replaced: dict[Tracklet, Tracklet],
    ) -> Tracklet | None:
        """Gives a reading to its line, or starts one. Returns that line if the reading counted."""
        frame = self._now.frame
        reach = association.PARAMETERS.max_stray * geometry.heights(detection.quad)
        near = self._touching(
            geometry.bounds(detection.quad)[None] + reach * np.array([-1, -1, 1, 1])
        )
        matches = {t: match for t in near if (match := association.match(t, views))}
        tracklet, old = self._merge(matches) if matches else None, None
        if tracklet and (changed := association.changed_words(tracklet, tracklet.own(views))):
            old, tracklet = tracklet, tracklet.without(frame, changed)
        elif tracklet and tracklet.words[-1].end - tracklet.words[0].start > PARAMETERS.max_length:
            old, tracklet = tracklet, None
        elif not tracklet:
            if (
                not detected
                and max(v.confidence for v in views) < association.PARAMETERS.min_confidence
            ):
                return None
            under = (
                t for t in near if not t.occluded and association.overlap(t, detection.quad) > 0.5
            )
            old = next(under, None)
        tracklet = tracklet or Tracklet.start(frame, detection, views)
        if old:
            self._tracklets.remove(old)
            self._now.sightings.pop(old, None)
            replaced[tracklet] = old
        if tracklet not in self._tracklets:
            self._tracklets.append(tracklet)
        searched = strip.interval(geometry.transform(detection.quad, strip.inverse(tracklet.pose)))
        confirmed = tracklet.add(frame, tracklet.own(views), searched)
        self._presenter.revise(tracklet)
        if not confirmed:
            return None
        tracklet.detection = detection if detected else tracklet.detection
        tracklet.next_reading = tracklet.failed_readings = 0
        tracklet.examined = self._now.sightings[tracklet] = tracklet.sighting
        return tracklet

    def _merge(self, matches: dict[Tracklet, association.Match]) -> Tracklet:
        """The line with the best claim, joined with the other pieces that the reading spans."""
        best = max(matches, key=lambda tracklet: matches[tracklet].affinity)
        step = 0.15 * strip.text_height(best.pose)
        pieces = [
            t
            for t in self._tracklets
            if t is best
            or (t in matches and t.visible and abs(t.velocity - best.velocity).max() < step)
        ]
        if not best.visible:
            best.sighting = best.template.test(self._now.frame, matches[best].pose)
        oldest, *others = pieces
        for other in others:
            oldest.absorb(other)
            self._tracklets.remove(other)
            self._history.forget(other)
            self._presenter.merge(other, oldest)
        return oldest

    def release(self, keep: int) -> Iterator[Tracked]:
        """Gives out all but the latest `keep` frames."""
        while len(self._history) > keep:
            with stage("track"):
                held = self._history.popleft()
                later = {t for other in self._history for t in other.sightings}
                tracked = self._presenter.present(
                    held, later.union(self._tracklets), self._now.frame
                )
            yield tracked


def _shows_more(detection: Detection, tracklet: Tracklet | None) -> bool:
    """Whether a detection is worth reading, given the one visible line that it lies on."""
    if tracklet is None:
        return True
    boxes = geometry.transform(
        detection.boxes[detection.scores > 0.5], strip.inverse(tracklet.pose)
    )
    known = [
        cell for word in tracklet.words for cell in range(word.cells.start - 1, word.cells.stop + 1)
    ]
    new = any(not set(strip.cells_of(*strip.interval(box))).issubset(known) for box in boxes)
    doubtful = any(
        len(word) < (2 if word.confidence > PARAMETERS.sure else PARAMETERS.enough_views)
        for word in tracklet.words
    )
    larger = strip.text_height(tracklet.pose) > PARAMETERS.better_view * tracklet.read_height
    worn = tracklet.sighting.noise > PARAMETERS.worn_template or tracklet.sighting.share < 0.95
    clearer = tracklet.sighting.contrast > PARAMETERS.better_view
    return new or doubtful or larger or worn or clearer


def _in_place(tracklet: Tracklet) -> Detection:
    """A changed line's own place, with room to have grown, as if the detector had found it."""
    source = tracklet.detection
    best = [int(source.scores.argmax())]
    quad = geometry.grow(tracklet.quad, PARAMETERS.room, 0)
    evidence = None if source.evidence is None else source.evidence[best]
    return replace(
        source, quad=quad, boxes=quad[None], scores=source.scores[best], evidence=evidence
    )


def _uncut(views: list[WordView], place: Detection) -> list[WordView]:
    """Without the words that reach an end of the place that was read, and so may run on."""
    to_place = strip.inverse(strip.pose_of(place.quad))
    _, length = strip.interval(geometry.transform(place.quad, to_place))
    intervals = (strip.interval(geometry.transform(view.quad, to_place)) for view in views)
    return list(compress(views, (start > 0.2 and end < length - 0.2 for start, end in intervals)))
