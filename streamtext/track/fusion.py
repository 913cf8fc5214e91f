"""Fuses the views of a line into one text.

Each view adds evidence only to the places that it covers. Hypotheses that overlap but differ in
extent, such as a word and a piece of it, are kept as rivals. The line is the best sequence of them.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamtext.geometry import Array
from streamtext.protocols import WordView
from streamtext.track import strip


class Parameters(NamedTuple):
    max_views: int = 8
    min_log_probability: float = -9.0  # nats; limits the harm that one bad view can do
    view_discount: float = 0.45  # views are correlated: each counts this much of the last
    miss_weight: float = 0.5  # of a clear view without the word, against one with it
    min_confidence: float = 0.3  # below this, a word beside better ones is taken for clutter
    sure: float = 0.95  # the confidence at which a word is taken to be whole, however brief
    same_end: float = 0.45  # text heights, within which two views are of the same letters
    max_overlap: float = 0.4  # of the shorter; beyond this a view and a word share a place


PARAMETERS = Parameters()


class WordEvidence:
    """The views of one interval of a line, and the reading that they support."""

    def __init__(self, view: WordView, time: float) -> None:
        self._views: list[WordView] = []  # the best, in order
        self._misses = 0.0
        self.id: int | None = None  # given when it is first shown
        self.last_whole = -1  # the latest frame on which all its letters were there
        self.since = time
        self.may_be_piece = False  # it lost letters soon after it was first read
        self.followed = False  # it has been carried whole to another frame
        self.seen_clear = False  # it has been read with bare background at both its ends
        self.erased = False  # several of its letters gave way to bare background at once
        self.challenge = "", 0.0  # another text that is being read in its place, and since when
        self.place(view.quad)
        self.add(view)

    def __len__(self) -> int:
        return len(self._views)

    def add(self, view: WordView) -> None:
        self._views.append(view)
        self._views.sort(key=lambda other: -other.confidence)
        if len(self._views) > PARAMETERS.max_views:
            self._views.pop()
            self._misses *= 1 - 1 / PARAMETERS.max_views
        self._decide()
        if view.reading.letters == self.letters:
            self.place(view.quad)

    def place(self, quad: Array) -> None:
        """In the line's coordinates."""
        self.quad = quad
        self.start, self.end = strip.interval(quad)
        self.cells = strip.cells_of(self.start, self.end)

    def miss(self) -> None:
        """Its place was in clear view, and it was not found there."""
        self._misses += 1
        self._decide()

    @property
    def is_established(self) -> bool:
        """Whether it counts as a whole word, and not as a piece of an occluded one."""
        sure = self.followed and self.confidence > PARAMETERS.sure
        return bool(self.id) or not self.may_be_piece or sure

    def is_good_view(self, view: WordView) -> bool:
        """Whether its chance of error is at most about twice that of the best view so far."""
        return 1 - view.confidence < 2 * (1 - self._views[0].confidence) + 0.02

    def overlap(self, start: float, end: float) -> float:
        """As a share of the shorter interval."""
        shared = min(self.end, end) - max(self.start, start)
        return shared / max(min(self.end - self.start, end - start), 1e-6)

    def is_beside(self, other: WordEvidence) -> bool:
        """Whether both can be true: neither covers the other's middle."""
        return self.overlap(other.start, other.end) < 0.5

    def explains(self, view: WordView) -> bool:
        """Whether a view is of this hypothesis: it has the same letters, or the same ends."""
        start, end = strip.interval(view.quad)
        if view.reading.letters == self.letters:
            return self.overlap(start, end) > PARAMETERS.max_overlap  # a word may come twice
        if self.may_be_piece and self.letters in view.reading.letters:
            return False  # the whole word, which the views of its piece would vote down
        return max(abs(start - self.start), abs(end - self.end)) < PARAMETERS.same_end

    def _decide(self) -> None:
        """Sets `letters`, `text` and `confidence` by a vote of the views' lattices."""
        views = self._views
        priors = {
            letters: option.prior
            for view in views
            for letters, option in list(view.reading.options.items())[:3]
        }
        total = sum(view.confidence for view in views)
        scale = len(views) ** 0.5 / total

        def score(letters: str) -> float:
            fits = [
                max(view.reading.log_probability(letters), PARAMETERS.min_log_probability)
                for view in views
            ]
            return scale * np.dot(fits, [view.confidence for view in views]) + priors[letters]

        self.letters = max(filter(None, priors), key=score)
        spellings: dict[str, float] = defaultdict(float)
        for view in views:
            if option := view.reading.options.get(self.letters):
                spellings[option.text] += view.confidence
        self.text = max(spellings, key=spellings.__getitem__)
        self.unanimous = len(spellings) == 1  # its views agree on case and punctuation too

        support = sorted(map(self._support, views), reverse=True)
        doubt = math.prod(1 - c * PARAMETERS.view_discount**rank for rank, c in enumerate(support))
        against = total + PARAMETERS.miss_weight * self._misses
        self.confidence = (1 - doubt) * math.sqrt(sum(support) / against)

    def _support(self, view: WordView) -> float:
        """A view's confidence in the fused letters, which need not be its own first choice."""
        reading = view.reading
        gap = reading.log_probability(self.letters) - reading.log_probability(reading.letters)
        return view.confidence * math.exp(min(gap, 0))


def best_sequence(rivals: Sequence[WordEvidence]) -> list[WordEvidence]:
    """The words, in order and side by side, that are expected to have the most letters right."""
    floor = min(PARAMETERS.min_confidence, max(word.confidence for word in rivals))
    chains: list[tuple[float, list[WordEvidence]]] = [(0.0, [])]
    for word in sorted((w for w in rivals if w.confidence >= floor), key=lambda word: word.end):
        total, before = max(
            (chain for chain in chains if not chain[1] or word.is_beside(chain[1][-1])),
            key=lambda chain: chain[0],
        )
        belief = word.confidence * (1 if word.is_established else 0.5)
        # A word costs a little, so that a whole one beats its own two halves.
        chains.append((total + belief * (len(word.letters) - 0.2), [*before, word]))
    return max(chains, key=lambda chain: chain[0])[1]
