"""Carries words from one frame to its neighbour: optical flow guesses, and their look decides."""

from collections.abc import Sequence

import cv2
import numpy as np

from streamtext.geometry import Array
from streamtext.records import Frame
from streamtext.track.appearance import Appearance, Place

FLOW_PIXELS = 300_000
WINDOW = (15, 15)
CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)
# Three points on a word's centre line, as weights of its corners.
POINTS = np.array([[1 - u, u, u, 1 - u] for u in (0.15, 0.5, 0.85)], np.float32) / 2


def _shifts(source: Frame, target: Frame, quads: Array) -> Array:
    level = source.level_within(FLOW_PIXELS)
    points = (POINTS @ quads).reshape(-1, 1, 2) / 2**level
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        source.greys[level], target.greys[level], points, None, winSize=WINDOW, criteria=CRITERIA
    )
    shifts = ((moved - points) * found[..., None]).reshape(-1, len(POINTS), 2) * 2**level
    return np.sort(shifts, axis=1)[:, len(POINTS) // 2]


def carry(
    source: Frame, target: Frame, quads: Array, looks: Sequence[Appearance]
) -> tuple[list[Place | None], Array]:
    """Each word's place on `target`, None if it is not there; and the words' common shift."""
    own = _shifts(source, target, quads)
    common = np.sort(own, axis=0)[len(own) // 2]
    # A caption stays while the scene moves, and a word goes with the scene behind a passer-by.
    shifts = np.stack([np.zeros_like(own), own, np.broadcast_to(common, own.shape)], axis=1)
    guesses = quads[:, None] + shifts[:, :, None]
    places = [look.find(target, options) for look, options in zip(looks, guesses, strict=True)]
    seen = [p.quad[0] - quad[0] for p, quad in zip(places, quads, strict=True) if p]
    return places, np.sort(seen, axis=0)[len(seen) // 2] if seen else common
