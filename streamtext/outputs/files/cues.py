"""Puts subtitle lines together as cues."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

MIN_CUE = 0.2  # seconds; lines that start or end closer together than this do so as one
MAX_CUE = 30.0  # seconds; what stays longer is a logo or a sign
MAX_LEADING = 1.0  # text heights of space between the lines of a cue


class Caption(NamedTuple):
    """A line, with its place as shares of the picture."""

    start: float
    end: float
    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_level_with(self, other: Caption) -> bool:
        return self.top < (other.top + other.bottom) / 2 < self.bottom

    def adjoins(self, other: Caption) -> bool:
        """Whether it is on the other's row, or on the one right above or below."""
        space = max(self.top, other.top) - min(self.bottom, other.bottom)
        return space < MAX_LEADING * min(self.height, other.height)

    def joins(self, other: Caption) -> bool:
        """Whether it shows right above, below or beside the other, or carries on its text."""
        if max(self.end - self.start, other.end - other.start) > MAX_CUE:
            return False
        together = min(self.end, other.end) - max(self.start, other.start)
        meets = together >= MIN_CUE or (together > -1e-6 and self.text == other.text)
        return meets and self.adjoins(other)


class Cue(NamedTuple):
    start: float
    end: float
    text: str
    height: float  # of its lines, as a share of the picture's


def blocks_of(captions: Iterable[Caption]) -> list[list[Caption]]:
    """Groups the captions that join one another. One at the top may overlap one at the bottom."""
    blocks: list[list[Caption]] = []
    for caption in captions:
        joined = [block for block in blocks if any(map(caption.joins, block))]
        blocks = [block for block in blocks if block not in joined]
        blocks.append([*block for block in joined] + [caption])
    return blocks


def cues_of(block: Sequence[Caption]) -> list[Cue]:
    """A cue for each stretch of time in which the block has the same lines."""
    cuts: list[float] = []
    for time in sorted(time for caption in block for time in (caption.start, caption.end)):
        if not cuts or time - cuts[-1] > MIN_CUE - 1e-6:
            cuts.append(time)
    cues: list[Cue] = []
    for start, end in pairwise(cuts):
        if shown := [c for c in block if c.start <= (start + end) / 2 < c.end]:
            height = sum(caption.height for caption in shown) / len(shown)
            text = _text(shown)
            goes_on = cues and (cues[-1].end, cues[-1].text) == (start, text)
            cues.append(Cue(cues.pop().start if goes_on else start, end, text, height))
    return cues


def _text(captions: list[Caption]) -> str:
    rows: list[list[Caption]] = []
    for caption in sorted(captions, key=lambda caption: caption.top):
        if rows and caption.top + caption.height / 2 < rows[-1][0].bottom:
            rows[-1].append(caption)
        else:
            rows.append([caption])
    return "\n".join(" ".join(c.text for c in sorted(row, key=lambda c: c.left)) for row in rows)
