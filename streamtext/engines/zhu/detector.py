"""Zhu et al.'s detector, over the whole frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import group_into_lines
from streamtext.engines.zhu import merge, verify
from streamtext.engines.zhu.classify import letter_scores, rescaled
from streamtext.engines.zhu.components import Components, Partitioning, find_components
from streamtext.engines.zhu.group import Groups, Rules, group
from streamtext.engines.zhu.partition import SMALL
from streamtext.geometry import EVERYWHERE, Array
from streamtext.nets.layouts import ZHU_SIZE
from streamtext.nets.runtime import Runtime
from streamtext.protocols import Detection
from streamtext.settings import AS_PUBLISHED, CHANNELS

MAX_PIXELS = 1280 * 720  # larger pictures are reduced to this
MAX_GROUPS = 2000  # the likeliest; bounds the work on noise
PADDING = 0.04  # text heights; a layer's range cuts into the edge of a stroke


@dataclass(frozen=True)
class Method:
    partitioning: Partitioning
    t: float  # the least score of a letter (3.2)
    rules: Rules
    min_svm_score: float = -0.3  # the paper's -2.8 is on the scale of its own SVM
    scale_from_t: bool = False

    def probabilities(self, scores: Array) -> Array:
        return rescaled(scores, self.t, self.scale_from_t)


PUBLISHED = Method(Partitioning(min_cluster=15, nested=False, shape_size=ZHU_SIZE), 0.0, Rules())
# docs/papers.md says what each departure gains.
FITTED = Method(
    replace(PUBLISHED.partitioning, nested=True),
    t=-0.5,
    rules=Rules(t_p=0.45, t_h1=0.45, reach=1.0, neighbour_reach=0.0),
    scale_from_t=True,
)


def method_of(options: Sequence[str]) -> Method:
    """From the words after `clustering:`."""
    method = PUBLISHED if AS_PUBLISHED in options else FITTED
    channels = tuple(name for name in CHANNELS if name in options) or CHANNELS
    return replace(method, partitioning=replace(method.partitioning, channels=channels))


class Stages(NamedTuple):
    components: Components
    scores: Array  # of the components
    groups: Groups
    svm_scores: Array
    verified: Array  # a mask of the groups
    boxes: Array  # (n, 4)


class ClusteringDetector:
    def __init__(self, runtime: Runtime, method: Method) -> None:
        self._cnn, self._svm, self.method = runtime("zhu"), runtime("svm"), method

    def classified(self, image: Array) -> tuple[Components, Array]:
        components = find_components(image, self.method.partitioning)
        return components, letter_scores(self._cnn, [components])[0]

    def stages(self, components: Components, scores: Array) -> Stages:
        method = self.method
        groups = group(components, method.probabilities(scores), method.rules)
        groups = groups[np.argsort(-groups.letters * groups.probabilities)[:MAX_GROUPS]]
        small = components.layers[groups.layer, SMALL] > 0
        svm_scores = np.full(len(groups), np.inf)  # the small subregions' groups are trusted
        svm_scores[~small] = verify.svm_scores(
            self._svm, verify.describe(components, groups[~small])
        )
        verified = svm_scores > method.min_svm_score
        boxes = merge.merged(groups.boxes[verified], small[verified], svm_scores[verified])
        padding = PADDING * (boxes[:, 3:] - boxes[:, 1:2]) * (-1, -1, 1, 1)
        return Stages(components, scores, groups, svm_scores, verified, boxes + padding)

    def quads(self, image: Array) -> Array:
        """The paper's own result, which has not been read."""
        small, factors = geometry.reduced(image, MAX_PIXELS)
        boxes = self.stages(*self.classified(small)).boxes
        return geometry.as_quads(geometry.corners(boxes) * factors)

    def find_lines(self, image: Array, wanted: Array = EVERYWHERE) -> list[Detection]:
        quads = self.quads(image)
        return group_into_lines(quads, np.ones(len(quads)))
