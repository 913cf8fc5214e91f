"""Runs a list of jobs: files one after another, and each live source in a thread of its own."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import PurePath

from streamtext import api
from streamtext.cli.jobs import Job
from streamtext.errors import SourceError
from streamtext.outputs.router import Route, Router
from streamtext.pipeline.stream import Stream
from streamtext.sources.live import Pacer
from streamtext.sources.opening import PICTURE_SUFFIXES


class Session:
    def __init__(
        self,
        jobs: Sequence[Job],
        names: Sequence[str],
        router: Router,
        failed: Callable[[Job, SourceError], None],
        paced: bool,
    ) -> None:
        """`names` fill `{name}`. `failed` hears of a bad source, which stops no other.

        `paced` holds files to their own frame rate, for someone who is watching.
        """
        self._router, self._failed, self._paced = router, failed, paced
        self._workers = jobs[0].settings.worker_count
        self._pool = api.worker_pool(jobs[0].settings)
        self._streams: set[Stream] = set()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._error: BaseException | None = None
        named = list(zip(jobs, names, strict=True))
        self._lanes = [[pair] for pair in named if pair[0].endless]
        self._lanes.append([pair for pair in named if not pair[0].endless])
        self._threads = ThreadPoolExecutor(len(self._lanes), "streamtext-source")
        self._running: list[Future[None]] = []

    def start(self) -> None:
        self._running += (self._threads.submit(self._run, lane) for lane in self._lanes)

    def is_running(self, wait: float = 0) -> bool:
        return bool(futures.wait(self._running, wait).not_done)

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            for stream in self._streams:
                stream.stop()

    def close(self) -> None:
        """Stops, waits for the threads, and raises the error that ended the run, if one did."""
        self.stop()
        self._threads.shutdown()
        self._pool.shutdown(cancel_futures=True)
        if self._error:
            raise self._error

    def _open(self, job: Job) -> Stream:
        stream = api.start_stream(job.spec, job.settings, self._pool, job.name)
        with self._lock:
            self._streams.add(stream)
            if self._stopped.is_set():
                stream.stop()
        return stream

    def _run(self, lane: list[tuple[Job, str]]) -> None:
        waiting = deque(lane)
        opened: deque[tuple[Job, str, Stream]] = deque()
        try:
            while (waiting or opened) and not self._stopped.is_set():
                # A picture occupies one worker, so the next few are started early. So is the
                # next video, whose first key frames keep the workers busy as this one ends.
                while waiting and len(opened) <= (
                    self._workers if opened and _is_picture(opened[-1][0]) else 1
                ):
                    job, name = waiting.popleft()
                    opened.append((job, name, self._open(job)))
                self._follow(*opened.popleft())
        except BaseException as error:  # `close` raises it in the main thread
            self._error = self._error or error
            self.stop()
        finally:
            for _, _, stream in opened:
                stream.close()

    def _follow(self, job: Job, name: str, stream: Stream) -> None:
        try:
            with stream:
                route = Route(self._router, stream.info, name, job.settings)
                try:
                    route.begin()
                    pacer = Pacer(self._stopped) if self._paced and not stream.info.live else None
                    for result in stream:
                        if pacer:
                            pacer.wait_for(result.time)
                        route.write(result)
                finally:
                    route.end(stream.unfinished())
        except SourceError as error:
            if not self._stopped.is_set():
                self._failed(job, error)
        finally:
            with self._lock:
                self._streams.discard(stream)


def _is_picture(job: Job) -> bool:
    return PurePath(job.spec).suffix.lower() in PICTURE_SUFFIXES
