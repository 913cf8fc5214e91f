"""The learned text map, run at several scales and decoded into word quads."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from streamtext import geometry
from streamtext.engines.guided.bands import run_in_bands
from streamtext.geometry import EVERYWHERE, Array
from streamtext.nets.layouts import MAP_END_REACH, MAP_HEIGHTS, MAP_STRIDE, Plane, sigmoid
from streamtext.nets.runtime import Network
from streamtext.timing import stage

CORE_THRESHOLD = 0.35
LEAST_SCORE = 0.5  # of a word, over its core
LEAST_SMALL_SCORE = 0.42
FAINT_HEIGHT = 18  # pixels; a smaller word has too few cells to score well
SCALE_STEP = 3
LEAST_COARSE_HEIGHT = 13  # below this, a finer scale has seen the word better
USUAL_PIXELS = 1280 * 720  # smaller pictures are enlarged toward this, for their tiny text
MOST_ENLARGEMENT = 1.5
MOST_PIXELS = 3840 * 2160  # larger pictures are reduced to this
SAME_WORD_IOU = 0.6
LONGEST_WORD = 10.0  # text heights, over which its pieces are sought
NEIGHBOURHOOD = 1.0  # text heights; words this near may be pieces of one


def scales(width: int, height: int) -> list[float]:
    """Enough scales that text as high as the picture falls within the map's range."""
    pixels = width * height
    enlargement = min(max(math.sqrt(USUAL_PIXELS / pixels), 1), MOST_ENLARGEMENT)
    found = [min(enlargement, math.sqrt(MOST_PIXELS / pixels))]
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


@stage("text map")
def find_words(network: Network, image: Array, wanted: Array = EVERYWHERE) -> tuple[Array, Array]:
    """Quads (n, 4, 2) and scores of the words on the lines that meet the `wanted` boxes.

    Each reads within 90 degrees of left to right.
    """
    quads, scores = _at_all_scales(network, image, wanted)
    if np.isinf(wanted).any():
        return quads, scores
    rise = np.abs(geometry.along(quads)[:, 1]) > geometry.heights(quads)
    if geometry.touching(quads[rise], wanted).any():  # it may run out of its band
        quads, scores = _at_all_scales(network, image, EVERYWHERE)
    near = geometry.touching(quads, wanted, across=NEIGHBOURHOOD)
    within = geometry.touching(quads, wanted, across=LONGEST_WORD)
    lines = geometry.text_lines(quads, NEIGHBOURHOOD)
    kept = [i for line in lines if near[line].any() for i in line if within[i]]
    return quads[kept], scores[kept]


def _at_all_scales(network: Network, image: Array, wanted: Array) -> tuple[Array, Array]:
    found = []
    for level, (planes, factors) in enumerate(pyramid(network, image, wanted)):
        quads, scores = decode(planes)
        heights = geometry.heights(quads)
        small = (heights < FAINT_HEIGHT) & (level == 0)
        keep = scores > np.where(small, LEAST_SMALL_SCORE, LEAST_SCORE)
        keep &= heights > (LEAST_COARSE_HEIGHT if level else 0)
        # The map is surest in the middle of its range of heights.
        ranks = scores - 0.15 * np.abs(np.log(heights / 32))
        found.append((quads[keep] * factors, scores[keep], ranks[keep]))
    quads, scores, ranks = map(np.concatenate, zip(*found, strict=True))
    quads = geometry.as_quads(quads)
    keep = geometry.suppress(geometry.ious(quads, quads) > SAME_WORD_IOU, ranks)
    return quads[keep], scores[keep]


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
