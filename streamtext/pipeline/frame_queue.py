"""The bounded queue between the capture thread and the tracker."""

from collections import deque
from threading import Condition

BURST = 6  # frames of a file that are worth waking the tracker for
BURST_TIMEOUT = 0.1  # seconds to wait for a whole burst; on Windows, Ctrl-C also needs a timeout


class FrameQueue[Item]:
    def __init__(self) -> None:
        self._items: deque[Item] = deque()
        self._changed = Condition()
        self._closed = False
        self.dropped = 0
        self.started = False  # the consumer has asked for an item

    def __len__(self) -> int:
        return len(self._items)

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
            if drop or len(self._items) >= min(BURST, limit):
                self._changed.notify_all()

    def get(self) -> Item | None:
        """None once the queue is closed and empty."""
        with self._changed:
            self.started = True
            while not (self._items or self._closed):
                self._changed.wait(BURST_TIMEOUT)
            self._changed.notify_all()
            return self._items.popleft() if self._items else None

    def close(self, discard: bool = False) -> None:
        with self._changed:
            self._closed = True
            if discard:
                self._items.clear()
            self._changed.notify_all()
