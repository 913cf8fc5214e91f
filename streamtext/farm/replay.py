"""Gives the results of a source that another process reads, as if it were read here."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, closing, suppress
from functools import cache, partial
from queue import Empty, SimpleQueue
from threading import Event, Lock
from typing import Any, Self

from streamtext.errors import SourceError, StreamtextError
from streamtext.farm.chunk import Chunk
from streamtext.farm.worker import Task
from streamtext.geometry import Array
from streamtext.outputs.document.stills import Key, StoredResult
from streamtext.outputs.output import Ending
from streamtext.records import Frame, FrameResult, Line, SourceInfo, Track
from streamtext.sources.opening import open_source

POLL_INTERVAL = 0.1  # seconds
STOP_TIMEOUT = 4.0  # seconds for which a stopped worker's last results are awaited

log = logging.getLogger(__name__)


class _Pixels:
    """Decodes the source again, for an output that needs its frames."""

    def __init__(self, task: Task) -> None:
        self._task, self._lock = task, Lock()
        self._resources = ExitStack()
        self._frames: Iterator[Frame] | None = None
        self._latest: Frame | None = None

    def render(self, index: int) -> Array:
        with self._lock:
            if self._frames is None or (self._latest and self._latest.index > index):
                self._resources.close()
                self._latest = None
                source = open_source(self._task.spec, self._task.settings, Event())
                self._frames = self._resources.enter_context(closing(source)).frames()
            while self._latest is None or self._latest.index < index:
                self._latest = next(self._frames, None)
                if self._latest is None:
                    raise SourceError(f"{self._task.name}: it is shorter here than on the cluster")
            return self._latest.render()

    def close(self) -> None:
        self._resources.close()


class Replay:
    """It has the part of `Stream`'s interface that a run uses."""

    def __init__(
        self,
        task: Task,
        stop_workers: Callable[[], None],
        explain: Callable[[Exception, str], Exception],
    ) -> None:
        """`explain` turns an executor's error into the one to raise."""
        self.chunks: SimpleQueue[bytes] = SimpleQueue()
        self.future: Future[Any] = Future()
        self.share = 0.0  # of it that has been read
        self._task, self._stop_workers, self._explain = task, stop_workers, explain
        self._chunk: Chunk | None = None  # the latest
        self._ending = Ending("stopped")
        self._deadline = math.inf
        self._pixels = _Pixels(task)

    def _next_chunk(self) -> Chunk:
        while time.monotonic() < self._deadline or not self.chunks.empty():
            with suppress(Empty):
                chunk = Chunk.unpack(self.chunks.get(timeout=POLL_INTERVAL))
                for message in chunk.warnings:
                    log.warning("%s", message)
                return chunk
            if self.future.done() and isinstance(error := self._failure(), Exception):
                if self._deadline < math.inf:
                    break
                raise self._explain(error, self._task.name)
        return Chunk(ending=Ending("stopped"))

    def _failure(self) -> BaseException | None:
        return CancelledError() if self.future.cancelled() else self.future.exception()

    def _named(self, error: StreamtextError) -> StreamtextError:
        """A cluster's workers know a file by its full path."""
        return type(error)(str(error).replace(self._task.spec, self._task.name))

    @property
    def info(self) -> SourceInfo:
        """Waits until the source is open, and raises if it cannot be opened."""
        chunk = self._chunk = self._chunk or self._next_chunk()
        if chunk.info is None:
            raise self._named(chunk.error or SourceError("it was stopped before it opened"))
        return chunk.info

    def __iter__(self) -> Iterator[FrameResult]:
        chunk = self._chunk or self._next_chunk()
        # All results share the latest chunk's stills. A still is sent when its page is complete,
        # which may be long after its frame was.
        stills: dict[Key, bytes] = {}
        while True:
            self._chunk = chunk
            stills.clear()
            stills |= chunk.stills
            for values in chunk.results:
                render = cache(partial(self._pixels.render, values["frame"]))
                yield StoredResult(**values, _render=render, stills=stills)
            if chunk.ending:
                break
            chunk = self._next_chunk()
        self._ending = chunk.ending
        if chunk.error:
            raise self._named(chunk.error)

    def unfinished(self) -> tuple[Track, ...]:
        return self._ending.tracks

    def unfinished_lines(self) -> tuple[Line, ...]:
        return self._ending.lines

    def unannounced(self) -> tuple[Line, ...]:
        return self._ending.announced

    def stop(self) -> None:
        """The iteration ends with what the worker has read by now. Any thread may call it."""
        self._deadline = min(self._deadline, time.monotonic() + STOP_TIMEOUT)
        self._stop_workers()

    def close(self) -> None:
        self._pixels.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
