"""Bell's reader: a crop's character detections, decoded by the word graph."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise, product

import cv2
import numpy as np

from streamtext import geometry
from streamtext.engines.bell import line_votes
from streamtext.engines.bell.characters import CharacterDetectors, Letters
from streamtext.engines.bell.letter_graph import MIN_LOGIT, LetterGraph
from streamtext.engines.lattice_reader import with_margins, without_margins
from streamtext.geometry import Array
from streamtext.nets.alphabet import letters_of
from streamtext.nets.layouts import BELL_CHARACTERS, sigmoid
from streamtext.text.constraint import Constraint
from streamtext.text.language import Language
from streamtext.text.lattice import Paths, Reading

HEIGHT = 48  # of a crop, in pixels
MAX_WIDTH = 32 * HEIGHT
SIZES = HEIGHT * 5 / np.array([10, 8, 7, 6, 5, 4])  # of a capital, in a crop
STRETCHES = (0.8, 1.1, 1.55)
CANDIDATE_LINES = 60
LINES = 3
PATHS = 48
REWARD = 4.0  # a crop is known to hold text, so ink that is left unread is a cost
TEMPERATURE = 1.5
EVEN_ODDS_LOGIT = -2.5  # the mean logit at which a word is as likely right as not


class GraphReader:
    def __init__(
        self, detectors: CharacterDetectors, language: Language, chars: str | None
    ) -> None:
        self._detectors, self._language = detectors, language
        # What each character is read as: itself, an allowed one that scales like it, or -1.
        moves = np.eye(len(BELL_CHARACTERS) + 1)[1:]
        if chars:
            moves = Constraint(BELL_CHARACTERS, chars).apply(moves)
        self._read_as = moves.argmax(axis=1) - 1

    def read_words(
        self, image: Array, quads: Array, tight: bool = True, stretch: float = 1.0
    ) -> list[list[Reading]]:
        if stretch != 1:  # nothing to add: the first reading has tried all of STRETCHES
            return [[] for _ in quads]
        words = [self._words(self.crop(image, quad)) for quad in with_margins(quads, tight)]
        return without_margins(words, quads, tight)

    @staticmethod
    def crop(image: Array, quad: Array) -> Array:
        """In grey, at full contrast."""
        aspect = geometry.widths(quad) / max(geometry.heights(quad), 1e-3)
        width = int(np.clip(aspect * HEIGHT, HEIGHT / 3, MAX_WIDTH))
        grey = cv2.cvtColor(geometry.cut(image, quad, width, HEIGHT), cv2.COLOR_BGR2GRAY)
        gain = min(50 / (float(grey.std()) + 1), 4)
        return cv2.addWeighted(grey, gain, grey, 0, 128 - gain * float(grey.mean()))

    def letters(self, crop: Array) -> Letters:
        letters = self._detectors.find(crop, product(SIZES, STRETCHES), MIN_LOGIT)
        letters = replace(letters, code=self._read_as[letters.code])
        return letters[letters.code >= 0]

    def best_line(self, letters: Letters) -> tuple[LetterGraph, Array] | None:
        """Of the lines with the most votes, the one with the cheapest path, and that path."""
        voters = letters[np.argsort(-letters.logit)[:CANDIDATE_LINES]]
        ballots = line_votes.ballots(letters, voters.y, voters.size, voters.dark)
        alike = (
            line_votes.ballots(voters, voters.y, voters.size, voters.dark)
            > 0.6 * voters.probability
        )
        found = []
        for i in geometry.suppress(alike, ballots.sum(axis=1))[:LINES]:
            line = line_votes.fitted(letters, ballots[i])
            graph = LetterGraph.of(letters, line, self._language, REWARD)
            found += [(cost, graph, path) for path, cost in graph.paths(6)[:1]]
        return min(found, key=lambda entry: entry[0])[1:] if found else None

    def _words(self, crop: Array) -> list[Reading]:
        best = self.best_line(self.letters(crop))
        if best is None:
            return []
        graph, path = best
        x, width = graph.letters.x, crop.shape[1]
        cuts = [0, *((x[a[-1]] + x[b[0]]) / 2 for a, b in pairwise(graph.words(path))), width]
        parts = (
            (graph.part((a <= x) & (x < b)), (a / width, b / width)) for a, b in pairwise(cuts)
        )
        return [reading for part in parts if (reading := self._word(*part))]

    def _word(self, graph: LetterGraph, span: tuple[float, float]) -> Reading | None:
        paths = graph.paths(PATHS)
        if not paths:
            return None
        best, min_cost = paths[0]
        texts = [graph.text(path) for path, _ in paths]
        weights: dict[str, float] = defaultdict(float)
        for text, (_, cost) in zip(texts, paths, strict=True):
            weights[letters_of(text)] += math.exp((min_cost - cost) / TEMPERATURE)
        total = sum(weights.values())
        shares = Paths({letters: weight / total for letters, weight in weights.items()})
        reading = Reading.of(shares, self._language.options(texts), span)
        belief = float(sigmoid(graph.letters.logit[best].mean() - EVEN_ODDS_LOGIT))
        return replace(reading, confidence=reading.confidence * belief)
