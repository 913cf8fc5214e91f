"""Bell 3.3: the word graph of one line's detections, and the words on its cheapest path."""

from dataclasses import dataclass, replace

import numpy as np

from streamtext import geometry
from streamtext.engines.bell.characters import Letters
from streamtext.engines.bell.line_votes import Line, log_membership
from streamtext.geometry import Array
from streamtext.nets.layouts import BELL_CHARACTERS
from streamtext.text.language import Language
from streamtext.text.word_graph import WordGraph, best_paths

MIN_LOGIT = -6.0
MAX_LETTERS = 600
# Lengths are in units of the line's capital height divided by its stretch.
SAME_PLACE = 0.22  # two detections of a character that are nearer than this are one
STEPS = 8  # nodes of the graph in one unit
CORE = 0.55  # the share of a letter's width that no other may overlap
USUAL_GAP = 0.12
GAP_COSTS = (22.0, 9.0)  # times the square by which a gap is too narrow, or too wide
SPACE_COST = 3.0
SPACE = 0.21  # a gap this much wider than the line's median is a space
PAIR_GAIN = 2.0  # these detections are less sure than the CTC reader's, so language counts more


@dataclass(frozen=True)
class LetterGraph:
    letters: Letters  # from left to right; their logits allow for the line
    unit: float  # pixels
    pair_costs: Array  # row and column 0 are the line's ends
    reward: float  # for each unit of length that a letter explains

    @classmethod
    def of(cls, letters: Letters, line: Line, language: Language, reward: float) -> LetterGraph:
        unit = line.size / line.stretch
        letters = replace(letters, logit=letters.logit + log_membership(letters, line))
        best = np.argsort(-letters.logit)[:MAX_LETTERS]
        letters = letters[best[letters.logit[best] > MIN_LOGIT]]
        # Overlapping detections of one letter are merged.
        near = np.abs(letters.x - letters.x[:, None]) < np.maximum(
            SAME_PLACE * unit, letters.width / 2
        )
        letters = letters[
            geometry.suppress(near & (letters.code == letters.code[:, None]), letters.logit)
        ]
        letters = letters[np.argsort(letters.x - CORE * letters.width / 2)]

        costs = PAIR_GAIN * language.pair_costs(
            language.kinds(["", *(BELL_CHARACTERS[code] for code in letters.code)])
        )
        excess = _gaps(letters) / unit - USUAL_GAP
        spacing = np.where(excess < 0, *GAP_COSTS) * excess**2
        costs[1:, 1:] += np.where(excess < 0, spacing, np.minimum(spacing, SPACE_COST))
        return cls(letters, unit, costs, reward)

    def part(self, kept: Array) -> LetterGraph:
        rows = np.flatnonzero([True, *kept])
        return replace(
            self, letters=self.letters[kept], pair_costs=self.pair_costs[rows[:, None], rows]
        )

    def paths(self, count: int) -> list[tuple[Array, float]]:
        """The cheapest ways along the line: indices of letters, and a cost."""
        letters = self.letters
        if not len(letters):
            return []
        ends = (letters.x + np.outer((-1, 1), CORE * letters.width / 2)) * STEPS / self.unit
        start, end = (ends - ends.min()).round().astype(np.int64)
        edges = np.column_stack([start, np.maximum(end, start + 1), np.arange(len(letters)) + 1])
        costs = -letters.logit - self.reward * (letters.width / self.unit + USUAL_GAP)
        graph = WordGraph(edges, costs, np.zeros(edges[:, 1].max()))
        found = best_paths(graph, self.pair_costs, count)
        return [(np.array(path) - 1, cost) for path, cost in found if path]

    def words(self, path: Array) -> list[Array]:
        """A path, broken at its wide gaps."""
        gaps = np.diagonal(_gaps(self.letters[path]), 1) / self.unit
        usual = np.clip(np.median(gaps), USUAL_GAP, 0.6) if len(gaps) > 1 else USUAL_GAP
        return np.split(path, np.flatnonzero(gaps > usual + SPACE) + 1)

    def text(self, path: Array) -> str:
        return "".join(BELL_CHARACTERS[code] for code in self.letters.code[path])


def _gaps(letters: Letters) -> Array:
    """From the right edge of each letter (rows) to the left edge of each (columns)."""
    return letters.x - letters.width / 2 - (letters.x + letters.width / 2)[:, None]
