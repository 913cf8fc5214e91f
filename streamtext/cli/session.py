"""Runs a list of jobs: files in their order, and each live source in a thread of its own."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import PurePath

from streamtext.cli.jobs import Job
from streamtext.errors import PipeClosedError, SourceError, TruncatedError
from streamtext.outputs.output import Ending, Status
from streamtext.outputs.router import Route, Router
from streamtext.records import SourceInfo
from streamtext.sources.folders import PICTURE_SUFFIXES
from streamtext.sources.live import Pacer
lazy from streamtext import api
lazy from streamtext.farm.farm import Farm
lazy from streamtext.farm.replay import Replay
lazy from streamtext.pipeline.area import Area
lazy from streamtext.pipeline.stream import Stream

FLUSH_INTERVAL = 2.0  # seconds

type Results = Stream | Replay


class Session:
    def __init__(
        self,
        jobs: Sequence[Job],
        names: Sequence[str],
        router: Router,
        failed: Callable[[Job, SourceError], None],
        paced: bool,
        areas: Mapping[str, Area],
        farm: Farm | None = None,
    ) -> None:
        """`names` fill `{name}`. `failed` hears of a bad source, which stops no other.

        `paced` holds files to their own frame rate, for someone who is watching. The session
        flushes and closes the `router`. A job that is named in `areas` follows its area's changes.
        A `farm` reads all the sources, in place of this process's workers.
        """
        self._router, self._failed, self._paced = router, failed, paced
        self._workers = jobs[0].settings.worker_count
        self._farm = farm
        self._pool = None if farm else api.worker_pool(jobs[0].settings)
        self._streams: set[Results] = set()
        self._areas = areas
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._error: BaseException | None = None
        named = list(zip(jobs, names, strict=True))
        self._lanes = [[pair] for pair in named if pair[0].endless and not farm]
        self._lanes.append([pair for pair in named if farm or not pair[0].endless])
        self._supervisor = ThreadPoolExecutor(1, "streamtext-session")
        self._running: list[Future[None]] = []

    def start(self) -> None:
        self._running.append(self._supervisor.submit(self._supervise))

    def is_running(self, wait: float = 0) -> bool:
        """True until the outputs are closed."""
        return bool(futures.wait(self._running, wait).not_done)

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            for stream in self._streams:
                stream.stop()

    def close(self) -> None:
        """Stops, waits for the threads, and raises the error that ended the run, if one did."""
        self.stop()
        self._supervisor.shutdown()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if self._error:
            raise self._error

    @contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # `close` raises it in the main thread
            self._error = self._error or error
            self.stop()

    def _supervise(self) -> None:
        """Runs outside the main thread, where a signal would break off a write or a delivery."""
        with (
            ThreadPoolExecutor(len(self._lanes), "streamtext-source") as threads,
            self._stopping_on_error(),
        ):
            lanes = [threads.submit(self._run, lane) for lane in self._lanes]
            while futures.wait(lanes, FLUSH_INTERVAL).not_done:
                self._router.flush()
        with self._stopping_on_error():
            self._router.close()

    def _open(self, job: Job) -> Results:
        stream: Results
        if self._farm:
            stream = self._farm.open(job.spec, job.name, job.settings)
        else:
            area = self._areas.get(job.name)
            stream = api.start_stream(job.spec, job.settings, self._pool, job.name, area)
        with self._lock:
            self._streams.add(stream)
            if self._stopped.is_set():
                stream.stop()
        return stream

    def _run(self, lane: list[tuple[Job, str]]) -> None:
        waiting = deque(lane)
        opened: deque[tuple[Job, str, Results]] = deque()
        with self._stopping_on_error():
            while (waiting or opened) and not self._stopped.is_set():
                while waiting and (not opened or len(opened) <= self._look_ahead(opened[-1][0])):
                    job, name = waiting.popleft()
                    opened.append((job, name, self._open(job)))
                self._follow(*opened.popleft())
        for _, _, stream in opened:
            stream.close()

    def _look_ahead(self, latest: Job) -> int:
        """How many files are opened before their turn.

        A picture occupies one worker, so the next few are started early. So is the next video,
        whose first key frames keep the workers busy as this one ends.
        """
        if self._farm:
            return self._farm.look_ahead
        return self._workers if is_picture(latest) else 1

    def _follow(self, job: Job, name: str, stream: Results) -> None:
        route = None
        try:
            with stream:
                route = Route(self._router, stream.info, name, job.settings)
                self._forward(stream, route)
        except SourceError as error:
            if not self._stopped.is_set():
                self._failed(job, error)
                if route is None:
                    source = SourceInfo(job.name, live=job.endless)
                    self._router.record_failure(source, job.settings)
        finally:
            with self._lock:
                self._streams.discard(stream)

    def _forward(self, stream: Results, route: Route) -> None:
        """Writes the stream's results, and then how it ended."""
        status: Status = "failed"
        try:
            route.begin()
            pacer = Pacer(self._stopped) if self._paced and not stream.info.live else None
            for result in stream:
                if pacer:
                    pacer.wait_for(result.time)
                route.write(result)
            status = "stopped" if self._stopped.is_set() else "complete"
        except TruncatedError:
            status = "truncated"
            raise
        except PipeClosedError:
            status = "stopped"
            raise
        finally:
            unfinished = stream.unfinished(), stream.unfinished_lines(), stream.unannounced()
            route.end(Ending(status, *unfinished))


def is_picture(job: Job) -> bool:
    return PurePath(job.spec).suffix.lower() in PICTURE_SUFFIXES
