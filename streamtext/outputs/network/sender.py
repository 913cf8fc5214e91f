"""A thread that delivers to a receiver on the network, so that no receiver stalls the stream."""

import logging
import threading
from collections import deque
from collections.abc import Callable

RETRY_DELAY = 1.0  # seconds

log = logging.getLogger(__name__)


class Refused(Exception):
    """The receiver will never take this item."""


class Sender[Item]:
    """`deliver` raises `OSError` to be tried again later. Its text must hold no secret."""

    def __init__(
        self,
        name: str,
        deliver: Callable[[Item], None],
        backlog: int,
        finish: Callable[[], None] = lambda: None,
    ) -> None:
        self._name, self._deliver, self._finish = name, deliver, finish
        self._items: deque[Item] = deque(maxlen=backlog)
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._offered = self._delivered = 0
        self._thread = threading.Thread(target=self._run, name="streamtext-sender", daemon=True)
        self._thread.start()

    def offer(self, item: Item) -> None:
        """When the backlog is full, its oldest item is dropped."""
        with self._changed:
            self._items.append(item)
            self._offered += 1
            self._changed.notify()

    def _run(self) -> None:
        failing = False
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._items or self._closing.is_set())
                if not self._items:
                    break
                item = self._items.popleft()
            try:
                self._deliver(item)
                self._delivered += 1
                if failing:
                    log.warning("%s: it is taking deliveries again", self._name)
                failing = False
            except (OSError, Refused) as error:
                if not failing:
                    log.warning("%s: %s; carrying on", self._name, error)
                again, failing = failing, True
                if isinstance(error, OSError):
                    if self._closing.wait(RETRY_DELAY) and again:
                        break
                    with self._changed:
                        if len(self._items) != self._items.maxlen:
                            self._items.appendleft(item)
        self._finish()

    def close(self, patience: float) -> int:
        """Waits until none is delivered for `patience` seconds. Returns how many never were."""
        with self._changed:
            self._closing.set()
            self._changed.notify()
        delivered = -1
        while self._thread.is_alive() and delivered != self._delivered:
            delivered = self._delivered
            self._thread.join(patience)
        with self._changed:
            self._items.clear()
        return self._offered - self._delivered
