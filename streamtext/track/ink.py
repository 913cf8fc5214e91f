"""The test of a line's ink: on each frame, every letter is there, hidden, gone or changed."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.jit import kernel, part
from streamtext.records import Frame
from streamtext.track import strip
from streamtext.track.alignment import align
from streamtext.track.strip import CELL, CELLS, ROWS

# A cell's states. GONE shows the background, and CHANGED other strokes in the line's own colours.
THERE, HIDDEN, GONE, CHANGED, OUTSIDE = range(5)
MARGIN = 2  # cells kept at each end, where a new letter would appear


class Tolerances(NamedTuple):
    """A cell's residual is 0 where its strokes are the template's, and 1 where unrelated."""

    max_residual: float = 0.5
    min_residual: float = 0.05
    over_noise: float = 4.0  # times the typical residual, which blur raises in all cells alike
    min_contrast: float = 0.25  # of the template's; below this a line has faded out
    tone: float = 0.3  # of the line's range of levels, within which two are the same colour
    rim: float = 0.1  # of that range, by which the background above and below a letter may change


TOLERANCES = Tolerances()


@dataclass(frozen=True, eq=False)
class Sighting:
    """What one frame shows of a line."""

    pose: Array
    first: int  # the number of the first cell
    states: list[int]
    share: float = 1.0  # of the ink in the picture that is there
    changed: float = 0.0  # the same for the ink that has changed
    noise: float = 0.0  # a typical cell's residual
    worst: float = 0.0  # the highest residual
    contrast: float = 1.0  # relative to the template's
    calm: bool = True  # the background around most letters is as it was

    def states_in(self, cells: range) -> list[int]:
        """Cells beyond the template count as outside the picture."""
        known = range(self.first, self.first + len(self.states))
        return [self.states[k - self.first] if k in known else OUTSIDE for k in cells]

    def states_around(self, cells: range) -> list[int]:
        """With one more cell at each end."""
        return self.states_in(range(cells.start - 1, cells.stop + 1))

    @property
    def quad(self) -> Array:
        """Around its cells, in the picture."""
        own = geometry.box(self.first / CELLS, -0.5, (self.first + len(self.states)) / CELLS, 0.5)
        return geometry.transform(own, self.pose)

    def is_rewritten(self, cells: range) -> bool:
        """Whether ink has changed there, other than at the edge of something that covers it."""
        if CHANGED not in self.states:
            return False
        runs = (
            list(run) for _, run in groupby(self.states_in(cells), lambda state: state == THERE)
        )
        return any(run.count(CHANGED) >= max(run.count(HIDDEN), 1) for run in runs)

    def obscures(self, cells: range) -> bool:
        return not {HIDDEN, OUTSIDE}.isdisjoint(self.states_in(cells))

    def shows_most_of(self, cells: range) -> bool:
        return self.states_in(cells).count(THERE) >= len(cells) / 2


@part
def _gradient_products(patch: Array, template: Array) -> Array:
    """Each cell's dot products of gradients: patch·patch, patch·template, template·template."""
    products = np.zeros((len(patch), 3))
    last = len(patch) * CELL - 1
    for k in range(len(patch)):
        for c in range(CELL):
            i, left = divmod(max(k * CELL + c - 1, 0), CELL)
            j, right = divmod(min(k * CELL + c + 1, last), CELL)
            for r in range(2, ROWS - 2):
                px = patch[j, r, right] - patch[i, r, left]
                tx = template[j, r, right] - template[i, r, left]
                # Rules and banners' edges run along a line, so these tell less of its letters.
                py = 0.7 * (patch[k, r + 1, c] - patch[k, r - 1, c])
                ty = 0.7 * (template[k, r + 1, c] - template[k, r - 1, c])
                products[k, 0] += px * px + py * py
                products[k, 1] += px * tx + py * ty
                products[k, 2] += tx * tx + ty * ty
    return products


@part
def _levels(cells: Array) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for k in range(len(cells)):
        for r in range(2, ROWS - 2):
            for c in range(CELL):
                low, high = min(low, cells[k, r, c]), max(high, cells[k, r, c])
    return low, high


@part
def _rim_changes(patch: Array, template: Array) -> Array:
    """For each cell, by how much the level just above and below the letters has changed."""
    changes = np.zeros(len(patch))
    for k in range(len(patch)):
        for r in (0, ROWS - 1):
            for c in range(CELL):
                changes[k] += abs(patch[k, r, c] - template[k, r, c]) / (2 * CELL)
    return changes


@part
def _low_quantile(values: Array, weights: Array) -> float:
    """The weighted 3/8 quantile, by counting: lines are short and numba's sort compiles slowly."""
    best = np.inf
    for i in range(len(values)):
        balance = 0.0
        for j in range(len(values)):
            balance += weights[j] if values[j] <= values[i] else -0.6 * weights[j]
        if balance > 0:
            best = min(best, values[i])
    return best


