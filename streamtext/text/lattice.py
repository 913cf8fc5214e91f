"""A crop's character lattice, and the readings that it supports."""

import math
from dataclasses import dataclass, field

import numpy as np

from streamtext.geometry import Array
from streamtext.jit import kernel

TINY = 1e-30


@kernel
def _ctc_probability(lattice: Array, codes: Array) -> float:
    """The sum over all alignments of `codes` with the lattice's steps."""
    blank = np.zeros(len(codes) + 1)  # [i]: i letters are out, and the last step was a blank
    letter = np.zeros(len(codes) + 1)  # [i]: the last step was letter i
    blank[0] = 1.0
    for step in lattice:
        for i in range(len(codes), 0, -1):
            before = blank[i - 1] + (letter[i - 1] if i > 1 and codes[i - 1] != codes[i - 2] else 0)
            blank[i] = (blank[i] + letter[i]) * step[0]
            letter[i] = (letter[i] + before) * step[codes[i - 1]]
        blank[0] *= step[0]
    return blank[-1] + letter[-1]


@dataclass(frozen=True)
class Lattice:
    """For each step along a word, the probability of a blank (column 0) and of each letter."""

    probabilities: Array  # (steps, 1 + len(letters))
    letters: str

    @classmethod
    def folded(cls, probabilities: Array, plain: list[str]) -> Lattice:
        """Adds up the classes that have one plain letter. Those that have none are blanks."""
        letters = {letter: column for column, letter in enumerate(sorted(set(plain)))}
        columns = np.array([letters[letter] for letter in plain])
        sums = probabilities @ np.eye(len(letters), dtype=np.float32)[columns]
        return cls(sums, "".join(letters))

    def probability(self, letters: str) -> float:
        codes = [self.letters.find(letter) + 1 for letter in letters]
        return _ctc_probability(self.probabilities, np.array(codes, np.int64)) if all(codes) else 0


@dataclass(frozen=True)
class Paths:
    """In place of a lattice: the probabilities of a word graph's best paths."""

    by_letters: dict[str, float]

    def probability(self, letters: str) -> float:
        return self.by_letters.get(letters, 0.0)


@dataclass(frozen=True)
class Option:
    """One way to read a word."""

    text: str
    prior: float  # the language's preference for it, in nats


@dataclass(frozen=True)
class Reading:
    """What a reader made of one view of one word."""

    lattice: Lattice | Paths
    options: dict[str, Option]  # by their letters, the best first
    confidence: float  # that the best option's letters and digits are right
    span: tuple[float, float] = (0.0, 1.0)  # the share of the quad's length that it takes up
    _scores: dict[str, float] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(
        cls, lattice: Lattice | Paths, options: dict[str, Option], span: tuple[float, float]
    ) -> Reading:
        """Ranks the options by the lattice and their priors."""
        seen = {letters: lattice.probability(letters) for letters in options}
        weights = {letters: p * math.exp(options[letters].prior) for letters, p in seen.items()}
        ranked = sorted(options, key=lambda letters: -weights[letters])
        elsewhere = max(1 - sum(seen.values()), 0)
        confidence = weights[ranked[0]] / (sum(weights.values()) + elsewhere + TINY)
        return cls(lattice, {letters: options[letters] for letters in ranked}, confidence, span)

    @property
    def letters(self) -> str:
        return next(iter(self.options))

    @property
    def text(self) -> str:
        return self.options[self.letters].text

    def log_probability(self, letters: str) -> float:
        if letters not in self._scores:
            self._scores[letters] = math.log(self.lattice.probability(letters) + TINY)
        return self._scores[letters]


def joint_confidence(readings: list[Reading]) -> float:
    return math.prod(reading.confidence for reading in readings) if readings else 0.0
