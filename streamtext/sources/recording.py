"""A video with an end: it gives every frame, with times as a player shows them."""

from collections.abc import Iterator
from threading import Event

from streamtext.errors import SourceError, TruncatedError
from streamtext.records import Frame, SourceInfo
from streamtext.settings import Settings
from streamtext.sources.container import Container
from streamtext.sources.source import ROUNDING, Source, between, ends_before_start, make_frame

SHORTFALL = 0.5  # seconds by which a whole file may end before its stated duration
JUMP = 2.5  # frames back in time, beyond which a joined recording has restarted its clock
UNSTATED_DURATION = {"mpegts", "mpeg", "gif", "apng"}  # FFmpeg only estimates theirs


class Recording(Source):
    def __init__(self, container: Container, settings: Settings, stop: Event) -> None:
        self._container, self._settings, self._stop = container, settings, stop
        self._reached = 0.0  # the end of the latest frame
        self._exhausted = False
        address, duration = container.address, container.length(stop)
        if duration and settings.start >= duration and container.format not in UNSTATED_DURATION:
            raise ends_before_start(address.name, duration)
        length = min(settings.end or duration, duration) - settings.start
        self.info = SourceInfo(
            address.name,
            start=settings.start,
            length=length if length > 0 else None,
            rate=container.rate,
            path=address.name if address.local else None,
        )

    def frames(self) -> Iterator[Frame]:
        empty = True
        try:
            for frame in between(self._decoded(), self._settings.start, self._settings.end):
                empty = False
                yield frame
        except SourceError as error:
            raise (
                error if empty else TruncatedError(f"{error} at {self._reached:.1f} s")
            ) from None
        if self._exhausted and not self._stop.is_set():
            self._check_whole(empty)

    def _decoded(self) -> Iterator[Frame]:
        """Every frame from a key frame at or before the start time."""
        container, start = self._container, self._settings.start
        if start:
            container.seek(container.start + start)
        origin, index, previous = container.start, None, -1e9
        for picture in container.pictures(live=False, stop=self._stop):
            if picture.time - origin < previous - JUMP * picture.duration:
                origin = picture.time - self._reached
            previous = time = max(picture.time - origin, previous + 2 * ROUNDING)
            self._reached = time + picture.duration
            if time >= -ROUNDING:  # earlier ones are only there for decoding the rest
                if index is None:  # frames that were skipped still count
                    index = round(time * container.rate) if start else 0
                yield make_frame(index, max(time, 0), *picture[1:])
                index += 1
        self._exhausted = True

    def _check_whole(self, empty: bool) -> None:
        container, name, reached = self._container, self.info.name, self._reached
        if empty and reached:
            raise ends_before_start(name, reached)
        if empty:
            raise SourceError(f"{name}: no picture could be decoded")
        stated = container.duration if container.format not in UNSTATED_DURATION else 0
        # Some formats state the duration from time zero, and some from their first packet.
        if container.reached - min(container.start, 0) < stated - SHORTFALL:
            raise TruncatedError(
                f"{name}: truncated; it breaks off at {reached:.1f} s of {stated:.1f} s"
            )
        if container.damaged or container.cut_short:
            raise TruncatedError(f"{name}: truncated or damaged; some frames could not be decoded")

    def close(self) -> None:
        self._container.close()
