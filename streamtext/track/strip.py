"""A line's own coordinates, and its pixels in them.

A pose is the 2x3 matrix from a line's coordinates to the picture. Their unit is the text's height:
u runs along the line, and v down from its centre. Along u, the strip is divided into cells.
"""

import math

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.jit import kernel, part
from streamtext.records import Frame

ROWS = 18  # samples across the strip, which is a little higher than the text
SAMPLES = 14  # in one text height
CELL = 7  # columns: about one letter
CELLS = SAMPLES // CELL  # in one text height
GREY = np.ones(1, np.float32)


def pose_of(quad: Array) -> Array:
    """The pose in which a quad starts at u = 0."""
    height = max(float(geometry.heights(quad)), 1.0)
    x, y = geometry.along(quad) * height / max(float(geometry.widths(quad)), 1e-3)
    return np.column_stack([(x, y), (-y, x), (quad[0] + quad[3]) / 2]).astype(np.float64)


def inverse(pose: Array) -> Array:
    (a, b, x), (c, d, y) = pose.tolist()
    return np.array([[d, -b, b * y - d * x], [-c, a, c * x - a * y]]) / (a * d - b * c or 1e-9)


def compose(outer: Array, inner: Array) -> Array:
    return outer[:, :2] @ inner + outer * (0, 0, 1)


def text_height(pose: Array) -> float:
    return math.hypot(pose[0, 1], pose[1, 1])


def interval(quads: Array) -> tuple[float, float]:
    """The range of u between the middles of the quads' ends."""
    ends = (quads[..., :2, 0] + quads[..., :1:-1, 0]) / 2
    return float(ends.min()), float(ends.max())


def cells_of(start: float, end: float) -> range:
    """The cells whose middles lie in an interval, and at least one."""
    first = round(start * CELLS)
    return range(first, max(round(end * CELLS), first + 1))


def pixels(frame: Frame, pose: Array, axis: Array) -> tuple[Array, float]:
    """The picture (rows, columns, channels) to sample a line from, and its scale."""
    if axis is not GREY:
        return frame.image, 1.0
    level = max(round(math.log2(text_height(pose) / SAMPLES + 1e-9)), 0)
    level = min(level, len(frame.greys.shapes) - 1)
    return frame.greys[level][..., None], 0.5**level


@part
def _bilinear(image: Array, x: float, y: float, channel: int) -> float:
    """Unsigned indices spare numba its test for negative ones."""
    last_x, last_y = image.shape[1] - 1, image.shape[0] - 1
    x, y = min(max(x, 0.0), last_x), min(max(y, 0.0), last_y)
    j, i, n = int(x), int(y), np.uint64(channel)
    left, right = np.uint64(j), np.uint64(min(j + 1, last_x))
    top, bottom = np.uint64(i), np.uint64(min(i + 1, last_y))
    upper = image[top, left, n] * (j + 1 - x) + image[top, right, n] * (x - j)
    lower = image[bottom, left, n] * (j + 1 - x) + image[bottom, right, n] * (x - j)
    return upper + (y - i) * (lower - upper)


@kernel
def sample(image: Array, scale: float, axis: Array, pose: Array, first: int, out: Array) -> Array:
    """Fills `out` (cells, ROWS, CELL) with colours projected on an axis, from cell `first` on.

    Returns a mask of the cells that lie in the picture from end to end. The others are left blank.
    """
    last_x, last_y = image.shape[1] - 1, image.shape[0] - 1
    (ux, vx, x0), (uy, vy, y0) = pose[0] * scale, pose[1] * scale
    inside = np.ones(len(out), np.bool_)
    for k in range(len(out)):
        for u in ((first + k) / CELLS, (first + k + 1) / CELLS):
            inside[k] &= 0 <= x0 + u * ux <= last_x + 1 and 0 <= y0 + u * uy <= last_y + 1
        out[k] = 0
        for n in range(len(axis) if inside[k] else 0):
            for r in range(ROWS):
                u, v = ((first + k) * CELL + 0.5) / SAMPLES, (r + 0.5 - ROWS / 2) / SAMPLES
                left, top = x0 + u * ux + v * vx - 0.5, y0 + u * uy + v * vy - 0.5
                for c in range(CELL):
                    x, y = left + c * ux / SAMPLES, top + c * uy / SAMPLES
                    out[k, r, c] += axis[n] * _bilinear(image, x, y, n)
    return inside


def cut(frame: Frame, pose: Array, axis: Array, cells: range) -> tuple[Array, Array]:
    """As `sample`: the cells' pixels, and which of them lie in the picture."""
    patch = np.empty((len(cells), ROWS, CELL), np.float32)
    return patch, sample(*pixels(frame, pose, axis), axis, pose, cells.start, patch)


def ink_axis(frame: Frame, quad: Array) -> Array:
    """The mix of B, G and R in which a line stands out most, or GREY if that nearly does too."""
    colours = geometry.upright(frame.image, quad, ROWS).reshape(-1, 3).astype(np.float32)
    spreads, axes = np.linalg.eigh(np.cov(colours.T) + 1e-6 * np.eye(3))
    # Black on white spreads by the square root of 3 more along its axis than in grey.
    grey_suffices = np.std(colours @ (0.114, 0.587, 0.299)) > 0.2 * math.sqrt(spreads[-1])
    return GREY if grey_suffices else axes[:, -1].astype(np.float32)
