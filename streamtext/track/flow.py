"""Carries words from one frame to its neighbour: optical flow guesses, and their look decides."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from streamtext.geometry import Array
from streamtext.records import Frame
from streamtext.track.appearance import Appearance, Place

FLOW_PIXELS = 140_000
WINDOW = (11, 11)
CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)
# Three points on a word's centre line, as weights of its corners.
POINTS = np.array([[1 - u, u, u, 1 - u] for u in (0.15, 0.5, 0.85)], np.float32) / 2
NUDGES = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)], np.float32)  # pixels


def _shifts(source: Frame, target: Frame, quads: Array) -> Array:
    level = source.greys.level_within(FLOW_PIXELS)
    points = (POINTS @ quads).reshape(-1, 1, 2) / 2**level
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        source.greys[level], target.greys[level], points, None, winSize=WINDOW, criteria=CRITERIA
    )
    return ((moved - points) * found[..., None]).reshape(-1, len(POINTS), 2) * 2**level


def _middle(values: Array, axis: int = 0) -> Array:
    return np.sort(values, axis=axis).take(values.shape[axis] // 2, axis=axis)


def carry(
    source: Frame, target: Frame, quads: Array, looks: Sequence[Appearance]
) -> list[Place | None]:
    """Each word's place on `target`, or None if it is not there whole."""
    return _find(target, quads, looks, _shifts(source, target, quads))


def _find(
    target: Frame, quads: Array, looks: Sequence[Appearance], shifts: Array
) -> list[Place | None]:
    own = _middle(shifts, axis=1)
    # A caption stays while the scene moves, and a word goes with the scene behind a passer-by.
    options = np.stack([np.zeros_like(own), own, np.broadcast_to(_middle(own), own.shape)], axis=1)
    guesses = quads[:, None] + options[:, :, None]
    return [look.find(target, guess) for look, guess in zip(looks, guesses, strict=True)]


def follow(
    source: Frame, target: Frame, quads: Array, looks: Sequence[Appearance], resting: int
) -> Iterator[tuple[Array, Place | None, bool]]:
    """As `carry`, but hidden words move too: each one's quad, place, and whether part shows.

    They move as most words do, of which `resting` others have not moved.
    """
    shifts = _shifts(source, target, quads)
    places = _find(target, quads, looks, shifts)
    moves = [p.quad.mean(axis=0) - q.mean(axis=0) for p, q in zip(places, quads, strict=True) if p]
    drift = _middle(np.array(moves + [(0, 0)] * resting or [(0, 0)], np.float32))
    for quad, look, own, place in zip(quads, looks, shifts, places, strict=True):
        if place:
            yield place.quad, place, False
            continue
        options = np.concatenate([NUDGES + drift, own, NUDGES[:1]])
        glimpsed = look.glimpse(target, quad + options[:, None])
        yield quad + drift if glimpsed is None else glimpsed, None, glimpsed is not None
