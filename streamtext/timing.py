"""Adds up where the time goes, by stage, for `--stats`. Stages do not nest."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, Lock


@dataclass
class Total:
    calls: int = 0
    seconds: float = 0.0  # on the clock, over all threads
    cpu: float = 0.0  # of those threads, without the ones that libraries start


# In the order in which a frame meets them.
STAGES = (
    *("decode", "pick key frames", "convert to colour", "text map", "partition", "classify"),
    *("group", "verify", "detect characters", "read", "track", "outputs"),
)
totals = {name: Total() for name in STAGES}
_lock = Lock()
_measuring = Event()
start = _measuring.set  # until then stages cost nothing; a thread's clock is a system call


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Also a decorator."""
    if not _measuring.is_set():
        yield
        return
    began, cpu = time.perf_counter(), time.thread_time()
    try:
        yield
    finally:
        seconds, cpu = time.perf_counter() - began, time.thread_time() - cpu
        with _lock:
            totals[name].calls += 1
            totals[name].seconds += seconds
            totals[name].cpu += cpu
