"""Has other processes read files side by side, while this one writes their results in order."""

from collections.abc import Iterable
from concurrent.futures import Future
from itertools import count
from typing import Any

from streamtext.farm.replay import Replay
from streamtext.farm.worker import Task
from streamtext.outputs.targets import Needs
from streamtext.settings import Settings

FILES_PER_WORKER = 16  # read ahead of the writer, so that one long file leaves no core idle


class Farm:
    """What the local pool and a cluster share. Each submits to a `concurrent.futures.Executor`."""

    def __init__(self, workers: int, needs: Iterable[Needs]) -> None:
        """`workers` is how many files can be read at once."""
        self.look_ahead = FILES_PER_WORKER * workers
        self._needs = frozenset(needs)
        self._numbers = count()
        self._reading: dict[int, Replay] = {}
        self.finished = 0

    def open(self, spec: str, name: str, settings: Settings) -> Replay:
        task = Task(next(self._numbers), self._locate(spec), name, settings, self._needs)
        replay = self._reading[task.number] = Replay(task, self._stop, self._explain)
        try:
            replay.future = self._submit(task)
        except RuntimeError as error:  # the executor is broken; the files before this may be whole
            replay.future.set_exception(error)
        return replay

    @property
    def progress(self) -> float:
        """How many files have been read, with the shares of those that are under way."""
        return self.finished + sum(replay.share for replay in self._reading.copy().values())

    def _advance(self, number: int, share: float) -> None:
        if replay := self._reading.get(number):
            replay.share = share

    def _deliver(self, number: int, chunk: bytes, last: bool) -> None:
        self._reading[number].chunks.put(chunk)
        if last:
            del self._reading[number]
            self.finished += 1

    def _locate(self, spec: str) -> str:
        """The source as the workers know it."""
        return spec

    def _submit(self, task: Task) -> Future[Any]:
        raise NotImplementedError

    def _explain(self, error: Exception, name: str) -> Exception:
        """The error to raise for a task that its executor has failed."""
        raise NotImplementedError

    def _stop(self) -> None:
        """Makes each worker end its file early. Any thread may call it, and it does not wait."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError
