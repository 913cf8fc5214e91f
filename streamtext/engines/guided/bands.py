"""Runs the text map on a picture in bands of rows: only those wanted, and few at a time."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from streamtext.geometry import Array
from streamtext.nets.layouts import MAP_MULTIPLE, MAP_STRIDE, Plane
from streamtext.nets.runtime import Network

UNIT = 128  # rows; bands come in few heights, since runtimes cache kernels by shape
REACH = 48  # rows beyond what is wanted; a coarser scale finds text that is higher than this
OVERLAP = 32  # rows that a band sees of the next
# These bound the network's memory.
MAX_PIXELS = 1_000_000  # of a picture that goes through whole
BAND_PIXELS = 600_000  # in each band of a larger one, whose queued frames take more too
NO_TEXT = -20.0


def _bands(rows: int, columns: int, spans: Array) -> Iterator[tuple[int, int, int, int]]:
    """Each band's first and last row, then the same with its overlap."""
    tops = np.arange(0, rows, UNIT)[:, None]
    near = (tops < spans[:, 1] + REACH) & (tops + UNIT > spans[:, 0] - REACH)
    edges = np.flatnonzero(np.diff(near.any(axis=1), prepend=False, append=False))
    max_units = (
        len(tops) if rows * columns <= MAX_PIXELS else max(BAND_PIXELS // (UNIT * columns), 2)
    )
    for first, last in edges.reshape(-1, 2).tolist():
        top, bottom = first * UNIT, min(last * UNIT, rows)
        count = math.ceil((last - first) / max_units)
        for units in np.array_split(range(first, last), count):
            start, end = units[0] * UNIT, min((units[-1] + 1) * UNIT, rows)
            yield start, end, max(start - OVERLAP, top), min(end + OVERLAP, bottom)


def _run(network: Network, band: Array) -> Array:
    size = np.array(band.shape[:2])
    below, right = -size % MAP_MULTIPLE
    rows, columns = -(-size // MAP_STRIDE)
    if below or right:
        band = cv2.copyMakeBorder(band, 0, below, 0, right, cv2.BORDER_REPLICATE)
    return network(band[None])[0, :, :rows, :columns]


def run_in_bands(network: Network, image: Array, spans: Array) -> Array:
    """The map's planes, with no text away from the `spans` (n, 2) of rows."""
    rows, columns = image.shape[:2]
    bands = list(_bands(rows, columns, spans))
    if bands == [(0, rows, 0, rows)]:
        return _run(network, image)
    planes = np.empty((len(Plane), -(-rows // MAP_STRIDE), -(-columns // MAP_STRIDE)), np.float32)
    planes[Plane.SCORE] = NO_TEXT
    for start, end, top, bottom in bands:
        first, last, skipped = (-(-row // MAP_STRIDE) for row in (start, end, top))
        seen = _run(network, image[top:bottom])
        planes[:, first:last] = seen[:, first - skipped : last - skipped]
    return planes
