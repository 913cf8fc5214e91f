"""Training the component classifier on the strips that the text map proposes."""

from collections.abc import Iterator
from random import Random

import numpy as np
from torch import Tensor
from torch.nn import functional

from streamtext import geometry
from streamtext.engines.guided.strips import Strip, cut_strips
from streamtext.engines.guided.text_map import decode
from streamtext.evaluate.labels import Label
from streamtext.geometry import Array
from streamtext.nets.runtime import Network
from streamtext.train.material import Material, label_quads
from streamtext.train.scene_samples import scene_sample

BATCH = 256
POOL = 40 * BATCH  # shuffled together, since a scene's components are alike
UNKNOWN = -1

LabelledStrips = Iterator[tuple[list[Strip], list[Label]]]


def labelled_strips(rng: Random, material: Material, text_map: Network) -> LabelledStrips:
    """The map's strips, false alarms among them, and one strip from a random place."""
    while True:
        picture, labels = scene_sample(rng, material)
        quads, _ = decode(text_map(picture[None])[0])
        x, y, height = rng.uniform(0, 180), rng.uniform(0, 220), rng.uniform(12, 50)
        anywhere = geometry.box(x, y, x + 3 * height, y + height)
        yield cut_strips(picture, geometry.as_quads([*quads, anywhere])), labels


def letter_labels(strip: Strip, labels: list[Label]) -> Array:
    """For each component, 1 if it is a letter, 0 if not, or UNKNOWN.

    Words are labelled and letters are not. Letters are the tall components of the layers that
    span most of a word; holes and noise span little of it.
    """
    components = strip.components
    answers = np.zeros(len(components.boxes))
    quads = geometry.transform(label_quads(labels), np.linalg.inv(strip.to_picture))
    boxes, layer = components.boxes, components.layer
    sizes = boxes[:, 2:] - boxes[:, :2]
    for label, quad in zip(labels, quads, strict=True):
        word = geometry.bounds(quad)
        shared = (np.minimum(boxes[:, 2:], word[2:]) - np.maximum(boxes[:, :2], word[:2])).clip(0)
        inside = shared.prod(axis=1) / sizes.prod(axis=1)
        if not label.scored:
            answers[(inside > 0.3) & (answers == 0)] = UNKNOWN
            continue
        tall = (inside > 0.7) & (sizes[:, 1] > 0.4 * geometry.heights(quad))
        visible = min(word[2], components.channels.shape[2]) - max(word[0], 0)
        span = np.bincount(layer, tall * sizes[:, 0])[layer] / max(visible, 1)
        spanning = tall & (span > max(0.4, 0.7 * span.max(initial=0)))
        # Without a layer that holds the word, nothing can be told about its components.
        doubtful = tall & ((span > 0.3) | ~spanning.any())
        answers[doubtful & (answers == 0)] = UNKNOWN
        answers[spanning] = 1
    return answers


def shape_labels(shape: Array, answers: Array) -> Array:
    """A shape is a letter if any of its copies is one."""
    letter, doubtful = (np.bincount(shape, answers == a) > 0 for a in (1, UNKNOWN))
    return np.where(letter, 1, np.where(doubtful, UNKNOWN, 0))


def shuffled(rng: Random, scenes: LabelledStrips, others: float = 1) -> Iterator[tuple[Array, ...]]:
    """Batches of shapes and their answers. Only the share `others` of non-letters is kept."""
    chance = np.random.default_rng(rng.getrandbits(32))
    shapes, answers, count = [], [], 0
    for strips, labels in scenes:
        for strip in strips:
            answer = shape_labels(strip.components.shape, letter_labels(strip, labels))
            kept = (answer == 1) | ((answer == 0) & (chance.random(len(answer)) < others))
            shapes.append(strip.components.shapes[kept])
            answers.append(answer[kept].astype(np.float32))
            count += kept.sum()
        if count >= POOL:
            inputs, targets = np.concatenate(shapes), np.concatenate(answers)
            for batch in chance.permutation(count)[:POOL].reshape(-1, BATCH):
                yield inputs[batch], targets[batch]
            shapes, answers, count = [], [], 0


def batches(rng: Random, material: Material, text_map: Network) -> Iterator[tuple[Array, ...]]:
    return shuffled(rng, labelled_strips(rng, material, text_map))


def loss(output: Tensor, answers: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(output, answers)
