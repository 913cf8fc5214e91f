"""Zhu's stages in order, from partitioned strips to verified words."""

from dataclasses import dataclass

import numpy as np

from streamtext import geometry
from streamtext.engines.guided import merge
from streamtext.engines.guided.strips import Strip
from streamtext.engines.zhu import verify
from streamtext.engines.zhu.classify import classify
from streamtext.engines.zhu.group import Groups, Rules, group
from streamtext.geometry import Array
from streamtext.nets.runtime import Network

# Looser than the paper's where stretched channels and descenders would break a word.
RULES = Rules(
    t=0.4,
    t_p=0.6,
    t_color=70.0,
    t_occp=3.5,
    t_h1=0.45,
    t_h2=0.75,
    reach=1.5,
    solid=2.0,
    neighbour_reach=0.0,
)
MIN_SVM_SCORE = -0.6


@dataclass(frozen=True)
class ComponentWords:
    quads: Array
    probabilities: Array
    svm_scores: Array
    support: Array


def candidate_groups(classifier: Network, strips: list[Strip]) -> list[Groups]:
    probabilities = classify(classifier, [strip.components for strip in strips])
    return [
        merge.average_copies(group(strip.components, letters, RULES))
        for strip, letters in zip(strips, probabilities, strict=True)
    ]


def find_words(classifier: Network, svm: Network, strips: list[Strip]) -> ComponentWords:
    candidates = list(zip(strips, candidate_groups(classifier, strips), strict=True))
    described = [
        d for strip, groups in candidates for d in verify.describe(strip.components, groups)
    ]
    scores = verify.svm_scores(svm, described)
    found = [(geometry.as_quads([]), np.empty(0), np.empty(0), np.empty(0))]
    for strip, groups in candidates:
        own, scores = scores[: len(groups)], scores[len(groups) :]
        verified = np.flatnonzero(own > MIN_SVM_SCORE)
        if len(verified):
            best = verified[merge.choose(groups[verified])]
            words = groups[best]
            found.append((strip.quads(words.boxes), words.probabilities, own[best], words.support))
    return ComponentWords(*map(np.concatenate, zip(*found, strict=True)))
