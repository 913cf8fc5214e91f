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
MAX_ATTEMPTS = 3  # at an item that the receiver fails on, before later ones go ahead of it
MAX_STRIKES = 5  # failures of such an item while others get through, before it is dropped
NOTICE_DELAY = 1.0  # seconds of waiting at the end, after which the user is told why

log = logging.getLogger(__name__)


class Unavailable(Exception):
    """The receiver takes nothing for now. The item keeps its place."""

    def __init__(self, cause: object, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = min(retry_after, MAX_RETRY_AFTER)


class Failed(Exception):
    """The receiver failed on this item, and the fault may lie with either."""


class Refused(Exception):
    """This item must not be sent again."""


@dataclass(frozen=True)
class Policy:
    noun: str  # what an item is called in messages
    backlog: int  # items that may wait; beyond that the oldest is dropped
    max_delay: float  # seconds between retries
    patience: float  # seconds without a delivery, after which `close` gives up


@dataclass
class _Parcel[Item]:
    item: Item
    attempts: int = 0  # that ended in `Failed`
    strikes: int = 0  # those of them that came after another item's delivery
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

    An item that keeps failing is set aside, and tried again whenever no other is waiting.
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
        self._waiting: deque[_Parcel[Item]] = deque()
        self._aside: deque[_Parcel[Item]] = deque()
        self._backoff, self._aside_backoff = _Backoff(), _Backoff()
        self._retry_after = 0.0  # seconds that the receiver has asked for
        self._offered = self._delivered = 0
        self._closing = self._aborted = self._failing = self._overflowing = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="streamtext-sender", daemon=True)
        self._thread.start()

    def offer(self, item: Item) -> None:
        """Never waits."""
        with self._changed:
            self._waiting.append(_Parcel(item))
            self._offered += 1
            self._trim()
            self._changed.notify()

    def _trim(self) -> None:
        if len(self._waiting) + len(self._aside) > self._policy.backlog:
            (self._aside or self._waiting).popleft()
            if self._failing and not self._overflowing:
                self._overflowing = True
                log.warning("%s: dropping the oldest %ss", self._name, self._policy.noun)

    def _run(self) -> None:
        while parcel := self._take():
            try:
                self._deliver(parcel.item)
            except (Unavailable, Failed, Refused) as error:
                self._note_failure(parcel, error)
            else:
                self._note_delivery()
        self._finish()

    def _take(self) -> _Parcel[Item] | None:
        """Waits until an item is due. None when there will be no more."""
        with self._changed:
            while not self._aborted and (self._waiting or self._aside or not self._closing):
                queue = self._waiting or self._aside
                due = max(
                    self._backoff.due(self._closing),
                    self._backoff.since + self._retry_after,
                    self._aside_backoff.due(self._closing) if queue is self._aside else 0,
                )
                if queue and due <= time.monotonic():
                    return queue.popleft()
                self._changed.wait(due - time.monotonic() if queue else None)
            return None

    def _note_delivery(self) -> None:
        with self._changed:
            self._delivered += 1
            self._backoff, self._aside_backoff, self._retry_after = _Backoff(), _Backoff(), 0.0
            if self._failing and not self._aborted:
                log.warning("%s: it is taking deliveries again", self._name)
            self._failing = self._overflowing = False

    def _note_failure(self, parcel: _Parcel[Item], error: Exception) -> None:
        with self._changed:
            was_aside = parcel.attempts >= MAX_ATTEMPTS
            if not (self._failing or self._aborted or was_aside):
                log.warning("%s: %s; carrying on", self._name, error)
                self._failing = True
            if isinstance(error, Unavailable):
                self._backoff.fail(self._policy.max_delay)
                self._retry_after = error.retry_after
                (self._aside if was_aside else self._waiting).appendleft(parcel)
            elif isinstance(error, Failed):
                self._retry_or_set_aside(parcel)
            self._trim()

    def _retry_or_set_aside(self, parcel: _Parcel[Item]) -> None:
        if parcel.attempts and parcel.delivered_before != self._delivered:
            parcel.strikes += 1
        parcel.attempts += 1
        parcel.delivered_before = self._delivered
        if parcel.attempts < MAX_ATTEMPTS:
            self._backoff.fail(self._policy.max_delay)
            self._waiting.appendleft(parcel)
            return
        self._backoff = _Backoff()  # the next item does not pay for this one's failures
        if parcel.strikes < (1 if self._closing else MAX_STRIKES):
            self._aside_backoff.fail(self._policy.max_delay)
            self._aside.append(parcel)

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
            elif now - progressed > self._policy.patience + self._retry_after:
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
