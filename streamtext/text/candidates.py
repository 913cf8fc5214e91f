"""The likeliest whole texts of a crop, for choosing one that has a required form."""

import heapq
from collections.abc import Sequence

import numpy as np

from streamtext.geometry import Array
from streamtext.text.decode import NEGLIGIBLE
from streamtext.text.lattice import Lattice, Reading
from streamtext.text.word_graph import best_paths, ctc_graph

MAX_TEXTS = 16

type Texts = dict[str, float]  # the probability of each


def lattice_texts(probabilities: Array, characters: str) -> Texts:
    """From (steps, 1 + characters). Unlike a `Reading`, it weighs signs and points too."""
    classes = np.flatnonzero(probabilities[:, 1:].max(axis=0) > NEGLIGIBLE)
    steps = np.ascontiguousarray(probabilities[:, np.r_[0, classes + 1]])
    lattice = Lattice(steps, "".join([characters[c] for c in classes.tolist()]))
    paths = best_paths(ctc_graph(steps), np.zeros((len(classes) + 1,) * 2), MAX_TEXTS)
    texts = ("".join([lattice.letters[code - 1] for code in path]) for path, _ in paths)
    return {text: lattice.probability(text) for text in texts}


def word_texts(words: Sequence[Reading]) -> Texts:
    """From the readings of a line's words."""
    texts = {"": 1.0}
    for word in words:
        best = word.log_probability(word.letters) + word.options[word.letters].prior
        chances = {
            option.text: word.confidence * np.exp(word.log_probability(key) + option.prior - best)
            for key, option in word.options.items()
        }
        longer = {f"{a} {b}".strip(): p * q for a, p in texts.items() for b, q in chances.items()}
        texts = dict(heapq.nlargest(MAX_TEXTS, longer.items(), key=lambda item: item[1]))
    return {text: float(p) for text, p in texts.items()}
