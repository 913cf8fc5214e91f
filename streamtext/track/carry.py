"""Carries lines from one frame to its neighbour, and says whether they are still visible."""

from collections.abc import Sequence

import numpy as np

from streamtext.geometry import Array
from streamtext.records import Frame
from streamtext.track import strip
from streamtext.track.alignment import flow
from streamtext.track.ink import OUTSIDE, Sighting, Template

# Shares of a line's ink.
MIN_SHARE = 0.5  # for it to be recognised
MIN_OCCLUDED_SHARE = 0.12  # for it to be followed while something moves over it
MAX_OCCLUSION_STEP = 0.35  # that is covered from one frame to the next
AT_REST = 0.3  # pixels a frame


def shifted(pose: Array, shift: Array) -> Array:
    moved = pose.copy()
    moved[:, 2] += shift
    return moved


def _points(sighting: Sighting) -> Array:
    """Three on the centre line of the part that is in the picture."""
    cells = np.flatnonzero(np.not_equal(sighting.states, OUTSIDE))
    first, last = (cells[0], cells[-1]) if len(cells) else (0, len(sighting.states))
    u = (sighting.first + 0.5 + first + (last - first) * np.array([0.25, 0.5, 0.75])) / strip.CELLS
    return u[:, None] * sighting.pose[:, 0] + sighting.pose[:, 2]


def carry(
    source: Frame,
    target: Frame,
    lines: Sequence[tuple[Template, Sighting]],
    velocities: Sequence[Array],
    noises: Sequence[float],
) -> list[Sighting]:
    """What `target` shows of lines that were sighted on `source`.

    `noises` are their residuals when at rest and undisturbed.
    """
    shifts = flow(source, target, [_points(sighting) for _, sighting in lines])
    scene = np.sort(shifts, axis=0)[len(shifts) // 2]
    found = []
    for (template, before), own, velocity, noise in zip(
        lines, shifts, velocities, noises, strict=True
    ):
        # A caption stays while the scene moves, and a sign goes with the scene behind a passer-by.
        options = [np.zeros(2)]
        for shift in (own, velocity, scene):
            if all(abs(shift - other).max() > AT_REST for other in options):
                options.append(shift)
        pose = template.find(target, np.array([shifted(before.pose, s) for s in options]))
        # In motion, blur changes from frame to frame, and the earlier noise is no guide.
        resting = abs(own).max() < 2 * AT_REST or abs(pose - before.pose).max() < AT_REST
        found.append(template.test(target, pose, noise if resting else 1.0))
    return found


def is_visible(sighting: Sighting, before: Sighting | None) -> bool:
    """`before` is of the frame before, if the line was visible there.

    A few letters may fit by chance, so they count only if the others went a few at a time.
    """
    if before is None or sighting.share < MIN_OCCLUDED_SHARE:
        return sighting.share >= MIN_SHARE
    return sighting.share >= min(MIN_SHARE, before.share - MAX_OCCLUSION_STEP)
