"""Box F, read F and IDF1. docs/benchmarks.md defines them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from streamtext import geometry
from streamtext.evaluate.labels import Label
from streamtext.geometry import Array
from streamtext.records import Word


def comparable(text: str) -> str:
    return "".join(filter(str.isalnum, text.upper()))


@dataclass
class Tally:
    matched: float = 0
    labelled: int = 0
    reported: int = 0
    surplus: float = 0  # the reports' credit beyond the labels', where matches are not one to one

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.matched + other.matched,
            self.labelled + other.labelled,
            self.reported + other.reported,
            self.surplus + other.surplus,
        )

    @property
    def precision(self) -> float:
        return (self.matched + self.surplus) / max(self.reported, 1)

    @property
    def recall(self) -> float:
        return self.matched / max(self.labelled, 1)

    @property
    def f(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def assign(gains: Array) -> list[tuple[int, int]]:
    """The one-to-one pairs of rows and columns with the greatest total of positive gains."""

    rows, columns = linear_sum_assignment(gains, maximize=True)
    return [(i, j) for i, j in zip(rows, columns, strict=True) if gains[i, j] > 0]


def excused(quads: Array, unscored: Array) -> Array:
    """Which quads lie more than half inside an unscored region."""
    inside = geometry.intersections(quads, unscored).max(axis=1, initial=0)
    return inside > geometry.areas(quads) / 2


def read_pairs(
    truth: Array, true_texts: Sequence[str], quads: Array, texts: Sequence[str]
) -> Array:
    """(labels, reports): the same text, with the centre of one box inside the other."""
    wanted, given = (np.array([*map(comparable, t)], str) for t in (true_texts, texts))
    pairs = wanted[:, None] == given
    for i, j in np.argwhere(pairs):
        a, b = truth[i], quads[j]
        pairs[i, j] = geometry.contains(a, b.mean(axis=0)) or geometry.contains(b, a.mean(axis=0))
    return pairs


class Comparison:
    """One picture's reports beside its labels. With `read`, texts must match too."""

    def __init__(self, labels: Sequence[Label], words: Sequence[Word], read: bool) -> None:
        self.labels = [w for w in labels if w.scored and (comparable(w.text) or not read)]
        self.words = [word for word in words if comparable(word.text) or not read]
        truth = geometry.as_quads([label.outline for label in self.labels])
        quads = geometry.as_quads([word.quad for word in self.words])
        if read:
            texts = [label.text for label in self.labels], [word.text for word in self.words]
            self.possible = read_pairs(truth, texts[0], quads, texts[1])
        else:
            self.possible = geometry.ious(truth, quads) > 0.5
        self.matches = assign(self.possible)
        unscored = geometry.as_quads([label.outline for label in labels if not label.scored])
        self.counted = ~excused(quads, unscored)
        self.counted[[j for _, j in self.matches]] = True

    @property
    def tally(self) -> Tally:
        return Tally(len(self.matches), len(self.labels), int(self.counted.sum()))


@dataclass
class IdentityTally:
    """Counts a clip's frames for IDF1, in which a labelled track has one reported track."""

    _together: Counter[tuple[int, int | None]] = field(default_factory=Counter)
    _frames: Tally = field(default_factory=Tally)

    def add(self, frame: Comparison) -> None:
        self._frames += frame.tally
        self._together.update(
            (frame.labels[i].track, frame.words[j].track) for i, j in np.argwhere(frame.possible)
        )

    @property
    def tally(self) -> Tally:
        rows, columns = ({*side} for side in zip(*self._together or [(0, 0)], strict=True))
        gains = np.array([[self._together[row, column] for column in columns] for row in rows])
        matched = sum(int(gains[pair]) for pair in assign(gains))
        return Tally(matched, self._frames.labelled, self._frames.reported)
