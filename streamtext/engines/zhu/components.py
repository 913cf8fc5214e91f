"""The connected components of every layer of every channel of a picture."""

from dataclasses import dataclass

import numpy as np

from streamtext.engines.zhu import channels
from streamtext.engines.zhu.partition import BOTTOM, HIGH, LOW, TOP, is_dark, partition
from streamtext.geometry import Array
from streamtext.jit import kernel, part
from streamtext.nets.layouts import COMPONENT_SIZE
from streamtext.settings import CHANNELS
from streamtext.timing import stage

LARGEST_SHARE = 0.8  # of the picture's height or width (Zhu 2.1)
WIDEST_ASPECT = 4.0  # blur joins a few letters into one component
MAX_PER_PIXEL = 1 / 12  # bounds the work on noise and foliage

# Columns of the table that the kernel fills.
_BOX, _AREA, _LEVEL, _LAYER, _SHAPE = slice(0, 4), 4, 5, 6, 7


@dataclass(frozen=True)
class Partitioning:
    min_letter: int = 8  # pixels high
    min_cluster: int = 8
    nested: bool = True
    shape_size: int = COMPONENT_SIZE
    channels: tuple[str, ...] = CHANNELS
    clustering: bool = True  # without conditional clustering, only k-means gives layers


@dataclass(frozen=True)
class Components:
    """Parallel arrays, and the pictures and layers that they point into."""

    boxes: Array  # (n, 4): left, top, right, bottom
    areas: Array
    levels: Array  # the mean of the channel
    layer: Array
    shape: Array  # a letter recurs in many layers; its near copies share one shape
    shapes: Array  # (m, shape_size, shape_size, 2), the classifier's input
    layers: Array  # (k, 5), as partition gives them
    layer_channel: Array  # (k,)
    channels: Array  # (c, rows, columns)
    names: tuple[str, ...]  # of the channels


