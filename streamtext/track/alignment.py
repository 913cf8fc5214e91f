"""Finds a line's pose on another frame: optical flow, refined by an affine fit of its template."""

import cv2
import numpy as np

from streamtext.geometry import Array
from streamtext.jit import kernel, part
from streamtext.records import Frame
from streamtext.track.strip import CELL, ROWS, SAMPLES, sample

FLOW_PIXELS = 140_000
ITERATIONS = 4
# Levenberg damping of each parameter: shift along, shift across, size, angle, width and slant.
DAMPING = (0.02, 0.02, 0.1, 0.1, 1.0, 2.0)


def flow(source: Frame, target: Frame, points: Array) -> Array:
    """The shifts (n, 3, 2) of sets of three points."""
    level = source.greys.level_within(FLOW_PIXELS)
    starts = np.array(points, np.float32).reshape(-1, 1, 2) / 2**level
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        source.greys[level],
        target.greys[level],
        starts,
        starts.copy(),
        winSize=(11, 11),
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05),
    )
    return ((ends - starts) * found[..., None]).reshape(-1, 3, 2) * 2**level


@part
def _correlate(patch: Array, template: Array, ink: Array, weights: Array) -> float:
    """Sets each cell's weight from its correlation with the template, and returns their sum.

    Occluded letters get next to no weight, so they do not pull the fit. Each cell of `patch` is
    also rescaled to the template's mean and contrast.
    """
    total = 0.0
    for k in range(len(patch)):
        a = b = aa = bb = ab = 0.0
        for r in range(ROWS):
            row_a = row_b = 0.0
            for c in range(CELL):
                x, y = patch[k, r, c], template[k, r, c]
                row_a, row_b, aa, bb, ab = row_a + x, row_b + y, aa + x * x, bb + y * y, ab + x * y
            # Most of each row's mean is taken out, or any two lines of text would look alike.
            share = 0.7 / CELL
            aa, bb, ab = aa - share * row_a**2, bb - share * row_b**2, ab - share * row_a * row_b
            a, b = a + row_a, b + row_b
        size = ROWS * CELL
        aa, bb, ab = aa - 0.3 * a * a / size, bb - 0.3 * b * b / size, ab - 0.3 * a * b / size
        aa, bb = max(aa, 0.0) + size, max(bb, 0.0) + size
        weights[k] = ink[k] * (max(ab, 0.0) / np.sqrt(aa * bb)) ** 3
        total += weights[k]
        gain = np.sqrt(bb / aa)
        for r in range(ROWS):
            for c in range(CELL):
                patch[k, r, c] = (patch[k, r, c] - a / size) * gain + b / size
    return total


@part
def _solve(system: Array) -> None:
    """Gauss-Jordan elimination of a positive definite system. Its last column becomes x."""
    for i in range(len(system)):
        pivot = system[i, i]
        for j in range(len(system) + 1):
            system[i, j] /= pivot
        for other in range(len(system)):
            factor = system[other, i] * (other != i)
            for j in range(len(system) + 1):
                system[other, j] -= factor * system[i, j]


@part
def _step(pose: Array, first: int, patch: Array, template: Array, weights: Array) -> Array:
    """One Gauss-Newton step of an affine fit, about the middle of the cells that match."""
    total = moment = 1e-9
    for k in range(len(weights)):
        total, moment = total + weights[k], moment + weights[k] * (k + 0.5) * CELL
    middle, radius = moment / total, len(weights) * CELL / 4
    # For each pixel, its derivatives by the six parameters, and its residual.
    terms, count = np.empty((7, len(weights) * ROWS * CELL), np.float32), 0
    for k in range(len(weights)):
        half = np.sqrt(weights[k]) / 2
        for r in range(1, ROWS - 1 if weights[k] > 0.02 else 0):
            y = (r + 0.5 - ROWS / 2) / radius
            for c in range(1, CELL - 1):
                x = (k * CELL + c + 0.5 - middle) / radius
                gx = (template[k, r, c + 1] - template[k, r, c - 1]) * half
                gy = (template[k, r + 1, c] - template[k, r - 1, c]) * half
                error = (template[k, r, c] - patch[k, r, c]) * 2 * half
                row = (gx, gy, gx * x + gy * y, gy * x - gx * y, gx * x, gx * y, error)
                for i in range(7):
                    terms[i, count] = row[i]
                count += 1
    system = np.empty((6, 7))
    for i in range(6):
        for j in range(7):
            product = np.float32(0)
            for pixel in range(count):
                product += terms[i, pixel] * terms[j, pixel]
            system[i, j] = product
    # A few matching letters can tell where a line is, but not its size or angle.
    stiffness = (system[0, 0] + system[1, 1] + 1) / 6
    doubt = (len(weights) / (total + 1e-3) / 2) ** 2
    for i in range(6):
        system[i, i] += DAMPING[i] * stiffness * (1.0 if i < 2 else max(doubt, 1.0))
    _solve(system)
    size, angle, width, slant = system[2:, 6] / radius
    u = (first * CELL + middle) / SAMPLES
    du, dv = system[0, 6] / SAMPLES - (size + width) * u, system[1, 6] / SAMPLES - angle * u
    moved = pose.copy()
    for axis in range(2):
        along, down = pose[axis, 0], pose[axis, 1]
        moved[axis, 0] += along * (size + width) + down * angle
        moved[axis, 1] += along * (slant - angle) + down * size
        moved[axis, 2] += along * du + down * dv
    return moved


@kernel
def align(
    image: Array, scale: float, axis: Array, guesses: Array, first: int, template: Array, ink: Array
) -> Array:
    """Refines the best of the guessed poses. A line that is at rest keeps the first exactly."""
    patch, best_patch = np.empty_like(template), np.empty_like(template)
    weights, best_weights = np.empty(len(ink)), np.empty(len(ink))
    pose, score = guesses[0], -1.0
    for attempt in range(len(guesses) + ITERATIONS):
        refining = attempt >= len(guesses)
        trial = (
            _step(pose, first, best_patch, template, best_weights) if refining else guesses[attempt]
        )
        sample(image, scale, axis, trial, first, patch)
        total = _correlate(patch, template, ink, weights)
        if total > 1.005 * score:
            pose, score = trial, total
            patch, best_patch, weights, best_weights = best_patch, patch, best_weights, weights
        elif refining:
            break
    return pose
