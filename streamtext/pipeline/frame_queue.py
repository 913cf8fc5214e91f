"""The bounded queue between the capture thread and the tracker."""

from collections import deque
from threading import Condition
from typing import Generic, TypeVar

Item = TypeVar("Item")


class FrameQueue(Generic[Item]):
    def __init__(self) -> None:
        self._items: deque[Item] = deque()
        self._changed = Condition()
        self._closed = False
        self.dropped = 0

    def put(self, item: Item, limit: int, drop: bool) -> None:
        """When `limit` items are waiting, drops the oldest or else waits for room."""
        with self._changed:
            self._changed.wait_for(lambda: drop or self._closed or len(self._items) < limit)
            if self._closed:
                return
            while len(self._items) >= limit:
                self._items.popleft()
                self.dropped += 1
            self._items.append(item)
            self._changed.notify_all()

    def get(self) -> Item | None:
        """None once the queue is closed and empty."""
        with self._changed:
            while not (self._items or self._closed):
                self._changed.wait(0.25)  # on Windows, Ctrl-C cannot end a wait without a timeout
            self._changed.notify_all()
            return self._items.popleft() if self._items else None

    def close(self, discard: bool = False) -> None:
        with self._changed:
            self._closed = True
            if discard:
                self._items.clear()
            self._changed.notify_all()
