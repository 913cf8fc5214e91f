"""Follows lines from frame to frame: carry, test the ink, read what needs it, match, retire."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.geometry import EVERYWHERE, Array
from streamtext.protocols import Detection, WordView
from streamtext.records import Frame
from streamtext.timing import stage
from streamtext.track import association, change, strip
from streamtext.track.carry import carry, is_visible, shifted
from streamtext.track.history import Held, History
from streamtext.track.ink import GONE, OUTSIDE, Sighting
from streamtext.track.showing import Presenter, Tracked
from streamtext.track.tracklet import FADING, WORN, Tracklet

Read = Callable[[Array, Sequence[Detection]], list[list[WordView]]]


class Parameters(NamedTuple):
    # Seconds for which a line is expected back: if its paper is bare, if something has moved in
    # front of it, and if it is lost in any other way.
    patience: tuple[float, float, float] = (0.4, 10.0, 2.0)
    min_confidence: float = 0.2  # of a reading that starts a line
    max_contrast_ratio: float = 1.7  # between the words of a line
    max_relative_speed: float = 0.05  # text heights a frame, between its pieces
    sure: float = 0.9  # the confidence at which a word needs no further view
    enough_views: int = 6
    better_view: float = 1.3  # a line is read again when it is this much larger
    room: float = 0.6  # text heights that are read beyond the ends of a changed line
    max_length: float = (
        150.0  # text heights; a ticker without gaps is cut into lines of this length
    )


PARAMETERS = Parameters()
REWRITTEN = 0.3  # the share of changed ink at which a line that is lost may have been replaced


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
            elif moving := self._exposed_to(changes):
                self._carry(before, frame, moving)
        known = self._now.sightings if self._now else {}
        self._now = Held(frame, {t: t.sighting for t in self._tracklets if t.visible})
        self._history.append(self._now)
        for tracklet in self._now.sightings:
            if tracklet not in known:
                self._history.fill_blink(tracklet)
            tracklet.stay(frame)
        cut, self._shot = shot != self._shot, shot
        self._tracklets = [t for t in self._tracklets if t.visible or not (cut or self._is_over(t))]

    def _is_over(self, tracklet: Tracklet) -> bool:
        states, (bare, covered, lost) = tracklet.sighting.states, PARAMETERS.patience
        if tracklet.occluded:
            patience = covered if states.count(OUTSIDE) < len(states) / 2 else bare
        else:
            patience = (
                bare if states.count(GONE) + states.count(OUTSIDE) > len(states) / 2 else lost
            )
        return self._now.frame.time - tracklet.seen > patience

    def _exposed_to(self, changes: Array) -> list[Tracklet]:
        """The `changes` are seen in grey, so a line kept in colour is always tested."""
        touched = set(self._touching(changes))
        return [t for t in self._tracklets if t in touched or t.template.axis is not strip.GREY]

    def _touching(self, boxes: Array) -> list[Tracklet]:
        if boxes is EVERYWHERE or not len(boxes):
            return self._tracklets[:] if len(boxes) else []
        quads = geometry.as_quads([tracklet.bounds for tracklet in self._tracklets])
        return list(compress(self._tracklets, geometry.touching(quads, boxes)))

    def _carry(self, source: Frame, target: Frame, tracklets: list[Tracklet]) -> None:
        lines = [(t.template, t.sighting) for t in tracklets]
        # A line that is out of sight may come back where it was last seen.
        guesses = [t.velocity if t.visible else t.last_place - t.pose[:, 2] for t in tracklets]
        sightings, flows = carry(source, target, lines, guesses, [t.noise for t in tracklets])
        lost = []
        for tracklet, sighting, flow in zip(tracklets, sightings, flows, strict=True):
            before = tracklet.sighting if tracklet.visible else None
            tracklet.visible = is_visible(sighting, before)
            if tracklet.visible:
                tracklet.follow(target, sighting)
                continue
            if before:
                tracklet.last_place = before.pose[:, 2]
                # Blur and fades take all letters at once, and their contrast with them.
                partly = before.share < 0.7 or before.states.count(OUTSIDE) > len(before.states) / 3
                tracklet.occluded = partly and before.contrast > FADING
            lost.append((tracklet, flow))
        # A covered line moves as most lines do, and a blurred one as its own pixels do.
        moves = [t.velocity * (t in tracklets) for t in self._tracklets if t.visible]
        drift = np.median(moves, axis=0) if moves and lost else np.zeros(2)
        for tracklet, flow in lost:
            sighting = tracklet.template.test(target, tracklet.pose)
            if not _is_rewritten(tracklet, sighting):
                pose = shifted(tracklet.pose, drift if tracklet.occluded else flow)
                sighting = tracklet.template.test(target, pose)
            tracklet.sighting = sighting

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
            changed = [
                tracklet
                for tracklet in self._tracklets
                if self._has_changed_ink(tracklet)
                and not any(association.overlap(tracklet, line.boxes) > 0.5 for line in wanted)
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
        owners = [t for t in near if t.visible and association.overlap(t, detection.boxes) > 0.5]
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
        if (
            frame.index < tracklet.next_reading
            or tracklet.failed_readings > PARAMETERS.enough_views
        ):
            return False
        if tracklet.visible:
            disputed = any(word.challenge[0] for word in tracklet.words)
            return disputed or (sighting.is_rewritten and self._presenter.is_credible(tracklet))
        return _is_rewritten(tracklet, sighting) and tracklet.failed_readings < 3

    def _take(
        self, lines: list[Detection], read: list[list[WordView]], changed: list[Tracklet]
    ) -> None:
        frame = self._now.frame
        for tracklet in changed:  # while the ink stays in doubt, each reading waits twice as long
            tracklet.next_reading = frame.index + 2 ** min(tracklet.failed_readings, 3)
            tracklet.failed_readings += 1
        replaced: dict[Tracklet, Tracklet | None] = {}  # the lines that were read, and what by
        for k, (detection, views) in enumerate(zip(lines, read, strict=True)):
            detected = k >= len(changed)
            views = views if detected else _uncut(views, detection)
            passed: list[Tracklet] = []
            while views:
                line, views = self._assign(detection, views, detected, replaced, passed)
                passed += [line] if line else []
        updated = [t for t in replaced if t in self._tracklets and t in self._now.sightings]
        self._history.trace_back(updated, replaced)

    def _assign(
        self,
        detection: Detection,
        views: list[WordView],
        detected: bool,
        replaced: dict[Tracklet, Tracklet | None],
        passed: list[Tracklet],
    ) -> tuple[Tracklet | None, list[WordView]]:
        """Gives a reading to its line, or starts one. Returns it, and the words left over."""
        frame, quads = self._now.frame, geometry.as_quads([view.quad for view in views])
        reach = association.PARAMETERS.max_stray * geometry.heights(quads).max()
        around = geometry.bounds(quads.reshape(1, -1, 2)) + reach * np.array([-1, -1, 1, 1])
        near = [tracklet for tracklet in self._touching(around) if tracklet not in passed]
        old = None
        for tracklet in [t for t in near if association.overlap(t, quads) > 0.5]:
            too_long = np.ptp(tracklet.interval) > PARAMETERS.max_length
            if too_long or change.is_replaced(tracklet, views):
                near.remove(old := tracklet)
                self._retire(tracklet)
        others: list[WordView] = []
        if matches := {t: match for t in near if (match := association.match(t, views))}:
            tracklet = self._merge(matches)
            views, others = self._own_words(tracklet, views, [t for t in matches if t.visible])
            if not views:
                return tracklet, others
            if changed := change.changed_words(tracklet, views, frame.time):
                self._retire(old := tracklet)
                tracklet = old.without(frame, changed) or Tracklet.start(frame, detection, views)
                tracklet.follows_change = True
        elif (views := _uncovered(views, self._touching(around))) and max(
            view.confidence for view in views
        ) > (PARAMETERS.min_confidence if detected else change.PARAMETERS.min_confidence):
            tracklet = Tracklet.start(frame, detection, views)
            tracklet.resting = not detected
        else:
            return None, []
        if tracklet not in self._tracklets:
            self._tracklets.append(tracklet)
        searched = geometry.transform(detection.quad, strip.inverse(tracklet.pose))
        if tracklet.add(frame, tracklet.own(views), strip.interval(searched) if detected else None):
            replaced[tracklet] = old or replaced.get(tracklet)
        if tracklet.visible:
            self._now.sightings[tracklet] = tracklet.sighting
        tracklet.detection = detection if detected else tracklet.detection
        self._presenter.revise(tracklet)
        return tracklet, others

    def _own_words(
        self, tracklet: Tracklet, views: list[WordView], rivals: list[Tracklet]
    ) -> tuple[list[WordView], list[WordView]]:
        """Parts a reading into this line's words, and those of a text that only lies beside it."""
        frame, known = self._now.frame, [word for word in tracklet.words if word.followed]
        first, last = (known[0].start, known[-1].end) if known else tracklet.interval
        rivals = [t for t in rivals if t is not tracklet and t in self._tracklets]
        own: list[WordView] = []
        others: list[WordView] = []
        for view, local in zip(views, tracklet.own(views), strict=True):
            start, end = strip.interval(local.quad)
            belongs = start < last and first < end
            if not belongs:
                contrast = tracklet.template.contrast_of(frame, tracklet.pose, start, end)
                contrast /= tracklet.sighting.contrast if tracklet.visible else 1
                belongs = (
                    association.in_line(local.quad[None])[0]
                    and not tracklet.is_fading
                    and 1 / PARAMETERS.max_contrast_ratio < contrast < PARAMETERS.max_contrast_ratio
                    and not any(association.overlap(t, view.quad[None]) > 0.5 for t in rivals)
                )
            (own if belongs else others).append(view)
        return own, others

    def _retire(self, tracklet: Tracklet) -> None:
        self._tracklets.remove(tracklet)
        self._now.sightings.pop(tracklet, None)
        tracklet.visible = False

    def _merge(self, matches: dict[Tracklet, association.Match]) -> Tracklet:
        """The line with the best claim, joined with the other pieces that the reading spans."""
        best = max(matches, key=lambda tracklet: matches[tracklet].affinity)
        step = PARAMETERS.max_relative_speed * strip.text_height(best.pose)

        def is_piece(t: Tracklet) -> bool:
            if t.visible and best.visible:
                together = abs(t.velocity - best.velocity).max() < step
                return bool(together) and t.is_fading == best.is_fading
            return association.overlap(t, best.word_quads) > 0.5 or matches[t].pose is t.pose

        oldest, *others = [
            t for t in self._tracklets if t is best or (t in matches and is_piece(t))
        ]
        for tracklet in (oldest, *others):
            if matches[tracklet].pose is not tracklet.pose:
                tracklet.sighting = tracklet.template.test(self._now.frame, matches[tracklet].pose)
        for other in others:
            oldest.absorb(other)
            self._retire(other)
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
    worn = tracklet.sighting.noise > WORN or tracklet.sighting.share < 0.95
    clearer = tracklet.sighting.contrast > PARAMETERS.better_view
    return new or doubtful or larger or worn or clearer


