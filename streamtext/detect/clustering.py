"""Zhu et al.'s detector, over the whole frame."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.detect import merge, verify
from streamtext.detect.classify import letter_scores, rescaled
from streamtext.detect.components import Components, Partitioning, find_components
from streamtext.detect.detection import Detection
from streamtext.detect.group import Groups, Rules, group
from streamtext.detect.partition import SMALL
from streamtext.detect.pieces import read_boxes
from streamtext.geometry import Array
from streamtext.nets.layouts import ZHU_SIZE
from streamtext.nets.runtime import Runtime
from streamtext.read.readers import Reader

MOST_PIXELS = 1280 * 720  # larger pictures are reduced to this
MOST_GROUPS = 2000  # the likeliest; bounds the work on noise
PADDING = 0.04  # text heights; a layer's range cuts into the edge of a stroke
PARTITIONING = Partitioning(least_cluster=15, nested=False, shape_size=ZHU_SIZE)


@dataclass(frozen=True)
class Method:
    """docs/papers.md gives each departure from the paper, with what it gains."""

    partitioning: Partitioning = PARTITIONING
    t: float = 0.0  # the least score of a letter (3.2)
    rules: Rules = field(default_factory=Rules)
    least_svm_score: float = -0.3
    verify_small: bool = False  # the paper trusts the groups of the small subregions
    published_merge: bool = True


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
        groups = group(components, rescaled(scores, method.t), method.rules)
        groups = groups[np.argsort(-groups.letters * groups.probabilities)[:MOST_GROUPS]]
        if not method.published_merge:
            groups = merge.average_copies(groups)
        small = components.layers[groups.layer, SMALL] > 0
        svm_scores = verify.svm_scores(self._svm, verify.describe(components, groups))
        verified = (svm_scores > method.least_svm_score) | (small & (not method.verify_small))
        words = groups[verified]
        if method.published_merge:
            boxes = merge.as_published(words.boxes, small[verified], svm_scores[verified])
        else:
            boxes = words.boxes[merge.choose(words)]
        padding = PADDING * (boxes[:, 3:] - boxes[:, 1:2]) * (-1, -1, 1, 1)
        return Stages(components, scores, groups, svm_scores, verified, boxes + padding)

    def quads(self, image: Array) -> Array:
        """The paper's own result, which has not been read."""
        small, factors = geometry.reduced(image, MOST_PIXELS)
        boxes = self.stages(*self.classified(small)).boxes
        return geometry.as_quads(geometry.corners(boxes) * factors)

    def detect(self, image: Array, reader: Reader) -> list[Detection]:
        quads = self.quads(image)
        return read_boxes(image, reader, quads, np.ones(len(quads)))
