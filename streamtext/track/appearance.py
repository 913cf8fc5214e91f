"""A word's look on a key frame, and the search for it on other frames."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.jit import kernel, part
from streamtext.records import Frame

ROWS = 16  # samples over the word's height
MOST_COLUMNS = 320
MARGIN = 0.08  # text heights
LETTER_COLUMNS = 8  # about one letter
ITERATIONS = 3
DAMPING = (0.02, 0.02, 0.15, 0.15, 1.0, 1.0)  # shifts are trusted; stretch and shear far less

MOST_MISFIT = 0.4
MOST_LETTER_MISFIT = 0.8
LEAST_STROKE_CORRELATION = 0.5
LEAST_CONTRAST = 0.25  # of the template's, below which a word has faded out
GLIMPSE_COLUMNS = 12
GLIMPSE_CORRELATION = 0.7
LEAST_GLIMPSE = 0.2  # of a word's length


class Place(NamedTuple):
    """Where a word is on one frame. Misfits are 1 minus a correlation."""

    quad: Array
    misfit: float = 0.0
    letter_misfit: float = 0.0  # in the worst letter-wide window


@kernel
def _sample(grey: Array, scale: float, quad: Array, patch: Array) -> float:
    """Fills the patch, standardised, and returns its contrast. `scale` is the level's."""
    rows, columns = patch.shape
    last_x, last_y = grey.shape[1] - 1.001, grey.shape[0] - 1.001
    total, squares = 0.0, 0.0
    for r in range(rows):
        v = (r + 0.5) / rows
        x0, y0 = (
            quad[0, 0] + v * (quad[3, 0] - quad[0, 0]),
            quad[0, 1] + v * (quad[3, 1] - quad[0, 1]),
        )
        x1, y1 = (
            quad[1, 0] + v * (quad[2, 0] - quad[1, 0]),
            quad[1, 1] + v * (quad[2, 1] - quad[1, 1]),
        )
        for c in range(columns):
            u = (c + 0.5) / columns
            x = min(max((x0 + u * (x1 - x0)) * scale - 0.5, 0.0), last_x)
            y = min(max((y0 + u * (y1 - y0)) * scale - 0.5, 0.0), last_y)
            i, j = int(y), int(x)
            upper = grey[i, j] * (j + 1 - x) + grey[i, j + 1] * (x - j)
            lower = grey[i + 1, j] * (j + 1 - x) + grey[i + 1, j + 1] * (x - j)
            value = upper + (y - i) * (lower - upper)
            patch[r, c] = value
            total += value
            squares += value * value
    mean = total / patch.size
    contrast = math.sqrt(max(squares / patch.size - mean * mean, 1.0))
    for r in range(rows):
        for c in range(columns):
            patch[r, c] = (patch[r, c] - mean) / contrast
    return contrast


@part
def _misfits(patch: Array, template: Array) -> tuple[float, float]:
    rows, columns = patch.shape
    sums = np.zeros(columns + 1)
    for c in range(columns):
        sums[c + 1] = sums[c]
        for r in range(rows):
            sums[c + 1] += (patch[r, c] - template[r, c]) ** 2 / (2 * rows)
    worst = 0.0
    for c in range(LETTER_COLUMNS, columns + 1):
        worst = max(worst, (sums[c] - sums[c - LETTER_COLUMNS]) / LETTER_COLUMNS)
    return sums[columns] / columns, worst


@part
def _step(quad: Array, patch: Array, template: Array, descent: Array) -> Array:
    """One inverse-compositional Gauss-Newton step of an affine fit."""
    rows, columns = patch.shape
    p = np.zeros(6)
    for k in range(6):
        total = 0.0
        for r in range(rows):
            for c in range(columns):
                total += descent[k, r, c] * (patch[r, c] - template[r, c])
        p[k] = min(max(total, -1.5), 1.5)
    moved = quad.copy()
    for corner in range(4):
        u, v = (1.0 if corner in (1, 2) else -1.0), (1.0 if corner > 1 else -1.0)
        du, dv = (p[0] + p[2] * u + p[4] * v) / columns, (p[1] + p[3] * u + p[5] * v) / rows
        for axis in range(2):
            along, down = quad[1, axis] - quad[0, axis], quad[3, axis] - quad[0, axis]
            moved[corner, axis] -= du * along + dv * down
    return moved


@part
def _stroke_correlation(patch: Array, template: Array, left: int, right: int) -> float:
    """With each row about its own mean, or any two lines of text would look alike."""
    ab, aa, bb = 0.0, 1.0, 1.0
    for r in range(len(patch)):
        a_sum = b_sum = 0.0
        for c in range(left, right):
            a, b = patch[r, c], template[r, c]
            a_sum, b_sum, ab, aa, bb = a_sum + a, b_sum + b, ab + a * b, aa + a * a, bb + b * b
        width = right - left
        ab, aa, bb = ab - a_sum * b_sum / width, aa - a_sum**2 / width, bb - b_sum**2 / width
    return ab / math.sqrt(aa * bb)


