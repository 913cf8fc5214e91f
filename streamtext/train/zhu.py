"""Training Zhu's CNN (2.2): filters by k-means, then the other layers by an SVM's loss."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn import functional

from streamtext import geometry
from streamtext.engines.guided.strips import Strip
from streamtext.engines.zhu.components import find_components
from streamtext.engines.zhu.detector import FITTED
from streamtext.evaluate.labels import UNSCORED
from streamtext.geometry import Array
from streamtext.nets.networks import ZhuCnn
from streamtext.train.components import LabelledStrips, shuffled
from streamtext.train.material import Material, label_quads
from streamtext.train.scene_samples import scene_sample

NON_LETTER_SHARE = 0.6
MAX_SINE = 0.3  # the paper's words lie level, so others are left unlabelled
FILTER_PICTURES = 500  # 4.1
PATCHES_EACH = 8
ZCA_EPSILON = 0.1


def _labelled_frames(rng: Random, material: Material) -> LabelledStrips:
    while True:
        picture, labels = scene_sample(rng, material)
        quads = label_quads(labels)
        steep = np.abs(geometry.along(quads)[:, 1]) > MAX_SINE * geometry.widths(quads)
        labels = [replace(w, text=UNSCORED) if s else w for w, s in zip(labels, steep, strict=True)]
        components = find_components(
            picture, replace(FITTED.partitioning, nested=rng.random() < 0.7)
        )
        yield [Strip(components, np.eye(3))], labels


def batches(rng: Random, material: Material) -> Iterator[tuple[Array, ...]]:
    return shuffled(rng, _labelled_frames(rng, material), NON_LETTER_SHARE)


def untrained(rng: Random, material: Material) -> ZhuCnn:
    """With its first layer learned from contrast-normalised, ZCA-whitened patches of letters."""
    letters = (shape for shapes, answers in batches(rng, material) for shape in shapes[answers > 0])
    pictures = ZhuCnn.grey(torch.from_numpy(np.array([*islice(letters, FILTER_PICTURES)])))
    everywhere = functional.unfold(pictures, ZhuCnn.PATCH).transpose(1, 2).numpy()
    patches = np.concatenate([p[rng.sample(range(len(p)), PATCHES_EACH)] for p in everywhere])
    patches -= patches.mean(axis=1, keepdims=True)
    patches /= np.sqrt(patches.var(axis=1, keepdims=True) + ZhuCnn.MIN_VARIANCE)
    mean = patches.mean(axis=0)
    values, vectors = np.linalg.eigh(np.cov(patches.T))
    whiten = vectors / np.sqrt(values + ZCA_EPSILON) @ vectors.T
    means = KMeans(ZhuCnn.FILTERS, n_init=1, random_state=rng.getrandbits(31))
    centres = means.fit((patches - mean) @ whiten).cluster_centers_
    filters = centres / (np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9) @ whiten
    filters -= filters.mean(axis=1, keepdims=True)  # the same as taking each patch's mean away
    network = ZhuCnn()
    network.filters.copy_(torch.from_numpy(filters).view_as(network.filters))
    network.offsets.copy_(torch.from_numpy(-filters @ mean).view_as(network.offsets))
    return network


def loss(scores: Tensor, answers: Tensor) -> Tensor:
    """The squared hinge."""
    return (1 - scores * (2 * answers - 1)).relu().square().mean()
