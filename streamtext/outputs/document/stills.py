"""Takes the pictures that a document stores, within a budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

import cv2

from streamtext.outputs.document.page import Box, Still, bounds
from streamtext.outputs.document.paragraphs import height
from streamtext.outputs.pictures import encode
from streamtext.records import FrameResult, Line

TEXT_HEIGHT = 18  # pixels; a frame is reduced until its text is about this high
MIN_SIDE, MAX_SIDE = 640, 1280  # of the longer side, unless the frame itself is smaller
QUALITY = 60
# Whole frames of brief text are rationed, or a clock would store one on every tick. Beyond the
# budget such text gets a close-up.
SECONDS_PER_STILL = 3.0
MAX_BURST = 30

type Key = tuple[int, Box]  # a frame's number, and the part of it


@dataclass(frozen=True)
class StoredResult(FrameResult):
    """A result from another process. In place of pixels it has the stills that were taken there."""

    stills: Mapping[Key, bytes] = field(default_factory=dict, repr=False, compare=False)


class Stills:
    def __init__(self, taken: dict[Key, bytes] | None = None) -> None:
        """Each new picture is also put in `taken`."""
        self._taken = taken
        self._empty_at = -SECONDS_PER_STILL * MAX_BURST  # when the token bucket was last empty
        self._latest: tuple[Key, Still] | None = None

    def take(self, result: FrameResult, lines: Sequence[Line], seconds: float) -> Still | None:
        """A picture of these lines of the frame, which were shown for so many `seconds`.

        None if the process that read the frame was lost or stopped before it sent the picture.
        """
        box: Box = 0, 0, result.width, result.height
        if self._latest and self._latest[0] == (result.frame, box):
            return self._latest[1]
        whole = seconds >= SECONDS_PER_STILL or self._spend(result.time)
        key = result.frame, box if whole else _close_up(result, lines)
        stored = result.stills if isinstance(result, StoredResult) else None
        jpeg = _jpeg(result, key[1], whole) if stored is None else stored.get(key)
        if jpeg is None:
            return None
        if self._taken is not None:
            self._taken[key] = jpeg
        self._latest = key, Still(key[1], jpeg, whole)
        return self._latest[1]

    def _spend(self, time: float) -> bool:
        """Takes a token if there is one. The bucket gains one every `SECONDS_PER_STILL`."""
        due = max(self._empty_at, time - SECONDS_PER_STILL * MAX_BURST) + SECONDS_PER_STILL
        if due <= time:
            self._empty_at = due
        return due <= time


def _close_up(result: FrameResult, lines: Sequence[Line]) -> Box:
    left, top, right, bottom = bounds(*(line.quad for line in lines))
    margin = max(map(height, lines))

    def within(low: float, high: float, size: int) -> tuple[int, int]:
        first = min(max(round(low - margin), 0), size - 1)
        return first, max(min(round(high + margin), size), first + 1)

    (x0, x1), (y0, y1) = within(left, right, result.width), within(top, bottom, result.height)
    return x0, y0, x1, y1


def _jpeg(result: FrameResult, box: Box, whole: bool) -> bytes:
    left, top, right, bottom = map(int, box)
    image = result.image[top:bottom, left:right]
    side = max(image.shape[:2])
    legible = side * TEXT_HEIGHT / median(map(height, result.in_view))
    scale = min(max(legible, MIN_SIDE * whole), MAX_SIDE, side) / side
    size = [max(round(scale * length), 1) for length in image.shape[1::-1]]
    return encode(cv2.resize(image, size, interpolation=cv2.INTER_AREA), ".jpg", QUALITY)
