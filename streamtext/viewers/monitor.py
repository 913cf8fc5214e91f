"""The latest picture, words and health of each source, for whatever displays them."""

import logging
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from threading import Condition

from streamtext.outputs.output import Ending, Output
from streamtext.records import FrameResult, SourceInfo

SILENCE = 2.0  # seconds without a frame, after which a source is not live any more


@dataclass(eq=False)
class Channel:
    name: str
    source: SourceInfo | None = None
    latest: FrameResult | None = None
    ended: bool = False
    failed: bool = False
    problem: str = ""  # why it failed, or why it was last lost or awaited
    dropped: int = 0
    delay: float = 0.0  # seconds from the latest frame's decoding to its result
    _last_frame: FrameResult | None = None  # `latest` may be a loss, which has no text
    _arrivals: deque[float] = field(default_factory=lambda: deque(maxlen=60))

    def take(self, result: FrameResult) -> None:
        if result.lost:
            self.latest = result
            return
        self.problem = ""
        if self.latest:
            self.dropped += result.frame - self.latest.frame - 1
        if result.clock:
            self.delay = (datetime.now(UTC) - result.clock).total_seconds()
        self._arrivals.append(time.monotonic())
        self.latest = self._last_frame = result

    def finish(self) -> None:
        self.ended, self.latest = True, self._last_frame

    @property
    def state(self) -> str:
        if self.ended:
            return "failed" if self.failed else "ended"
        if not self.latest:
            return "connecting"
        silent = time.monotonic() - self._arrivals[-1] > SILENCE + self.latest.duration
        return "reconnecting" if silent or self.latest.lost else "live"

    @property
    def shown_state(self) -> str:
        """A file is not called live."""
        is_file = self.source and not self.source.live
        return "playing" if is_file and self.state in ("live", "reconnecting") else self.state

    @property
    def rate(self) -> float:
        times = self._arrivals
        if len(times) < 2 or self.state != "live":
            return 0.0
        return (len(times) - 1) / max(times[-1] - times[0], 1e-3)

    @property
    def health(self) -> str:
        return f"{self.rate:.1f} fps · {self.delay * 1000:.0f} ms · {self.dropped} dropped"


class Monitor(Output):
    """Holds only the latest result, so a slow display skips frames and slows nothing."""

    def __init__(self, expected: Sequence[str] = ()) -> None:
        self._channels = {name: Channel(name) for name in expected}
        self._changed = Condition()
        self._version = 0

    @property
    def channels(self) -> list[Channel]:
        with self._changed:
            return list(self._channels.values())

    @property
    def shows_picture(self) -> bool:
        return any(channel.source and channel.source.still for channel in self.channels)

    def begin(self, source: SourceInfo) -> None:
        with self._changed:
            # A file gives way to the next one; a camera keeps its place.
            kept = {
                n: c
                for n, c in self._channels.items()
                if not (c.ended and c.source and not c.source.live)
            }
            self._channels = kept | {source.name: Channel(source.name, source)}

    def write(self, result: FrameResult) -> None:
        with self._changed:
            self._channels[result.source].take(result)
            self._version += 1
            self._changed.notify_all()

    def end(self, source: SourceInfo, ending: Ending) -> None:
        with self._changed:
            self._channels[source.name].finish()

    def give_up(self, source: SourceInfo, reason: str) -> None:
        with self._changed:
            channel = self._channels.setdefault(source.name, Channel(source.name, source))
            channel.ended, channel.failed, channel.problem = True, True, reason

    @contextmanager
    def noting_warnings(self, aliases: Mapping[str, str]) -> Iterator[None]:
        """Makes each warning that begins with a source's name that channel's `problem`.

        `aliases` lead from the other names that a warning may use to the channels' own.
        """

        def note(record: logging.LogRecord) -> bool:
            message = record.getMessage()
            names = (
                own
                for alias, own in aliases.items()
                if message.startswith((f"{alias}:", f"{own}:"))
            )
            with self._changed:
                if (channel := self._channels.get(next(names, ""))) and not channel.ended:
                    channel.problem = message
            return False

        listener, logger = logging.Handler(), logging.getLogger("streamtext.sources")
        listener.addFilter(note)
        logger.addHandler(listener)
        try:
            yield
        finally:
            logger.removeHandler(listener)

    def wait(self, seen: int, timeout: float) -> int:
        """Waits for a result later than `seen`, and returns the value to pass next time."""
        with self._changed:
            self._changed.wait_for(lambda: self._version != seen, timeout)
            return self._version
