"""A process for each core. Threads alone leave cores idle, since the tracker holds the GIL."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from streamtext import jit
from streamtext.errors import StreamtextError
from streamtext.farm import worker
from streamtext.farm.farm import Farm
from streamtext.farm.worker import Task
from streamtext.outputs.targets import Needs
from streamtext.settings import Settings, limit_cpus, usable_cpus

MEMORY_PER_PROCESS = 2**30  # bytes
TERMINATION_DELAY = 3.0  # seconds in which the writer can still take a terminated worker's results
# A terminal sends these to the workers too. They are the writer's to act on.
TERMINAL_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGHUP") if hasattr(signal, name)]


def process_count(settings: Settings, files: int) -> int:
    if settings.workers:
        return min(settings.workers, files)
    limits = [usable_cpus(), files]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(
            os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MEMORY_PER_PROCESS
        )
    with suppress(ValueError, OSError):  # no container, or a limit of "max"
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) // MEMORY_PER_PROCESS)
    return min(limits)


@dataclass(frozen=True)
class _Link:
    pipe: Any
    lock: Any  # the workers take turns on the pipe
    stopped: Any  # a shared flag without a lock, which a killed worker could be holding

    def send(self, number: int, share: float, chunk: bytes, last: bool) -> None:
        with self.lock:
            self.pipe.send((number, share, chunk, last))

    def is_stopped(self) -> bool:
        return bool(self.stopped.value)


_link: _Link  # in a worker; a lock can be handed to a process only as it starts


def _start_worker(
    link: _Link, cpus: int, tuned: Callable[[], AbstractContextManager[None]]
) -> None:
    global _link
    _link = link
    for number in TERMINAL_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    signal.signal(
        signal.SIGTERM, lambda *_: _in_background(_exit_after, time.sleep, TERMINATION_DELAY)
    )
    if writer := multiprocessing.parent_process():
        _in_background(_exit_after, writer.join)  # so that no worker outlives a killed writer
    limit_cpus(cpus)
    with tuned():
        jit.prepare()
    gc.freeze()


def _in_background(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _exit_after(wait: Callable[..., object], *arguments: object) -> None:
    wait(*arguments)
    os._exit(1)


def _read(task: Task) -> None:
    # `--workers` has set the number of processes, so each gets one thread.
    own = task.settings.workers and 1
    worker.read(replace(task, settings=replace(task.settings, workers=own)), _link)


@contextmanager
def _terminal_signals_blocked() -> Iterator[None]:
    """A new process inherits this, so Ctrl-C cannot break off its imports with a traceback."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, TERMINAL_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class LocalFarm(Farm):
    """Results are passed on as they come, so the first file is written while it is read."""

    def __init__(
        self,
        workers: int,
        needs: Iterable[Needs],
        tuned: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """Each worker loads numba within `tuned`."""
        super().__init__(workers, needs)
        context = multiprocessing.get_context("spawn")
        self._inbox, pipe = context.Pipe(duplex=False)
        self._link = _Link(pipe, context.Lock(), context.RawValue("b", 0))
        start = self._link, max(usable_cpus() // workers, 1), tuned
        self._executor = ProcessPoolExecutor(workers, context, _start_worker, start)
        _in_background(self._receive)

    def _receive(self) -> None:
        with self._inbox, suppress(EOFError, OSError):
            while True:
                number, share, chunk, last = self._inbox.recv()
                self._advance(number, share)
                self._deliver(number, chunk, last)

    def _submit(self, task: Task) -> Future[Any]:
        with _terminal_signals_blocked():
            return self._executor.submit(_read, task)

    def _explain(self, error: Exception, name: str) -> Exception:
        if isinstance(error, BrokenExecutor):
            cause = "a worker process was killed, perhaps for lack of memory"
            return StreamtextError(f"{name}: {cause}; --workers sets how many there are")
        return error

    def _stop(self) -> None:
        self._link.stopped.value = 1

    def close(self) -> None:
        """Kills the workers, since no more is wanted of them and they are slow to exit."""
        self._executor.kill_workers()
        self._link.pipe.close()  # with the last of its writers gone, `_receive` ends
