"""Bell 3.2 and 3.3: detections vote for lines, and belong to each with some probability."""

from typing import NamedTuple

import numpy as np

from streamtext.engines.bell.characters import Letters
from streamtext.geometry import Array

# Half the width of the Hamming window: in capital heights, and in the logarithm of the size.
VOTE_REACH = 0.45
SIZE_REACH = 0.45
# Standard deviations of a line's true detections, in the same units.
Y_SPREAD = 0.13
SIZE_SPREAD = 0.17
STRETCH_SPREAD = 0.4


class Line(NamedTuple):
    y: float  # of the baseline, where x is 0
    slope: float
    size: float
    stretch: float
    dark: bool


def hamming(offsets: Array) -> Array:
    """Offsets are in half windows."""
    return (0.54 + 0.46 * np.cos(np.pi * offsets)) * (np.abs(offsets) < 1)


def ballots(letters: Letters, y: Array, size: Array, dark: Array) -> Array:
    """p(d) w(v - y) of each detection (columns) for each line (rows). V(v) is a row's sum."""
    y, size, dark = (np.reshape(column, (-1, 1)) for column in (y, size, dark))
    window = hamming((letters.y - y) / (VOTE_REACH * size)) * (letters.dark == dark)
    return letters.probability * window * hamming(np.log(letters.size / size) / SIZE_REACH)


def fitted(letters: Letters, weights: Array) -> Line:
    """The line through the detections that voted for it. It may rise or fall a little."""
    weights = weights / weights.sum()
    x, y = weights @ letters.x, weights @ letters.y
    size, stretch = (np.exp(weights @ np.log(v)) for v in (letters.size, letters.stretch))
    offsets = letters.x - x
    slope = weights @ (offsets * (letters.y - y)) / (weights @ offsets**2 + 0.3 * size**2)
    return Line(y - slope * x, slope, size, stretch, letters.dark[weights.argmax()])


def log_membership(letters: Letters, line: Line) -> Array:
    """log p(l | y) of each detection, but for a constant."""
    deviations = (
        (letters.y - line.y - line.slope * letters.x) / (Y_SPREAD * line.size),
        np.log(letters.size / line.size) / SIZE_SPREAD,
        np.log(letters.stretch / line.stretch) / STRETCH_SPREAD,
    )
    return np.where(letters.dark == line.dark, -np.square(deviations).sum(axis=0) / 2, -np.inf)
