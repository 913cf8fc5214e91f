"""A video with an end: it gives every frame, with times as a player shows them."""

from collections.abc import Iterator
from threading import Event

from streamtext.errors import SourceError, TruncatedError
from streamtext.records import Frame, SourceInfo
from streamtext.settings import Settings
from streamtext.sources.container import Address, Container
from streamtext.sources.source import Source, make_frame

SHORTFALL = 0.5  # seconds by which a whole file may end before its stated duration
JUMP = 2.5  # frames back in time, beyond which a joined recording has restarted its clock
ROUNDING = 1e-4  # seconds
UNSTATED_DURATION = {"mpegts", "mpeg", "gif", "apng"}  # FFmpeg only estimates theirs


class Recording(Source):
    def __init__(
        self, container: Container, address: Address, settings: Settings, stop: Event
    ) -> None:
        self._container, self._settings, self._stop = container, settings, stop
        duration = container.duration
        if duration and settings.start >= duration and container.format not in UNSTATED_DURATION:
            raise SourceError(f"{address.name}: it ends at {duration:.1f} s, before the start time")
        length = min(settings.end or duration, duration) - settings.start
        self.info = SourceInfo(
            address.name,
            start=settings.start,
            length=length if length > 0 else None,
            rate=container.rate,
            path=address.name if address.local else None,
        )

    def frames(self) -> Iterator[Frame]:
        container, start, end = self._container, self._settings.start, self._settings.end
        container.seek(container.start + start)
        origin, index, previous, reached = container.start, None, -1e9, 0.0
        try:
            for picture in container.pictures(live=False, stop=self._stop):
                if picture.time - origin < previous - JUMP * picture.duration:
                    origin = picture.time - reached
                previous = time = max(picture.time - origin, previous + 2 * ROUNDING)
                reached = time + picture.duration
                if end is not None and time >= end - ROUNDING:
                    return
                if time >= start - ROUNDING:
                    if index is None:  # frames that were skipped still count
                        index = round(time * container.rate) if start else 0
                    yield make_frame(index, max(time, 0), *picture[1:])
                    index += 1
        except SourceError as error:
            raise (
                error if index is None else TruncatedError(f"{error} at {reached:.1f} s")
            ) from None
        if not self._stop.is_set():
            self._check_whole(reached, empty=index is None)

    def _check_whole(self, reached: float, empty: bool) -> None:
        container, name = self._container, self.info.name
        if empty and reached:
            raise SourceError(f"{name}: it ends at {reached:.1f} s, before the start time")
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
