"""The tracker's record of one line: where it is, how it looks, and what it says."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import line_quad
from streamtext.geometry import Array
from streamtext.protocols import Detection, WordView
from streamtext.records import Frame
from streamtext.track import strip
from streamtext.track.carry import shifted
from streamtext.track.fusion import PARAMETERS, WordEvidence, best_account, view_weight
from streamtext.track.ink import CHANGED, GONE, HIDDEN, OUTSIDE, THERE, Sighting, Template


class Patience(NamedTuple):
    """Seconds for which a line that is out of sight is expected back."""

    covered: float = 10.0  # something has moved in front of it
    gone: float = 0.4  # its paper is bare, it has left the picture, or there was a cut
    lost: float = 2.0  # in any other way


PATIENCE = Patience()
CROP_HEIGHT = 48
REWRITTEN = 0.3  # the share of changed ink at which a line that is lost may have been replaced
WORN = 0.12  # the typical residual at which a template no longer fits well
PROBATION = 1.0  # seconds for which a new word is watched for signs that it is a piece
FADING = 0.7  # of the template's contrast
STEADY = 0.9  # the same for a line at rest, which blur cannot explain


@dataclass(eq=False)
class Tracklet:
    detection: Detection  # the latest, which vouches for readings made without one
    template: Template
    sighting: Sighting  # on the current frame, visible or not
    seen: float  # when it was last visible
    revised: float  # when its text last changed
    last_bright: float  # when it last had its full contrast
    deadline: float  # until when it is expected back, if it is out of sight
    rivals: list[WordEvidence] = field(default_factory=list)
    words: list[WordEvidence] = field(default_factory=list)  # the best account of the rivals
    visible: bool = True
    occluded: bool = False  # it went out of sight letter by letter
    velocity: Array = field(default_factory=lambda: np.zeros(2))  # pixels a frame
    last_place: Array = field(default_factory=lambda: np.zeros(2))  # where it went out of sight
    noise: float = 1.0  # the typical residual when it was last whole
    read_height: float = 1.0  # of the text, in pixels, in the largest view that was read
    resting: bool = False  # it is known not to move
    follows_change: bool = False  # it began when a word of another line was proved to change
    next_reading: int = 0  # the first frame on which changed ink is worth reading again
    failed_readings: int = 0
    crop: Array = field(default_factory=lambda: np.empty(0))  # the best view that was read
    crop_quality: float = -1.0
    id: int | None = None  # given when it is first shown

    @classmethod
    def start(cls, frame: Frame, detection: Detection, views: Sequence[WordView]) -> Tracklet:
        """A line at the place of these views, which are yet to be added."""
        boxes = geometry.as_quads([view.quad for view in views])
        quad = line_quad(boxes)
        # One word that is taller, or out of line, does not set the line's height.
        excess = max(1 - 1.3 * np.median(geometry.heights(boxes)) / geometry.heights(quad), 0) / 2
        quad = geometry.portion(quad, 0, excess, 1, 1 - excess)
        template, pose = Template.around(frame, quad)
        sighting, now = template.test(frame, pose), frame.time
        return cls(detection, template, sighting, now, now, now, now + PATIENCE.covered)

    @property
    def pose(self) -> Array:
        return self.sighting.pose

    @property
    def letters(self) -> str:
        return "".join(word.letters for word in self.words)

    @property
    def quad(self) -> Array:
        return line_quad(self.word_quads)

    @property
    def word_quads(self) -> Array:
        """In the picture."""
        return geometry.transform(np.array([word.quad for word in self.words]), self.pose)

    @property
    def interval(self) -> tuple[float, float]:
        return self.words[0].start, self.words[-1].end

    @property
    def middle(self) -> Array:
        """In its own coordinates, as a vector that a pose can multiply."""
        return np.array([sum(self.interval) / 2, 0, 1])

    @property
    def expected_shift(self) -> Array:
        """A line that is out of sight may come back where it was last seen."""
        return self.velocity if self.visible else self.last_place - self.pose[:, 2]

    @property
    def is_rewritten(self) -> bool:
        """Whether other strokes have appeared in its place."""
        if not self.visible:  # they also seem to where a line has outrun the tracker
            stays = self.resting or self.follows_change or self.letters.isdigit()
            return stays and not self.occluded and self.sighting.changed > REWRITTEN
        room = self.words[0].letters[0].isdigit() or self.words[-1].letters[-1].isdigit()
        cells = range(self.words[0].cells.start - room, self.words[-1].cells.stop + room)
        return self.sighting.is_rewritten(cells) or any(word.erased for word in self.words)

    def follow(self, frame: Frame, sighting: Sighting) -> None:
        """It is visible on a new frame."""
        whole = set(filter(self.is_whole, self.words))
        self.velocity = (sighting.pose - self.pose) @ self.middle
        self.sighting, self.visible, self.occluded = sighting, True, False
        still = bool(abs(self.velocity).max() < 0.05 * strip.text_height(self.pose))
        self.resting = still or (self.resting and self.is_rewritten)  # a new text may be re-centred
        for word in self.words:
            if self.is_whole(word):
                word.last_whole, word.followed, word.erased = frame.index, True, False
            elif word in whole and self.resting and not sighting.obscures(word.cells):
                word.erased = sighting.states_in(word.cells).count(GONE) > 1
            new = frame.time - word.since < PROBATION and not self.follows_change
            if new and sighting.contrast > FADING:
                word.may_be_piece |= self._is_being_covered(word)
        if all(word.last_whole == frame.index for word in self.words):
            self.noise = sighting.noise
        if not (self.is_rewritten or any(word.challenge[0] for word in self.words)):
            self.next_reading = self.failed_readings = 0

    def rest(self) -> None:
        """Nothing has changed near it since the frame before."""
        if not self.resting:
            self.resting, self.velocity = True, np.zeros(2)
            for word in filter(self.is_whole, self.words):
                word.followed = True

    def _is_being_covered(self, word: WordEvidence) -> bool:
        """Whether it has lost letters, or something moves at one of its ends."""
        before, *states, after = self.sighting.states_in(
            range(word.cells.start - 1, word.cells.stop + 1)
        )
        if states.count(HIDDEN) + states.count(GONE) > 1:
            return True
        moved_at = self.sighting.calm and not {before, after}.isdisjoint((HIDDEN, CHANGED))
        return moved_at or (not (self.resting or word.seen_clear) and OUTSIDE in (before, after))

    def coast(self, frame: Frame, flow: Array, drift: Array) -> None:
        """It is out of sight: if covered, it drifts with most lines, else with its own pixels."""
        if self.visible:
            last = self.sighting
            # Blur and fades take all letters at once, and their contrast with them.
            partly = last.share < 0.7 or last.states.count(OUTSIDE) > len(last.states) / 3
            self.occluded = partly and last.contrast > FADING
            self.visible, self.last_place = False, last.pose[:, 2]
        self.sighting = self.template.test(frame, self.pose)
        if not self.is_rewritten:
            pose = shifted(self.pose, drift if self.occluded else flow)
            self.sighting = self.template.test(frame, pose)

    def age(self, frame: Frame, cut: bool) -> None:
        """Notes the time, whether the line had to be followed to this frame or not."""
        states = self.sighting.states
        if self.visible:
            self.seen, self.deadline = frame.time, frame.time + PATIENCE.covered
            if self.sighting.contrast > (STEADY if self.resting else FADING):
                self.last_bright = frame.time
        elif (
            cut
            or states.count(OUTSIDE) + states.count(GONE) * (not self.occluded) > len(states) / 2
        ):
            self.deadline = min(self.deadline, frame.time + PATIENCE.gone)
        elif not self.occluded:
            self.deadline = min(self.deadline, self.seen + PATIENCE.lost)

    def defer_reading(self, frame: Frame) -> None:
        """While its ink stays in doubt, each reading waits twice as long as the one before."""
        self.next_reading = frame.index + 2 ** min(self.failed_readings, 3)
        self.failed_readings += 1

    def successor(
        self, frame: Frame, changed: list[WordEvidence], detection: Detection, views: list[WordView]
    ) -> Tracklet:
        """The line that follows this one when some words change. The others go on in it."""
        kept = [w for w in self.words if w not in changed and self.sighting.shows_most_of(w.cells)]
        for word in changed:  # it lost its letters to the next text, and not to a passer-by
            word.may_be_piece = False
        line = Tracklet.start(frame, detection, views)
        if kept:
            line.template, line.sighting = self.template, self.sighting
            line.rivals, line.words = kept, kept[:]
        line.follows_change, line.resting, line.noise = True, self.resting, self.noise
        return line

    def own(self, views: Sequence[WordView]) -> list[WordView]:
        """Views of the picture, in the line's coordinates."""
        to_line = strip.inverse(self.pose)
        return [replace(view, quad=geometry.transform(view.quad, to_line)) for view in views]

    def is_whole(self, word: WordEvidence) -> bool:
        return all(state == THERE for state in self.sighting.states_in(word.cells))

    def add(self, frame: Frame, views: list[WordView], detection: Detection | None) -> None:
        """Takes a reading in its own coordinates. Only a detection shows that a word is absent."""
        before = self.letters
        found = {self._add(view, frame.time): view for view in views if self._counts(view)}
        if detection:
            self.detection = detection
            start, end = strip.interval(
                geometry.transform(detection.quad, strip.inverse(self.pose))
            )
            for word in (w for w in self.rivals if start < (w.start + w.end) / 2 < end):
                if word not in found and self._is_in_clear_view(word):
                    word.miss()
            kept = [w for w in self.rivals if w in found or not self._is_ghost(w, frame.time)]
            self.rivals = kept or self.rivals
        self.decide()
        if self.letters != before:
            self.revised = frame.time
        confirmed = [w for w in self.words if w in found and found[w].reading.letters == w.letters]
        for word in confirmed:
            word.last_whole = frame.index
            around = self.sighting.states_in(range(word.cells.start - 1, word.cells.stop + 1))
            word.seen_clear |= set(around) == {THERE}
            lasting = frame.time - word.since > PROBATION and self.is_whole(word)
            word.may_be_piece &= not (set(around) == {THERE} or lasting)
        # A word can be read through a dissolve or the edge of a passer-by. That must not become its
        # template, unless the old one has stopped fitting for good.
        sighting = self.sighting
        worn = not self.visible or sighting.noise > WORN or sighting.contrast > 1 / STEADY
        worn |= self.failed_readings > 3
        good = [word for word in confirmed if worn or word.is_good_view(found[word])]
        if good and not (self.is_fading and self.letters == before):
            self._refresh(frame, good)

    def decide(self) -> None:
        self.words = best_account(self.rivals)
        others = sorted(
            (w for w in self.rivals if w not in self.words), key=lambda w: -w.confidence
        )
        for word in self.words:  # a word that grows keeps its id
            pieces = [w for w in others if w.id and w.overlap(word.start, word.end) > 0.5]
            if pieces and not word.id:
                first = min(pieces, key=lambda piece: piece.id or 0)
                word.id, first.id = first.id, None
        self.rivals = self.words + others[: 3 * len(self.words) + 4]

    def absorb(self, other: Tracklet) -> None:
        """Takes over the words of another piece of the same line."""
        matrix = strip.compose(strip.inverse(self.pose), other.pose)
        for word in other.rivals:
            word.place(geometry.transform(word.quad, matrix))
        self.rivals += other.rivals
        self.decide()

    def _is_ghost(self, word: WordEvidence, time: float) -> bool:
        """Whether it went as soon as it was read and has left bare paper, as in a dissolve."""
        states = self.sighting.states_in(word.cells)
        bare = states.count(GONE) >= max(states.count(HIDDEN), 1) and OUTSIDE not in states
        return self.resting and word.may_be_piece and bare and time - word.since > PROBATION / 2

    def _is_in_clear_view(self, word: WordEvidence) -> bool:
        obscured = self.sighting.obscures(word.cells) and word.is_established
        return not (self.is_fading or word.challenge[0] or obscured)

    @property
    def is_fading(self) -> bool:
        """Or blurred: it has just been seen better. A contrast that lasts is the light's doing."""
        return self.visible and 0 < self.seen - self.last_bright < PROBATION * 1.5

    @property
    def is_dissolving(self) -> bool:
        """It is at rest and has been losing contrast, whether or not it is still visible."""
        return (
            self.resting
            and 0 < self.seen - self.last_bright < PROBATION * 1.5
            and self.sighting.contrast < FADING
        )

    def _counts(self, view: WordView) -> bool:
        """A poor view can confirm a word, but replaces it only if it reads more letters."""
        start, end = strip.interval(view.quad)
        under = [w for w in self.words if w.overlap(start, end) > PARAMETERS.max_overlap]
        if any(word.challenge[0] for word in under):
            return False
        if any(word.letters == view.reading.letters for word in under):
            return True
        better = bool(under) and all(view.confidence > word.confidence + 0.2 for word in under)
        if self.is_fading and not better:
            return False
        letters = view.confidence * len(view.reading.letters)
        return all(
            self._is_in_clear_view(word) or letters > word.confidence * len(word.letters)
            for word in under
        )

    def _add(self, view: WordView, time: float) -> WordEvidence:
        weight = view_weight(view, self.pose)
        accounts = [word for word in self.rivals if word.is_account_of(view)]
        if not accounts:
            self.rivals.append(WordEvidence(view, weight, time))
            return self.rivals[-1]
        word = max(accounts, key=lambda w: (w.letters == view.reading.letters, w.confidence))
        word.add(view, weight)
        return word

    def straighten(self, frame: Frame) -> Array | None:
        """Moves its axis to the middle of its words, which a first piece only roughly showed.

        Returns the matrix from the new coordinates to the old, if they had to change.
        """
        quad = line_quad(np.array([word.quad for word in self.words]))
        (start, first), (end, last) = (quad[:2] + quad[:1:-1]) / 2
        if not self.visible or max(abs(first), abs(last)) < 0.25 or end - start < 1:
            return None
        slope = (last - first) / (end - start)
        back = np.array([[1, 0, 0], [slope, 1, first - slope * start]])
        for word in self.rivals:
            word.place(geometry.transform(word.quad, strip.inverse(back)))
        whole = list(filter(self.is_whole, self.words))
        self.sighting = replace(self.sighting, pose=strip.compose(self.pose, back))
        self._refresh(frame, whole)
        return back

    def _refresh(self, frame: Frame, confirmed: list[WordEvidence]) -> None:
        """Only a reading renews the template, so the pixels cannot drift away from the text."""
        hidden = [w.cells for w in self.words if w not in confirmed and not self.is_whole(w)]
        cells = [word.cells for word in self.words]
        self.template = self.template.renewed(frame, self.pose, cells, hidden)
        self.sighting = self.template.test(frame, self.pose)
        self.read_height = max(self.read_height, strip.text_height(self.pose))
        if not self.sighting.is_rewritten(self.template.cells):
            self.next_reading = self.failed_readings = 0
        self.visible, self.occluded = True, False
        self.age(frame, cut=False)
        quality = sum(w.confidence * len(w.letters) for w in confirmed) * strip.text_height(
            self.pose
        )
        if quality > self.crop_quality:
            quad = geometry.trimmed(geometry.grow(self.quad, 0.25, 0.15), frame.size)
            self.crop, self.crop_quality = geometry.upright(frame.image, quad, CROP_HEIGHT), quality
