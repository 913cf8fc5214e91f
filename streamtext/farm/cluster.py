"""Sends the files to a Dask cluster. Its workers need streamtext, and the same paths."""

import importlib.metadata
import logging
import os
import uuid
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Thread
from typing import Any

lazy import distributed

from streamtext import urls
from streamtext.errors import SettingsError, SourceError, StreamtextError
from streamtext.farm import worker
from streamtext.farm.farm import Farm
from streamtext.farm.worker import Task
from streamtext.outputs.targets import Needs
from streamtext.settings import limit_cpus

CLUSTER_EXTRA = 'install the cluster extra: pip install ".[cluster]"'
CONNECT_TIMEOUT = 10  # seconds
MIN_PLANNED_WORKERS = 16  # since more may join later

log = logging.getLogger(__name__)


@dataclass
class _Link:
    """Holds a file's chunks back until it is done, so that a retry repeats no output."""

    run: str  # names the run's topic and its stop event
    chunks: list[bytes] = field(default_factory=list)

    def send(self, number: int, share: float, chunk: bytes, last: bool) -> None:
        self.chunks.append(chunk)
        distributed.get_worker().log_event(self.run, (number, share))

    def is_stopped(self) -> bool:
        return bool(distributed.Event(self.run).is_set())


def _read(task: Task, run: str) -> list[bytes]:
    # Each of a worker's threads stands for one core, and reads one file.
    limit_cpus(task.settings.workers or 1)
    worker.read(task, link := _Link(run))
    return link.chunks


class ClusterFarm(Farm):
    def __init__(self, address: str, needs: Iterable[Needs]) -> None:
        self._shown = urls.shown(address)
        self._run = f"streamtext-{uuid.uuid4().hex}"
        self._stopping: Thread | None = None
        with ExitStack() as on_error:
            self._client = on_error.enter_context(self._connect(address))
            self._check_versions()
            workers = sum(self._client.nthreads().values())
            if not workers:
                log.warning("%s: the cluster has no workers yet; waiting for one", self._shown)
            super().__init__(max(workers, MIN_PLANNED_WORKERS), needs)
            self._client.subscribe_topic(self._run, lambda event: self._advance(*event[1]))
            self._executor = self._client.get_executor(pure=False)
            on_error.pop_all()

    def _connect(self, address: str) -> Any:
        try:
            client = distributed.Client
        except ImportError:
            raise SettingsError(f"--cluster needs Dask; {CLUSTER_EXTRA}") from None
        for name in ("distributed", "distributed.client"):  # a failure gets our one line
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            return client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
        except OSError:
            raise StreamtextError(f"{self._shown}: no Dask scheduler answers there") from None
        except (ValueError, TypeError, RuntimeError) as error:
            raise SettingsError(f"{self._shown}: not a usable scheduler address: {error}") from None

    def _check_versions(self) -> None:
        version = partial(importlib.metadata.version, "streamtext")
        for address, found in self._client.run(version, on_error="return").items():
            if found != version():
                has = f"streamtext {found}" if isinstance(found, str) else "no streamtext"
                raise StreamtextError(f"the worker at {address} has {has}; it needs {version()}")

    def _locate(self, spec: str) -> str:
        return spec if urls.scheme(spec) else os.path.abspath(spec)

    def _submit(self, task: Task) -> Future[Any]:
        paths = {name: getattr(task.settings, name) for name in ("models", "ca_file")}
        settings = replace(task.settings, **{k: p.absolute() for k, p in paths.items() if p})
        future: Future[list[bytes]] = self._executor.submit(
            _read, replace(task, settings=settings), self._run
        )
        future.add_done_callback(partial(self._take, task.number))
        return future

    def _take(self, number: int, future: Future[list[bytes]]) -> None:
        if not (future.cancelled() or future.exception()):
            chunks = future.result()
            for chunk in chunks:
                self._deliver(number, chunk, last=chunk is chunks[-1])

    def _explain(self, error: Exception, name: str) -> Exception:
        if isinstance(error, distributed.KilledWorker):
            return SourceError(f"{name}: every worker that tried it was lost")
        if isinstance(error, CancelledError) or self._client.status != "running":
            return StreamtextError(f"{self._shown}: the connection to the cluster was lost")
        return StreamtextError(f"{name}: it failed on the cluster: {error!r}")

    def _stop(self) -> None:
        """Dask cannot interrupt a task that has begun, so the tasks watch for an event."""

        def announce() -> None:
            with suppress(Exception):  # the scheduler may be gone
                distributed.Event(self._run, self._client).set()

        if not self._stopping:
            self._stopping = Thread(target=announce, daemon=True)
            self._stopping.start()

    def close(self) -> None:
        if self._stopping:
            self._stopping.join(CONNECT_TIMEOUT)
        self._client.close(CONNECT_TIMEOUT)
