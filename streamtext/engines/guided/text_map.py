"""The learned text map, run at several scales and decoded into word quads."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from streamtext import geometry
from streamtext.engines.guided.bands import run_in_bands
from streamtext.geometry import EVERYWHERE, Array
from streamtext.nets.layouts import MAP_END_REACH, MAP_HEIGHTS, MAP_STRIDE, Plane, sigmoid
from streamtext.nets.runtime import Network
from streamtext.timing import stage

CORE_THRESHOLD = 0.35
MIN_SCORE = 0.5  # of a word, over its core
MIN_SMALL_SCORE = 0.42
FAINT_HEIGHT = 18  # pixels; a smaller word has too few cells to score well
SCALE_STEP = 3
MIN_COARSE_HEIGHT = 13  # below this, a finer scale has seen the word better
USUAL_PIXELS = 1280 * 720  # smaller pictures are enlarged toward this, for their tiny text
MAX_ENLARGEMENT = 1.5
MAX_PIXELS = 3840 * 2160  # larger pictures are reduced to this
SAME_WORD_IOU = 0.6
MAX_WORD_LENGTH = 10.0  # text heights, over which its pieces are sought
NEIGHBOURHOOD = 1.0  # text heights; words this near may be pieces of one
MIN_PEAK = 0.12
MIN_COLUMN_SINE = 0.94  # a column is within 20 degrees of the vertical


class Boxes(NamedTuple):
    quads: Array
    scores: Array

    @classmethod
    def joined(cls, parts: Sequence[Boxes]) -> Boxes:
        quads, scores = map(np.concatenate, zip(*parts, strict=True))
        return cls(geometry.as_quads(quads), scores)

    def take(self, chosen: Array) -> Boxes:
        return Boxes(self.quads[chosen], self.scores[chosen])


class Survey(NamedTuple):
    """The map's words, and the weaker hints that only the components can settle."""

    words: Boxes  # each reads within 90 degrees of left to right
    peaks: Boxes  # where a lone character may stand
    columns: Boxes  # near-vertical words of any score, whose letters may be stacked


def scales(width: int, height: int) -> list[float]:
    """Enough scales that text as high as the picture falls within the map's range."""
    pixels = width * height
    enlargement = min(max(math.sqrt(USUAL_PIXELS / pixels), 1), MAX_ENLARGEMENT)
    found = [min(enlargement, math.sqrt(MAX_PIXELS / pixels))]
    while min(width, height) * found[-1] > 1.3 * MAP_HEIGHTS[1]:
        found.append(found[-1] / SCALE_STEP)
    return found


def pyramid(
    network: Network, image: Array, wanted: Array = EVERYWHERE
) -> Iterator[tuple[Array, Array]]:
    """The map's planes at each scale, with the factors (x, y) that lead back to the picture."""
    size = np.array(image.shape[1::-1])
    for level, scale in enumerate(scales(*size)):
        scaled = np.maximum((size * scale).round().astype(int), 1)
        if level:  # halving is fast, and averages what the rest skips
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)
            image = cv2.resize(image, tuple(scaled), interpolation=cv2.INTER_LINEAR)
        elif scale != 1:
            how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
            image = cv2.resize(image, tuple(scaled), interpolation=how)
        yield run_in_bands(network, image, wanted[:, 1::2] * scale), size / scaled


def find_words(network: Network, image: Array, wanted: Array = EVERYWHERE) -> Boxes:
    return survey(network, image, wanted).words


@stage("text map")
def survey(network: Network, image: Array, wanted: Array = EVERYWHERE) -> Survey:
    """What the map sees on the lines that meet the `wanted` boxes."""
    found = _at_all_scales(network, image, wanted)
    if geometry.is_everywhere(wanted):
        return found
    quads = found.words.quads
    rise = np.abs(geometry.along(quads)[:, 1]) > geometry.heights(quads)
    if geometry.touching(quads[rise], wanted).any():  # it may run out of its band
        found = _at_all_scales(network, image, EVERYWHERE)
        quads = found.words.quads
    near = geometry.touching(quads, wanted, across=NEIGHBOURHOOD)
    within = geometry.touching(quads, wanted, across=MAX_WORD_LENGTH)
    lines = geometry.text_lines(quads, NEIGHBOURHOOD)
    kept = [i for line in lines if near[line].any() for i in line if within[i]]
    peaks, columns = (b.take(geometry.touching(b.quads, wanted)) for b in found[1:])
    return Survey(found.words.take(np.array(kept, int)), peaks, columns)


