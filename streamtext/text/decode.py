"""Turns a network's CTC output into readings, one for each word in the crop."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from streamtext.geometry import Array
from streamtext.nets.alphabet import letters_of
from streamtext.text.constraint import Constraint
from streamtext.text.language import Language
from streamtext.text.lattice import Lattice, Reading
from streamtext.text.signs import with_signs
from streamtext.text.spaces import MIN_SPACE, spaces_between
from streamtext.text.word_graph import best_paths, ctc_graph

PATHS = 8
MAX_COST_GAP = 7.0  # nats behind the best path, which no prior makes up
NEGLIGIBLE = 1e-3  # classes that never reach this are left out, which most of 18,000 are
LETTER_REACH = 0.7  # of the letters' pitch, by which a word's ink runs past its outer steps
CARET = re.compile(r"(?<=.)\|$")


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
        inked = np.flatnonzero((best > 0) & ~self._spaces[best])
        if not len(inked):
            return []
        breaks = self._breaks(probabilities, best, inked)
        firsts, lasts = inked[np.r_[0, breaks + 1]], inked[np.r_[breaks, -1]] + 1
        cuts = np.r_[0, (lasts[:-1] + firsts[1:]) // 2, len(best)]
        letters = inked[np.diff(best, prepend=0)[inked] != 0]
        reach = LETTER_REACH * np.median(np.diff(letters)) if len(letters) > 1 else len(best) / 3
        starts = np.maximum(firsts + 0.5 - reach, cuts[:-1]) / len(best)
        ends = np.minimum(lasts - 0.5 + reach, cuts[1:]) / len(best)
        if self._constraint:
            probabilities = self._constraint.apply(probabilities)
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        pieces = np.split(probabilities, cuts[1:-1])
        readings = map(self._word, pieces, spans, strict=True)
        return with_signs([reading for reading in readings if reading.text])

    def _breaks(self, probabilities: Array, best: Array, inked: Array) -> Array:
        """The indices of the `inked` steps after which a word ends."""
        spaces = probabilities[:, self._spaces].sum(axis=1)
        spaces[inked] = 0
        if len(inked) < 2 or spaces[inked[0] : inked[-1]].sum() <= MIN_SPACE:
            return inked[:0]
        unspaced = np.log1p(-spaces.clip(0, 0.9999)).cumsum()
        chances = -np.expm1(np.diff(unspaced[inked]))
        possible = np.flatnonzero(chances > MIN_SPACE)
        fresh = np.where(np.diff(best, prepend=0), best, 0)  # a letter may last several steps
        symbols = [self._characters[c] for c in fresh[inked].tolist()]
        ends = pairwise([0, *(possible + 1).tolist(), len(inked)])
        pieces = ["".join(symbols[a:b]) for a, b in ends]
        return possible[spaces_between(pieces, chances[possible], self._language)]

    def _word(self, probabilities: Array, span: tuple[float, float]) -> Reading:
        """Ranks the word graph's best paths by their CTC probability and the word prior."""
        plausible = (probabilities.max(axis=0) > NEGLIGIBLE) & ~self._spaces
        plausible[0] = True
        classes = np.flatnonzero(plausible)
        steps = np.ascontiguousarray(probabilities[:, classes])
        steps[:, 0] += probabilities[:, self._spaces].sum(axis=1)
        lattice = Lattice.folded(steps, [self._plain[c] for c in classes.tolist()])

        pair_costs = self._language.pair_costs(self._kinds[classes]) + self._accents[classes]
        paths = best_paths(ctc_graph(steps), pair_costs, PATHS)
        symbols = [self._characters[c] for c in classes.tolist()]
        contenders = [
            (cost, CARET.sub("", "".join([symbols[code] for code in path])))
            for path, cost in paths
            if cost < paths[0][1] + MAX_COST_GAP
        ]
        if not all(text.isascii() for _, text in contenders):
            contenders.sort(key=lambda entry: entry[0] + self._language.spelling_cost(entry[1]))
        texts = [text for _, text in contenders]
        reading = Reading.of(lattice, self._language.options(texts), span)
        if reading.letters:
            return reading
        # The folded lattice counts signs as blanks, so a lone sign is scored by its own peak.
        return replace(reading, confidence=reading.confidence * float(steps[:, 1:].max(initial=0)))
