"""The delivery queue of every receiver on the network, so that none stalls the stream."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

FIRST_DELAY = 0.25  # seconds before a retry; it doubles with each failure in a row
MAX_CLOSING_DELAY = 1.0  # seconds between retries once the run is over
MAX_RETRY_AFTER = 60.0  # seconds of a receiver's own request to wait that are honoured
MAX_ATTEMPTS = 3  # that end in `Failed`, before an item is deferred and later ones go ahead
MAX_OWN_FAILURES = 5  # of an item while others get through, before it is dropped
NOTICE_DELAY = 1.0  # seconds of waiting at the end, after which the user is told why

log = logging.getLogger(__name__)


class Unavailable(Exception):
    """The receiver takes nothing for now. The item keeps its place."""

    def __init__(self, cause: object, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = min(retry_after, MAX_RETRY_AFTER)


class Failed(Exception):
    """The receiver answered with an error, which may be its own fault or this item's."""


class Refused(Exception):
    """This item must not be sent again."""


@dataclass(frozen=True)
class Policy:
    noun: str  # what an item is called in messages
    backlog: int  # items that may wait; beyond that the oldest is dropped
    max_delay: float  # seconds between retries
    close_timeout: float  # seconds without a delivery, after which `close` gives up


@dataclass
class _Delivery[Item]:
    item: Item
    attempts: int = 0  # that ended in `Failed`
    own_failures: int = 0  # those of them that came after another item's delivery
    delivered_before: int = 0  # the sender's count of deliveries at the latest of them


@dataclass
class _Backoff:
    """The exponential back-off of one queue."""

    delay: float = 0.0
    since: float = 0.0

    def fail(self, max_delay: float) -> None:
        self.delay = min(2 * self.delay or FIRST_DELAY, max_delay)
        self.since = time.monotonic()

    def due(self, closing: bool) -> float:
        return self.since + (min(self.delay, MAX_CLOSING_DELAY) if closing else self.delay)


class Sender[Item]:
    """Delivers items in order from a thread of its own, and says how many never arrived.

    An item that keeps failing is deferred, and tried again whenever no other is waiting.
    """

    def __init__(
        self,
        name: str,
        deliver: Callable[[Item], None],
        policy: Policy,
        finish: Callable[[], None] = lambda: None,
    ) -> None:
        """`deliver` raises `Unavailable`, `Failed` or `Refused`, with a text that holds no secret.

        `finish` is the thread's last call.
        """
        self._name, self._deliver, self._policy, self._finish = name, deliver, policy, finish
        self._waiting: deque[_Delivery[Item]] = deque()
        self._deferred: deque[_Delivery[Item]] = deque()
        self._backoff, self._deferred_backoff = _Backoff(), _Backoff()
        self._retry_after = 0.0  # seconds that the receiver has asked for
        self._offered = self._delivered = 0
        self._closing = self._aborted = self._failing = self._overflowing = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="streamtext-sender", daemon=True)
        self._thread.start()

    def offer(self, item: Item) -> None:
        """Never waits."""
        with self._changed:
            self._waiting.append(_Delivery(item))
            self._offered += 1
            self._trim()
            self._changed.notify()

    def _trim(self) -> None:
        if len(self._waiting) + len(self._deferred) > self._policy.backlog:
            (self._deferred or self._waiting).popleft()
            if self._failing and not self._overflowing:
                self._overflowing = True
                log.warning("%s: dropping the oldest %ss", self._name, self._policy.noun)

    def _run(self) -> None:
        while delivery := self._take():
            try:
                self._deliver(delivery.item)
            except (Unavailable, Failed, Refused) as error:
                self._note_failure(delivery, error)
            else:
                self._note_delivery()
        self._finish()

    def _take(self) -> _Delivery[Item] | None:
        """Waits until an item is due. None when there will be no more."""
        with self._changed:
            while not self._aborted and (self._waiting or self._deferred or not self._closing):
                queue = self._waiting or self._deferred
                due = max(
                    self._backoff.due(self._closing),
                    self._backoff.since + self._retry_after,
                    self._deferred_backoff.due(self._closing) if queue is self._deferred else 0,
                )
                if queue and due <= time.monotonic():
                    return queue.popleft()
                self._changed.wait(due - time.monotonic() if queue else None)
            return None

    def _note_delivery(self) -> None:
        with self._changed:
            self._delivered += 1
            self._backoff, self._deferred_backoff, self._retry_after = _Backoff(), _Backoff(), 0.0
            if self._failing and not self._aborted:
                log.warning("%s: it is taking deliveries again", self._name)
            self._failing = self._overflowing = False

    def _note_failure(self, delivery: _Delivery[Item], error: Exception) -> None:
        with self._changed:
            was_deferred = delivery.attempts >= MAX_ATTEMPTS
            if not (self._failing or self._aborted or was_deferred):
                log.warning("%s: %s; carrying on", self._name, error)
                self._failing = True
            if isinstance(error, Unavailable):
                self._backoff.fail(self._policy.max_delay)
                self._retry_after = error.retry_after
                (self._deferred if was_deferred else self._waiting).appendleft(delivery)
            elif isinstance(error, Failed):
                self._retry_or_defer(delivery)
            self._trim()

    def _retry_or_defer(self, delivery: _Delivery[Item]) -> None:
        if delivery.attempts and delivery.delivered_before != self._delivered:
            delivery.own_failures += 1
        delivery.attempts += 1
        delivery.delivered_before = self._delivered
        if delivery.attempts < MAX_ATTEMPTS:
            self._backoff.fail(self._policy.max_delay)
            self._waiting.appendleft(delivery)
            return
        self._backoff = _Backoff()  # the next item is sent at once
        if delivery.own_failures < (1 if self._closing else MAX_OWN_FAILURES):
            self._deferred_backoff.fail(self._policy.max_delay)
            self._deferred.append(delivery)

    def close(self) -> None:
        """Waits for as long as deliveries keep going through."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        began = progressed = time.monotonic()
        delivered, told = self._delivered, False
        while self._thread.is_alive() and not self._aborted:
            self._thread.join(0.05)
            now = time.monotonic()
            if delivered != self._delivered:
                delivered, progressed = self._delivered, now
            elif now - progressed > self._policy.close_timeout + self._retry_after:
                break
            if not told and now - began > NOTICE_DELAY:
                # A service manager may kill the process before the final count is printed.
                log.warning("%s: waiting; %s so far", self._name, self._losses())
                told = True
        self.abort()

    def abort(self) -> None:
        """Gives up at once, and reports the losses."""
        with self._changed:
            if not self._aborted and self._delivered < self._offered:
                log.warning("%s: %s", self._name, self._losses())
            self._aborted = True
            self._changed.notify()

    def _losses(self) -> str:
        lost, noun = self._offered - self._delivered, self._policy.noun
        return f"{lost} of {self._offered} {noun}s not confirmed as delivered"
