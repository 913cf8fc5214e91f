"""Looks at one field on each frame, and reads it when its pixels have changed."""

import math
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.errors import SourceError
from streamtext.field_spec import FieldSpec
from streamtext.fields.appearance import Cover, Look, cover_of, look_at
from streamtext.fields.kinds import Value
from streamtext.fields.motion import MIN_ROWS, Follower, Patch
from streamtext.fields.reading import Band, ReadTexts, Verdict, find_band, read_band
from streamtext.geometry import Array
from streamtext.records import Frame, Quad, to_quad

MIN_CONFIDENCE = 0.8  # of a number or a time
SEARCH_GAPS = (0.25, 8.0)  # seconds between searches for unreadable text; the gap doubles
# Seconds after which whatever covers a display counts as a part of it, if the value has its old
# shape and if it has another.
COVER_TIMES = (3.0, 60.0)
WHOLE_BOX = Band(0.5, 1.0)


class Observation(NamedTuple):
    """What one frame shows, before its neighbours are heard."""

    quad: Quad
    value: Value | None = None
    confidence: float = 0.0
    look: Look | None = None


def box_in(spec: FieldSpec, size: tuple[int, int]) -> Array:
    x, y, width, height = np.multiply(spec.box, size * 2) if max(spec.box) <= 1 else spec.box
    if x + width > size[0] + 1 or y + height > size[1] + 1:
        raise SourceError("field {!r} lies outside the {}x{} picture".format(spec.name, *size))
    if min(width, height) < 4:
        raise SourceError(f"field {spec.name!r} is under 4 pixels wide or high")
    return geometry.box(x, y, x + width, y + height)


class Watcher:
    def __init__(
        self, spec: FieldSpec, read: ReadTexts, min_confidence: float, first: Frame
    ) -> None:
        self._spec, self._read = spec, read
        self._min_confidence = max(min_confidence, MIN_CONFIDENCE * (spec.kind != "text"))
        self._follower = Follower(box_in(spec, first.size), first)
        self._band: Band | None = None  # None until text has been found
        self._seen: tuple[Patch, Array] | None = None  # as last read, with the shift then
        self._latest = Observation(to_quad(self._follower.box))
        self._clear: Observation | None = None  # the latest with nothing in the way
        self._clear_time = first.time
        self._due = math.inf  # when to read again even if nothing changes
        self._next_search, self._search_gap = first.time, SEARCH_GAPS[0]

    def observe(self, frame: Frame) -> Observation:
        follower = self._follower
        changed = self._differs(frame) and (not follower.follow(frame) or self._differs(frame))
        if changed or frame.time >= self._due:
            self._due = math.inf
            self._latest = self._look(frame)
            watched = self._quad if self._latest.value else follower.box
            rows = MIN_ROWS if self._latest.value else 2 * MIN_ROWS
            self._seen = Patch(frame, watched, rows), follower.shift
        if self._latest.value and self._latest is self._clear:
            self._clear_time = frame.time
        return self._latest

    @property
    def _quad(self) -> Array:
        return (self._band or WHOLE_BOX).within(self._follower.box)

    def _differs(self, frame: Frame) -> bool:
        if self._seen is None:
            return True
        patch, origin = self._seen
        return patch.differs(frame, self._follower.shift - origin)

    def _look(self, frame: Frame) -> Observation:
        box = self._follower.box
        nothing = Observation(to_quad(box))
        if self._is_cut_off(frame):
            return nothing
        verdict = self._verdict(frame, self._quad) if self._band else Verdict()
        look = self._clear and self._clear.look
        look = look and look_at(frame.image, self._quad, look.light)
        if look and self._is_covered(look, verdict.value, frame.time):
            return nothing
        if verdict.value is None:
            verdict, look = self._search(frame), None
            if verdict.value is None:
                return nothing
        seen = Observation(nothing.quad, *verdict, look or look_at(frame.image, self._quad))
        if not (look and self._due < math.inf):
            self._clear = seen
            self._follower.remember(frame, self._quad)
        self._next_search, self._search_gap = frame.time + SEARCH_GAPS[0], SEARCH_GAPS[0]
        return seen

    def _is_cut_off(self, frame: Frame) -> bool:
        """Whether the camera has turned so far that a digit may be out of the picture."""
        quad = self._quad if self._band else self._follower.box
        overhang = max(-quad.min(), (quad - frame.size).max())
        return bool(overhang > geometry.heights(quad) / 2)

    def _verdict(self, frame: Frame, quad: Array) -> Verdict:
        before = self._clear.value if self._clear else None
        verdict = read_band(self._read, frame.image, quad, self._spec, before)
        return verdict if verdict.confidence >= self._min_confidence else Verdict()

    def _is_covered(self, look: Look, value: Value | None, time: float) -> bool:
        """A covered display is believed only if it still shows the same value."""
        assert self._clear and self._clear.look and self._clear.value
        cover, before = cover_of(look, self._clear.look), self._clear.value
        same_shape = value is not None and value.shape == before.shape
        if cover in (Cover.NONE, Cover.NEW_GROUND) or (cover is Cover.VEIL and same_shape):
            return False
        until = self._clear_time + COVER_TIMES[value is not None and not same_shape]
        if time >= until:
            return False
        self._due = until
        return value != before

    def _search(self, frame: Frame) -> Verdict:
        if frame.time < self._next_search:
            self._due = self._next_search
            return Verdict()
        self._next_search = frame.time + self._search_gap
        self._search_gap = min(2 * self._search_gap, SEARCH_GAPS[1])
        box = self._follower.box
        band = find_band(self._read, frame.image, box, self._spec)
        verdict = self._verdict(frame, band.within(box)) if band else Verdict()
        if verdict.value:
            self._band = band
        return verdict