def _is_rewritten(lost: Tracklet, sighting: Sighting) -> bool:
    """Whether other ink fills its place. It also seems to where a line outruns the tracker."""
    stays = lost.resting or lost.follows_change or lost.letters.isdigit()
    return stays and not lost.occluded and sighting.changed > REWRITTEN


def _uncovered(views: list[WordView], tracklets: list[Tracklet]) -> list[WordView]:
    """Without those that lie on a likelier word in full view. Two texts cannot share a place."""
    quads, free = geometry.as_quads([view.quad for view in views]), np.ones(len(views), bool)
    for tracklet in (t for t in tracklets if t.visible):
        beliefs = np.array([word.confidence * tracklet.is_whole(word) for word in tracklet.words])
        rivals = (geometry.covers(quads, tracklet.word_quads) > 0.5) * beliefs
        free &= rivals.max(axis=1) < [view.confidence for view in views]
    return list(compress(views, free))


def _in_place(tracklet: Tracklet) -> Detection:
    """A changed line's own place, with room to have grown, as if the detector had found it."""
    source, boxes = tracklet.detection, tracklet.word_quads
    best = [int(source.scores.argmax())] * len(boxes)
    evidence = None if source.evidence is None else source.evidence[best]
    quad = geometry.grow(tracklet.quad, PARAMETERS.room, 0)
    return Detection(quad, boxes, source.scores[best], evidence)


def _uncut(views: list[WordView], place: Detection) -> list[WordView]:
    """Without the words that reach past the place that was read, and so may run on."""
    to_place = strip.inverse(strip.pose_of(place.quad))
    _, length = strip.interval(geometry.transform(place.quad, to_place))
    intervals = (strip.interval(geometry.transform(view.quad, to_place)) for view in views)
    return list(compress(views, (start > -0.3 and end < length + 0.3 for start, end in intervals)))
