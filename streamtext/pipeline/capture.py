"""The capture thread: it decodes, picks key frames and hands them to the worker pool."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from streamtext.geometry import NOWHERE, Array
from streamtext.pipeline.area import Area
from streamtext.pipeline.frame_queue import FrameQueue
from streamtext.pipeline.key_frames import MAX_KEY_GAP, KeyFramePicker, Pick
from streamtext.protocols import Detection
from streamtext.records import Frame, SourceInfo
from streamtext.sources.source import Source
from streamtext.timing import stage

Submit = Callable[[Frame, Array], Future[list[Detection]]]

LIVE_QUEUE = 3  # frames
# The depth of a file's queue, for each worker.
QUEUE_PIXELS = 13_000_000
MAX_QUEUE_PIXELS = 80_000_000  # where the usual depth would leave a worker without a key frame
MAX_QUEUE_FRAMES = 24
JOIN_TIMEOUT = 1.0  # seconds


class Captured(NamedTuple):
    frame: Frame
    pick: Pick
    detections: Future[list[Detection]] | None  # for a key frame


class Capture:
    def __init__(
        self,
        open_source: Callable[[threading.Event], Source],
        picker: KeyFramePicker,
        submit: Submit,
        workers: int,
        area: Area,
    ) -> None:
        """While no lines are looked for in the `area`, no frame is a key frame."""
        self.queue: FrameQueue[Captured] = FrameQueue()
        self._keys: deque[Captured] = deque()  # key frames that the tracker has not taken
        self.loss: Captured | None = None  # in the queue, it marks the loss of a live source
        self._latest: Captured | None = None
        self.error: BaseException | None = None
        self.stopped = threading.Event()
        self._opened = threading.Event()
        self._info: SourceInfo | None = None
        self._open, self._picker, self._submit, self._workers = open_source, picker, submit, workers
        self._area = area
        # A daemon, since nothing can interrupt FFmpeg while it waits for a silent camera.
        self._thread = threading.Thread(target=self._run, name="streamtext-capture", daemon=True)
        self._thread.start()

    def info(self) -> SourceInfo | None:
        """Waits until the source is open, and raises if it cannot be. None if stopped first."""
        while not (self._opened.wait(0.1) or self.stopped.is_set()):
            pass
        if self._info is None and self.error and not self.stopped.is_set():
            raise self.error
        return self._info

    @property
    def oldest_key(self) -> Captured | None:
        return next(iter(self._keys.copy()), None)

    def take_key(self) -> Captured | None:
        """The oldest key frame, or None if another thread has closed the stream."""
        try:
            return self._keys.popleft()
        except IndexError:
            return None

    def wait_while_idle(self, detections: Future[list[Detection]]) -> None:
        """Waits until the detections are ready, or another frame has come."""
        while not (len(self.queue) or self.stopped.is_set() or wait([detections], 0.01).done):
            pass

    def _run(self) -> None:
        try:
            with closing(self._open(self.stopped)) as source:
                self._info, source.on_lost = source.info, self._mark_loss
                self._opened.set()
                self._feed(source)
        except BaseException as error:  # the consumer raises it, after the frames before it
            self.error = error
        finally:
            self._opened.set()
            self.queue.close()

    def _mark_loss(self) -> None:
        if self._latest:
            self.loss, self._latest = self._latest._replace(detections=None), None
            self.queue.put(self.loss, LIVE_QUEUE + 1, drop=True)

    def _feed(self, source: Source) -> None:
        live = source.info.live
        decoded = iter(stage("decode")(partial(next, source.frames(), None)), None)
        frames = ((frame, False) for frame in decoded) if live else _mark_last(decoded)
        words = None
        for frame, last in frames:
            if self.stopped.is_set():
                return
            if revision := self._area.revision:  # with new boxes, tracking starts afresh
                frame = replace(frame, connection=frame.connection + revision)
            # One key frame at a time keeps a live stream's words fresh and the cameras equal.
            free = not (live and self._keys)
            pick = (
                self._picker.pick(frame, last, free)
                if self._area.finds_lines
                else Pick(False, 0, NOWHERE)
            )
            if pick.key and not pick.repeat:
                words = self._submit(frame, pick.searched)
            captured = self._latest = Captured(frame, pick, words if pick.key else None)
            if pick.key:
                self._keys.append(captured)
            workers = self._workers if self.queue.started else 1  # a file may be opened early
            depth = _queue_depth(frame, source.info, workers)
            self.queue.put(captured, LIVE_QUEUE if live else depth, drop=live)

    def stop(self) -> None:
        self.stopped.set()
        self.queue.close(discard=True)

    def close(self) -> None:
        """A thread stuck in a read from the network or a pipe is left to end with that read."""
        self.stop()
        if self._thread is not threading.current_thread():
            local = self._info is not None and os.path.isfile(self._info.path or "")
            self._thread.join(None if local else JOIN_TIMEOUT)
        while key := self.take_key():
            if key.detections:
                key.detections.cancel()


def _queue_depth(frame: Frame, info: SourceInfo, workers: int) -> int:
    """One worker has the key frame that the tracker waits for, and the others' are in the queue."""
    pixels, key_gap = frame.greys[0].size, int(MAX_KEY_GAP * (info.rate or 1))
    needed = (workers - 1) * min(key_gap, MAX_QUEUE_PIXELS // pixels)
    return min(max(workers * QUEUE_PIXELS // pixels, needed) + 1, workers * MAX_QUEUE_FRAMES)


def _mark_last(frames: Iterator[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it is the last before the end or an error."""
    previous = None
    try:
        for frame in frames:
            if previous:
                yield previous, False
            previous = frame
    except Exception:
        if previous:
            yield previous, True
        raise
    if previous:
        yield previous, True
