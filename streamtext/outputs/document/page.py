"""The parts of a document: a source's text as a reader would copy it down."""

from dataclasses import dataclass
from datetime import datetime

from streamtext.records import Line, Quad

type Box = tuple[float, float, float, float]  # left, top, right, bottom

SAME_MOMENT = 0.6  # seconds within which lines come or go as one, as they do in a dissolve


@dataclass(frozen=True)
class Still:
    """A stored picture of a frame, or of a part of it."""

    box: Box
    jpeg: bytes
    whole: bool


@dataclass(frozen=True)
class Entry:
    """A line, and the moment that shows it best."""

    line: Line
    time: float
    size: tuple[int, int]  # of the frame
    shown: Line  # as it is on that frame
    still: Still | None
    wraps: bool  # its sentence runs on in the next line


@dataclass(frozen=True)
class Passage:
    """Lines that stand one below another: a paragraph or a list."""

    entries: tuple[Entry, ...]
    heading: bool = False

    @property
    def text(self) -> str:
        return "".join(e.line.text + (" " if e.wraps else "\n") for e in self.entries)[:-1]

    @property
    def box(self) -> Box:
        return bounds(*(entry.shown.quad for entry in self.entries))


@dataclass(frozen=True)
class Page:
    """Text that was shown together, such as a slide, or one passage that scrolled by."""

    passages: tuple[Passage, ...]  # in reading order
    scrolling: bool
    rank: int  # orders pages that start on the same frame
    epoch: datetime | None  # the clock at a live source's time 0

    @property
    def entries(self) -> list[Entry]:
        return [entry for passage in self.passages for entry in passage.entries]

    @property
    def start(self) -> float:
        return min(entry.line.start for entry in self.entries)

    @property
    def end(self) -> float:
        return max(entry.line.end for entry in self.entries)


def bounds(*quads: Quad) -> Box:
    xs, ys = zip(*(point for quad in quads for point in quad), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
