"""Carries lines from one frame to its neighbour, and says whether they are still visible."""

from collections.abc import Sequence

import numpy as np

from streamtext.geometry import Array
from streamtext.records import Frame
from streamtext.track import strip
from streamtext.track.alignment import flow
from streamtext.track.ink import OUTSIDE, Sighting, Template

# Shares of a line's ink.
MIN_SHARE = 0.5  # that has to match for the line to count as visible
MIN_OCCLUDED_SHARE = 0.12  # that is enough while it is being occluded
MAX_OCCLUSION_STEP = 0.35  # that may become occluded from one frame to the next
MAX_ZOOM_STEP = 0.25  # from one frame to the next
AT_REST = 0.3  # pixels a frame
MAX_JITTER = 0.05  # text heights by which changed letters can pull a line at rest


def shifted(pose: Array, shift: Array) -> Array:
    moved = pose.copy()
    moved[:, 2] += shift
    return moved


def _points(sighting: Sighting) -> Array:
    """Three points for optical flow, on the centre line of the part that is in the picture."""
    cells = np.flatnonzero(np.not_equal(sighting.states, OUTSIDE))
    first, last = (cells[0], cells[-1]) if len(cells) else (0, len(sighting.states))
    u = (sighting.first + 0.5 + first + (last - first) * np.array([0.2, 0.5, 0.8])) / strip.CELLS
    return u[:, None] * sighting.pose[:, 0] + sighting.pose[:, 2]


def _zoomed(pose: Array, points: Array, moves: Array) -> list[Array]:
    """The pose after the similarity transform that fits the points' flow; [] if implausible."""
    old, new = points @ (1, 1j), (points + moves) @ (1, 1j)
    factor = (new[2] - new[0]) / (old[2] - old[0] + 1e-6)
    shift = new.mean() - factor * old.mean()
    a, b = factor.real, factor.imag
    motion = np.array([[a, -b, shift.real], [b, a, shift.imag]])
    return [strip.compose(motion, pose)] if abs(factor - 1) < MAX_ZOOM_STEP else []


def carry(
    source: Frame,
    target: Frame,
    lines: Sequence[tuple[Template, Sighting]],
    velocities: Sequence[Array],
    noises: Sequence[float],
) -> tuple[list[Sighting], Array]:
    """What `target` shows of lines that were sighted on `source`, and the flow at each.

    `noises` are their residuals when at rest and undisturbed.
    """
    points = np.array([_points(sighting) for _, sighting in lines])
    moves = flow(source, target, points)
    shifts = np.sort(moves, axis=1)[:, 1]
    scene = np.sort(shifts, axis=0)[len(shifts) // 2]
    found = []
    for i, (template, before) in enumerate(lines):
        # A caption stays while the scene moves, and a sign goes with the scene behind a passer-by.
        options, own, noise = [np.zeros(2)], shifts[i], noises[i]
        for shift in (own, velocities[i], scene):
            if all(abs(shift - other).max() > AT_REST for other in options):
                options.append(shift)
        guesses = [shifted(before.pose, shift) for shift in options]
        if abs(moves[i, 2] - moves[i, 0]).max() > 2 * AT_REST:
            guesses += _zoomed(before.pose, points[i], moves[i])
        pose = template.find(target, np.array(guesses))
        # In motion, blur changes from frame to frame, and the earlier noise is no guide.
        slack = max(AT_REST, MAX_JITTER * strip.text_height(pose))
        resting = abs(own).max() < 2 * AT_REST or abs(pose - before.pose).max() < slack
        found.append(template.test(target, pose, noise if resting else 1.0))
    return found, shifts


def is_visible(sighting: Sighting, before: Sighting | None) -> bool:
    """Whether enough ink matches. `before` is the previous sighting, if the line was visible.

    A small share can match by chance, so it counts only if it fell gradually, as in an occlusion.
    """
    if before is None or sighting.share < MIN_OCCLUDED_SHARE:
        return sighting.share >= MIN_SHARE
    return sighting.share >= min(MIN_SHARE, before.share - MAX_OCCLUSION_STEP)
