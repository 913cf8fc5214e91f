"""Zhu 2.1: partitions a channel into layers, by conditional clustering and then by k-means.

A layer is a row of an int array: the rows [TOP, BOTTOM) and the levels [LOW, HIGH] it takes, and
whether it is one of the SMALL subregions, which conditional clustering gives.
"""

import cv2
import numpy as np

from streamtext.geometry import Array
from streamtext.jit import kernel, part

TOP, BOTTOM, LOW, HIGH, SMALL = range(5)

TOLERANCE = 5  # levels that count as alike (step 4)
WIDEST_CLUSTER = 100  # levels
CANNY_THRESHOLDS = (60, 150)
TAN_30 = 0.577


@part
def _weber_threshold(level: int) -> float:
    """Tg (3.1)."""
    return level * (0.08 if 100 <= level <= 220 else 0.15)


@kernel
def _point_maps(channel: Array, edges: Array) -> tuple[Array, Array]:
    """Steps 1 to 4: maps (rows, 256) of all ridge points, and of the representative ones.

    In the second, a point's value is its column, which is never 0.
    """
    rows, columns = channel.shape
    ridges = np.zeros((rows, 256), np.uint8)
    representative = np.zeros((rows, 256), np.uint16)
    kept, places = np.empty(columns, np.int64), np.empty(256, np.int64)
    counts = np.zeros(256 + 2 * TOLERANCE, np.int64)
    for y in range(1, rows - 1):
        count, edge, previous = 0, -1, -1
        for x in range(1, columns - 1):
            if not edges[y, x]:
                continue
            across = abs(np.int64(channel[y, x + 1]) - np.int64(channel[y, x - 1]))
            if abs(np.int64(channel[y + 1, x]) - np.int64(channel[y - 1, x])) > TAN_30 * across:
                continue
            if edge >= 0 and x - edge > 1:
                level = int(np.int64(channel[y, (edge + x) // 2]))
                ridges[y, level] = 1
                if previous < 0 or abs(level - previous) >= _weber_threshold(min(level, previous)):
                    kept[count], places[level] = level, (edge + x) // 2
                    counts[level + TOLERANCE] += 1
                    count += 1
                previous = level
            edge = x
        for level in kept[:count]:
            alike = 0
            for other in range(level + 1, level + 2 * TOLERANCE):
                alike += counts[other]
            representative[y, level] = places[level] * (alike > 1)
        for level in kept[:count]:
            counts[level + TOLERANCE] = 0
    return ridges, representative


@part
def _any(points: Array, row: int, low: int, high: int) -> bool:
    for level in range(max(low - TOLERANCE, 0), min(high + TOLERANCE, 255) + 1):
        if points[row, level]:
            return True
    return False


@kernel
def _grow_clusters(boxes: Array, ridges: Array, min_height: int) -> Array:
    """Step 7: follows the ridge points up and down, then joins clusters that meet."""
    clusters = np.empty((len(boxes), 4), np.int64)
    count = 0
    for i in range(len(boxes)):
        top, bottom, low, high = boxes[i, TOP], boxes[i, BOTTOM], boxes[i, LOW], boxes[i, HIGH]
        while top > 0 and _any(ridges, top - 1, low, high):
            top -= 1
        while bottom < len(ridges) and _any(ridges, bottom, low, high):
            bottom += 1
        slot = count
        for j in range(count):
            other = clusters[j]
            close = top < other[BOTTOM] + TOLERANCE and other[TOP] < bottom + TOLERANCE
            if close and low < other[HIGH] + TOLERANCE and other[LOW] < high + TOLERANCE:
                top, bottom = min(top, other[TOP]), max(bottom, other[BOTTOM])
                low, high = min(low, other[LOW]), max(high, other[HIGH])
                slot = j
                break
        clusters[slot, TOP], clusters[slot, BOTTOM] = top, bottom
        clusters[slot, LOW], clusters[slot, HIGH] = low, high
        count = max(count, slot + 1)
    kept = 0
    for j in range(count):
        tall = clusters[j, BOTTOM] - clusters[j, TOP] >= min_height
        if tall and clusters[j, HIGH] - clusters[j, LOW] <= WIDEST_CLUSTER:
            for k in range(4):
                clusters[kept, k] = clusters[j, k]
            kept += 1
    return clusters[:kept]


def point_maps(channel: Array) -> tuple[Array, Array]:
    return _point_maps(channel, cv2.Canny(channel, *CANNY_THRESHOLDS))


def conditional_clusters(channel: Array, min_height: int) -> Array:
    """The layers in which strokes of one level recur along neighbouring rows."""
    ridges, points = point_maps(channel)
    # Steps 5 and 6: points within the tolerance link up, and a point on its own is dropped.
    reach = TOLERANCE // 2
    linked = cv2.dilate((points > 0).view(np.uint8), np.ones((TOLERANCE, TOLERANCE), np.uint8))
    stats = cv2.connectedComponentsWithStats(linked)[2][1:].astype(np.int64)
    left, top, width, height, _ = stats[stats[:, cv2.CC_STAT_AREA] > TOLERANCE**2].T
    boxes = np.stack([top + reach, top + height - reach, left, left + width - 1], axis=1)
    return _grow_clusters(boxes, ridges, min_height)


@kernel
def _histogram(pixels: Array) -> Array:
    counts = np.zeros(256, np.int64)
    for row in pixels:
        for level in row:
            counts[level] += 1
    return counts


@part
def _mean_level(counts: Array, low: int, high: int) -> float:
    total, weight = 0.0, 0
    for level in range(low, high + 1):
        total += level * counts[level]
        weight += counts[level]
    return total / weight if weight else (low + high) / 2


@kernel
def kmeans_cuts(counts: Array, k: int) -> Array:
    """K-means on a histogram. Cluster i takes the levels above cuts[i], up to cuts[i + 1]."""
    cuts = np.empty(k + 1, np.int64)
    for i in range(k + 1):
        cuts[i] = 256 * i // k - 1
    for _ in range(12):
        below = _mean_level(counts, 0, cuts[1])
        for i in range(1, k):
            above = _mean_level(counts, cuts[i] + 1, cuts[i + 1])
            cuts[i], below = int((below + above) / 2), above
    return cuts


def channel_cuts(channel: Array, k: int) -> Array:
    return kmeans_cuts(_histogram(channel), k)


@kernel
def _layers(channel: Array, clusters: Array, nested: bool) -> Array:
    rows = len(channel)
    counts = _histogram(channel)
    covered = np.zeros(rows, np.uint8)
    table = np.zeros((len(clusters) + 8, 5), np.int64)
    for i in range(len(clusters)):
        top, bottom, low, high = clusters[i]
        covered[top:bottom] = 1
        if nested:
            level = _mean_level(counts, low, high)
            if level < _mean_level(counts, 0, 255):
                low, high = 0, int(level + _mean_level(counts, high + 1, 255)) // 2
            else:
                low, high = int(level + _mean_level(counts, 0, low - 1)) // 2, 255
        # Round letters and ascenders reach beyond the rows that have upright strokes.
        extra = (bottom - top) // 2
        table[i, TOP], table[i, BOTTOM] = max(top - extra, 0), min(bottom + extra, rows)
        table[i, LOW], table[i, HIGH], table[i, SMALL] = max(low, 0), min(high, 255), 1
    k = 3 if covered.sum() > 0.5 * rows else 5
    cuts = kmeans_cuts(counts, k)
    count = len(clusters)
    for first in range(k):
        for last in range(first, k):
            if (first == 0) != (last == k - 1) if nested else first == last:
                table[count, BOTTOM] = rows
                table[count, LOW], table[count, HIGH] = cuts[first] + 1, cuts[last + 1]
                count += 1
    return table[:count]


def partition(channel: Array, min_height: int | None, nested: bool) -> Array:
    """The conditional clusters' layers, unless `min_height` is None, then those of k-means.

    The paper's layers are closed ranges of levels. Nested ones run on to black or to white, which
    keeps the blurred edge of a stroke, and with it most small letters.
    """
    if min_height is None:
        return _layers(channel, np.empty((0, 4), np.int64), nested)
    return _layers(channel, conditional_clusters(channel, min_height), nested)


@part
def is_dark(layer: Array) -> bool:
    return layer[LOW] + layer[HIGH] < 255
