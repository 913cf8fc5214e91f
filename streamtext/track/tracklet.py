"""The tracker's record of one line: where it is, how it looks, and what it says."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import line_quad
from streamtext.geometry import Array
from streamtext.protocols import Detection, WordView
from streamtext.records import Frame
from streamtext.track import strip
from streamtext.track.fusion import PARAMETERS, WordEvidence, best_account, view_weight
from streamtext.track.ink import CHANGED, THERE, Sighting, Template

CROP_HEIGHT = 48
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
    rivals: list[WordEvidence] = field(default_factory=list)
    words: list[WordEvidence] = field(default_factory=list)  # the best account of the rivals
    visible: bool = True
    occluded: bool = False  # it went out of sight letter by letter
    velocity: Array = field(default_factory=lambda: np.zeros(2))  # pixels a frame
    last_place: Array = field(default_factory=lambda: np.zeros(2))  # where it went out of sight
    noise: float = 1.0  # the typical residual when it was last whole
    read_height: float = 0.0  # of the text, in pixels, in the largest view that was read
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
        return cls(detection, template, template.test(frame, pose), *[frame.time] * 3)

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
    def bounds(self) -> Array:
        """The template's quad in the picture."""
        cells = self.template.cells
        own = geometry.box(cells.start / strip.CELLS, -0.5, cells.stop / strip.CELLS, 0.5)
        return geometry.transform(own, self.pose)

    def follow(self, frame: Frame, sighting: Sighting) -> None:
        """It is visible on a new frame."""
        self.velocity = (sighting.pose - self.pose) @ self.middle
        self.sighting, self.occluded = sighting, False
        self.resting = bool(abs(self.velocity).max() < 0.05 * strip.text_height(self.pose))
        for word in self.words:
            states = sighting.states_in(word.cells)
            if set(states) == {THERE}:
                word.last_whole, word.followed = frame.index, True
            elif frame.time - word.since < PROBATION and sighting.contrast > FADING:
                word.may_be_piece |= len(states) - states.count(THERE) - states.count(CHANGED) > 1
        if all(word.last_whole == frame.index for word in self.words):
            self.noise = sighting.noise
        if not sighting.is_rewritten and not any(word.challenge[0] for word in self.words):
            self.next_reading = self.failed_readings = 0

    def stay(self, frame: Frame) -> None:
        """It is visible on this frame, whether it had to be followed there or not."""
        self.seen = frame.time
        if self.sighting.contrast > (STEADY if self.resting else FADING):
            self.last_bright = frame.time

    def without(self, frame: Frame, changed: list[WordEvidence]) -> Tracklet | None:
        """The line that follows this one when some words change. The others go on in it."""
        kept = [w for w in self.words if w not in changed and self.sighting.shows_most_of(w.cells)]
        if not kept:
            return None
        return replace(
            self,
            rivals=kept,
            words=kept[:],
            visible=True,
            next_reading=0,
            failed_readings=0,
            revised=frame.time,
            crop_quality=-1,
            id=None,
        )

    def own(self, views: Sequence[WordView]) -> list[WordView]:
        """Views of the picture, in the line's coordinates."""
        to_line = strip.inverse(self.pose)
        return [replace(view, quad=geometry.transform(view.quad, to_line)) for view in views]

    def is_whole(self, word: WordEvidence) -> bool:
        return all(state == THERE for state in self.sighting.states_in(word.cells))

    def add(
        self, frame: Frame, views: list[WordView], searched: tuple[float, float] | None
    ) -> bool:
        """Takes a reading, in its own coordinates. A detector has `searched` that interval.

        Returns whether it has a new template, with which more of it may be found on earlier frames.
        """
        before = self.letters
        found = {self._add(view, frame.time): view for view in views if self._counts(view)}
        for word in self.rivals if searched else ():
            inside = searched and searched[0] < (word.start + word.end) / 2 < searched[1]
            if inside and word not in found and self._is_in_clear_view(word):
                word.miss()
        self.decide()
        if self.letters != before:
            self.revised = frame.time
        confirmed = [w for w in self.words if w in found and found[w].reading.letters == w.letters]
        for word in confirmed:
            word.last_whole = frame.index
            word.may_be_piece &= not self.is_whole(word)
        # A word can be read through a dissolve or the edge of a passer-by, which must not be kept.
        worn = not self.visible or self.sighting.noise > WORN or self.sighting.contrast > 1 / STEADY
        good = [word for word in confirmed if worn or word.is_good_view(found[word])]
        if not good or (self.is_fading and self.letters == before):
            return False
        self._refresh(frame, good)
        return True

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

    def _is_in_clear_view(self, word: WordEvidence) -> bool:
        obscured = self.sighting.obscures(word.cells) and word.is_established
        return not (self.is_fading or word.challenge[0] or obscured)

    @property
    def is_fading(self) -> bool:
        """Or blurred: it has just been seen better. A contrast that lasts is the light's doing."""
        return self.visible and 0 < self.seen - self.last_bright < PROBATION * 1.5

    def _counts(self, view: WordView) -> bool:
        """A poor view can confirm a word, but replaces it only if it reads more letters."""
        start, end = strip.interval(view.quad)
        under = [w for w in self.words if w.overlap(start, end) > PARAMETERS.max_overlap]
        if any(word.letters == view.reading.letters for word in under):
            return True
        better = bool(under) and all(view.confidence > word.confidence + 0.2 for word in under)
        if any(word.challenge[0] for word in under) or (self.is_fading and not better):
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

    def _refresh(self, frame: Frame, confirmed: list[WordEvidence]) -> None:
        """Only a reading renews the template, so the pixels cannot drift away from the text."""
        hidden = [w.cells for w in self.words if w not in confirmed and not self.is_whole(w)]
        cells = [word.cells for word in self.words]
        self.template = self.template.renewed(frame, self.pose, cells, hidden)
        self.sighting = self.template.test(frame, self.pose)
        self.read_height = max(self.read_height, strip.text_height(self.pose))
        if not self.sighting.is_rewritten:
            self.next_reading = self.failed_readings = 0
        self.last_bright = frame.time
        self.visible, self.occluded, self.seen = True, False, frame.time
        quality = sum(w.confidence * len(w.letters) for w in confirmed) * strip.text_height(
            self.pose
        )
        if quality > self.crop_quality:
            quad = geometry.trimmed(geometry.grow(self.quad, 0.25, 0.15), frame.size)
            self.crop, self.crop_quality = geometry.upright(frame.image, quad, CROP_HEIGHT), quality
