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
from streamtext.track.carry import MAX_JITTER, shifted
from streamtext.track.fusion import WordEvidence, best_sequence
from streamtext.track.ink import CHANGED, GONE, HIDDEN, OUTSIDE, THERE, Sighting, Template


class MaxAge(NamedTuple):
    """Seconds for which a line that is out of sight is expected back."""

    occluded: float = 10.0  # something has moved in front of it
    gone: float = 0.4  # only its background is left, it has left the picture, or there was a cut
    lost: float = 2.0  # in any other way


MAX_AGE = MaxAge()
MIN_REWRITTEN_SHARE = 0.3  # of changed ink, at which a lost line may have been replaced
MAX_TEMPLATE_RESIDUAL = 0.12  # the typical residual at which a template no longer fits well
PROBATION = 1.0  # seconds for which a new word is watched for signs that it is a piece
MIN_MOVING_CONTRAST = 0.7  # of the template's contrast
MIN_RESTING_CONTRAST = 0.9  # the same for a line at rest, which blur cannot explain


@dataclass(eq=False)
class Tracklet:
    detection: Detection  # the latest; its scores are reused for readings made without one
    template: Template
    sighting: Sighting  # on the current frame, visible or not
    seen: float  # when it was last visible
    revised: float  # when its text last changed
    last_bright: float  # when it last had its full contrast
    deadline: float  # until when it is expected back, if it is out of sight
    rivals: list[WordEvidence] = field(default_factory=list)
    words: list[WordEvidence] = field(default_factory=list)  # the best sequence of the rivals
    visible: bool = True
    occluded: bool = False  # it went out of sight letter by letter
    velocity: Array = field(default_factory=lambda: np.zeros(2))  # pixels a frame
    last_place: Array = field(default_factory=lambda: np.zeros(2))  # where it went out of sight
    noise: float = 0.06  # the typical residual when it was last whole; at first a usual one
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
        return cls(detection, template, sighting, now, now, now, now + MAX_AGE.occluded)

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
        if not self.visible:  # a line that has outrun the tracker also looks rewritten
            stays = self.resting or self.follows_change or self.letters.isdigit()
            return stays and not self.occluded and self.sighting.changed > MIN_REWRITTEN_SHARE
        room = self.words[0].letters[0].isdigit() or self.words[-1].letters[-1].isdigit()
        cells = range(self.words[0].cells.start - room, self.words[-1].cells.stop + room)
        return self.sighting.is_rewritten(cells) or any(word.erased for word in self.words)

    @property
    def is_challenged(self) -> bool:
        """Whether another text was read in a word's place, and may yet prove to be a change."""
        return any(word.challenge[0] for word in self.words)

    def follow(self, frame: Frame, sighting: Sighting) -> None:
        """Takes the sighting from a new frame on which the line is visible."""
        whole = set(filter(self.is_whole, self.words))
        self.velocity = (sighting.pose - self.pose) @ self.middle
        self.sighting, self.visible, self.occluded = sighting, True, False
        still = bool(abs(self.velocity).max() < MAX_JITTER * strip.text_height(self.pose))
        self.resting = still or (self.resting and self.is_rewritten)  # a new text may be re-centred
        for word in self.words:
            if self.is_whole(word):
                word.last_whole, word.followed, word.erased = frame.index, True, False
            elif word in whole and self.resting and not sighting.obscures(word.cells):
                word.erased = sighting.states_in(word.cells).count(GONE) > 1
            new = frame.time - word.since < PROBATION and not self.follows_change
            if new and sighting.contrast > MIN_MOVING_CONTRAST:
                word.may_be_piece |= self._is_being_occluded(word)
        if all(word.last_whole == frame.index for word in self.words):
            self.noise = sighting.noise
        if not (self.is_rewritten or self.is_challenged):
            self.next_reading = self.failed_readings = 0

    def rest(self) -> None:
        """Marks the line as still, since no pixel near it has changed."""
        if not self.resting:
            self.resting, self.velocity = True, np.zeros(2)
            for word in filter(self.is_whole, self.words):
                word.followed = True

    def _is_being_occluded(self, word: WordEvidence) -> bool:
        """Whether it has lost letters, or something moves at one of its ends."""
        before, *states, after = self.sighting.states_around(word.cells)
        if states.count(HIDDEN) + states.count(GONE) > (1 if len(word.letters) > 1 else 0):
            return True
        moved_at = self.sighting.calm and not {before, after}.isdisjoint((HIDDEN, CHANGED))
        return moved_at or (not (self.resting or word.seen_clear) and OUTSIDE in (before, after))

    def coast(self, frame: Frame, flow: Array, drift: Array) -> None:
        """Moves an unseen line: by the other lines' `drift` if occluded, else by its own `flow`."""
        if self.visible:
            last = self.sighting
            # Blur and fades take all letters at once, and their contrast with them.
            partly = last.share < 0.7 or last.states.count(OUTSIDE) > len(last.states) / 3
            self.occluded = partly and last.contrast > MIN_MOVING_CONTRAST
            self.visible, self.last_place = False, last.pose[:, 2]
        self.sighting = self.template.test(frame, self.pose)
        if not self.is_rewritten:
            pose = shifted(self.pose, drift if self.occluded else flow)
            self.sighting = self.template.test(frame, pose)

    def age(self, frame: Frame, cut: bool) -> None:
        """Updates `seen`, `last_bright` and `deadline`. It is called on every frame."""
        states = self.sighting.states
        absent = states.count(OUTSIDE) + (0 if self.occluded else states.count(GONE))
        if self.visible:
            self.seen, self.deadline = frame.time, frame.time + MAX_AGE.occluded
            needed = MIN_RESTING_CONTRAST if self.resting else MIN_MOVING_CONTRAST
            if self.sighting.contrast > needed:
                self.last_bright = frame.time
        elif cut or absent > len(states) / 2:
            self.deadline = min(self.deadline, frame.time + MAX_AGE.gone)
        elif not self.occluded:
            self.deadline = min(self.deadline, self.seen + MAX_AGE.lost)

    def defer_reading(self, frame: Frame) -> None:
        """While its ink stays in doubt, each reading waits twice as long as the one before."""
        self.next_reading = frame.index + 2 ** min(self.failed_readings, 3)
        self.failed_readings += 1

    def successor(
        self, frame: Frame, changed: list[WordEvidence], detection: Detection, views: list[WordView]
    ) -> Tracklet:
        """The line that follows this one when some words change. The others go on in it."""
        texts = {view.reading.text for view in views}
        kept = [
            word
            for word in self.words
            if word not in changed
            and self.sighting.shows_most_of(word.cells)
            and (word.text in texts or CHANGED not in self.sighting.states_in(word.cells))
        ]
        for word in changed:  # it lost its letters to the next text, and not to a passer-by
            word.may_be_piece = False
        line = Tracklet.start(frame, detection, views)
        if kept:
            line.template, line.sighting = self.template, self.sighting
            line.rivals, line.words = kept, kept[:]
        line.follows_change, line.resting, line.noise = True, self.resting, self.noise
        return line

    def to_local(self, views: Sequence[WordView]) -> list[WordView]:
        """Views of the picture, in the line's coordinates."""
        to_line = strip.inverse(self.pose)
        return [replace(view, quad=geometry.transform(view.quad, to_line)) for view in views]

    def is_whole(self, word: WordEvidence) -> bool:
        return all(state == THERE for state in self.sighting.states_in(word.cells))

    def decide(self) -> None:
        """Chooses `words` from the rivals, and prunes the weakest of the rest."""
        self.words = best_sequence(self.rivals)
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

    @property
    def is_fading(self) -> bool:
        """Whether it has lately lost contrast, by a fade or blur. A lasting loss is lighting."""
        return self.visible and 0 < self.seen - self.last_bright < PROBATION * 1.5
