"""Looks at one field on each frame, and reads it when its pixels have changed."""

import math
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.errors import SourceError
from streamtext.field_spec import FieldSpec
from streamtext.fields.appearance import (
    Appearance,
    Occlusion,
    appearance_of,
    is_light,
    occlusion_of,
)
from streamtext.fields.extent import trimmed
from streamtext.fields.kinds import Value
from streamtext.fields.motion import MIN_ROWS, BoxTracker, Template
from streamtext.fields.reading import (
    HIGH_CONFIDENCE,
    Band,
    ReadTexts,
    locate,
    locate_centred,
    read_band,
    refitted,
)
from streamtext.geometry import Array
from streamtext.records import Frame, Quad, to_quad

MIN_CONFIDENCE = 0.8  # of a number or a time
SEARCH_GAPS = (0.25, 8.0)  # seconds between searches for unreadable text; the gap doubles
# Seconds after which an occluder counts as a part of the display: the first if the value has kept
# its shape, the second if not.
OCCLUSION_TIMES = (3.0, 60.0)
RECHECK = 0.06  # seconds until a changed field is read again, in case a digit was switching
GROUND_AGE = 1.0  # seconds that a reference's ground is kept, or a slow hand would join it
MIN_OVERLAY_TIME = 0.3  # seconds of change behind the text, after which it is an overlay


class Observation(NamedTuple):
    """What one frame shows, before the frames around it have confirmed it."""

    quad: Quad
    value: Value | None = None
    confidence: float = 0.0
    appearance: Appearance | None = None


def box_in(spec: FieldSpec, size: tuple[int, int]) -> Array:
    x, y, width, height = np.multiply(spec.box, size * 2) if max(spec.box) <= 1 else spec.box
    if x + width > size[0] + 1 or y + height > size[1] + 1:
        raise SourceError("field {!r} lies outside the {}x{} picture".format(spec.name, *size))
    if min(width, height) < 4:
        raise SourceError(f"field {spec.name!r} is under 4 pixels wide or high")
    return geometry.box(x, y, x + width, y + height)


class _Reference(NamedTuple):
    """The display as it was last seen with nothing in the way."""

    value: Value
    appearance: Appearance
    ground_time: float  # when its ground was seen, which may be earlier than its ink


