"""Turns a network's CTC output into readings, one for each word in the crop."""

import math

import numpy as np

from streamtext.geometry import Array
from streamtext.nets.alphabet import plain
from streamtext.read.constraint import Constraint
from streamtext.read.language import Language
from streamtext.read.lattice import TINY, Lattice, Option, Reading, letters_of
from streamtext.read.word_graph import best_paths, ctc_graph

PATHS = 12


class Decoder:
    def __init__(self, characters: str, language: Language, chars: str | None = None) -> None:
        """`characters` are the network's classes after the blank; `chars` limits them."""
        self._constraint = Constraint(characters, chars) if chars else None
        self._characters = characters
        self._language = language
        self._pair_costs = language.pair_costs(characters)
        self._space = characters.index(" ") + 1
        self._letters = "".join(sorted(set(letters_of(characters))))
        columns = [0, *(self._letters.find(plain(c) or " ") + 1 for c in characters)]
        self._plain_order = np.argsort(columns, kind="stable")
        self._plain_starts = np.unique(np.sort(columns), return_index=True)[1]

    def words(self, probabilities: Array) -> list[Reading]:
        """`probabilities` is (steps, classes). A crop with no text gives no reading."""
        best = probabilities.argmax(axis=1)
        spaces = best == self._space
        probabilities = probabilities.copy()
        probabilities[:, 0] += probabilities[:, self._space]
        probabilities[:, self._space] = 0
        if self._constraint:
            probabilities = self._constraint.apply(probabilities)
        inked = np.flatnonzero((best > 0) & ~spaces)
        breaks = np.flatnonzero(np.diff(spaces.cumsum()[inked]))
        cuts = [0, *((inked[breaks] + inked[breaks + 1] + 1) // 2).tolist(), len(best)]
        # The boxes end short of each cut, where the space is.
        inset = (inked[breaks + 1] - inked[breaks]) * 0.2
        starts = np.array(cuts[:-1]) + np.append(0, inset)
        ends = np.array(cuts[1:]) - np.append(inset, 0)
        readings = [
            self._word(probabilities[a:b], (start / len(best), end / len(best)))
            for a, b, start, end in zip(cuts, cuts[1:], starts, ends, strict=False)
        ]
        return [reading for reading in readings if reading.text]

    def _word(self, probabilities: Array, span: tuple[float, float]) -> Reading:
        """The graph proposes; the whole lattice and the word's frequency decide."""
        folded = np.add.reduceat(probabilities[:, self._plain_order], self._plain_starts, axis=1)
        lattice = Lattice(np.ascontiguousarray(folded), self._letters)
        options: dict[str, Option] = {}
        paths = best_paths(ctc_graph(probabilities), self._pair_costs, PATHS)
        texts = ["".join(self._characters[code - 1] for code in path) for path, _ in paths]
        for text in texts + self._language.suggestions(texts[0]):
            if (letters := letters_of(text)) not in options:
                options[letters] = Option(text, self._language.prior(letters))
        seen = {letters: lattice.probability(letters) for letters in options}
        weights = {letters: p * math.exp(options[letters].prior) for letters, p in seen.items()}
        ranked = sorted(options, key=lambda letters: -weights[letters])
        elsewhere = max(1 - sum(seen.values()), 0)
        confidence = weights[ranked[0]] / (sum(weights.values()) + elsewhere + TINY)
        return Reading(lattice, {letters: options[letters] for letters in ranked}, confidence, span)
