"""A source without an end: it keeps its own clock, and reconnects for ever."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from threading import Event

from streamtext.errors import SourceError
from streamtext.records import Frame, SourceInfo
from streamtext.settings import Settings
from streamtext.sources.container import Container
from streamtext.sources.source import Source, make_frame

RETRY_DELAYS = (0.25, 0.5, 1.0, 2.0)  # seconds; the last one repeats
MAX_STEP = 5.0  # seconds between timestamps, past which the sender's clock has jumped
UNSTAMPED = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}  # FFmpeg makes up their times
STALL = 1.0  # seconds of lateness, beyond which a pacer does not try to catch up

log = logging.getLogger(__name__)


def keep_trying(
    connect: Callable[[], Container], stop: Event, seconds: float = math.inf
) -> Container | None:
    """Connects again and again until it works. None once `stop` is set or the time is up."""
    attempt, deadline = 0, time.monotonic() + seconds
    while time.monotonic() < deadline and not stop.wait(
        RETRY_DELAYS[min(attempt, len(RETRY_DELAYS) - 1)]
    ):
        try:
            return connect()
        except SourceError:
            attempt += 1
    return None


class Pacer:
    """Releases frames at the pace of their timestamps, where they arrive faster."""

    def __init__(self, stop: Event, max_wait: float = math.inf) -> None:
        """A wait of over `max_wait` seconds is taken for a jump in the timestamps, and skipped."""
        self._stop, self._max_wait = stop, max_wait
        self._origin: float | None = None

    def wait_for(self, position: float) -> None:
        now = time.monotonic()
        if self._origin is None or not -STALL < self._origin + position - now < self._max_wait:
            self._origin = now - position
        self._stop.wait(self._origin + position - now)


class LiveSource(Source):
    def __init__(
        self,
        container: Container,
        connect: Callable[[], Container],
        settings: Settings,
        stop: Event,
    ) -> None:
        self._container: Container | None = container
        self._connect, self._settings, self._stop = connect, settings, stop
        self.info = SourceInfo(container.name, live=True, rate=container.rate)

    def frames(self) -> Iterator[Frame]:
        name, start, end = self.info.name, self._settings.start, self._settings.end
        index, position, arrived, lost = 0, 0.0, None, False
        connection = 0
        while self._container:
            connection += 1
            pacer, stamp, cause = Pacer(self._stop, STALL), None, f"{name}: the stream ended"
            try:
                for picture in self._container.pictures(live=True, stop=self._stop):
                    stamped = self._container.format not in UNSTAMPED
                    if stamped and stamp is not None and 0 < picture.time - stamp < MAX_STEP:
                        position += picture.time - stamp
                    elif arrived is not None:
                        position += max(time.monotonic() - arrived, 0.001)
                    if self._container.format == "hls":  # whole segments arrive at once
                        pacer.wait_for(position)
                    stamp, arrived = picture.time, time.monotonic()
                    if lost:
                        log.warning("%s: the stream is back", name)
                        lost = False
                    if end is not None and position >= end:
                        return
                    if position >= start:
                        frame = make_frame(index, position, *picture[1:], datetime.now(UTC))
                        yield replace(frame, connection=connection)
                        index += 1
            except SourceError as error:
                cause = str(error)
            if not (lost or self._stop.is_set()):
                self.on_lost()
                log.warning("%s; reconnecting", cause)
                lost = True
            self.close()
            self._container = keep_trying(self._connect, self._stop, (end or math.inf) - position)

    def close(self) -> None:
        if self._container:
            self._container.close()
            self._container = None


class RealTime(Source):
    """Plays a recording as a camera would deliver it."""

    def __init__(self, recording: Source, stop: Event) -> None:
        self._recording, self._stop = recording, stop
        self.info = SourceInfo(recording.info.name, live=True, rate=recording.info.rate)

    def frames(self) -> Iterator[Frame]:
        pacer = Pacer(self._stop)
        for frame in self._recording.frames():
            pacer.wait_for(frame.time)
            yield replace(frame, clock=datetime.now(UTC))

    def close(self) -> None:
        self._recording.close()
