"""Gives each line an outline, a colour, and a label beside it that covers no text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import line_quad
from streamtext.geometry import Array
from streamtext.overlay.lettering import label_mask
from streamtext.records import Word

MIN_FONT_SIZE = 10
SMALLER = 0.75  # of the font size: for small text, and where the full size has no room
SIDES = ("above", "below", "right", "left")
CLEARANCE = 0.2  # font sizes of extra room that a label needs to take a spot, but not to keep it
RETRY_FRAMES = 12  # before a line with no room tries again, or its label would blink
MAX_DETAIL = 0.5  # share of a line's own detail, below which the ground beside it is plain
MIN_COVER = 0.5  # of the smaller outline, for a line to count as another's successor
# Light colours, legible on a dark label and on most pictures. RGB.
PALETTE = ((255, 214, 10), (64, 230, 170), (110, 205, 255), (255, 150, 190), (200, 175, 255))

type Colour = tuple[int, int, int]
type Rectangle = tuple[int, int, int, int]  # left, top, width, height


class Spot(NamedTuple):
    size: int  # of the font
    side: str
    flush_right: bool  # above or below: in line with the text's end, not its start


@dataclass(frozen=True)
class Label:
    text: str
    line_id: int | None
    outline: Array  # the line's quad, moved out so that the stroke does not cover the letters
    colour: Colour = PALETTE[0]
    spot: Spot | None = None  # None where there is no room: the line has its outline alone
    box: Rectangle | None = None
    wait: int = 0  # frames until it looks for room again


def css(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"


def font_size(width: int, height: int) -> int:
    return max(round(math.sqrt(width * height) / 52), 12)


def _lines(words: Sequence[Word], margin: float) -> list[Label]:
    lines: dict[int, list[Word]] = {}
    for word in words:
        lines.setdefault(word.line, []).append(word)
    labels = []
    for line in lines.values():
        quad = line_quad(geometry.as_quads([word.quad for word in line]))
        share = min(margin / max(float(geometry.heights(quad)), 1), 0.15)
        text = " ".join(word.text for word in line)
        labels.append(Label(text, line[0].line_id, geometry.grow(quad, share, share)))
    return labels


class _Room:
    """What of a picture is still free of outlines and labels."""

    def __init__(self, outlines: Array, width: int, height: int, size: int) -> None:
        self._width, self._height = width, height
        self._gap, self._cell = max(size // 8, 2), max(size // 16, 1)
        self._taken = np.zeros((height // self._cell + 1, width // self._cell + 1), np.uint8)
        for outline in outlines:
            cv2.fillConvexPoly(self._taken, (outline // self._cell).astype(np.int32), (1,))

    def _cells(self, left: int, top: int, right: int, bottom: int) -> Array:
        left, top, right, bottom = (max(v, 0) // self._cell for v in (left, top, right, bottom))
        return self._taken[top : bottom + 1, left : right + 1]

    def fit(self, label: Label, spot: Spot, clearance: int = 0) -> Label | None:
        """The label on that spot, or None if it is not free."""
        height, width = label_mask(label.text, spot.size).shape
        left, top = self._corner(label.outline, spot, width, height)
        right, bottom = left + width, top + height
        if min(left, top) < 0 or right > self._width or bottom > self._height:
            return None
        extra = {side: clearance * (side == spot.side) for side in SIDES}
        needed = self._cells(
            left - extra["left"],
            top - extra["above"],
            right + extra["right"],
            bottom + extra["below"],
        )
        if cv2.hasNonZero(needed):
            return None
        return replace(label, spot=spot, box=(left, top, width, height))

    def take(self, label: Label) -> Label:
        if label.box:
            left, top, width, height = label.box
            self._cells(left, top, left + width - 1, top + height - 1)[:] = 1
        return label

    def _corner(self, outline: Array, spot: Spot, width: int, height: int) -> tuple[int, int]:
        """The top left of a label that almost touches the outline, however that is tilted."""
        left, _, right, _ = geometry.bounds(outline).tolist()
        if spot.side in ("left", "right"):
            ends = outline[outline[:, 0].argsort()]
            y = float(ends[:2, 1].mean() if spot.side == "left" else ends[2:, 1].mean())
            x = left - self._gap - width if spot.side == "left" else right + self._gap
            return round(x), round(y - height / 2)
        x = max(min(right - width if spot.flush_right else left, self._width - width), 0)
        column = geometry.box(x, -self._height, x + width, 2 * self._height)
        _, beside = cv2.intersectConvexConvex(outline, column)
        rows = (outline if beside is None else beside)[..., 1].ravel().tolist()
        y = min(rows) - self._gap - height if spot.side == "above" else max(rows) + self._gap
        return round(x), round(y)


def _spots(label: Label, size: int, min_size: int) -> list[Spot]:
    """The best first. A label is not much larger than its text, unless it would be illegible."""
    height = float(geometry.heights(label.outline))
    small, slim = (max(int(s), min_size) for s in (SMALLER * size, height / 1.5))
    sizes = (size, small) if height >= size else (small,)
    # At a line's end it is no taller than the line, so that each row of a list can have one.
    return [
        *(Spot(*spot) for spot in product(sizes, SIDES[:2], (False, True))),
        *(Spot(min(slim, size), side, False) for side in SIDES[2:]),
    ]


def _detail(image: Array, box: Sequence[float]) -> float:
    """The mean difference between neighbours in a row, which is high in text."""
    left, top, width, height = (max(round(value), 0) for value in box)
    pixels = image[top : top + height, left : left + width]
    return cv2.norm(pixels[:, 1:], pixels[:, :-1], cv2.NORM_L1) / max(pixels.size, 1)


def _plainest(options: Sequence[Label], image: Array) -> Label:
    """The first that lies on plain ground, since the picture may hold text that was not read."""
    left, top, right, bottom = geometry.bounds(options[0].outline).tolist()
    plain = MAX_DETAIL * _detail(image, (left, top, right - left, bottom - top))
    return min(options, key=lambda label: max(_detail(image, label.box or ()), plain))


class Placer:
    """Remembers the last frame's labels, so that colours stay and labels do not hop about."""

    def __init__(self) -> None:
        self._previous: list[Label] = []

    def place(
        self, image: Array, words: Sequence[Word], min_size: int = MIN_FONT_SIZE
    ) -> list[Label]:
        """A label for each line, in the words' order. `min_size` is the font's, in pixels."""
        height, width = image.shape[:2]
        size = max(font_size(width, height), min_size)
        labels = _lines(words, size / 8)
        outlines = geometry.as_quads([label.outline for label in labels])
        earlier = self._predecessors(labels, outlines)
        room = _Room(outlines, width, height, size)
        colours = _colours(outlines, {i: old.colour for i, old in earlier.items()})
        labels = [replace(label, colour=colours[i]) for i, label in enumerate(labels)]
        for i, old in earlier.items():
            if old.spot and old.spot.size in range(min_size, size + 1):
                labels[i] = room.take(room.fit(labels[i], old.spot) or labels[i])
            elif old.wait and old.line_id and old.line_id == labels[i].line_id:
                labels[i] = replace(labels[i], wait=old.wait - 1)
        for i, label in enumerate(labels):
            if not (label.spot or label.wait):
                spots = _spots(label, size, min_size)
                tries = (room.fit(label, spot, round(CLEARANCE * size)) for spot in spots)
                options = [option for option in tries if option]
                waiting = replace(label, wait=RETRY_FRAMES)
                labels[i] = room.take(_plainest(options, image)) if options else waiting
        self._previous = labels
        return labels

    def _predecessors(self, labels: Sequence[Label], outlines: Array) -> dict[int, Label]:
        """The same line on the last frame or else the one in its place, as when a clock ticks."""
        by_id = {old.line_id: old for old in self._previous if old.line_id}
        covers = geometry.covers(outlines, geometry.as_quads([p.outline for p in self._previous]))
        found = {}
        for i, label in enumerate(labels):
            if label.line_id in by_id:
                found[i] = by_id[label.line_id]
            elif covers[i].max(initial=0) > MIN_COVER:
                found[i] = self._previous[covers[i].argmax()]
        return found


def _colours(outlines: Array, kept: dict[int, Colour]) -> dict[int, Colour]:
    """A new line gets the colour whose nearest use is furthest away."""
    colours, centres = dict(kept), outlines.mean(axis=1).tolist()
    for i in (i for i in range(len(outlines)) if i not in kept):
        nearest = dict.fromkeys(PALETTE, math.inf)
        for other, colour in colours.items():
            nearest[colour] = min(nearest[colour], math.dist(centres[i], centres[other]))
        colours[i] = max(PALETTE, key=nearest.__getitem__)
    return colours
