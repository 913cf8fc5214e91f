"""Decides which line a reading belongs to, from its place, the line's pixels and their texts."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import compress
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.protocols import WordView
from streamtext.records import Frame
from streamtext.track import strip
from streamtext.track.ink import OUTSIDE
from streamtext.track.tracklet import Tracklet


class Parameters(NamedTuple):
    """Lengths are in text heights."""

    max_offset: float = 0.45  # across a line, of a word that lies on it
    max_size_ratio: float = 1.9
    max_displacement: float = 5.0  # of a hidden line from its predicted place
    max_contrast_ratio: float = 1.7  # between the words of a line
    max_relative_speed: float = 0.05  # per frame, between two pieces of one line
    min_agreement: float = 0.7  # of two readings of one text; halved if their places coincide


PARAMETERS = Parameters()


class Match(NamedTuple):
    affinity: float
    pose: Array  # where the line is if the match is right


def in_line(quads: Array) -> Array:
    """Which quads, given in a line's coordinates, run along it in about its size."""
    heights, run = geometry.heights(quads), geometry.along(quads)
    level = np.abs(quads[..., 1].mean(axis=1)) < PARAMETERS.max_offset * np.maximum(heights, 1)
    return level & _is_like(heights) & (run[:, 0] > np.abs(run[:, 1]))


def _is_like(ratio: Array | float) -> Array:
    return np.abs(np.log(ratio + 1e-9)) < np.log(PARAMETERS.max_size_ratio)


def overlap(tracklet: Tracklet, quads: Array) -> float:
    """How much of a line and of these word boxes coincide, as a share of the shorter."""
    own = geometry.transform(quads, strip.inverse(tracklet.pose))
    if not len(lying := own[in_line(own)]):
        return 0.0
    (start, end), (first, last) = strip.interval(lying), tracklet.interval
    return max(min(end, last) - max(start, first), 0) / max(min(end - start, last - first), 1e-6)


def agreement(old: str, new: str, partial: bool) -> float:
    """The share of letters that two texts have in common; with `partial`, of the shorter one."""
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    shorter = min(len(old), len(new))
    shared = sum(block.size for block in blocks if block.size >= min(2, shorter))
    return shared / (shorter if partial else (len(old) + len(new)) / 2)


def match(tracklet: Tracklet, views: Sequence[WordView]) -> Match | None:
    """The affinity of a line and a reading, or None if the reading cannot be of that line."""
    place = overlap(tracklet, geometry.as_quads([view.quad for view in views]))
    if tracklet.visible and not place:
        return None
    letters = "".join(view.reading.letters for view in views)
    text = agreement(tracklet.letters, letters, partial=True)
    if tracklet.visible:
        return Match(1 + place + tracklet.sighting.share + text, tracklet.pose)
    # The template no longer matches, so the texts have to agree, and they give the new pose.
    if tracklet.occluded and place > 0.5 and text > PARAMETERS.min_agreement / 2:
        return Match(1 + place + text, tracklet.pose)
    cut_off = tracklet.occluded or OUTSIDE in tracklet.sighting.states
    text = agreement(tracklet.letters, letters, cut_off and place > 0)
    if text < PARAMETERS.min_agreement / (2 if place > 0.5 and len(tracklet.words) == 1 else 1):
        return None
    pose = _pose_by_text(tracklet, views)
    height = strip.text_height(tracklet.pose)
    displacement = float(np.hypot(*(pose - tracklet.pose) @ tracklet.middle)) / height
    slack = np.ptp(tracklet.interval) / (3 if tracklet.occluded else 1)
    displacement /= PARAMETERS.max_displacement + slack
    zoom = (strip.text_height(pose) / height) ** 0.6  # it may have come nearer meanwhile
    return Match(1 + text - displacement, pose) if displacement < 1 and _is_like(zoom) else None


