"""Fitting the SVM that verifies groups by their HOG."""

from collections.abc import Iterator
from random import Random

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.svm import LinearSVC

from streamtext import geometry
from streamtext.engines.guided.component_words import candidate_groups
from streamtext.engines.zhu.verify import describe
from streamtext.errors import DataError
from streamtext.geometry import Array
from streamtext.nets.networks import HogSvm
from streamtext.nets.runtime import Runtime
from streamtext.train.components import labelled_strips
from streamtext.train.material import Material, label_quads

MAX_PER_CLASS = 15_000


def examples(rng: Random, material: Material, runtime: Runtime) -> Iterator[tuple[Array, ...]]:
    """Windows of the groups that lie within a word, and of those that touch none."""
    classifier = runtime("components")
    for strips, labels in labelled_strips(rng, material, runtime("map")):
        words = label_quads(labels)
        scored = np.array([label.scored for label in labels], bool)
        for strip, groups in zip(strips, candidate_groups(classifier, strips), strict=True):
            quads = strip.quads(groups.boxes)
            inside = geometry.intersections(quads, words) / geometry.areas(quads)[:, None]
            for windows, shares in zip(describe(strip.components, groups), inside, strict=True):
                is_text = shares[scored].sum() > 0.75
                if is_text or shares.sum() < 0.2:
                    yield windows, np.full(len(windows), is_text)


def fit(descriptors: Array, answers: Array, seed: int) -> HogSvm:
    """A linear SVM in the kernel's space of a few cluster centres (Nystrom's method)."""
    rng = np.random.default_rng(seed)
    classes = [rng.permutation(np.flatnonzero(answers == a))[:MAX_PER_CLASS] for a in (0, 1)]
    if min(map(len, classes)) < HogSvm.BASIS:
        raise DataError("too few examples to fit the SVM; give it more minutes")
    means = KMeans(HogSvm.BASIS // 2, n_init=1, max_iter=20, random_state=seed)
    basis = np.concatenate([means.fit(descriptors[rows]).cluster_centers_ for rows in classes])
    chosen = np.concatenate(classes)
    svm = HogSvm().requires_grad_(False)
    svm.basis.copy_(torch.from_numpy(basis))
    svm.gamma.fill_(0.5 / descriptors[chosen].var(axis=0).sum())
    values, vectors = np.linalg.eigh(svm.kernel(svm.basis).double().numpy())
    whiten = vectors / np.sqrt(values.clip(1e-3))
    features = svm.kernel(torch.from_numpy(descriptors[chosen])).numpy() @ whiten
    linear = LinearSVC(class_weight="balanced", dual=False).fit(features, answers[chosen])
    svm.head.weight.copy_(torch.from_numpy(linear.coef_ @ whiten.T))
    svm.head.bias.copy_(torch.from_numpy(linear.intercept_))
    return svm
