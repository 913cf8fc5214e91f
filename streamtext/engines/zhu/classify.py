"""Zhu 2.2: the probability that each component is a letter."""

import numpy as np

from streamtext.engines.zhu.components import Components
from streamtext.geometry import Array
from streamtext.nets.layouts import sigmoid
from streamtext.nets.runtime import Network
from streamtext.timing import stage


@stage("classify")
def letter_scores(network: Network, pictures: list[Components]) -> list[Array]:
    """All channels of all the pictures go through the network together."""
    counts = [len(components.shapes) for components in pictures]
    if not sum(counts):
        return [np.empty(0) for _ in pictures]
    scores = network(np.concatenate([c.shapes for c in pictures])).astype(np.float64)
    parts = np.split(scores, np.cumsum(counts)[:-1])
    return [part[components.shape] for part, components in zip(parts, pictures, strict=True)]


def classify(network: Network, pictures: list[Components]) -> list[Array]:
    """Probabilities, from a network whose scores are logits."""
    return [sigmoid(logits) for logits in letter_scores(network, pictures)]


def rescaled(scores: Array, t: float, from_t: bool = False) -> Array:
    """Eq. 2: the scores above T spread from 0 to 1, which leaves the others below 0.

    In a clean picture the lowest of them is a good letter, which `from_t` keeps from getting 0.
    """
    candidates = scores[scores > t]
    if not len(candidates):
        return np.full(len(scores), -1.0)
    least = t if from_t else candidates.min()
    return (scores - least) / max(candidates.max() - least, 1e-6)
