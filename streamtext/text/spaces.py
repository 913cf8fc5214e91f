"""Decides where a crop's spaces are, from the lattice and from which words exist."""

from collections.abc import Sequence

import numpy as np

from streamtext.geometry import Array
from streamtext.nets.alphabet import letters_of
from streamtext.text.language import Language

# Probabilities of a space.
MIN_SPACE = 0.01
LIKELY_SPACE = 0.5  # beyond this, only a known word may run across it
CLEAR_SPACE = 0.98  # beyond this, no word may
LANGUAGE_WEIGHT = 0.5


def spaces_between(pieces: Sequence[str], chances: Array, language: Language) -> list[int]:
    """The likeliest spaces, by their index in `chances`, which has one between each two pieces."""
    odds = np.log(chances / (1 - chances + 1e-9)).tolist()
    best: list[tuple[float, list[int]]] = [(0.0, [])]  # for the pieces so far
    for end in range(1, len(pieces) + 1):
        options, widest = [], 0.0
        for start in range(end - 1, -1, -1):
            score, cuts = best[start]
            text = "".join(pieces[start:end])
            if widest <= LIKELY_SPACE or (text.isalpha() and language.prior(letters_of(text))):
                score += LANGUAGE_WEIGHT * language.log_frequency(text)
                options.append(
                    (score + odds[start - 1], [*cuts, start - 1]) if start else (score, [])
                )
            if start and (widest := max(widest, chances[start - 1])) > CLEAR_SPACE:
                break
        best.append(max(options))
    return best[-1][1]
