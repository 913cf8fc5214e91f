"""Zhu's partition and classifier on a small window around one of the text map's hints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamtext import geometry
from streamtext.engines.guided.strips import TEXT_HEIGHT, Strip
from streamtext.engines.zhu.classify import classify
from streamtext.engines.zhu.components import Partitioning, find_components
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
        """For the verifier, to which it is a word that both halves found."""
        row = np.zeros(len(Evidence), np.float32)
        row[Evidence.FROM_MAP], row[Evidence.MAP_SCORE] = 1, self.map_score
        row[Evidence.AGREEMENT] = USUAL_AGREEMENT
        row[Evidence.LETTER_PROBABILITY] = self.probability
        row[Evidence.LAYERS] = np.log1p(self.support)
        return row


def cut_window(image: Array, quad: Array, letter_size: float) -> Strip:
    """The quad's components, at the scale that makes `letter_size` pixels a strip's text height."""
    scale = TEXT_HEIGHT / letter_size
    size = round(geometry.widths(quad) * scale), round(geometry.heights(quad) * scale)
    components = find_components(geometry.cut(image, quad, *size), PARTITIONING)
    return Strip(components, geometry.projection(quad, *size))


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
