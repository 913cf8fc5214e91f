"""Turns a network's CTC output into readings, one for each word in the crop."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from streamtext.geometry import Array
from streamtext.read.constraint import Constraint
from streamtext.read.language import Language
from streamtext.read.lattice import Lattice, Reading, letters_of
from streamtext.read.word_graph import best_paths, ctc_graph

PATHS = 8
HOPELESS = 7.0  # nats behind the best path, which no prior makes up
NEGLIGIBLE = 1e-3  # classes that never reach this are left out, which most of 18,000 are
FAINT_SPACE = 0.12
SPACE_INSET = 0.2  # of the steps between two words, by which each box stops short of the cut


class Decoder:
    def __init__(self, characters: Sequence[str], language: Language, chars: str | None) -> None:
        """`characters` are the network's classes after the blank; `chars` limits them."""
        self._characters = ["", *characters]
        self._constraint = Constraint(characters, chars) if chars else None
        self._language = language
        self._kinds = language.kinds(self._characters)
        self._accents = language.accent_costs(self._characters)
        self._spaces = np.array([character.isspace() for character in self._characters])
        self._plain = [letters_of(character)[:1] for character in self._characters]

    def words(self, probabilities: Array) -> list[Reading]:
        """`probabilities` is (steps, classes). A crop with no text gives no reading."""
        best = probabilities.argmax(axis=1)
        clear = self._spaces[best]
        readings = self._split(probabilities, best, clear)
        faint = clear | (probabilities[:, self._spaces].sum(axis=1) > FAINT_SPACE)
        if (faint == clear).all():
            return readings
        # A faint space counts where it turns what is no word into words.
        parts = self._split(probabilities, best, faint)
        before, after = (
            {r.letters: r.options[r.letters].prior for r in rs} for rs in (readings, parts)
        )
        lost, gained = before.keys() - after.keys(), after.keys() - before.keys()
        mended = all(not before[k] for k in lost) and all(after[k] and k.isalpha() for k in gained)
        return parts if mended else readings

    def _split(self, probabilities: Array, best: Array, spaces: Array) -> list[Reading]:
        inked = np.flatnonzero((best > 0) & ~spaces)
        breaks = np.flatnonzero(np.diff(spaces.cumsum()[inked]))
        cuts = [0, *((inked[breaks] + inked[breaks + 1] + 1) // 2).tolist(), len(best)]
        insets = [0, *((inked[breaks + 1] - inked[breaks]) * SPACE_INSET).tolist(), 0]
        if self._constraint:
            probabilities = self._constraint.apply(probabilities)
        readings = (
            self._word(
                probabilities[a:b], ((a + insets[i]) / len(best), (b - insets[i + 1]) / len(best))
            )
            for i, (a, b) in enumerate(pairwise(cuts))
        )
        return [reading for reading in readings if reading.text]

    def _word(self, probabilities: Array, span: tuple[float, float]) -> Reading:
        """The graph proposes; the whole lattice and the word's frequency decide."""
        plausible = (probabilities.max(axis=0) > NEGLIGIBLE) & ~self._spaces
        plausible[0] = True
        classes = np.flatnonzero(plausible)
        steps = np.ascontiguousarray(probabilities[:, classes])
        steps[:, 0] += probabilities[:, self._spaces].sum(axis=1)
        lattice = Lattice.folded(steps, [self._plain[c] for c in classes.tolist()])

        pair_costs = self._language.pair_costs(self._kinds[classes]) + self._accents[classes]
        paths = best_paths(ctc_graph(steps), pair_costs, PATHS)
        symbols = [self._characters[c] for c in classes.tolist()]
        hopeful = (path for path, cost in paths if cost < paths[0][1] + HOPELESS)
        texts = ["".join([symbols[code] for code in path]) for path in hopeful]
        return Reading.of(lattice, self._language.options(texts), span)
