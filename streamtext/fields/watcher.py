"""Looks at one field on each frame, and reads it when its pixels have changed."""

import math
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.errors import SourceError
from streamtext.field_spec import FieldSpec
from streamtext.fields.appearance import Cover, Look, cover_of, is_light, look_at
from streamtext.fields.extent import trimmed
from streamtext.fields.kinds import Value
from streamtext.fields.motion import MIN_ROWS, Follower, Patch
from streamtext.fields.reading import (
    SURE,
    Band,
    ReadTexts,
    glance,
    locate,
    read_band,
    still_bounded,
)
from streamtext.geometry import Array
from streamtext.records import Frame, Quad, to_quad

MIN_CONFIDENCE = 0.8  # of a number or a time
SEARCH_GAPS = (0.25, 8.0)  # seconds between searches for unreadable text; the gap doubles
# Seconds after which whatever covers a display counts as a part of it, if the value has its old
# shape and if it has another.
COVER_TIMES = (3.0, 60.0)
RECHECK = 0.06  # seconds; a digit that is still switching may change too little to be noticed
GROUND_AGE = 1.0  # seconds for which a ground is compared with, or a slow hand would become it
MIN_SEE_THROUGH = 0.3  # seconds of change behind the text, which show that it is laid over a scene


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


class _Clear(NamedTuple):
    """The display as it was last seen with nothing in the way."""

    value: Value
    look: Look
    ground_time: float  # when the look's ground was seen, which may be before its ink


class Watcher:
    def __init__(
        self, spec: FieldSpec, read: ReadTexts, min_confidence: float, first: Frame
    ) -> None:
        self._spec, self._read = spec, read
        self._min_confidence = max(min_confidence, MIN_CONFIDENCE * (spec.kind != "text"))
        self._follower = Follower(box_in(spec, first.size), first)
        self._band = Band()
        self._seen: tuple[Patch, Array] | None = None  # as last read, with the shift then
        self._latest = Observation(to_quad(self._follower.box))
        self._clear: _Clear | None = None  # None until text has been found
        self._covered_since: float | None = None
        self._see_through = 0.0  # seconds
        self._due = math.inf  # when to read again even if nothing changes
        self._next_search, self._search_gap = first.time, SEARCH_GAPS[0]

    def observe(self, frame: Frame) -> Observation:
        follower = self._follower
        changed = self._differs(frame) and (not follower.follow(frame) or self._differs(frame))
        if changed or frame.time >= self._due:
            before, self._due = self._latest.value, math.inf
            self._latest = self._look(frame)
            if changed or self._latest.value != before:
                self._due = min(self._due, frame.time + RECHECK)
            watched = (self._quad, MIN_ROWS) if self._latest.value else (follower.box, 2 * MIN_ROWS)
            self._seen = Patch(frame, *watched), follower.shift
        return self._latest

    @property
    def _quad(self) -> Array:
        return self._band.within(self._follower.box)

    def _differs(self, frame: Frame) -> bool:
        if self._seen is None:
            return True
        patch, origin = self._seen
        return patch.differs(frame, self._follower.shift - origin)

    def _look(self, frame: Frame) -> Observation:
        nothing, clear = Observation(to_quad(self._follower.box)), self._clear
        if self._is_cut_off(frame):
            return nothing
        if clear is None:
            return self._search(frame) or nothing
        band = still_bounded(frame.image, self._follower.box, self._band)
        value, confidence = read_band(self._read, frame.image, band, self._spec, clear.value)
        value = value if confidence >= self._min_confidence else None
        look = look_at(frame.image, self._quad, clear.look.light)
        cover = cover_of(look, clear.look)
        if self._may_hide(cover, value, clear.value, frame):
            # A covered display is believed only for as long as it does not change.
            same = value == clear.value == self._latest.value
            return Observation(nothing.quad, value, confidence, look) if same else nothing
        if value is None:
            if self._latest.value:  # most likely a digit is switching
                self._next_search = max(self._next_search, frame.time + 2 * SEARCH_GAPS[0])
            return self._search(frame) or nothing
        if cover is Cover.NONE and frame.time - clear.ground_time < GROUND_AGE:
            kept = _Clear(value, look._replace(ground=clear.look.ground), clear.ground_time)
            return self._accept(frame, kept, confidence)
        return self._accept(frame, _Clear(value, look, frame.time), confidence)

    def _accept(self, frame: Frame, clear: _Clear, confidence: float) -> Observation:
        self._clear, self._covered_since = clear, None
        self._follower.remember(frame, self._quad)
        self._next_search, self._search_gap = frame.time, SEARCH_GAPS[0]
        return Observation(to_quad(self._follower.box), clear.value, confidence, clear.look)

    def _is_cut_off(self, frame: Frame) -> bool:
        """Whether the camera has turned so far that a digit may be out of the picture."""
        ends = (self._quad[:2] + self._quad[:1:-1]) / 2
        return bool(max(-ends.min(), (ends - frame.size).max()) > geometry.heights(self._quad) / 2)

    def _may_hide(self, cover: Cover, value: Value | None, before: Value, frame: Frame) -> bool:
        """Whether a cover could be what makes the text read as it does."""
        if cover is Cover.NONE:
            return False
        self._see_through += frame.duration * (cover is Cover.BEHIND and value == before)
        same_shape = value is not None and value.shape == before.shape
        # A number may grow a digit or a sign where there was none.
        harmless = cover is not Cover.OPAQUE and self._spec.kind != "number"
        laid_over = self._see_through > MIN_SEE_THROUGH
        if same_shape and (harmless or laid_over or cover is Cover.NEW_GROUND):
            return False
        shows_text = laid_over or cover is Cover.NEW_GROUND
        if self._covered_since is None:
            self._covered_since = frame.time
        until = self._covered_since + COVER_TIMES[bool(value) and not same_shape and not shows_text]
        if frame.time < until:
            self._due = until
        return frame.time < until

    def _search(self, frame: Frame) -> Observation | None:
        if frame.time >= self._next_search:
            find, self._next_search = locate, frame.time + self._search_gap
            self._search_gap = min(2 * self._search_gap, SEARCH_GAPS[1])
        else:
            find, self._due = glance, self._next_search
            if self._clear:  # its band has been tried
                return None
        image, box = frame.image, self._follower.box
        band, (value, confidence) = find(self._read, image, box, self._spec)
        if value is None or confidence < self._min_confidence:
            return None
        if self._clear and value.shape != self._clear.value.shape and confidence < SURE:
            return None  # a band that misses the point or the sign is worse than none
        self._band = band
        light = is_light(geometry.upright(image, trimmed(image, self._quad), MIN_ROWS * 2))
        clear = _Clear(value, look_at(image, self._quad, light), frame.time)
        return self._accept(frame, clear, confidence)
