"""Joins the batches that several threads want run through one network."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Lock
from typing import Any

MOST_BYTES = 64_000_000  # in a joined batch: some twenty 720p frames


class Batcher:
    """No call waits for company: those that arrive while the device is busy go together next."""

    def __init__(self, run: Callable[[list[Any]], Sequence[Any]]) -> None:
        """`run` takes batches of like items, and gives each one's output."""
        self._run = run
        self._waiting: deque[tuple[Any, Future[Any]]] = deque()
        self._turn = Lock()

    def __call__(self, batch: Any) -> Any:
        future: Future[Any] = Future()
        self._waiting.append((batch, future))
        while not future.done():
            with self._turn:
                if not future.done():
                    self._serve()
        return future.result()

    def _serve(self) -> None:
        """Runs the oldest batch, with all that are like it."""
        entries = [self._waiting.popleft() for _ in range(len(self._waiting))]
        taken: list[tuple[Any, Future[Any]]] = []
        others, room = [], MOST_BYTES
        for batch, future in entries:
            if not taken or (batch.shape[1:] == entries[0][0].shape[1:] and batch.nbytes <= room):
                taken.append((batch, future))
                room -= batch.nbytes
            else:
                others.append((batch, future))
        self._waiting.extendleft(reversed(others))
        try:
            outputs = self._run([batch for batch, _ in taken])
        except BaseException as error:  # each caller raises it
            for _, future in taken:
                future.set_exception(error)
        else:
            for (_, future), output in zip(taken, outputs, strict=True):
                future.set_result(output)
