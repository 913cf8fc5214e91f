"""Decides which line a reading belongs to, and whether it shows that the line has changed."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import line_quad
from streamtext.geometry import Array
from streamtext.protocols import WordView
from streamtext.track import strip
from streamtext.track.fusion import WordEvidence
from streamtext.track.ink import CHANGED, OUTSIDE, THERE
from streamtext.track.tracklet import Tracklet


class Parameters(NamedTuple):
    """Lengths are in text heights."""

    max_offset: float = 0.45  # across a line, of a word that lies on it
    max_size_ratio: float = 1.8
    max_stray: float = 5.0  # of a hidden line, from where it was expected
    min_agreement: float = 0.7  # of two texts that are readings of one
    min_confidence: float = 0.6  # of a reading that proves a change
    min_doubt: float = 3.0  # nats by which such a reading rejects the old text
    max_noise: float = (
        0.15  # the typical residual of a line in which one letter can be seen to change
    )


PARAMETERS = Parameters()


class Match(NamedTuple):
    affinity: float
    pose: Array  # the line's, if the reading is of it


def overlap(tracklet: Tracklet, quad: Array) -> float:
    """The share of the shorter of a line and a quad that lies on the other. 0 if not in line."""
    own = geometry.transform(quad, strip.inverse(tracklet.pose))
    start, end = strip.interval(own)
    first, last = tracklet.words[0].start, tracklet.words[-1].end
    shared = min(end, last) - max(start, first)
    (x, y), run = own.mean(axis=0), geometry.along(own)
    if shared <= 0 or run[0] <= abs(run[1]):
        return 0.0
    height = float(geometry.heights(own))
    offset = y + run[1] / run[0] * (max(start, first) + shared / 2 - x)
    in_line = abs(offset) < PARAMETERS.max_offset * max(height, 1)
    return shared / min(end - start, last - first) * (in_line and _is_like(height))


def _is_like(ratio: float) -> bool:
    return 1 / PARAMETERS.max_size_ratio < ratio < PARAMETERS.max_size_ratio


def agreement(old: str, new: str, partial: bool) -> float:
    """From 0 to 1. If views may be `partial`, a piece agrees with the whole."""
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    shared = sum(block.size for block in blocks if block.size >= min(2, len(old), len(new)))
    shorter = max(min(len(old), len(new)), min(3, len(old)))
    return shared / (shorter if partial else (len(old) + len(new)) / 2)


def match(tracklet: Tracklet, views: Sequence[WordView]) -> Match | None:
    """A line's claim to a reading, from their places, its pixels and their texts."""
    quad = line_quad(geometry.as_quads([view.quad for view in views]))
    place = overlap(tracklet, quad)
    letters = "".join(view.reading.letters for view in views)
    if tracklet.visible:
        text = agreement(tracklet.letters, letters, True) if place else 0
        return Match(place + tracklet.sighting.share + text, tracklet.pose) if place else None
    # The pixels have lost it, so the text has to agree, and says where the line is now.
    text = agreement(tracklet.letters, letters, tracklet.occluded)
    if text < PARAMETERS.min_agreement:
        return None
    pose = _pose_by_text(tracklet, views)
    height = strip.text_height(tracklet.pose)
    middle = np.array([(tracklet.words[0].start + tracklet.words[-1].end) / 2, 0, 1])
    stray = float(np.hypot(*(pose - tracklet.pose) @ middle)) / height / PARAMETERS.max_stray
    near = stray < 1 and _is_like(strip.text_height(pose) / height)
    return Match(text + 1 - stray, pose) if near else None


def _pose_by_text(tracklet: Tracklet, views: Sequence[WordView]) -> Array:
    """The pose that lays the longest run of letters that both have on the views' own."""
    new = "".join(view.reading.letters for view in views)
    run = SequenceMatcher(None, tracklet.letters, new, autojunk=False).find_longest_match()

    def run_quad(quads: list[Array], lengths: list[int], first: int) -> Array:
        letters = [
            geometry.portion(quad, k / count, 0, (k + 1) / count, 1)
            for quad, count in zip(quads, lengths, strict=True)
            for k in range(count)
        ]
        start, end = letters[first], letters[first + run.size - 1]
        return np.array([start[0], end[1], end[2], start[3]])

    words = tracklet.words
    own = run_quad([w.quad for w in words], [len(w.letters) for w in words], run.a)
    seen = run_quad([v.quad for v in views], [len(v.reading.letters) for v in views], run.b)

    def axes(quad: Array) -> Array:
        return np.column_stack([geometry.along(quad), geometry.down(quad), quad.mean(axis=0)])

    return strip.compose(axes(seen), strip.inverse(axes(own)))


def changed_words(tracklet: Tracklet, views: Sequence[WordView]) -> list[WordEvidence]:
    """The words in whose place another text now stands. Views are in the line's coordinates."""
    changed = []
    for word in tracklet.words:
        over = [view for view in views if word.overlap(*strip.interval(view.quad)) > 0.4]
        if over and _is_another_text(word, over) and _pixels_agree(tracklet, word, over):
            changed.append(word)
    return changed


def _meaning(text: str) -> str:
    """Without case, spaces, and the small marks that a speck can pass for."""
    return re.sub(r"""[\s'"`]|(?<!\d)[.,:;]|[.,:;](?!\d)|-(?!\d)""", "", text).casefold()


def _is_another_text(word: WordEvidence, views: list[WordView]) -> bool:
    if max(view.confidence for view in views) < PARAMETERS.min_confidence:
        return False
    if "".join(view.reading.letters for view in views) == word.letters:
        return _meaning("".join(view.reading.text for view in views)) != _meaning(word.text)
    reading = views[0].reading
    doubt = reading.log_probability(reading.letters) - reading.log_probability(word.letters)
    return doubt > PARAMETERS.min_doubt


def _pixels_agree(tracklet: Tracklet, word: WordEvidence, views: list[WordView]) -> bool:
    """Whether the ink bears a change out. Blur and passers-by make words read differently too."""
    sighting, new = tracklet.sighting, "".join(view.reading.letters for view in views)
    states = sighting.states_in(word.cells)
    if word.letters in new and len(new) > len(word.letters):
        # Letters that are typed or uncovered complete a word, but a digit makes another number.
        margins = (word.cells.start - 1, word.cells.stop)
        written = (sighting.states_in(range(k, k + 1)) == [CHANGED] for k in margins)
        blank = map(tracklet.template.is_blank, margins)
        return new.isdigit() and any(map(all, zip(written, blank, strict=True)))
    under = strip.cells_of(*strip.interval(geometry.as_quads([view.quad for view in views])))
    if agreement(word.letters, new, partial=True) < 0.5 and not sighting.shows_most_of(under):
        return OUTSIDE not in states
    if len(new) < len(word.letters) and not new.isdigit():  # what covers it may look like paper
        return False
    clean = sighting.noise < PARAMETERS.max_noise and not sighting.obscures(word.cells)
    return clean and set(states) != {THERE}
