"""Quads: float32 arrays of shape (..., 4, 2), clockwise from the text's own top left.

Coordinates are continuous: a picture spans 0 to its width, and pixel centres lie on halves.
"""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

Array = np.ndarray

EVERYWHERE: Array = np.array([[-np.inf, -np.inf, np.inf, np.inf]])  # as upright boxes
NOWHERE = EVERYWHERE[:0]
GRID = 256  # steps in a pixel

_ALONG, _DOWN = np.array([[-0.5, 0.5, 0.5, -0.5], [-0.5, -0.5, 0.5, 0.5]], np.float32)


def as_quads(quads: ArrayLike) -> Array:
    return np.asarray(quads, np.float32).reshape(-1, 4, 2)


def is_everywhere(boxes: Array) -> bool:
    return len(boxes) == 1 and math.isinf(boxes[0, 0])


def box(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def corners(boxes: Array) -> Array:
    """Upright boxes (n, 4) as quads."""
    return as_quads(boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]])


def along(quads: Array) -> Array:
    """The vector from the middle of the start of the text to the middle of its end."""
    return _ALONG @ quads


def down(quads: Array) -> Array:
    return _DOWN @ quads


def widths(quads: Array) -> Array:
    vector = along(quads)
    return np.hypot(vector[..., 0], vector[..., 1])


def heights(quads: Array) -> Array:
    vector = down(quads)
    return np.hypot(vector[..., 0], vector[..., 1])


def bounds(quads: Array) -> Array:
    """Upright bounding boxes, (..., 4): left, top, right, bottom."""
    return np.concatenate([quads.min(axis=-2), quads.max(axis=-2)], axis=-1)


def portion(quad: Array, left: float, top: float, right: float, bottom: float) -> Array:
    """A part of a quad in its own unit square. Values outside 0 to 1 reach beyond it."""
    places = ((left, top), (right, top), (right, bottom), (left, bottom))
    weights = [((1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v) for u, v in places]
    return np.array(weights, np.float32) @ quad


def grow(quad: Array, ends: float, sides: float) -> Array:
    """Adds margins, in text heights, at both ends and above and below."""
    extra = ends * float(heights(quad)) / max(float(widths(quad)), 1e-3)
    return portion(quad, -extra, -sides, 1 + extra, 1 + sides)


def trimmed(quad: Array, size: tuple[int, ...]) -> Array:
    """Shortened to where its centre line lies within a picture of this (width, height)."""
    if quad.min() >= 0 and (quad <= size).all():
        return quad
    start, run = (quad[0] + quad[3]) / 2, along(quad) + 1e-6
    entry, leave = np.sort([-start / run, (size - start) / run], axis=0)
    first, last = max(entry.max(), 0), min(leave.min(), 1)
    return portion(quad, first, 0, last, 1) if 0.05 < last - first < 1 else quad


def transform(points: Array, matrix: Array) -> Array:
    """Applies a 2x3 affine or a 3x3 perspective matrix to points (..., 2)."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    if len(matrix) == 3:
        moved = moved[..., :2] / moved[..., 2:]
    return moved.astype(np.float32)


def oversampling(quad: Array, width: int, height: int) -> int:
    """How many samples a side each pixel of a cut needs."""
    shrink = max(float(heights(quad)) / height, float(widths(quad)) / width)
    return min(max(math.ceil(shrink / 1.7), 1), 3)


def projection(quad: Array, width: int, height: int, shift: float = 0) -> Array:
    """The 3x3 matrix from an upright picture to the quad, with both moved by `shift`."""
    upright = box(0, 0, width, height)
    return cv2.getPerspectiveTransform(upright + shift, quad.astype(np.float32) + shift)


def cut(image: Array, quad: Array, width: int, height: int) -> Array:
    """The quad's content as an upright picture, averaged where it shrinks."""
    samples = oversampling(quad, width, height)
    size = (width * samples, height * samples)
    to_image = projection(quad, *size, shift=-0.5)  # OpenCV's pixel centres are whole numbers
    patch = cv2.warpPerspective(
        image,
        to_image,
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if samples == 1:
        return patch
    return cv2.resize(patch, (width, height), interpolation=cv2.INTER_AREA)


def upright(image: Array, quad: Array, height: int) -> Array:
    """The quad's content in its own proportions."""
    aspect = float(widths(quad)) / max(float(heights(quad)), 1)
    return cut(image, quad, min(round(height * aspect) + 1, 64 * height), height)


def cut_all(image: Array, quads: Array, width: int, height: int) -> Array:
    return np.stack([cut(image, quad, width, height) for quad in quads])


def reduced(image: Array, max_pixels: int) -> tuple[Array, Array]:
    """A picture of at most about so many pixels, and the factors (x, y) that lead back."""
    size = np.array(image.shape[1::-1])
    if size.prod() <= max_pixels:
        return image, np.ones(2)
    wanted = np.maximum(size * math.sqrt(max_pixels / size.prod()), 1).round().astype(int)
    return cv2.resize(image, tuple(wanted), interpolation=cv2.INTER_AREA), size / wanted


def areas(quads: Array) -> Array:
    first, second = quads[..., 2, :] - quads[..., 0, :], quads[..., 3, :] - quads[..., 1, :]
    return np.abs(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]) / 2


def _overlap(first: Array, second: Array) -> Array:
    """Which pairs of upright boxes meet: (n, m)."""
    a, b = first.T[:, :, None], second.T
    return (a[0] < b[2]) & (b[0] < a[2]) & (a[1] < b[3]) & (b[1] < a[3])


def intersections(first: Array, second: Array) -> Array:
    """The area that each of `first` (n, 4, 2) shares with each of `second` (m, 4, 2): (n, m)."""
    shared = np.zeros((len(first), len(second)), np.float32)
    # OpenCV finds no overlap between corners that differ only by rounding.
    first, second = (np.round(quads * GRID) / GRID for quads in (first, second))
    for i, j in zip(*np.nonzero(_overlap(bounds(first), bounds(second))), strict=True):
        shared[i, j] = cv2.intersectConvexConvex(first[i], second[j])[0]
    return shared.clip(0, np.minimum(areas(first)[:, None], areas(second)[None]))


def ious(first: Array, second: Array) -> Array:
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second)[None] - shared, 1e-6)


