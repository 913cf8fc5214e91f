"""A source's results, in order: the consumer's end of the pipeline."""

import weakref
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from types import TracebackType
from typing import Self

from streamtext.errors import SourceError
from streamtext.fields.panel import Fields, Panel
from streamtext.pipeline.capture import Capture
from streamtext.pipeline.fields import UnreadFields, follow_frames, with_fields
from streamtext.pipeline.following import follow_file, follow_live
from streamtext.pipeline.layout import Layout
from streamtext.pipeline.pattern import Passes
from streamtext.records import FrameResult, Line, SourceInfo, Track
from streamtext.settings import Settings
from streamtext.track.ledger import Entries, Ledger
from streamtext.track.showing import Tracked
from streamtext.track.tracker import Tracker


class Stream:
    """Iterate over it once for a `FrameResult` a frame. `with` closes it however that ends."""

    def __init__(
        self,
        capture: Capture,
        tracker: Tracker | None,
        panel: Panel | None,
        settings: Settings,
        release: Callable[[], None],
        name: str | None = None,
    ) -> None:
        """The `tracker` follows lines, and the `panel` reads fields.

        `release` is called on closing. `name` replaces the source's own.
        """
        self._capture, self._tracker, self._name = capture, tracker, name
        self._ledger = Ledger()
        self._unread = UnreadFields()
        self._layout = Layout(settings.match)
        self._panel, self._passes = panel, Passes() if settings.pattern else None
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
        return self._leftovers.ended

    def unfinished_lines(self) -> tuple[Line, ...]:
        """The same for lines."""
        return self._leftovers.ended_lines

    def unannounced(self) -> tuple[Line, ...]:
        """Those of the unfinished lines that no result has announced."""
        return self._leftovers.announced

    @cached_property
    def _leftovers(self) -> Entries:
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
            follow = follow_live if info.live else follow_file
            tracker, latest = self._tracker, None
            steps = follow(capture, tracker, info) if tracker else follow_frames(capture, info)
            for step, fields in with_fields(steps, self._panel):
                if capture.stopped.is_set():
                    return
                if step:
                    yield (latest := self._result(info, *step, fields))
                elif latest and (loss := self._loss(latest)):
                    yield (latest := loss)
            if capture.error and not capture.stopped.is_set():
                raise capture.error
        finally:
            self.close()

    def _result(
        self, info: SourceInfo, tracked: Tracked, last: bool, fields: Fields
    ) -> FrameResult:
        frame = tracked.frame
        frame.forget_image()
        tracked = self._passes.join(tracked) if self._passes else tracked
        lines, words = self._layout.arrange(tracked.lines)
        in_view, announced, ended_lines, ended = self._ledger.enter(tracked, lines, last)
        place = (info.name, frame.index, frame.time, frame.duration, *frame.size)
        rest = (frame.clock, last, cache(frame.render), in_view, announced, ended_lines)
        result = FrameResult(*place, words, ended, *rest, fields=fields)
        self._unread.check(result)
        return result

    def _loss(self, latest: FrameResult) -> FrameResult | None:
        """Ends what is open, as a result that repeats the latest frame without its text."""
        over = self._ledger.close()
        if not (over.ended or over.ended_lines or any(f.text for f in latest.fields.values())):
            return None
        fields = frozendict(
            {n: replace(f, text=None, value=None, confidence=0.0) for n, f in latest.fields.items()}
        )
        return replace(latest, words=(), duration=0.0, lost=True, fields=fields, **over._asdict())


def _shut_down(capture: Capture, release: Callable[[], None]) -> None:
    capture.close()
    release()
