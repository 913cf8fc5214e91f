"""Hands each source's results to its outputs, opening and closing them as they are needed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from threading import Lock

from streamtext.errors import OutputError
from streamtext.outputs.output import Output, reported
from streamtext.outputs.targets import Target
from streamtext.records import FrameResult, SourceInfo, Track
from streamtext.settings import Settings
from streamtext.timing import stage


@dataclass(eq=False)
class _Open:
    output: Output
    shown: str
    users: int = 0
    lock: Lock = field(default_factory=Lock)

    @contextmanager
    def use(self) -> Iterator[Output]:
        with self.lock, reported(self.shown):
            yield self.output


class Router:
    """A file is created only once a source for it has opened, so a bad source harms none."""

    def __init__(
        self, targets: Sequence[Target], viewers: Sequence[Output], force: bool, began: datetime
    ) -> None:
        """`viewers` get every source's results, and stay the caller's to close."""
        self.targets = targets
        self.viewers = [_Open(viewer, "standard output") for viewer in viewers]
        self._force, self.began = force, began
        self._open: dict[str, _Open] = {}
        self._closed: set[str] = set()
        self._lock = Lock()

    def acquire(self, target: Target, name: str, day: datetime, settings: Settings) -> _Open:
        place = target.place(name, day)
        with self._lock, reported(target.shown(place)):
            if place not in self._open:
                if target.is_file:
                    checked = self._force or place == target.place(name, self.began)
                    if place in self._closed:
                        raise OutputError(f"{place}: this run has already finished writing it")
                    if os.path.exists(place) and not checked:
                        raise OutputError(f"{place}: it exists; --force overwrites it")
                    Path(place).parent.mkdir(parents=True, exist_ok=True)
                self._open[place] = _Open(target.kind.open(place, settings), target.shown(place))
            self._open[place].users += 1
            return self._open[place]

    def release(self, entry: _Open, done: bool) -> None:
        """`done` says that no later source will want this output."""
        with self._lock:
            entry.users -= 1
            if entry.users or not done:
                return
            self._closed.update(place for place, other in self._open.items() if other is entry)
            self._open = {place: other for place, other in self._open.items() if other is not entry}
        with entry.use() as output:
            output.close()

    def close(self) -> None:
        with ExitStack() as every_one:
            for entry in self._open.values():
                every_one.enter_context(reported(entry.shown))
                every_one.callback(entry.output.close)


class Route:
    """One source's way to the outputs. One thread uses it."""

    def __init__(self, router: Router, source: SourceInfo, name: str, settings: Settings) -> None:
        self._router, self._source, self._name, self._settings = router, source, name, settings
        now = datetime.now()
        self._day = now if now.date() > router.began.date() else router.began
        self._entries: dict[Target, _Open] = {}

    def begin(self) -> None:
        for target in self._router.targets:
            self._join(target)
        for viewer in self._router.viewers:
            with viewer.use() as output:
                output.begin(self._source)

    def _join(self, target: Target) -> None:
        self._entries[target] = self._router.acquire(target, self._name, self._day, self._settings)
        with self._entries[target].use() as output:
            output.begin(self._source)

    def _leave(self, target: Target, unfinished: Sequence[Track], done: bool) -> None:
        entry = self._entries.pop(target)
        try:
            with entry.use() as output:
                output.end(self._source, unfinished)
        finally:
            self._router.release(entry, done)

    @stage("outputs")
    def write(self, result: FrameResult) -> None:
        if result.clock and (day := result.clock.astimezone()).date() > self._day.date():
            self._day = day
            for target in [target for target in self._entries if "{date}" in target.template]:
                self._leave(target, (), done=True)
                self._join(target)
        for entry in (*self._entries.values(), *self._router.viewers):
            with entry.use() as output:
                output.write(result)

    def end(self, unfinished: Sequence[Track]) -> None:
        with ExitStack() as every_one:
            for target in self._entries:
                own = "{name}" in target.template or not target.kind.shared
                every_one.callback(self._leave, target, unfinished, own)
            for viewer in self._router.viewers:
                with viewer.use() as output:
                    output.end(self._source, unfinished)
