"""Zhu's partition and classifier on a small window around one of the text map's hints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamtext.engines.guided.strips import Strip, cut_strip
from streamtext.engines.zhu.classify import classify
from streamtext.engines.zhu.components import Partitioning
from streamtext.geometry import Array
from streamtext.nets.layouts import Evidence
from streamtext.nets.runtime import Network

# Conditional clustering needs a row of letters, and would take most of the time.
PARTITIONING = Partitioning(clustering=False)
USUAL_AGREEMENT = 0.8  # the IoU of a word that the map and the components both find


@dataclass(frozen=True)
class LetterWord:
    """A word that the map only hinted at, and whose letters the components gave."""

    quad: Array
    letters: Array  # (n, 4, 2), each upright
    map_score: float
    probability: float  # the mean over its letters
    support: int  # the number of layers that hold it

    def evidence(self) -> Array:
        """The verifier's features, as for a word that both the map and the components found."""
        row = np.zeros(len(Evidence), np.float32)
        row[Evidence.FROM_MAP], row[Evidence.MAP_SCORE] = 1, self.map_score
        row[Evidence.AGREEMENT] = USUAL_AGREEMENT
        row[Evidence.LETTER_PROBABILITY] = self.probability
        row[Evidence.LAYERS] = np.log1p(self.support)
        return row


def cut_window(image: Array, quad: Array, letter_size: float) -> Strip:
    return cut_strip(image, quad, letter_size, PARTITIONING)


def classify_chosen(
    classifier: Network, windows: Sequence[Strip], chosen: Sequence[Array]
) -> list[Array]:
    """The letter probabilities of each window's `chosen` components, in one batch."""
    pictures = []
    for window, indices in zip(windows, chosen, strict=True):
        every = window.components
        used, shape = np.unique(every.shape[indices], return_inverse=True)
        pictures.append(replace(every, shapes=every.shapes[used], shape=shape))
    return classify(classifier, pictures)