def _at_all_scales(network: Network, image: Array, wanted: Array) -> Survey:
    words, ranks, peaks, columns = [], [], [], []
    for level, (planes, factors) in enumerate(pyramid(network, image, wanted)):
        quads, scores = decode(planes)
        heights, min_height = geometry.heights(quads), MIN_COARSE_HEIGHT if level else 0
        small = (heights < FAINT_HEIGHT) & (level == 0)
        keep = (scores > np.where(small, MIN_SMALL_SCORE, MIN_SCORE)) & (heights > min_height)
        cores = Boxes(quads * factors, scores)
        words.append(cores.take(keep))
        # The map is surest in the middle of its range of heights.
        ranks.append((scores - 0.15 * np.abs(np.log(heights / 32)))[keep])
        fall = np.abs(geometry.along(quads)[:, 1])
        columns.append(cores.take(fall > MIN_COLUMN_SINE * geometry.widths(quads)))
        squares, scores = find_peaks(planes)
        peaks.append(Boxes(squares * factors, scores).take(geometry.heights(squares) > min_height))
    found = Boxes.joined(words)
    twins = geometry.ious(found.quads, found.quads) > SAME_WORD_IOU
    best = found.take(geometry.suppress(twins, np.concatenate(ranks)))
    return Survey(best, Boxes.joined(peaks), Boxes.joined(columns))


def find_peaks(planes: Array) -> Boxes:
    """A square of the text's height on each local maximum of the score, however weak."""
    logits = planes[Plane.SCORE]
    highest = logits >= cv2.dilate(logits, np.ones((5, 5), np.uint8))
    cells = np.flatnonzero(highest & (logits > math.log(MIN_PEAK / (1 - MIN_PEAK))))
    rows, columns = np.divmod(cells, logits.shape[1])
    values = planes[:, rows, columns]
    heights = np.exp(values[Plane.LOG_HEIGHT].clip(0, 6))
    x = (columns + 0.5) * MAP_STRIDE + heights * values[Plane.TO_AXIS_X]
    y = (rows + 0.5) * MAP_STRIDE + heights * values[Plane.TO_AXIS_Y]
    half = heights / 2
    squares = geometry.corners(np.stack([x - half, y - half, x + half, y + half], axis=1))
    return Boxes(squares, sigmoid(values[Plane.SCORE]))


def decode(planes: Array) -> tuple[Array, Array]:
    """Each connected core is a word, whose cells vote for its line, height and ends."""
    core = planes[Plane.SCORE] > math.log(CORE_THRESHOLD / (1 - CORE_THRESHOLD))
    if not core.any():
        return geometry.as_quads([]), np.empty(0)
    count, labels = cv2.connectedComponents(core.view(np.uint8), connectivity=4)
    rows, columns = np.nonzero(core)
    word = labels[rows, columns] - 1
    cells = planes[:, rows, columns].astype(np.float64)
    score = sigmoid(cells[Plane.SCORE])

    def mean(values: Array, weights: Array = score**3) -> Array:
        total = np.bincount(word, weights, count - 1)
        return np.bincount(word, values * weights, count - 1) / (total + 1e-12)

    # Points and directions are complex numbers.
    height = np.exp(cells[Plane.LOG_HEIGHT].clip(0, 6))
    centres = (columns + 0.5 + 1j * (rows + 0.5)) * MAP_STRIDE
    on_axis = centres + height * (cells[Plane.TO_AXIS_X] + 1j * cells[Plane.TO_AXIS_Y])
    middle = mean(on_axis.real) + 1j * mean(on_axis.imag)
    size = mean(height)
    offset = on_axis - middle[word]
    # Both the cells' opinions and the axis's own spread give twice the angle. The spread
    # grows with the square of the length, so it decides for long words.
    votes = cells[Plane.COS] + 1j * cells[Plane.SIN] + 3 * (offset / size[word]) ** 2
    direction = np.exp(0.5j * np.arctan2(mean(votes.imag), mean(votes.real)))
    local = offset / direction[word]
    along, across = local.real, local.imag

    to_end = cells[Plane.TO_END].clip(0, MAP_END_REACH) * height
    ends = []
    for sign in (-1, 1):
        furthest = np.full(count - 1, -np.inf)
        np.maximum.at(furthest, word, sign * along)
        near = np.exp((sign * along - furthest[word]) / (0.15 * size[word]))
        ends.append(sign * mean(sign * along + to_end, near * score))
    start, end = ends[0], np.maximum(ends[1], ends[0] + 0.25 * size)

    taper = mean(along * (height - size[word])) / (mean(along**2) + 0.5 * size**2)
    bend = np.maximum(3.4 * np.sqrt(mean(across**2)) - 0.2 * size, 0)
    first, last = (
        (size + np.clip(taper * x, -size / 2, size / 2) + bend) / 2 for x in (start, end)
    )
    corners = np.stack(
        [start - 1j * first, end - 1j * last, end + 1j * last, start + 1j * first], 1
    )
    corners = corners * direction[:, None] + middle[:, None]
    return geometry.as_quads(np.stack([corners.real, corners.imag], -1)), mean(score, score)
