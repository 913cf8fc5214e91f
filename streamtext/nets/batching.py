"""Joins the batches that several threads want run through one network."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Condition
from typing import Any

MAX_BYTES = 64_000_000  # in a joined batch: some twenty 720p frames


class Batcher:
    """Runs a call at once if the device is idle. Calls that arrive meanwhile are joined next."""

    def __init__(self, run: Callable[[list[Any]], Sequence[Any]]) -> None:
        """`run` takes batches of like items, and gives each one's output."""
        self._run = run
        self._waiting: list[tuple[Any, Future[Any]]] = []
        self._changed = Condition()
        self._busy = False

    def __call__(self, batch: Any) -> Any:
        future: Future[Any] = Future()
        with self._changed:
            self._waiting.append((batch, future))
        while True:
            with self._changed:
                self._changed.wait_for(lambda: future.done() or not self._busy)
                if future.done():
                    return future.result()
                self._busy, taken = True, self._take()
            self._serve(taken)
            with self._changed:
                self._busy = False
                self._changed.notify_all()

    def _take(self) -> list[tuple[Any, Future[Any]]]:
        """The oldest waiting batch, with the others that can be joined to it."""
        entries = self._waiting
        taken: list[tuple[Any, Future[Any]]] = []
        others, room = [], MAX_BYTES
        for batch, future in entries:
            if not taken or (batch.shape[1:] == entries[0][0].shape[1:] and batch.nbytes <= room):
                taken.append((batch, future))
                room -= batch.nbytes
            else:
                others.append((batch, future))
        self._waiting = others
        return taken

    def _serve(self, taken: list[tuple[Any, Future[Any]]]) -> None:
        try:
            outputs = self._run([batch for batch, _ in taken])
        except BaseException as error:  # each caller raises it
            for _, future in taken:
                future.set_exception(error)
        else:
            for (_, future), output in zip(taken, outputs, strict=True):
                future.set_result(output)