class Watcher:
    def __init__(
        self, spec: FieldSpec, read: ReadTexts, min_confidence: float, first: Frame
    ) -> None:
        self._spec, self._read = spec, read
        self._min_confidence = max(min_confidence, MIN_CONFIDENCE * (spec.kind != "text"))
        self._tracker = BoxTracker(box_in(spec, first.size), first)
        self._band = Band()
        self._seen: tuple[Template, Array] | None = None  # as last read, with the shift then
        self._changed = True  # whether the latest frame differs from that
        self._latest = Observation(to_quad(self._tracker.box))
        self._reference: _Reference | None = None  # None until text has been found
        self._occluded_since: float | None = None
        self._overlay_time = 0.0  # seconds
        self._due = math.inf  # when to read again even if nothing changes
        self._next_search, self._search_gap = first.time, SEARCH_GAPS[0]

    def follow(self, frame: Frame, camera_move: Array | None) -> Array | None:
        """Keeps the box on its display. `observe` must be called next, with the same frame.

        `camera_move` is how far another field has moved since the last frame, which is tried
        before a search. Returns the move to offer the next field.
        """
        tracker, before = self._tracker, self._tracker.shift
        self._changed = self._differs(frame, before)
        if not self._changed:
            return camera_move
        offered = before + camera_move if camera_move is not None and self._latest.value else None
        if offered is not None and not self._differs(frame, offered):
            tracker.shift, self._changed = offered, False
        elif tracker.follow(frame):
            self._changed = self._differs(frame, tracker.shift)
            if not self._changed:  # the same pixels were found again, so the move is exact
                return tracker.shift - before
        return camera_move

    def observe(self, frame: Frame) -> Observation:
        tracker, changed = self._tracker, self._changed
        if changed or frame.time >= self._due:
            before, self._due = self._latest.value, math.inf
            self._latest = self._read_frame(frame)
            if changed or self._latest.value != before:
                self._due = min(self._due, frame.time + RECHECK)
            watched = (self._quad, MIN_ROWS) if self._latest.value else (tracker.box, 2 * MIN_ROWS)
            self._seen = Template(frame, *watched), tracker.shift
        return self._latest

    @property
    def _quad(self) -> Array:
        return self._band.within(self._tracker.box)

    def _differs(self, frame: Frame, shift: Array) -> bool:
        if self._seen is None:
            return True
        template, origin = self._seen
        return template.differs(frame, shift - origin)

    def _read_frame(self, frame: Frame) -> Observation:
        nothing, reference = Observation(to_quad(self._tracker.box)), self._reference
        if self._is_cut_off(frame):
            return nothing
        if reference is None:
            return self._search(frame) or nothing
        band = refitted(frame.image, self._tracker.box, self._band)
        value, confidence = read_band(self._read, frame.image, band, self._spec, reference.value)
        value = value if confidence >= self._min_confidence else None
        appearance = appearance_of(frame.image, self._quad, reference.appearance.light)
        occlusion = occlusion_of(appearance, reference.appearance)
        if self._distrusts(occlusion, value, reference.value, frame):
            # An occluded display keeps its value only for as long as it reads the same.
            same = value == reference.value == self._latest.value
            return Observation(nothing.quad, value, confidence, appearance) if same else nothing
        if value is None:
            if self._latest.value:  # most likely a digit is switching
                self._next_search = max(self._next_search, frame.time + 2 * SEARCH_GAPS[0])
            return self._search(frame) or nothing
        if occlusion is Occlusion.NONE and frame.time - reference.ground_time < GROUND_AGE:
            kept = _Reference(
                value,
                appearance._replace(ground=reference.appearance.ground),
                reference.ground_time,
            )
            return self._accept(frame, kept, confidence)
        return self._accept(frame, _Reference(value, appearance, frame.time), confidence)

    def _accept(self, frame: Frame, reference: _Reference, confidence: float) -> Observation:
        self._reference, self._occluded_since = reference, None
        self._tracker.remember(frame, self._quad)
        self._next_search, self._search_gap = frame.time, SEARCH_GAPS[0]
        return Observation(
            to_quad(self._tracker.box), reference.value, confidence, reference.appearance
        )

    def _is_cut_off(self, frame: Frame) -> bool:
        """Whether the camera has turned so far that a digit may be out of the picture."""
        ends = (self._quad[:2] + self._quad[:1:-1]) / 2
        return bool(max(-ends.min(), (ends - frame.size).max()) > geometry.heights(self._quad) / 2)

    def _distrusts(
        self, occlusion: Occlusion, value: Value | None, before: Value, frame: Frame
    ) -> bool:
        """Whether an occlusion may have changed the reading. It also times the occlusion."""
        if occlusion is Occlusion.NONE:
            return False
        self._overlay_time += frame.duration * (occlusion is Occlusion.BEHIND and value == before)
        same_shape = value is not None and value.shape == before.shape
        # A number may grow a digit or a sign where there was none.
        harmless = occlusion is not Occlusion.OPAQUE and self._spec.kind != "number"
        is_overlay = self._overlay_time > MIN_OVERLAY_TIME
        if same_shape and (harmless or is_overlay or occlusion is Occlusion.NEW_GROUND):
            return False
        shows_text = is_overlay or occlusion is Occlusion.NEW_GROUND
        if self._occluded_since is None:
            self._occluded_since = frame.time
        until = (
            self._occluded_since
            + OCCLUSION_TIMES[bool(value) and not same_shape and not shows_text]
        )
        if frame.time < until:
            self._due = until
        return frame.time < until

    def _search(self, frame: Frame) -> Observation | None:
        if frame.time >= self._next_search:
            find, self._next_search = locate, frame.time + self._search_gap
            self._search_gap = min(2 * self._search_gap, SEARCH_GAPS[1])
        else:
            find, self._due = locate_centred, self._next_search
            if self._reference:  # its band has been tried
                return None
        image, box = frame.image, self._tracker.box
        band, (value, confidence) = find(self._read, image, box, self._spec)
        if value is None or confidence < self._min_confidence:
            return None
        if (
            self._reference
            and value.shape != self._reference.value.shape
            and confidence < HIGH_CONFIDENCE
        ):
            return None  # a band that misses the point or the sign is worse than none
        self._band = band
        light = is_light(geometry.upright(image, trimmed(image, self._quad), MIN_ROWS * 2))
        reference = _Reference(value, appearance_of(image, self._quad, light), frame.time)
        return self._accept(frame, reference, confidence)