def covers(first: Array, second: Array) -> Array:
    """The share of the smaller quad of each pair that lies in the other: (n, m)."""
    smaller = np.minimum(areas(first)[:, None], areas(second)[None])
    return intersections(first, second) / np.maximum(smaller, 1e-6)


def touching(quads: Array, boxes: Array, across: float = 0.5, above: float = 0.2) -> Array:
    """A mask of the quads whose bounds, with margins in text heights, meet any upright box."""
    reach = heights(quads)[:, None] * (-across, -above, across, above)
    return _overlap(bounds(quads) + reach, boxes).sum(axis=1) > 0


def contains(quad: Array, point: Array) -> bool:
    return cv2.pointPolygonTest(quad, (float(point[0]), float(point[1])), False) >= 0


def suppress(conflicts: Array, ranks: Array) -> Array:
    """Indices kept when each item, highest rank first, removes those it conflicts with."""
    free = np.ones(len(ranks), bool)
    kept = []
    for index in np.argsort(-ranks, kind="stable"):
        if free[index]:
            kept.append(index)
            free &= ~conflicts[index]
    return np.array(kept, np.int64)


def text_lines(quads: Array, gap: float) -> list[list[int]]:
    """Chains words into lines, each in its own reading direction.

    Neighbours run the same way on one axis, in like sizes, at most `gap` text heights apart.
    """
    if len(quads) < 2:
        return [[0]] * len(quads)
    centre, size, length = quads.mean(axis=1), heights(quads), widths(quads)
    direction = along(quads) / np.maximum(length, 1e-3)[:, None]
    # A pair is judged along the mean of its directions, trusting the longer word more.
    axis = along(quads)[:, None] + along(quads)[None]
    axis /= np.maximum(np.hypot(axis[..., 0], axis[..., 1]), 1e-3)[..., None]
    offset = centre[None] - centre[:, None]
    ahead = offset[..., 0] * axis[..., 0] + offset[..., 1] * axis[..., 1]
    aside = np.abs(offset[..., 1] * axis[..., 0] - offset[..., 0] * axis[..., 1])
    taller, lower = np.maximum.outer(size, size), np.minimum.outer(size, size)
    space = ahead - np.add.outer(length, length) / 2
    follows = (ahead > 0) & (aside < 0.5 * taller) & (taller < 2.2 * lower)
    follows &= (space > -np.minimum(1.5 * taller, np.minimum.outer(length, length) / 2)) & (
        space < gap * taller
    )
    follows &= np.inner(direction, direction) > 0.9
    successor: dict[int, int] = {}
    followers: set[int] = set()
    pairs = np.argwhere(follows)
    for first, second in pairs[np.argsort(space[follows], kind="stable")].tolist():
        if first not in successor and second not in followers:
            successor[first] = second
            followers.add(second)
    lines = []
    # Words that close a ring have no first one, so they come last and start anywhere.
    unplaced = set(range(len(quads)))
    for index in sorted(unplaced, key=lambda i: (i in followers, i)):
        line = []
        while index in unplaced:
            unplaced.remove(index)
            line.append(index)
            index = successor.get(index, -1)
        if line:
            lines.append(line)
    return lines


def enclose(points: Array, direction: Array) -> Array:
    """The smallest rectangle around points (n, 2) that reads along `direction`."""
    x, y = direction / max(math.hypot(*direction), 1e-6)
    axes = np.array([[x, y], [-y, x]])
    return (box(*bounds(points @ axes.T)) @ axes).astype(np.float32)
