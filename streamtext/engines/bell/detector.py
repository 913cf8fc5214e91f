"""Bell's detector: characters at many scales, the lines that they vote for, and their words."""

from collections.abc import Iterator

import cv2
import numpy as np

from streamtext import geometry
from streamtext.engines.bell import line_votes
from streamtext.engines.bell.characters import CharacterDetectors, Letters
from streamtext.engines.bell.letter_graph import LetterGraph
from streamtext.engines.grouping import group_into_lines
from streamtext.geometry import EVERYWHERE, Array
from streamtext.protocols import Detection
from streamtext.text.language import Language
from streamtext.timing import stage

MAX_PIXELS = 640 * 480  # larger pictures are reduced to this
MIN_SIZE = 13  # pixels of a capital's height, in the reduced picture
SCALE_STEP = 2 ** (1 / 3)
STRETCH = 1.1
MIN_LOGIT = -4.0
MAX_LETTERS = 6000
MAX_VOTERS = 600
NEIGHBOURHOOD = 5.0  # capital heights, within which a detection votes
MIN_VOTE = 0.5
MAX_LINES = 80
REWARD = 2.5  # see LetterGraph.reward
HALF_SCORE_SUM = 1.0  # a word whose letters' probabilities add up to this scores 0.5
MIN_SCORE = 0.3
SHORT = frozenset("acegmnopqrsuvwxyz")  # without an ascender
DESCENDING = frozenset("gjpqy")


class HogDetector:
    def __init__(self, detectors: CharacterDetectors, language: Language) -> None:
        self._detectors, self._language = detectors, language

    @stage("detect characters")
    def letters(self, image: Array) -> Letters:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        sizes = [float(MIN_SIZE)]
        while sizes[-1] * SCALE_STEP < min(grey.shape):
            sizes.append(sizes[-1] * SCALE_STEP)
        letters = self._detectors.find(grey, ((size, STRETCH) for size in sizes), MIN_LOGIT)
        return letters[np.argsort(-letters.logit)[:MAX_LETTERS]]

    def graphs(self, letters: Letters) -> Iterator[LetterGraph]:
        """One for each line, by falling vote. `letters` are sorted, the likeliest first."""
        voters = letters[np.arange(min(len(letters), MAX_VOTERS))]
        near = np.abs(voters.x - voters.x[:, None]) < NEIGHBOURHOOD * voters.size[:, None]
        ballots = line_votes.ballots(voters, voters.y, voters.size, voters.dark) * near
        votes = ballots.sum(axis=1)
        for i in geometry.suppress(ballots > 0.4 * voters.probability, votes)[:MAX_LINES]:
            if votes[i] > MIN_VOTE:
                line = line_votes.fitted(voters, ballots[i])
                yield LetterGraph.of(letters, line, self._language, REWARD)

    @stage("group")
    def words(self, letters: Letters) -> tuple[Array, Array]:
        """Quads and their scores."""
        boxes, sums = [], []
        for graph in self.graphs(letters):
            for path, _ in graph.paths(4)[:1]:
                for word in graph.words(path):
                    boxes.append(_box(graph.letters[word], graph.text(word)))
                    sums.append(graph.letters[word].probability.sum())
        quads, strengths = geometry.as_quads(boxes), np.array(sums)
        scores = strengths**2 / (strengths**2 + HALF_SCORE_SUM**2)
        kept = geometry.suppress(geometry.covers(quads, quads) > 0.4, strengths)
        kept = kept[scores[kept] > MIN_SCORE]
        return quads[kept], scores[kept]

    def find_lines(self, image: Array, wanted: Array = EVERYWHERE) -> list[Detection]:
        small, factors = geometry.reduced(image, MAX_PIXELS)
        quads, scores = self.words(self.letters(small))
        return group_into_lines(geometry.as_quads(quads * factors), scores)


def _box(letters: Letters, text: str) -> Array:
    size, baseline = np.median(letters.size), np.median(letters.y)
    top = baseline - size * (0.8 if SHORT.issuperset(text) else 1.05)
    bottom = baseline + size * (0.05 if DESCENDING.isdisjoint(text) else 0.3)
    left, right = letters.x[0] - letters.width[0] / 2, letters.x[-1] + letters.width[-1] / 2
    return geometry.box(left, top, right, bottom)