def _pose_by_text(tracklet: Tracklet, views: Sequence[WordView]) -> Array:
    """The pose that aligns the line with the views at their longest common substring."""
    new = "".join(view.reading.letters for view in views)
    run = SequenceMatcher(None, tracklet.letters, new, autojunk=False).find_longest_match()

    def run_axes(quads: list[Array], lengths: list[int], first: int) -> Array:
        letters = [
            geometry.portion(quad, k / count, 0, (k + 1) / count, 1)
            for quad, count in zip(quads, lengths, strict=True)
            for k in range(count)
        ][first : first + run.size]
        along = (letters[-1][1] + letters[-1][2] - letters[0][0] - letters[0][3]) / 2
        across = np.array([-along[1], along[0]]) / np.hypot(*along)
        height = np.median(geometry.heights(np.array(letters)))
        return np.column_stack([along, across * height, np.mean(letters, axis=(0, 1))])

    words = tracklet.words
    own = run_axes([w.quad for w in words], [len(w.letters) for w in words], run.a)
    seen = run_axes([v.quad for v in views], [len(v.reading.letters) for v in views], run.b)
    return strip.compose(seen, strip.inverse(own))


def surroundings(quads: Array) -> Array:
    """The upright box (1, 4) within which lines may match these words."""
    reach = PARAMETERS.max_displacement * geometry.heights(quads).max()
    return geometry.bounds(quads.reshape(1, -1, 2)) + reach * np.array([-1, -1, 1, 1])


def pieces(matches: dict[Tracklet, Match]) -> list[Tracklet]:
    """The best match for a reading, and the other matches that are pieces of the same line."""
    best = max(matches, key=lambda tracklet: matches[tracklet].affinity)
    step = PARAMETERS.max_relative_speed * strip.text_height(best.pose)

    def is_piece(other: Tracklet) -> bool:
        if other.visible and best.visible:
            together = abs(other.velocity - best.velocity).max() < step
            return bool(together) and other.is_fading == best.is_fading
        return overlap(other, best.word_quads) > 0.5 or matches[other].pose is other.pose

    return [tracklet for tracklet in matches if tracklet is best or is_piece(tracklet)]


def own_words(
    frame: Frame, tracklet: Tracklet, views: list[WordView], neighbours: list[Tracklet]
) -> tuple[list[WordView], list[WordView]]:
    """Splits a reading into a line's words, and those of a text that only lies beside it."""
    known = [word for word in tracklet.words if word.followed] or tracklet.words

    def belongs(view: WordView, local: WordView) -> bool:
        start, end = strip.interval(local.quad)
        if start < known[-1].end and known[0].start < end:
            return True
        contrast = tracklet.template.contrast_of(frame, tracklet.pose, start, end)
        contrast /= tracklet.sighting.contrast if tracklet.visible else 1
        alike = 1 / PARAMETERS.max_contrast_ratio < contrast < PARAMETERS.max_contrast_ratio
        taken = any(overlap(other, view.quad[None]) > 0.5 for other in neighbours)
        return bool(in_line(local.quad[None])[0]) and alike and not (taken or tracklet.is_fading)

    own = list(compress(views, map(belongs, views, tracklet.to_local(views), strict=True)))
    return own, [view for view in views if view not in own]


def uncovered(views: list[WordView], tracklets: list[Tracklet]) -> list[WordView]:
    """Drops the views that overlap a tracked word with the same letters or more confidence."""
    quads, free = geometry.as_quads([view.quad for view in views]), np.ones(len(views), bool)
    letters = np.array([view.reading.letters for view in views])
    for tracklet in (t for t in tracklets if t.visible):
        beliefs = np.array([word.confidence * tracklet.is_whole(word) for word in tracklet.words])
        same = letters[:, None] == [word.letters for word in tracklet.words]
        rivals = (geometry.covers(quads, tracklet.word_quads) > 0.5) * np.maximum(beliefs, same)
        free &= rivals.max(axis=1) < [view.confidence for view in views]
    return list(compress(views, free))
