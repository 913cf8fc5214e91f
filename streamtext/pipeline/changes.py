"""Finds where frames differ, so that the rest of the picture need not be searched again."""

import math

import cv2
import numpy as np

from streamtext.geometry import EVERYWHERE, Array, is_everywhere
from streamtext.pipeline.area import Area
from streamtext.pipeline.camera_motion import unexplained
from streamtext.records import Frame

PIXELS = 600_000  # the resolution at which change is looked for
FAINT_LEVELS = 7
RINGING = 0.16  # of the contrast nearby: a codec's own key frame disturbs an edge this much
LONE_PIXEL = 2  # times the threshold, at which one pixel is enough to change a block
BLOCK = 8  # pixels a side, at that resolution
STEP = BLOCK // 2
NEARBY = np.ones((BLOCK, BLOCK), np.uint8)
BLOCK_SHARE = 0.07  # of a block's pixels: more than noise, less than the smallest letter
MEMORY = 1.35  # seconds for which a place that has changed is searched, so its lines get more views
COLOUR_GAP = 0.14  # seconds
COLOUR_LEVELS = 30
REFRESH = 5.0  # seconds between whole searches, for changes that are too small to notice
WIDESPREAD = 0.2  # of the picture; beyond this the camera has probably moved
PARTIAL_SEARCHES = 2  # between two whole ones, while it moves


def _compared(frame: Frame) -> Array:
    return frame.greys[frame.greys.level_within(PIXELS)]


def _dense(changed: Array) -> Array:
    """The blocks that hold enough of a mask's pixels."""
    return cv2.blur(changed, (BLOCK, BLOCK))[::STEP, ::STEP] > 255 * BLOCK_SHARE


def _boxes(blocks: Array, frame: Frame) -> Array:
    stats = cv2.connectedComponentsWithStats(blocks.view(np.uint8))[2][1:]
    corners = np.hstack([stats[:, :2] - 1, stats[:, :2] + stats[:, 2:4]])
    return corners * STEP * 2 ** frame.greys.level_within(PIXELS)


class Changes:
    """Remembers each block as it was when last searched, so that a slow fade adds up."""

    def __init__(self, first: Frame, area: Area) -> None:
        self._area = area
        self._searched = _compared(first).copy()
        self._ringing: Array | None = None
        self._colours: Array | None = None  # of each block, when last looked at
        self._colour_time = -math.inf
        self._times = np.full(self._searched[::STEP, ::STEP].shape, first.time)
        self._key_time = self._refreshed = first.time
        self._widespread = True  # most has changed, so no comparing until the next key frame
        self._partial = PARTIAL_SEARCHES  # partial searches since the last whole one
        self.boxes = EVERYWHERE  # around what has changed lately

    def blocks(self, frame: Frame, levels: int) -> Array:
        """A mask of the blocks that differ by more than so many levels. They are `STEP` apart.

        Such a block has a pixel that differs by more than ringing explains. One far beyond that
        is enough on its own: it may be all that turns a small 8 into a 9.
        """
        difference = cv2.absdiff(self._searched, _compared(frame))
        if (mask := self._area.mask(frame.size, difference.shape)) is not None:
            difference = cv2.min(difference, mask)
        changed = cv2.threshold(difference, levels, 255, cv2.THRESH_BINARY)[1]
        if not cv2.hasNonZero(changed):
            return changed[::STEP, ::STEP] > 0
        blocks = _dense(changed)
        if blocks.mean() > WIDESPREAD:
            return blocks
        if self._ringing is None:
            contrast = cv2.morphologyEx(self._searched, cv2.MORPH_GRADIENT, NEARBY)
            self._ringing = cv2.convertScaleAbs(contrast, alpha=RINGING)
        peaks = cv2.dilate(cv2.subtract(difference, self._ringing), NEARBY)[::STEP, ::STEP]
        return peaks > np.where(blocks, levels, LONE_PIXEL * levels)

    def update(self, frame: Frame) -> bool:
        """Notes the blocks that differ, however faintly, and says whether there are any."""
        if self._widespread:
            return True
        blocks = self.blocks(frame, FAINT_LEVELS)
        self._widespread = blocks.mean() > WIDESPREAD
        self._note(blocks, frame)
        return bool(blocks.any())

    def update_colour(self, frame: Frame) -> bool:
        """The same for a change in colour alone. It costs a conversion, so it is done seldom."""
        if self._widespread or frame.time - self._colour_time < COLOUR_GAP:
            return False
        before, self._colour_time = self._colours, frame.time
        small = cv2.resize(frame.render(), self._times.shape[::-1], interpolation=cv2.INTER_LINEAR)
        self._colours = cv2.cvtColor(small, cv2.COLOR_BGR2YCrCb)
        self._colours[..., 0] = 0
        if before is None:
            return False
        differs = cv2.bitwise_not(
            cv2.inRange(cv2.absdiff(before, self._colours), (0,) * 3, (COLOUR_LEVELS,) * 3)
        )
        if (mask := self._area.mask(frame.size, differs.shape)) is not None:
            differs = cv2.min(differs, mask)
        if changed := cv2.countNonZero(differs) > 2:
            self._note(cv2.dilate(differs, np.ones((3, 3), np.uint8)) > 0, frame)
        return changed

    def _note(self, blocks: Array, frame: Frame) -> None:
        self._times[blocks] = frame.time
        recent = self._recent()
        self.boxes = _boxes(recent, frame) if recent.mean() <= WIDESPREAD else EVERYWHERE

    def search(self, key: Frame) -> Array:
        """The boxes to search on a key frame, which later frames are then compared with."""
        boxes = self.boxes
        if self._widespread and self._partial < PARTIAL_SEARCHES:
            boxes = self._beyond_camera_motion(key)
        if self._widespread:
            self._times[:] = key.time
        rows, columns = self._searched.shape
        mask = cv2.resize(
            self._recent().view(np.uint8), None, fx=STEP, fy=STEP, interpolation=cv2.INTER_NEAREST
        )
        cv2.copyTo(_compared(key), mask[:rows, :columns], self._searched)
        self._ringing = None
        if self._widespread:  # all is searched now, so earlier colours no longer matter
            self._colours, self._colour_time = None, -math.inf
        self._key_time, self._widespread = key.time, False
        if not is_everywhere(boxes) and key.time - self._refreshed < REFRESH:
            self._partial += 1
            return boxes
        self._refreshed, self._partial = key.time, 0
        return EVERYWHERE

    def _beyond_camera_motion(self, key: Frame) -> Array:
        new = unexplained(self._searched, _compared(key))
        if (mask := self._area.mask(key.size, new.shape)) is not None:
            new = cv2.min(new, mask)
        blocks = _dense(new)
        return _boxes(blocks, key) if blocks.mean() <= WIDESPREAD else EVERYWHERE

    def _recent(self) -> Array:
        return self._times > self._key_time - MEMORY
