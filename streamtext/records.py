"""The records that pass between the stages and out to the user."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from streamtext.geometry import Array
from streamtext.pyramid import Pyramid

Point = tuple[float, float]
Quad = tuple[Point, Point, Point, Point]  # displayed pixels, clockwise from the text's top left


def to_quad(corners: Array) -> Quad:
    a, b, c, d = ((round(x, 1), round(y, 1)) for x, y in corners.tolist())
    return a, b, c, d


@dataclass(frozen=True)
class SourceInfo:
    name: str  # safe to show: a URL has its secrets removed
    live: bool = False
    still: bool = False  # a single picture
    start: float = 0.0  # seconds; the time from which it is read
    length: float | None = None  # seconds from there to the end, if it has one
    rate: Fraction | None = None  # frames a second, on average
    path: str | None = None  # of a local file


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture as a player shows it."""

    index: int
    time: float  # seconds from the start
    duration: float
    greys: Pyramid
    render: Callable[[], Array] = field(repr=False)  # gives it in BGR
    clock: datetime | None = None  # when a live frame arrived
    connection: int = 0  # goes up each time that a live source is lost

    @cached_property
    def image(self) -> Array:
        """In BGR."""
        return self.render()

    def forget_image(self) -> None:
        """Frees that picture, which is most of a frame's memory. It can be rendered again."""
        vars(self).pop("image", None)

    @property
    def size(self) -> tuple[int, int]:
        return self.greys.shapes[0][::-1]


@dataclass(frozen=True)
class Word:
    text: str
    confidence: float
    quad: Quad
    line: int = 0  # counted from 0 in reading order, within its frame
    track: int | None = None  # counted from 1 within its source
    line_id: int | None = None  # the `Line` that it is in


def view_quality(quad: Quad, confidence: float, width: int, height: int) -> float:
    """How good a view of a text is: large, sure, and inside the picture."""
    a, b, c, d = ((min(max(x, 0), width), min(max(y, 0), height)) for x, y in quad)
    area = abs((c[0] - a[0]) * (d[1] - b[1]) - (c[1] - a[1]) * (d[0] - b[0])) / 2
    return area * confidence * (1 if (a, b, c, d) == quad else 0.5)


@dataclass(frozen=True)
class Track:
    """A word's whole stay in the picture."""

    id: int
    text: str
    confidence: float
    start: float
    end: float  # the time of the first frame without it
    first_frame: int
    last_frame: int
    quad: Quad  # in its best view


@dataclass(frozen=True)
class Line:
    """A line of text's stay in the picture: so far while it is in view, and whole once ended."""

    id: int  # counted from 1 within its source
    text: str  # with any words that are out of view
    confidence: float
    start: float
    end: float  # the time of the first frame without it
    first_frame: int
    last_frame: int
    quad: Quad  # on the frame while it is in view, and in its best view once it has ended
    words: tuple[Word, ...]  # those on the frame, and all once it has ended
    crop: Array = field(repr=False, compare=False)  # BGR: the best view that was read, upright

    @property
    def tracks(self) -> list[int]:
        return [word.track for word in self.words if word.track is not None]


@dataclass(frozen=True)
class Field:
    """What a field shows. The same object is given on every frame until its text changes."""

    name: str
    kind: str  # "text", "number" or "time"
    text: str | None  # None while it cannot be read
    value: float | str | None  # a number, a time in seconds, or else the text
    confidence: float
    quad: Quad  # its box on the frame on which it changed
    unit: str | None = None


@dataclass(frozen=True)
class FrameResult:
    source: str
    frame: int
    time: float
    duration: float
    width: int
    height: int
    words: tuple[Word, ...]  # in reading order
    ended: tuple[Track, ...]  # the tracks that are now over
    clock: datetime | None  # when a live frame arrived, in UTC
    last: bool  # no frame follows; never set for a live source
    _render: Callable[[], Array] = field(repr=False, compare=False)
    in_view: tuple[Line, ...] = ()  # in reading order
    announced: tuple[Line, ...] = ()  # each line once: when it has settled, or else as it ends
    ended_lines: tuple[Line, ...] = ()
    lost: bool = False  # no new frame: it only ends what was open when a live source was lost
    fields: frozendict[str, Field] = frozendict()  # by name, in the order they were given

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_render": partial(np.asarray, self.image)}

    @property
    def image(self) -> Array:
        """The frame in BGR. Colour is converted the first time that this is asked for."""
        return self._render()

    @property
    def lines(self) -> list[str]:
        texts: dict[int, list[str]] = {}
        for word in self.words:
            texts.setdefault(word.line, []).append(word.text)
        return [" ".join(line) for line in texts.values()]
