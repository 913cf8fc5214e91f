"""What every source is and gives."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Protocol

from streamtext.errors import SourceError
from streamtext.geometry import Array
from streamtext.pyramid import Pyramid
from streamtext.records import Frame, SourceInfo

USUAL_RATE = 30  # frames a second, where none is stated
MAX_PIXELS = 8192 * 8192
MAX_SIDE = 32_000  # OpenCV's warps take coordinates as 16-bit integers
ROUNDING = 1e-4  # seconds


class Source(Protocol):
    info: SourceInfo
    # A live source calls this, in the thread that iterates `frames`, on losing its connection.
    on_lost: Callable[[], None] = staticmethod(lambda: None)

    def frames(self) -> Iterator[Frame]: ...

    def close(self) -> None: ...


@contextmanager
def reading(name: str, fault: str = "cannot be read") -> Iterator[None]:
    """Decoders raise errors of every type on bad input. This makes each the source's own."""
    try:
        yield
    except SourceError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise SourceError(f"{name}: {fault} ({' '.join(cause.split())})") from None


def check_size(name: str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise SourceError(
            f"{name}: {width}x{height} is past the limit of "
            f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE} pixels a side"
        )


def make_frame(
    index: int,
    time: float,
    duration: float,
    grey: Array,
    render: Callable[[], Array],
    clock: datetime | None = None,
) -> Frame:
    return Frame(index, time, duration, Pyramid(grey), render, clock)


def between(frames: Iterable[Frame], start: float, end: float | None) -> Iterator[Frame]:
    """The frames that show from `start` to `end`. The first may have come up before `start`."""

    def showing_at_start(frame: Frame, until: float) -> Iterator[Frame]:
        if until > start + ROUNDING:
            yield replace(frame, time=start, duration=until - start)

    earlier = None
    for frame in frames:
        if frame.time < start - ROUNDING:
            earlier = frame
            continue
        if earlier:
            yield from showing_at_start(earlier, until=frame.time)
            earlier = None
        if end is not None and frame.time >= end - ROUNDING:
            return
        yield frame
    if earlier:
        yield from showing_at_start(earlier, until=earlier.time + earlier.duration)


def ends_before_start(name: str, length: float) -> SourceError:
    return SourceError(f"{name}: it ends at {length:.1f} s, before the start time")