@part
def _root(parents: Array, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@part
def _link_runs(channel: Array, layer: Array, runs: Array, parents: Array) -> int:
    """Fills `runs` with (row, start, end, sum of levels), joins those that touch, and counts."""
    count, above, width = 0, 0, channel.shape[1]
    low, high = layer[LOW], layer[HIGH]
    for y in range(layer[TOP], layer[BOTTOM]):
        row, first, x = channel[y], count, 0
        while x < width:
            while x < width and not low <= row[x] <= high:
                x += 1
            start, total = x, 0
            while x < width and low <= row[x] <= high:
                total += row[x]
                x += 1
            if x == start:
                break
            runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = y, start, x, total
            parents[count] = count
            while above < first and runs[above, 2] < start:
                above += 1
            other = above
            while other < first and runs[other, 1] <= x:
                a, b = _root(parents, other), _root(parents, count)
                parents[max(a, b)] = min(a, b)
                other += 1
            count += 1
        above = first
    return count


@part
def _measure(runs: Array, parents: Array, count: int, stats: Array, following: Array) -> None:
    """Fills the row of `stats` at each component's first run, and chains its runs in `following`.

    A row is left, top, right, bottom, area and the sum of the levels.
    """
    for i in range(count):
        y, start, end, total = runs[i]
        root = _root(parents, i)
        s = stats[root]
        if root == i:
            s[0], s[1], s[2], s[4], s[5], following[i] = start, y, end, 0, 0, -1
        else:
            following[i], following[root] = following[root], i
        s[0], s[2], s[3] = min(s[0], start), max(s[2], end), y + 1
        s[4] += end - start
        s[5] += total


@part
def _draw(
    channel: Array, s: Array, runs: Array, following: Array, run: int, flip: int, out: Array
) -> None:
    """A component's mask and its surroundings. `flip` is 255 to make dark ink light."""
    side = 1.3 * max(s[2] - s[0], s[3] - s[1])
    step = side / len(out)
    left, top = (s[0] + s[2] - side) / 2, (s[1] + s[3] - side) / 2
    for v in range(len(out)):
        row = channel[min(max(int(top + (v + 0.5) * step), 0), channel.shape[0] - 1)]
        for u in range(len(out)):
            out[v, u, 0] = 0
            out[v, u, 1] = row[min(max(int(left + (u + 0.5) * step), 0), len(row) - 1)] ^ flip
    while run >= 0:
        y, start, end, _ = runs[run]
        first = int((start - left) / step + 0.5)
        for v in range(int((y - top) / step + 0.5), int((y + 1 - top) / step + 0.5)):
            for u in range(first, max(int((end - left) / step + 0.5), first + 1)):
                out[v, u, 0] = 255
        run = following[run]


@part
def _near_copy(table: Array, latest: Array, earlier: Array, s: Array) -> int:
    """The shape of an earlier component with nearly this box and area, or -1."""
    slack = 1 + (s[3] - s[1]) // 32
    for left in range(max(s[0] - slack, 0), min(s[0] + slack + 1, len(latest))):
        i = latest[left]
        while i >= 0:
            t = table[i]
            near = max(abs(t[1] - s[1]), abs(t[2] - s[2]), abs(t[3] - s[3])) <= slack
            if near and abs(t[_AREA] - s[4]) < 0.4 * s[4]:
                return t[_SHAPE]
            i = earlier[i]
    return -1


@kernel
def _extract(
    planes: Array, layers: Array, layer_channel: Array, min_height: int, size: int
) -> tuple:
    _, rows, columns = planes.shape
    max_runs, capacity = rows * (columns + 1) // 2 + 1, int(rows * columns * MAX_PER_PIXEL)
    runs, stats = np.empty((max_runs, 4), np.int64), np.empty((max_runs, 6), np.int64)
    parents, following = np.empty(max_runs, np.int64), np.empty(max_runs, np.int64)
    table = np.empty((capacity, 8), np.int64)
    shapes = np.empty((capacity // 3 + 1, size, size, 2), np.uint8)
    latest, earlier = np.full(columns, -1), np.empty(capacity, np.int64)  # shapes, by left edge
    count, distinct = 0, 0
    for index in range(len(layers)):
        channel, layer = planes[layer_channel[index]], layers[index]
        run_count = _link_runs(channel, layer, runs, parents)
        _measure(runs, parents, run_count, stats, following)
        for run in range(run_count):
            if parents[run] != run or count == capacity or distinct == len(shapes):
                continue
            s = stats[run]
            width, height = s[2] - s[0], s[3] - s[1]
            if not min_height <= height <= LARGEST_SHARE * rows:
                continue
            if width > min(WIDEST_ASPECT * height, LARGEST_SHARE * columns):
                continue
            if s[1] == layer[TOP] or s[3] == layer[BOTTOM]:  # cut off, so not a whole letter
                continue
            shape = _near_copy(table, latest, earlier, s)
            if shape < 0:
                shape, distinct = distinct, distinct + 1
                _draw(channel, s, runs, following, run, 255 * is_dark(layer), shapes[shape])
                earlier[count], latest[s[0]] = latest[s[0]], count
            for k in range(5):
                table[count, k] = s[k]
            table[count, _LEVEL], table[count, _LAYER] = s[5] // s[4], index
            table[count, _SHAPE] = shape
            count += 1
    return table[:count], shapes[:distinct]


@stage("partition")
def find_components(image: Array, how: Partitioning) -> Components:
    varying = channels.split(image, how.channels)
    planes = np.array([*varying.values()], np.uint8).reshape(-1, *image.shape[:2])
    min_cluster = how.min_cluster if how.clustering else None
    parts = [partition(channel, min_cluster, how.nested) for channel in planes]
    layers = np.concatenate([np.empty((0, 5), np.int64), *parts])
    layer_channel = np.repeat(np.arange(len(parts)), [*map(len, parts)])
    table, shapes = _extract(planes, layers, layer_channel, how.min_letter, how.shape_size)
    columns = (table[:, c].copy() for c in (_BOX, _AREA, _LEVEL, _LAYER, _SHAPE))
    return Components(*columns, shapes.copy(), layers, layer_channel, planes, (*varying,))  # type: ignore[call-arg]
