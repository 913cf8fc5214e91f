"""Zhu 2.2: the probability that each component is a letter."""

import numpy as np

from streamtext.detect.components import Components
from streamtext.geometry import Array
from streamtext.nets.runtime import Network


def classify(network: Network, pictures: list[Components]) -> list[Array]:
    """All channels of all the pictures go through the network together."""
    counts = [len(components.shapes) for components in pictures]
    if not sum(counts):
        return [np.empty(0) for _ in pictures]
    logits = network(np.concatenate([c.shapes for c in pictures]))
    probabilities = np.split(1 / (1 + np.exp(-logits.astype(np.float64))), np.cumsum(counts)[:-1])
    return [p[components.shape] for p, components in zip(probabilities, pictures, strict=True)]
