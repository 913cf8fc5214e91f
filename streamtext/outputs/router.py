"""Hands each source's results to its outputs, opening and closing them as they are needed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from threading import Lock

from streamtext.errors import OutputError
from streamtext.outputs.batch import Batch
from streamtext.outputs.days import DayCutter
from streamtext.outputs.document.output import DocumentOutput
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.output import STANDARD_OUTPUT, Ending, Output, reported
from streamtext.outputs.targets import Target
from streamtext.records import FrameResult, SourceInfo
from streamtext.settings import Settings
from streamtext.timing import stage


@dataclass(eq=False)
class _Open:
    """An open output. Sources in several threads may share it."""

    output: Output
    shown: str
    file: OutputFile | None = None
    users: int = 0
    retired: bool = False  # no further source may join it
    closed: bool = False
    lock: Lock = field(default_factory=Lock)

    @contextmanager
    def use(self) -> Iterator[Output]:
        with self.lock, reported(self.shown):
            yield self.output

    def write(self, result: FrameResult) -> None:
        with self.use() as output:
            if self.file:
                self.file.commit()
            output.write(result)

    def record_failure(self, source: SourceInfo) -> None:
        with self.use() as output:
            output.begin(source)
            output.end(source, Ending("failed"))

    def flush(self) -> None:
        with self.use() as output:
            if not self.closed:
                output.flush()

    def close(self) -> None:
        with self.use() as output, closing(self.file) if self.file else nullcontext():
            self.closed = True
            output.close()


class Router:
    """A file is reserved when a source for it begins, and changed only once a frame is read."""

    def __init__(
        self,
        targets: Sequence[Target],
        viewers: Sequence[Output],
        force: bool,
        began: datetime,
        batch: Batch | None = None,
    ) -> None:
        """`viewers` get every source's results, and stay the caller's to close."""
        # Files come first, so that closing them never waits for a receiver on the network.
        self.targets = sorted(targets, key=lambda target: not target.is_file)
        self.viewers = [_Open(viewer, STANDARD_OUTPUT) for viewer in viewers]
        self.batch = batch or Batch([], [], began)
        self._force, self._began = force, began
        self._day_starts = {began.date(): began}
        self._open: dict[str, _Open] = {}
        self._finished: set[str] = set()
        self._failures: dict[str, list[SourceInfo]] = {}  # for each file that is not open yet
        self._lock = Lock()

    def _place(self, target: Target, name: str, now: datetime) -> str:
        # All sources get one {time} for a day, so that they meet in a shared file.
        began = self._day_starts.setdefault(now.date(), now) if target.daily else self._began
        return target.place(name, began)

    def acquire(self, target: Target, name: str, now: datetime, settings: Settings) -> _Open:
        with self._lock:
            place = self._place(target, name, now)
            entry = self._open.get(place)
            if target.is_file and place in self._finished:
                raise OutputError(f"{place}: this run has already finished writing it")
            if entry is None or entry.retired:
                force = self._force or place in self.batch.reusable
                keep = self.batch.resuming and target.kind.resumable
                with reported(target.shown(place)):
                    output, file = target.open(place, settings, force, keep)
                    if isinstance(output, DocumentOutput):
                        output.expect(self.batch.stamps(name if target.per_source else None))
                entry = self._open[place] = _Open(output, target.shown(place), file)
                for source in self._failures.pop(place, ()):
                    entry.record_failure(source)
            entry.users += 1
            return entry

    def record_failure(self, source: SourceInfo, settings: Settings) -> None:
        """Tells the shared outputs of a source that did not open. No file is made just for it."""
        now = datetime.now()
        for target in (target for target in self.targets if not target.per_source):
            with self._lock:
                if target.is_file and (place := self._place(target, "", now)) not in self._open:
                    self._failures.setdefault(place, []).append(source)
                    continue
            entry = self.acquire(target, "", now, settings)
            try:
                entry.record_failure(source)
            finally:
                self.release(entry, done=False)

    def release(self, entry: _Open, done: bool) -> None:
        """`done` says that no later source will want this output."""
        with self._lock:
            entry.users -= 1
            if entry.users or not done:
                return
            entry.retired = True
            self._finished.update(place for place, other in self._open.items() if other is entry)
        try:
            entry.close()  # it stays listed meanwhile, for `abort`
        finally:
            with self._lock:
                self._open = {p: other for p, other in self._open.items() if other is not entry}

    def _entries(self) -> list[_Open]:
        with self._lock:
            return sorted(self._open.values(), key=lambda entry: entry.file is None)

    def flush(self) -> None:
        for entry in self._entries():
            if entry.file:
                entry.flush()

    def close(self) -> None:
        """Once every route has ended. One output's failure keeps no other from closing."""
        with ExitStack() as cleanup:
            cleanup.callback(self.batch.close)
            for entry in reversed(self._entries()):
                cleanup.callback(entry.close)

    def abort(self) -> None:
        """Ends any wait for a receiver. Any thread may call it."""
        for entry in self._open.copy().values():  # no lock: its holder may be opening a pipe
            entry.output.abort()


class Route:
    """Passes one source's results to its outputs. Only one thread uses it."""

    def __init__(self, router: Router, source: SourceInfo, name: str, settings: Settings) -> None:
        self._router, self._source, self._name, self._settings = router, source, name, settings
        self._day = datetime.now()
        self._entries: dict[Target, _Open] = {}
        self._viewers: list[_Open] = []
        self._daily = [target for target in router.targets if target.daily and source.live]
        self._cutter = DayCutter()

    def begin(self) -> None:
        for target in self._router.targets:
            self._join(target)
        for viewer in self._router.viewers:
            self._viewers.append(viewer)
            with viewer.use() as output:
                output.begin(self._source)

    def _join(self, target: Target) -> None:
        entry = self._router.acquire(target, self._name, self._day, self._settings)
        self._entries[target] = entry
        self._router.batch.record(target, entry.shown, self._source, finished=False)
        with entry.use() as output:
            output.begin(self._source)

    def _leave(self, target: Target, ending: Ending, done: bool) -> None:
        entry = self._entries.pop(target)
        try:
            with entry.use() as output:
                output.end(self._source, ending)
        finally:
            self._router.release(entry, done)
        if ending.status == "complete":
            self._router.batch.record(target, entry.shown, self._source, finished=True)

    def _start_day(self, now: datetime) -> None:
        self._day, ending = now, self._cutter.end_day()
        for target in self._daily:
            self._leave(target, ending, done=True)
        for target in self._daily:
            self._join(target)

    @stage("outputs")
    def write(self, result: FrameResult) -> None:
        if result.clock and (now := result.clock.astimezone()).date() > self._day.date():
            self._start_day(now)
        todays = self._cutter.clip(result) if self._daily else result
        for target, entry in self._entries.items():
            entry.write(todays if target.daily else result)
        for viewer in self._viewers:
            viewer.write(result)

    def end(self, ending: Ending) -> None:
        todays = self._cutter.clip_ending(ending)
        with ExitStack() as cleanup:
            for target in reversed(self._router.targets):
                if target in self._entries:
                    own = todays if target.daily else ending
                    cleanup.callback(self._leave, target, own, target.per_source)
            for viewer in self._viewers:
                with viewer.use() as output:
                    output.end(self._source, ending)
