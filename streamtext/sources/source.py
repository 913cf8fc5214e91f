"""What every source is and gives."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Protocol

from streamtext.errors import SourceError
from streamtext.geometry import Array
from streamtext.pyramid import Pyramid
from streamtext.records import Frame, SourceInfo

USUAL_RATE = 30  # frames a second, where none is stated
MOST_PIXELS = 8192 * 8192
LONGEST_SIDE = 32_000  # OpenCV's warps take coordinates as 16-bit integers


class Source(Protocol):
    info: SourceInfo
    # A live source calls this, in the thread that iterates `frames`, on losing its connection.
    on_lost: Callable[[], None] = staticmethod(lambda: None)

    def frames(self) -> Iterator[Frame]: ...

    def close(self) -> None: ...


def check_size(name: str, width: int, height: int) -> None:
    if width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE:
        raise SourceError(
            f"{name}: {width}x{height} is past the limit of "
            f"{MOST_PIXELS // 10**6} megapixels and {LONGEST_SIDE} pixels a side"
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
