"""Training the component classifier on the strips that the text map proposes."""

from collections.abc import Iterator
from random import Random

import numpy as np
from torch import Tensor
from torch.nn import functional

from streamtext import geometry
from streamtext.detect.partition import LOW
from streamtext.detect.strips import Strip, cut_strips
from streamtext.detect.text_map import decode
from streamtext.evaluate.labels import Label
from streamtext.geometry import Array
from streamtext.nets.runtime import Network
from streamtext.train.material import Material, label_quads
from streamtext.train.scene_samples import scene_sample

BATCH = 256
POOL = 40 * BATCH  # shuffled together, since a scene's components are alike
UNKNOWN = -1


def labelled_strips(
    rng: Random, material: Material, text_map: Network
) -> Iterator[tuple[list[Strip], list[Label]]]:
    """The map's strips, false alarms among them, and one strip from a random place."""
    while True:
        picture, labels = scene_sample(rng, material)
        quads, _ = decode(text_map(picture[None])[0])
        x, y, height = rng.uniform(0, 180), rng.uniform(0, 220), rng.uniform(12, 50)
        anywhere = geometry.box(x, y, x + 3 * height, y + height)
        yield cut_strips(picture, geometry.as_quads([*quads, anywhere])), labels


def letter_labels(strip: Strip, labels: list[Label]) -> Array:
    """For each component, 1 if it is a letter, 0 if not, or UNKNOWN.

    Words are labelled and letters are not. A letter lies inside a word, is a fair part of its
    height, and has the polarity of most of that word's components: the rest are holes.
    """
    components = strip.components
    answers = np.zeros(len(components.boxes))
    to_strip = np.linalg.inv(strip.to_picture)
    quads = geometry.transform(label_quads(labels), to_strip)
    boxes = components.boxes
    sizes = boxes[:, 2:] - boxes[:, :2]
    dark = components.layers[components.layer, LOW] == 0
    channel = components.layer_channel[components.layer]
    for label, quad in zip(labels, quads, strict=True):
        word = geometry.bounds(quad)
        shared = (np.minimum(boxes[:, 2:], word[2:]) - np.maximum(boxes[:, :2], word[:2])).clip(0)
        inside = shared.prod(axis=1) / sizes.prod(axis=1)
        answers[(inside > 0.3) & (answers == 0) & (not label.scored)] = UNKNOWN
        tall = sizes[:, 1] > 0.36 * geometry.heights(quad)
        candidates = (inside > 0.75) & tall & label.scored
        vote = np.bincount(channel, candidates * np.where(dark, 1, -1) * sizes.prod(axis=1))
        answers[candidates & (dark == (vote[channel] > 0))] = 1
    return answers


def batches(rng: Random, material: Material, text_map: Network) -> Iterator[tuple[Array, ...]]:
    shapes, answers = [], []
    for strips, labels in labelled_strips(rng, material, text_map):
        for strip in strips:
            first = np.unique(strip.components.shape, return_index=True)[1]
            answer = letter_labels(strip, labels)[first]
            shapes.append(strip.components.shapes[answer != UNKNOWN])
            answers.append(answer[answer != UNKNOWN].astype(np.float32))
        if sum(map(len, answers)) >= POOL:
            inputs, targets = np.concatenate(shapes), np.concatenate(answers)
            order = np.random.default_rng(rng.getrandbits(32)).permutation(len(inputs))
            for batch in order[:POOL].reshape(-1, BATCH):
                yield inputs[batch], targets[batch]
            shapes, answers = [], []


def loss(output: Tensor, answers: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(output, answers)