@kernel
def _test(
    patch: Array,
    inside: Array,
    template: Array,
    ink: Array,
    background: float,
    noise: float,
    t: Tolerances,
) -> tuple:
    """The fields of a `Sighting` from `states` on. `noise` is the most that is expected."""
    products, weights = _gradient_products(patch, template), ink * inside
    total = energy = matched = matching = 1e-9
    for k in range(len(patch)):
        pp, pt, tt = products[k]
        total, energy = total + weights[k], energy + weights[k] * tt
        trust = weights[k] * (max(pt, 0.0) ** 2 / (pp * tt + 1)) ** 2
        matched, matching = matched + trust * pt, matching + trust * tt
    contrast = matched / matching
    gain, floor = max(contrast, t.min_contrast), 0.3 * energy / total
    residuals = np.empty(len(patch))
    for k in range(len(patch)):
        pp, pt, tt = products[k]
        residuals[k] = (pp / gain**2 - 2 * pt / gain + tt) / (pp / gain**2 + tt + floor)
    typical = min(_low_quantile(residuals, weights), 1.0)
    rims = _rim_changes(patch, template)
    # The background may move behind a caption. Allow for that only if most letters still match.
    usual_rim = _low_quantile(rims, 1.0 * inside) * (typical < t.max_residual)
    limit = min(t.min_residual + t.over_noise * min(typical, noise), t.max_residual)

    states = np.full(len(patch), OUTSIDE, np.int8)
    there = changed = worst = 0.0
    for k in range(len(patch)):
        if not inside[k]:
            continue
        low, high = _levels(patch[k : k + 1])
        old_low, old_high = _levels(template[max(k - 3, 0) : k + 4])
        slack = t.tone * (old_high - old_low)
        if residuals[k] < limit and contrast > t.min_contrast:
            states[k], there = THERE, there + weights[k]
        elif max(rims[max(k - 1, 0)], rims[k], rims[min(k + 1, len(rims) - 1)]) > (
            t.rim * (old_high - old_low) + t.over_noise * usual_rim
        ):
            states[k] = HIDDEN  # what covers a letter reaches past it
        elif abs(low - old_low) < slack and abs(high - old_high) < slack:
            states[k], changed = CHANGED, changed + weights[k]
        else:
            states[k] = GONE if background - slack < low and high < background + slack else HIDDEN
        worst = max(worst, residuals[k] * (ink[k] > 0))
    low, high = _levels(template)
    calm = usual_rim < t.rim * (high - low) / 3
    return states, there / total, changed / total, typical, worst, contrast, calm


@dataclass(frozen=True, eq=False)
class Template:
    """A line's pixels as they were when it was read."""

    axis: Array  # the mix of colours that it is kept in
    cells: range
    pixels: Array  # (cells, ROWS, CELL)
    ink: Array  # (cells,): 1 for a letter's cell, down to 0 for a space or a margin
    known: Array  # (cells,): False for those that lay outside the picture
    background: float  # its level along `axis`

    @classmethod
    def around(cls, frame: Frame, quad: Array) -> tuple[Template, Array]:
        """The template of a line that is known only by its quad, and its pose."""
        pose = strip.pose_of(quad)
        cells = strip.cells_of(0, float(geometry.widths(quad)) / strip.text_height(pose))
        nothing = np.empty(0)
        empty = cls(strip.ink_axis(frame, quad), range(0), nothing, nothing, nothing, 0.0)
        return empty.renewed(frame, pose, [cells], []), pose

    def renewed(
        self, frame: Frame, pose: Array, words: list[range], hidden: list[range]
    ) -> Template:
        """From this frame. `words` are ranges of cells, of which the `hidden` keep their pixels."""
        start, stop = min(w.start for w in words), max(w.stop for w in words)
        cells = range(start - MARGIN, stop + MARGIN)
        pixels, known = strip.cut(frame, pose, self.axis, cells)
        for k in {k for word in hidden for k in range(word.start - 1, word.stop + 1)}:
            if k in self.cells and k in cells:
                pixels[k - cells.start] = self.pixels[k - self.cells.start]
                known[k - cells.start] = self.known[k - self.cells.start]
        lettered = np.isin(cells, [k for word in words for k in word]) & known
        strokes = np.abs(np.diff(pixels, axis=2)).sum(axis=(1, 2)) * lettered
        ink = np.minimum(strokes * lettered.sum() / (strokes.sum() + 1e-6), 1).astype(np.float64)
        rims = pixels[known][:, (0, -1)]
        background = float(np.median(rims)) if rims.size else 0.0
        return Template(self.axis, cells, pixels, ink, known, background)

    def contrast_of(self, frame: Frame, pose: Array, start: float, end: float) -> float:
        """Of another interval along the line, relative to its own ink's."""
        patch, inside = strip.cut(frame, pose, self.axis, strip.cells_of(start, end))
        theirs, own = (
            np.ptp(cells, axis=(1, 2)) for cells in (patch[inside], self.pixels[self.ink > 0])
        )
        return float(np.median(theirs) / (np.median(own) + 1)) if len(theirs) and len(own) else 1.0

    @property
    def in_colour(self) -> bool:
        return self.axis is not strip.GREY

    def find(self, frame: Frame, guesses: Array) -> Array:
        """The line's pose near one of the guessed ones."""
        image = strip.pixels(frame, guesses[0], self.axis)
        return align(*image, self.axis, guesses, self.cells.start, self.pixels, self.ink)

    def test(self, frame: Frame, pose: Array, noise: float = 1.0) -> Sighting:
        """`noise` is the residual that the line is known to have when nothing happens to it."""
        patch, inside = strip.cut(frame, pose, self.axis, self.cells)
        inside &= self.known
        patch[~inside] = self.pixels[~inside]  # or their neighbours would seem to have changed
        states, *figures = _test(
            patch, inside, self.pixels, self.ink, self.background, noise, TOLERANCES
        )
        return Sighting(pose, self.cells.start, states.tolist(), *figures)
