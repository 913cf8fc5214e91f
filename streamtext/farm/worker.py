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
from streamtext.farm.tape import Reel
from streamtext.outputs.document.builder import PageBuilder
from streamtext.outputs.document.stills import Key, Stills
from streamtext.outputs.output import Ending, Status
from streamtext.outputs.targets import Needs
from streamtext.pipeline.stream import Stream
from streamtext.records import Line
from streamtext.settings import Settings

REEL_SECONDS = 0.5  # on the clock


@dataclass(frozen=True)
class Task:
    number: int
    spec: str = field(repr=False)  # it may hold a password
    name: str
    settings: Settings
    needs: frozenset[Needs]


class Link(Protocol):
    """A worker's line to the writer."""

    def send(self, number: int, share: float, reel: bytes, last: bool) -> None:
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
        self._reel, self._warnings = Reel(), _Warnings((task.spec, task.name))
        self._stills: dict[Key, bytes] = {}
        # The writer builds the same pages, and so asks for the stills that are taken here.
        self._pages = PageBuilder(Stills(self._stills)) if "stills" in task.needs else None

    def run(self) -> None:
        task = self._task
        self._reel.ending = Ending("stopped")
        if not self._link.is_stopped():
            try:
                with self._warnings.listening():
                    self._read(api.start_stream(task.spec, task.settings, name=task.name))
            except StreamtextError as error:
                self._reel.error = error
        self._send(1)

    def _read(self, stream: Stream) -> None:
        status: Status = "failed"
        try:
            with stream:
                status = self._record(stream)
        finally:
            lines = stream.unfinished_lines()
            self._reel.ending = Ending(status, stream.unfinished(), lines, stream.unannounced())
            self._keep_crops(lines)
            if self._pages:
                self._pages.finish(lines)

    def _record(self, stream: Stream) -> Status:
        info = stream.info
        if info.live and self._task.settings.end is None:
            raise SourceError(f"{info.name}: it is live, and a cluster reads only what has an end")
        self._reel, due = Reel(info), time.monotonic() + REEL_SECONDS
        for result in stream:
            self._reel.add(result)
            self._keep_crops(result.announced + result.ended_lines)
            if self._pages:
                self._pages.add(result)
            if time.monotonic() > due:
                self._send(min((result.time - info.start) / info.length, 1) if info.length else 0)
                due = time.monotonic() + REEL_SECONDS
                if self._link.is_stopped():
                    return "stopped"
        return "complete"

    def _keep_crops(self, lines: tuple[Line, ...]) -> None:
        if "crops" in self._task.needs:
            self._reel.crops += (line.crop for line in lines)

    def _send(self, share: float) -> None:
        reel, self._reel = self._reel, Reel(self._reel.info)
        reel.stills = self._stills
        reel.warnings, self._warnings.messages = self._warnings.messages, []
        self._link.send(self._task.number, share, reel.pack(), last=reel.ending is not None)
        self._stills.clear()


def read(task: Task, link: Link) -> None:
    """Sends the source's reels. A bad source or model is an error on the last of them."""
    _Recorder(task, link).run()
