"""Training the text map: its targets, batches and loss."""

import math
from collections.abc import Iterator
from random import Random

import cv2
import numpy as np
from torch import Tensor
from torch.nn import functional

from streamtext.evaluate.labels import Label
from streamtext.geometry import Array
from streamtext.jit import kernel
from streamtext.nets.layouts import MAP_END_REACH, MAP_HEIGHTS, MAP_STRIDE, Plane
from streamtext.train.material import Material, edges
from streamtext.train.scene_samples import SIZE, scene_sample, text_height

BATCH = 12
CORE_HALF_HEIGHT = 0.24  # in text heights
CORE_END_INSET = 0.2
TOO_TALL = 1.6 * MAP_HEIGHTS[1]  # taller text is background: a coarser scale finds it

SCORE_WEIGHT, SHAPE_WEIGHT = len(Plane), len(Plane) + 1  # planes that only the targets have


@kernel
def _draw_word(target: Array, axis: Array, heights: Array) -> None:
    """Writes one word's planes, from the points of its centre line and its height at each."""
    steps = axis[1:] - axis[:-1]
    lengths = np.sqrt((steps**2).sum(axis=1)) + 1e-6
    starts, total = np.cumsum(lengths) - lengths, lengths.sum()
    reach = heights.max()
    for row in range(target.shape[1]):
        y = (row + 0.5) * MAP_STRIDE
        if not axis[:, 1].min() - reach < y < axis[:, 1].max() + reach:
            continue
        for column in range(target.shape[2]):
            x = (column + 0.5) * MAP_STRIDE
            nearest, i, t = 1e9, 0, 0.0
            for k in range(len(steps)):
                u = ((x - axis[k, 0]) * steps[k, 0] + (y - axis[k, 1]) * steps[k, 1]) / lengths[
                    k
                ] ** 2
                v = min(max(u, 0.0), 1.0)
                gap = math.hypot(axis[k, 0] + v * steps[k, 0] - x, axis[k, 1] + v * steps[k, 1] - y)
                if gap < nearest:
                    nearest, i, t = gap, k, u
            height = heights[i] + min(max(t, 0.0), 1.0) * (heights[i + 1] - heights[i])
            position = starts[i] + t * lengths[i]
            to_end = min(position, total - position)
            if nearest > max(0.42 * height, 3.0) or to_end < 0:
                continue
            # Soft edges, a cell wide, let the core's outline fall between cells.
            across = (max(CORE_HALF_HEIGHT * height, 2.6) - nearest) / MAP_STRIDE + 0.5
            along = (to_end - min(CORE_END_INSET * height + 0.7, 0.22 * total)) / MAP_STRIDE + 0.5
            core = max(min(across, along, 1.0), 0.0)
            cell = target[:, row, column]
            if core < cell[0]:
                continue
            angle = 2 * math.atan2(steps[i, 1], steps[i, 0])
            cell[0], cell[1] = core, math.log(height)
            cell[2] = (axis[i, 0] + t * steps[i, 0] - x) / height
            cell[3] = (axis[i, 1] + t * steps[i, 1] - y) / height
            cell[4], cell[5] = math.cos(angle), math.sin(angle)
            cell[6] = min(to_end / height, MAP_END_REACH)
            # Small words have few cells, so each of their cells counts for more.
            cell[SCORE_WEIGHT] = min(max(28 / height, 0.6), 2.0)
            cell[SHAPE_WEIGHT] = (0.2 + core) * cell[SCORE_WEIGHT]


def targets(labels: list[Label], size: int = SIZE) -> Array:
    target = np.zeros((len(Plane) + 2, size // MAP_STRIDE, size // MAP_STRIDE), np.float32)
    target[SCORE_WEIGHT] = 1
    taught = []
    for word in labels:
        height = text_height(word.outline) if word.scored else 0
        if MAP_HEIGHTS[0] <= height <= 1.15 * MAP_HEIGHTS[1]:
            taught.append(word)
        elif height < TOO_TALL:
            cells = (word.outline / MAP_STRIDE - 0.5).round().astype(np.int32)
            cv2.fillPoly(target[SCORE_WEIGHT], [cells], (0,))
    for word in taught:
        top, bottom = edges(word.outline.astype(np.float64))
        axis = (top + bottom) / 2
        x, y = np.gradient(axis, axis=0).T
        sides = bottom - top
        heights = np.abs(x * sides[:, 1] - y * sides[:, 0]) / (np.hypot(x, y) + 1e-6)
        _draw_word(target, axis, heights.clip(3))
    return target


def batches(rng: Random, material: Material) -> Iterator[tuple[Array, ...]]:
    while True:
        pictures, labels = zip(*(scene_sample(rng, material) for _ in range(BATCH)), strict=True)
        yield np.stack(pictures), np.stack([targets(words) for words in labels], dtype=np.float16)


def loss(output: Tensor, target: Tensor) -> Tensor:
    target = target.float()
    logit, core = output[:, Plane.SCORE], target[:, Plane.SCORE]
    weight, shape_weight = target[:, SCORE_WEIGHT], target[:, SHAPE_WEIGHT]
    score = logit.sigmoid()
    entropy = functional.binary_cross_entropy_with_logits(logit, core, reduction="none")
    # The focal factor turns training toward the map's own misses and false alarms.
    focal = (entropy * (score - core).abs() * weight).sum() / ((core * weight).sum() + 200)
    dice = 1 - (2 * (score * core * weight).sum() + 1) / (((score**2 + core**2) * weight).sum() + 1)
    errors = functional.smooth_l1_loss(
        output[:, 1:], target[:, 1 : len(Plane)], reduction="none", beta=0.05
    )
    importance = output.new_tensor([1.5, 1.5, 1.5, 0.4, 0.6, 0.6])[:, None, None]
    shape = ((errors * importance).sum(1) * shape_weight).sum() / (shape_weight.sum() + 1)
    return focal + dice + shape
