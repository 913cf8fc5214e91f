"""A source's results, in order: the consumer's end of the pipeline."""

import math
import weakref
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from types import TracebackType
from typing import Self

from streamtext.errors import SourceError
from streamtext.geometry import EVERYWHERE
from streamtext.pipeline.capture import Capture
from streamtext.records import Frame, FrameResult, SourceInfo, Track
from streamtext.settings import Settings
from streamtext.text.reading_order import Layout
from streamtext.track.ledger import Ledger
from streamtext.track.tracker import Tracked, Tracker

LOOK_AHEAD = 1.5  # seconds of a file that the tracker sees before it gives a frame out
LOOK_AHEAD_PIXELS = 34_000_000  # less for large frames, to bound memory
LEAST_LOOK_AHEAD = 10  # frames
SLOW_GAP = 0.2  # seconds between live frames, beyond which there is time to read each


class Stream:
    """Iterate over it once for a `FrameResult` a frame. `with` closes it however that ends."""

    def __init__(
        self,
        capture: Capture,
        settings: Settings,
        release: Callable[[], None],
        name: str | None = None,
    ) -> None:
        """`release` is called on closing. `name` replaces the source's own."""
        self._capture, self._settings, self._name = capture, settings, name
        self._ledger = Ledger()
        self._layout = Layout(settings.match)
        self._close = weakref.finalize(self, _shut_down, capture, release)

    @property
    def info(self) -> SourceInfo:
        """Waits until the source is open, and raises if it cannot be opened."""
        try:
            info = self._capture.info()
            if info is None:
                raise SourceError("the stream was stopped before its source opened")
        except BaseException:
            self.close()
            raise
        return replace(info, name=self._name) if self._name else info

    @property
    def dropped(self) -> int:
        """How many live frames were skipped because the consumer fell behind."""
        return self._capture.queue.dropped

    def stop(self) -> None:
        """Makes the iteration end soon. Any thread may call it."""
        self._capture.stop()

    def close(self) -> None:
        """Stops the threads and closes the source."""
        self._close()

    def unfinished(self) -> tuple[Track, ...]:
        """Ends and returns the tracks that were still open when the iteration stopped."""
        return self._ledger.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def __iter__(self) -> Iterator[FrameResult]:
        capture = self._capture
        try:
            info = self.info
            for tracked, last in self._follow_live() if info.live else self._follow_file(info):
                if capture.stopped.is_set():
                    return
                yield self._result(info, tracked, last)
            if capture.error and not capture.stopped.is_set():
                raise capture.error
        finally:
            self.close()

    def _follow_file(self, info: SourceInfo) -> Iterator[tuple[Tracked, bool]]:
        """Waits for each key frame's words, so that timing cannot change the result."""
        tracker = Tracker(self._settings.min_confidence)
        while captured := self._capture.queue.get():
            frame, pick, detections = captured
            tracker.advance(frame, pick.shot, pick.changes)
            if detections and self._capture.take_key():
                tracker.observe(detections.result(), searched=pick.changes)
            for tracked in tracker.release(keep=_look_ahead(info, frame)):
                yield tracked, False
        rest = list(tracker.release(keep=0))
        yield from ((tracked, tracked is rest[-1]) for tracked in rest)

    def _follow_live(self) -> Iterator[tuple[Tracked, bool]]:
        """Never holds a frame up for long: a key frame's words join in when they are ready."""
        tracker = Tracker(self._settings.min_confidence)
        expected, previous_time = 0, -math.inf
        while captured := self._capture.queue.get():
            frame, pick, detections = captured
            if detections and frame.time - previous_time > SLOW_GAP:
                self._capture.wait_while_idle(detections)
            # Anything may have changed on a frame that was dropped.
            tracker.advance(
                frame, pick.shot, pick.changes if frame.index == expected else EVERYWHERE
            )
            expected, previous_time = frame.index + 1, frame.time
            key = self._capture.oldest_key
            words = key.detections if key and key.frame.index <= frame.index else None
            if key and words and words.done() and self._capture.take_key():
                tracker.observe_late(words.result(), key.frame, key.pick.shot, key.pick.changes)
            for tracked in tracker.release(keep=0, awaited=key.frame.index if key else None):
                yield tracked, False

    def _result(self, info: SourceInfo, tracked: Tracked, last: bool) -> FrameResult:
        frame = tracked.frame
        words = self._layout.arrange(tracked.words)
        ended = self._ledger.enter(frame, words, tracked.open_ids)
        ended += self.unfinished() if last else ()
        place = (info.name, frame.index, frame.time, frame.duration, *frame.size)
        return FrameResult(*place, words, ended, frame.clock, last, cache(frame.render))


def _look_ahead(info: SourceInfo, frame: Frame) -> int:
    affordable = LOOK_AHEAD_PIXELS // frame.greys[0].size
    return max(min(round(LOOK_AHEAD * (info.rate or 1)), affordable), LEAST_LOOK_AHEAD)


def _shut_down(capture: Capture, release: Callable[[], None]) -> None:
    capture.close()
    release()
