"""Fuses the lattices of a word's views into one text and one confidence."""

import math
from collections import defaultdict
from dataclasses import dataclass

from streamtext import geometry
from streamtext.protocols import Detection
from streamtext.text.lattice import Reading

MOST_VIEWS = 8
OPTIONS_PER_VIEW = 3
FULL_HEIGHT = 32  # pixels; a larger view shows the reader no more
VETO = -9.0  # no one view can cost a reading more nats than this
REPEAT_WORTH = 0.45  # views are not independent: each counts this much of the one before
MISS_WEIGHT = 0.3  # of a key frame that did not find the word, against a view's confidence


@dataclass(frozen=True)
class _View:
    reading: Reading
    confidence: float
    weight: float


class Fusion:
    def __init__(self) -> None:
        self._views: list[_View] = []
        self._misses = 0.0
        self.letters = self.text = ""
        self.confidence = 0.0
        self.is_word = False  # of the language, and so not a code or a number

    def add(self, detection: Detection) -> None:
        size = min(float(geometry.heights(detection.quad)) / FULL_HEIGHT, 1)
        weight = (detection.confidence + 0.05) * math.sqrt(size)
        self._views.append(_View(detection.reading, detection.confidence, weight))
        self._views.sort(key=lambda view: -view.weight)
        if len(self._views) > MOST_VIEWS:
            self._views.pop()
            self._misses *= 1 - 1 / MOST_VIEWS
        self._decide()

    def miss(self) -> None:
        self._misses += 1
        self._decide()

    def _decide(self) -> None:
        views = self._views
        priors = {
            letters: option.prior
            for view in views
            for letters, option in list(view.reading.options.items())[:OPTIONS_PER_VIEW]
        }
        scale = len(views) ** 0.5 / sum(view.weight for view in views)

        def score(letters: str) -> float:
            fits = (v.weight * max(v.reading.log_probability(letters), VETO) for v in views)
            return scale * sum(fits) + priors[letters]

        self.letters = max(filter(None, priors), key=score)
        self.is_word = self.letters.isalpha() and priors[self.letters] > 0
        spellings: dict[str, float] = defaultdict(float)
        for view in views:
            if option := view.reading.options.get(self.letters):
                spellings[option.text] += view.weight
        self.text = max(spellings, key=spellings.__getitem__)

        support = sorted((self._support(view) for view in views), reverse=True)
        doubt = math.prod(1 - c * REPEAT_WORTH**rank for rank, c in enumerate(support))
        against = sum(view.confidence for view in views) + MISS_WEIGHT * self._misses
        self.confidence = (1 - doubt) * math.sqrt(sum(support) / against)

    def _support(self, view: _View) -> float:
        """A view's confidence in the fused letters, which need not be its own first choice."""
        reading = view.reading
        gap = reading.log_probability(self.letters) - reading.log_probability(reading.letters)
        return view.confidence * math.exp(min(gap, 0))
