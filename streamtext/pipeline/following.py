"""Feeds the tracker from the capture thread's queue, in the way of a file or of a live source."""

import logging
import math
from collections import deque
from collections.abc import Iterator

from streamtext.geometry import EVERYWHERE
from streamtext.pipeline.capture import Capture
from streamtext.pipeline.key_frames import MAX_KEY_GAP
from streamtext.records import Frame, SourceInfo
from streamtext.track.pending import Pending
from streamtext.track.showing import Tracked
from streamtext.track.tracker import Tracker

LOOK_AHEAD = 1.5  # seconds of a file that the tracker sees before it gives a frame out
LOOK_AHEAD_PIXELS = 34_000_000  # less for large frames, to bound memory
SLOW_GAP = 0.2  # seconds between live frames, beyond which there is time to read each
LIVE_READINGS = 10  # lines that are read on one live frame; the others wait for the next
LATE_FRAMES = 30  # kept to carry a live key frame's lines to the present
MAX_DELAY = 2.0  # seconds that a live key frame may take before reading counts as behind
WARNING_GAP = 60.0

Step = tuple[Tracked, bool] | None  # a frame and whether it is the last, or None for a loss

log = logging.getLogger(__name__)


def follow_file(capture: Capture, tracker: Tracker, info: SourceInfo) -> Iterator[Step]:
    """Waits for each key frame's lines, so that timing cannot change the result."""
    while captured := capture.queue.get():
        frame, pick, detections = captured
        tracker.advance(frame, pick.shot, pick.changes)
        if detections and capture.take_key():
            tracker.observe(detections.result(), pick.searched)
        else:
            tracker.observe()
        for tracked in tracker.release(keep=_look_ahead(info, frame)):
            yield tracked, False
    rest = list(tracker.release(keep=0))
    yield from ((tracked, tracked is rest[-1]) for tracked in rest)


def _look_ahead(info: SourceInfo, frame: Frame) -> int:
    """At least back to the key frame before, or a line's first frames would be gone."""
    rate = float(info.rate or 1)
    affordable = min(round(LOOK_AHEAD * rate), LOOK_AHEAD_PIXELS // frame.greys[0].size)
    return max(affordable, math.ceil(MAX_KEY_GAP * min(rate, 120)) + 1, 10)


def follow_live(capture: Capture, tracker: Tracker, info: SourceInfo) -> Iterator[Step]:
    """Never holds a frame up for long: a key frame's lines join in when they are ready."""
    recent: deque[Frame] = deque(maxlen=LATE_FRAMES)  # since the key frame that is in work
    pending: Pending | None = None
    expected, previous_time, warned = 0, -math.inf, -math.inf
    while captured := capture.queue.get():
        frame, pick, detections = captured
        if captured is capture.loss:
            yield None
            continue
        if detections and frame.time - previous_time > SLOW_GAP:
            capture.wait_while_idle(detections)
        # Anything may have changed on a frame that was dropped.
        tracker.advance(frame, pick.shot, pick.changes if frame.index == expected else EVERYWHERE)
        expected, previous_time = frame.index + 1, frame.time
        recent.append(frame)
        key, searched = capture.oldest_key, None
        if not key or key.frame.index > frame.index:
            recent.clear()
        elif key.detections and key.detections.done() and capture.take_key():
            pending, searched = Pending(key.frame, key.detections.result()), key.pick.searched
            for later in [f for f in recent if key.frame.index < f.index < frame.index]:
                pending.carry_to(later)
            recent.clear()
        elif frame.time - key.frame.time > MAX_DELAY and frame.time - warned > WARNING_GAP:
            warned = frame.time
            log.warning("%s: reading is behind; new text is late, and brief text missed", info.name)
        if pending:
            pending.carry_to(frame)
        unread = tracker.observe(pending.detections if pending else (), searched, LIVE_READINGS)
        pending = Pending(frame, unread) if unread else None
        for tracked in tracker.release(keep=0):
            yield tracked, False
    if not capture.stopped.is_set():
        yield None
