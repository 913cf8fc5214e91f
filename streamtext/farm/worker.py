"""Reads one source, in a process of the local pool or on a worker of a cluster."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from streamtext import api
from streamtext.errors import SourceError, StreamtextError
from streamtext.farm.chunk import Chunk
from streamtext.outputs.document.builder import PageBuilder
from streamtext.outputs.document.stills import Key, Stills
from streamtext.outputs.output import Ending, Status
from streamtext.outputs.targets import Needs
from streamtext.pipeline.stream import Stream
from streamtext.records import Line
from streamtext.settings import Settings

CHUNK_INTERVAL = 0.5  # seconds of wall time


@dataclass(frozen=True)
class Task:
    number: int
    spec: str = field(repr=False)  # it may hold a password
    name: str
    settings: Settings
    needs: frozenset[Needs]


class Link(Protocol):
    """A worker's connection to the writer."""

    def send(self, number: int, share: float, chunk: bytes, last: bool) -> None:
        """`share` is how much of the task is done."""

    def is_stopped(self) -> bool: ...


class _Warnings(logging.Handler):
    """Collects those about one source. A worker may be reading others in its other threads."""

    def __init__(self, names: tuple[str, ...]) -> None:
        super().__init__(logging.WARNING)
        self._names, self._thread = names, threading.get_ident()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread or record.getMessage().startswith(self._names):
            self.messages.append(record.getMessage())

    @contextmanager
    def listening(self) -> Iterator[None]:
        logging.getLogger("streamtext").addHandler(self)
        try:
            yield
        finally:
            logging.getLogger("streamtext").removeHandler(self)


class _Recorder:
    def __init__(self, task: Task, link: Link) -> None:
        self._task, self._link = task, link
        self._chunk, self._warnings = Chunk(), _Warnings((task.spec, task.name))
        self._stills: dict[Key, bytes] = {}
        # The writer builds the same pages, and so asks for the stills that are taken here.
        self._pages = PageBuilder(Stills(self._stills)) if "stills" in task.needs else None

    def run(self) -> None:
        task = self._task
        self._chunk.ending = Ending("stopped")
        if not self._link.is_stopped():
            try:
                with self._warnings.listening():
                    self._read(api.start_stream(task.spec, task.settings, name=task.name))
            except StreamtextError as error:
                self._chunk.error = error
        self._send(1)

    def _read(self, stream: Stream) -> None:
        status: Status = "failed"
        try:
            with stream:
                status = self._record(stream)
        finally:
            lines = stream.unfinished_lines()
            self._chunk.ending = Ending(status, stream.unfinished(), lines, stream.unannounced())
            self._keep_crops(lines)
            if self._pages:
                self._pages.finish(lines)

    def _record(self, stream: Stream) -> Status:
        info = stream.info
        if info.live and self._task.settings.end is None:
            raise SourceError(f"{info.name}: it is live, and a cluster reads only what has an end")
        self._chunk, due = Chunk(info), time.monotonic() + CHUNK_INTERVAL
        for result in stream:
            self._chunk.add(result)
            self._keep_crops(result.announced + result.ended_lines)
            if self._pages:
                self._pages.add(result)
            if time.monotonic() > due:
                self._send(min((result.time - info.start) / info.length, 1) if info.length else 0)
                due = time.monotonic() + CHUNK_INTERVAL
                if self._link.is_stopped():
                    return "stopped"
        return "complete"

    def _keep_crops(self, lines: tuple[Line, ...]) -> None:
        if "crops" in self._task.needs:
            self._chunk.crops += (line.crop for line in lines)

    def _send(self, share: float) -> None:
        chunk, self._chunk = self._chunk, Chunk(self._chunk.info)
        chunk.stills = self._stills
        chunk.warnings, self._warnings.messages = self._warnings.messages, []
        self._link.send(self._task.number, share, chunk.pack(), last=chunk.ending is not None)
        self._stills.clear()


def read(task: Task, link: Link) -> None:
    """Sends the source's chunks. A bad source or model is an error on the last of them."""
    _Recorder(task, link).run()
