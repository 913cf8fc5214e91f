"""Follows lines from frame to frame: carry, test the ink, read what needs it, match, retire."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress

import numpy as np

from streamtext import geometry
from streamtext.geometry import EVERYWHERE, Array
from streamtext.protocols import Detection, WordView
from streamtext.records import Frame
from streamtext.timing import stage
from streamtext.track import association, change, demand
from streamtext.track.carry import carry, is_visible
from streamtext.track.history import Held, History
from streamtext.track.showing import Presenter, Tracked
from streamtext.track.tracklet import Tracklet
from streamtext.track.update import straighten, update

Read = Callable[[Array, Sequence[Detection]], list[list[WordView]]]

MIN_CONFIDENCE = 0.2  # of a detected word that starts a line
MAX_LENGTH = 150.0  # text heights; a ticker without gaps is cut into lines of this length


class Tracker:
    def __init__(self, read: Read, min_confidence: float) -> None:
        self._read = read
        self._tracklets: list[Tracklet] = []
        self._history = History()
        self._presenter = Presenter(min_confidence)
        self._latest: Held | None = None
        self._shot = 0

    @property
    def _now(self) -> Held:
        assert self._latest, "`advance` comes first"
        return self._latest

    @stage("track")
    def advance(self, frame: Frame, shot: int = 0, changes: Array = EVERYWHERE) -> None:
        """Moves on to the next frame, on which lines away from the `changes` stay as they were.

        A new `shot` number is a cut, after which a hidden line is not expected back for long.
        """
        before = self._latest or Held(frame)
        if (before.frame.size, before.frame.connection) != (frame.size, frame.connection):
            self._tracklets = []
        # Changes are seen in grey, so a line that is kept in colour is always tested.
        touched = set(self._touching(changes))
        if moving := [t for t in self._tracklets if t in touched or t.template.in_colour]:
            self._carry(before.frame, frame, moving)
        for tracklet in set(before.sightings).difference(moving):
            tracklet.rest()
        before.frame.forget_image()
        self._latest = Held(frame, {t: t.sighting for t in self._tracklets if t.visible})
        self._history.append(self._latest)
        cut, self._shot = shot != self._shot, shot
        for tracklet in self._tracklets:
            if tracklet.visible and tracklet not in before.sightings:
                self._history.fill_blink(tracklet)
            tracklet.age(frame, cut)
        self._tracklets = [t for t in self._tracklets if t.visible or frame.time < t.deadline]

    def _touching(self, boxes: Array) -> list[Tracklet]:
        if geometry.is_everywhere(boxes) or not len(boxes):
            return self._tracklets[:] if len(boxes) else []
        quads = geometry.as_quads([tracklet.sighting.quad for tracklet in self._tracklets])
        return list(compress(self._tracklets, geometry.touching(quads, boxes)))

    def _carry(self, source: Frame, target: Frame, tracklets: list[Tracklet]) -> None:
        lines = [(t.template, t.sighting) for t in tracklets]
        guesses, noises = [t.expected_shift for t in tracklets], [t.noise for t in tracklets]
        lost = []
        for tracklet, sighting, flow in zip(
            tracklets, *carry(source, target, lines, guesses, noises), strict=True
        ):
            if is_visible(sighting, tracklet.sighting if tracklet.visible else None):
                tracklet.follow(target, sighting)
            else:
                lost.append((tracklet, flow))
        if lost:
            hidden = {tracklet for tracklet, _ in lost}
            seen = [t for t in self._tracklets if t.visible and t not in hidden]
            drift = np.median([t.velocity * (t in tracklets) for t in seen] or [(0, 0)], axis=0)
            for tracklet, flow in lost:
                tracklet.coast(target, flow, drift)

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
        frame = self._now.frame
        with stage("track"):
            if searched is not None:
                self._count_misses(detections, searched)
            wanted = list(filter(self._is_worth_reading, detections))
            changed = [
                tracklet
                for tracklet in self._tracklets
                if demand.has_changed_ink(tracklet, frame.index)
                and self._presenter.is_credible(tracklet)
                and not any(association.overlap(tracklet, line.boxes) > 0.5 for line in wanted)
            ][:limit]
            lines = [*map(demand.in_place, changed), *wanted][:limit]
        if lines:
            read = self._read(frame.image, lines)
            with stage("track"):
                for tracklet in changed:
                    tracklet.defer_reading(frame)
                self._take(lines, read, len(changed))
        return wanted[len(lines) - len(changed) :]

    def _is_worth_reading(self, detection: Detection) -> bool:
        near = self._touching(geometry.bounds(detection.quad)[None])
        owners = [t for t in near if t.visible and association.overlap(t, detection.boxes) > 0.5]
        return len(owners) != 1 or demand.shows_more(detection, owners[0])

    def _count_misses(self, detections: Sequence[Detection], searched: Array) -> None:
        """Lowers the confidence of visible lines that the detector should have found."""
        expected = [t for t in self._touching(searched) if t.visible]
        quads = geometry.as_quads([detection.quad for detection in detections])
        covers = geometry.covers(geometry.as_quads([t.quad for t in expected]), quads)
        for tracklet in compress(expected, covers.max(axis=1, initial=0) < 0.3):
            for word in filter(tracklet.is_whole, tracklet.rivals):
                word.miss()
            self._presenter.revise(tracklet)

    def _take(self, lines: list[Detection], read: list[list[WordView]], undetected: int) -> None:
        """Assigns readings to lines. The first `undetected` are rereadings with no detection."""
        templates = {tracklet: tracklet.template for tracklet in self._tracklets}
        for k, (detection, views) in enumerate(zip(lines, read, strict=True)):
            passed: list[Tracklet | None] = []
            while views:
                tracklet, views = self._assign(detection, views, k >= undetected, passed)
                passed.append(tracklet)
        renewed = [t for t in self._now.sightings if t.template is not templates.get(t)]
        self._history.trace_back(renewed)

    def _assign(
        self,
        detection: Detection,
        views: list[WordView],
        detected: bool,
        passed: list[Tracklet | None],
    ) -> tuple[Tracklet | None, list[WordView]]:
        """Gives a reading to its line, or starts one. Returns it, and the words left over."""
        frame, quads = self._now.frame, geometry.as_quads([view.quad for view in views])
        near = self._touching(association.surroundings(quads))
        for old in [t for t in near if t not in passed and association.overlap(t, quads) > 0.5]:
            if np.ptp(old.interval) > MAX_LENGTH or change.is_replaced(old, views):
                self._retire(old)
                near.remove(old)
        matches = {t: m for t in near if t not in passed and (m := association.match(t, views))}
        others: list[WordView] = []
        if matches:
            tracklet = self._merge(matches)
            neighbours = [t for t in matches if t.visible and t is not tracklet]
            views, others = association.own_words(frame, tracklet, views, neighbours)
            if not views:
                return tracklet, others
            if changed := change.changed_words(tracklet, views, frame.time):
                self._retire(tracklet)
                tracklet = tracklet.successor(frame, changed, detection, views)
                self._tracklets.append(tracklet)
        else:
            views = association.uncovered(views, near)
            needed = MIN_CONFIDENCE if detected else change.PARAMETERS.min_confidence
            if not any(view.confidence > needed for view in views):
                return None, []
            tracklet = Tracklet.start(frame, detection, views)
            tracklet.resting = not detected
            self._tracklets.append(tracklet)
        update(tracklet, frame, tracklet.to_local(views), detection if detected else None)
        if (matrix := straighten(tracklet, frame)) is not None:
            self._history.transform(tracklet, matrix)
        if tracklet.visible:
            self._now.sightings[tracklet] = tracklet.sighting
        self._presenter.revise(tracklet)
        return tracklet, others

    def _merge(self, matches: dict[Tracklet, association.Match]) -> Tracklet:
        """Merges the best match and the other pieces of its line into the first of them."""
        pieces = association.pieces(matches)
        for tracklet in (t for t in pieces if matches[t].pose is not t.pose):
            tracklet.sighting = tracklet.template.test(self._now.frame, matches[tracklet].pose)
        oldest, *others = pieces
        for other in others:
            oldest.absorb(other)
            self._retire(other)
            self._history.forget(other)
            self._presenter.merge(other, oldest)
        return oldest

    def _retire(self, tracklet: Tracklet) -> None:
        self._tracklets.remove(tracklet)
        self._now.sightings.pop(tracklet, None)
        tracklet.visible = False

    def release(self, keep: int) -> Iterator[Tracked]:
        """Gives out all but the latest `keep` frames."""
        while len(self._history) > keep:
            with stage("track"):
                held = self._history.popleft()
                alive = set(self._tracklets).union(*(later.sightings for later in self._history))
                tracked = self._presenter.present(held, alive, self._now.frame)
            yield tracked