@kernel
def _align(grey: Array, scale: float, guesses: Array, template: Array, descent: Array) -> tuple:
    """Refines the best of the guesses. Returns its quad, its two misfits and its contrast."""
    patch = np.empty_like(template)
    quad, misfit, letter_misfit, contrast = guesses[0], np.inf, np.inf, 0.0
    best = patch.copy()
    for attempt in range(len(guesses) + ITERATIONS):
        refining = attempt >= len(guesses)
        trial = _step(quad, best, template, descent) if refining else guesses[attempt]
        seen = _sample(grey, scale, trial, patch)
        whole, worst = _misfits(patch, template)
        if whole < 0.97 * misfit:  # a word that is at rest does not tremble
            quad, misfit, letter_misfit, contrast = trial, whole, worst, seen
            best, patch = patch, best
        elif refining:
            break
    if _stroke_correlation(best, template, 0, best.shape[1]) < LEAST_STROKE_CORRELATION:
        misfit = np.inf
    return quad, misfit, letter_misfit, contrast


@kernel
def _glimpse(grey: Array, scale: float, guesses: Array, template: Array) -> tuple[int, float]:
    """The guess in which most of the word shows, and the share that does."""
    patch = np.empty_like(template)
    columns = template.shape[1]
    width = min(GLIMPSE_COLUMNS, columns)
    best, best_total, best_share = 0, 0.0, 0.0
    for g in range(len(guesses)):
        _sample(grey, scale, guesses[g], patch)
        total, showing, windows = 0.0, 0, 0
        for left in range(0, columns - width + 1, width // 3):
            correlation = _stroke_correlation(patch, template, left, left + width)
            windows += 1
            if correlation > GLIMPSE_CORRELATION:
                total, showing = total + correlation, showing + 1
        if total > best_total:
            best, best_total, best_share = g, total, showing / windows
    return best, best_share


@dataclass(frozen=True)
class Appearance:
    template: Array  # (ROWS, columns)
    descent: Array  # (6, ROWS, columns): from differences to an affine correction
    contrast: float
    level: int
    outward: Array  # (4, 4): from a word's corners to the template's
    inward: Array

    @classmethod
    def of(cls, frame: Frame, quad: Array) -> Appearance:
        height = max(float(geometry.heights(quad)), 1.0)
        aspect = max(float(geometry.widths(quad)) / height, 0.1)
        level = max(round(math.log2(height / ROWS)), 0)
        level = min(level, sum(min(shape) > 1 for shape in frame.greys.shapes) - 1)
        extra = MARGIN / aspect
        outward = geometry.portion(
            np.eye(4, dtype=np.float32), -extra, -MARGIN, 1 + extra, 1 + MARGIN
        )
        columns = min(max(round(ROWS * aspect), LETTER_COLUMNS), MOST_COLUMNS)
        template = np.empty((ROWS, columns), np.float32)
        contrast = _sample(frame.greys[level], 0.5**level, outward @ quad, template)

        dv, du = np.gradient(template)
        u, v = np.linspace(-1, 1, columns), np.linspace(-1, 1, ROWS)[:, None]
        slopes = np.stack([du, dv, du * u, dv * u, du * v, dv * v]).reshape(6, -1)
        normal = np.einsum("in,jn->ij", slopes, slopes)
        normal += np.diag(DAMPING) * (normal[0, 0] + normal[1, 1] + 1) / 6
        descent = np.einsum("ij,jn->in", np.linalg.inv(normal), slopes).astype(np.float32)
        inward = np.linalg.inv(outward)
        return cls(template, descent.reshape(6, ROWS, -1), contrast, level, outward, inward)

    def find(self, frame: Frame, guesses: Array) -> Place | None:
        """The word's place near one of the guessed quads, if it is still there."""
        quad, misfit, letter_misfit, contrast = _align(
            frame.greys[self.level],
            0.5**self.level,
            self.outward @ guesses,
            self.template,
            self.descent,
        )
        there = misfit < MOST_MISFIT and letter_misfit < MOST_LETTER_MISFIT
        if there and contrast > LEAST_CONTRAST * self.contrast:
            return Place(self.inward @ quad, misfit, letter_misfit)
        return None

    def glimpse(self, frame: Frame, guesses: Array) -> Array | None:
        """The guessed quad in which a part of the word shows, if there is one."""
        grey, scale = frame.greys[self.level], 0.5**self.level
        best, share = _glimpse(grey, scale, self.outward @ guesses, self.template)
        return guesses[best] if share >= LEAST_GLIMPSE else None
