"""Picks the frames to detect on. The choice depends on pixels and timestamps alone."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2

from streamtext.geometry import NOWHERE, Array
from streamtext.pipeline.area import Area
from streamtext.pipeline.changes import MEMORY, Changes
from streamtext.records import Frame
from streamtext.timing import stage

CHANGE_LEVELS = 18
MAX_KEY_GAP = 0.3  # seconds; while the picture changes, key frames are at most this far apart
FAINT_GAP = 3.0  # and this far while it changes only faintly
LIVE_GAP = 0.14  # a live stream cannot look ahead, so it looks more often
SETTLE_GAP = MEMORY  # from the last change to one more key frame
CUT_CORRELATION = 0.55
CUT_LEVELS = 12
CUT_SURGE = 2.0  # a cut differs this many times more than the frames before it did
CUT_GAP = 0.1  # seconds; a strobe does not make every frame a key frame


class Pick(NamedTuple):
    key: bool
    shot: int  # goes up at each cut
    changes: Array  # boxes (n, 4) in which lines may have moved
    searched: Array = NOWHERE  # those in which a key frame's lines are looked for
    repeat: bool = False  # a key frame that looks as the last did, and so has the same words


@dataclass
class _Key:
    time: float
    alike: Array  # its pixels, or those of the last frame that was closely compared with it
    searched: Array


class KeyFramePicker:
    def __init__(self, area: Area) -> None:
        self._area = area
        self._key: _Key | None = None
        self._previous: Frame | None = None
        self._changes: Changes | None = None
        self._shot = 0
        self._motion = 0.0
        self._settled = True
        self._changed = False
        self._checked = 0.0  # the time of the last look for faint change

    @stage("pick key frames")
    def pick(self, frame: Frame, last: bool = False, free: bool = True) -> Pick:
        """`free` says whether a worker can take the frame; if not, a later one is picked."""
        previous, self._previous = self._previous, frame
        anew = previous and (previous.size, previous.connection) != (frame.size, frame.connection)
        key = None if anew else self._key
        self._changed = self._changed or key is None or self._differs(key, frame)
        if not self._changed:
            self._motion = 0.0
        elif previous and (anew or self._is_cut(previous, frame)):
            self._shot += 1
            self._changes = None
            if key is None or frame.time - key.time >= CUT_GAP:
                self._key = None
        changes = self._changes = self._changes or Changes(frame, self._area)
        if self._changed:
            changes.update(frame)
        self._changed |= changes.update_colour(frame)
        if not (free and (self._key is None or self._is_due(self._key, changes, frame, last))):
            return Pick(False, self._shot, changes.boxes if self._changed else NOWHERE)
        settling = self._key and not (self._changed or self._settled)
        self._checked, self._settled, self._changed = frame.time, not self._changed, False
        if settling and self._key and not changes.update(frame):
            return Pick(True, self._shot, changes.boxes, self._key.searched, repeat=True)
        self._key = _Key(frame.time, frame.greys[0], changes.search(frame))
        return Pick(len(self._key.searched) > 0, self._shot, changes.boxes, self._key.searched)

    def _is_due(self, key: _Key, changes: Changes, frame: Frame, last: bool) -> bool:
        def waited(since: float, gap: float) -> bool:
            return frame.time + frame.duration - since > gap + 0.005

        if self._changed:
            return last or waited(key.time, LIVE_GAP if frame.clock else MAX_KEY_GAP)
        if not self._settled:
            return waited(key.time, SETTLE_GAP)
        if not waited(self._checked, FAINT_GAP):
            return False
        self._checked = frame.time
        return changes.update(frame)

    def _differs(self, key: _Key, frame: Frame) -> bool:
        if cv2.norm(key.alike, frame.greys[0], cv2.NORM_INF) <= CHANGE_LEVELS:
            return False
        key.alike = frame.greys[0]
        return not self._changes or bool(self._changes.blocks(frame, CHANGE_LEVELS).any())

    def _is_cut(self, previous: Frame, frame: Frame) -> bool:
        before, after = previous.greys[-1], frame.greys[-1]
        usual, self._motion = self._motion, cv2.norm(before, after, cv2.NORM_L1) / after.size
        if self._motion < max(CUT_LEVELS, CUT_SURGE * usual):
            return False
        return _correlation(before, after) < CUT_CORRELATION


def _correlation(before: Array, after: Array) -> float:
    """The best over small shifts, so that a jolt of the camera is no cut."""
    rows, columns = (side // 10 for side in after.shape)
    middle = after[rows : len(after) - rows, columns : after.shape[1] - columns]
    if middle.std() < 1:  # OpenCV takes a flat template to match everything
        return 0.0
    return float(cv2.matchTemplate(before, middle, cv2.TM_CCOEFF_NORMED).max())
