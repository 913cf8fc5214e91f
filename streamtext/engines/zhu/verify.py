"""Zhu 2.4: scores each group by an SVM on the HOG of its pixels near contours."""

import math

import cv2
import numpy as np

from streamtext.engines.zhu.components import Components
from streamtext.engines.zhu.group import Groups
from streamtext.engines.zhu.partition import HIGH, LOW, is_dark
from streamtext.geometry import Array
from streamtext.jit import kernel
from streamtext.nets.layouts import HOG_SIZE
from streamtext.nets.runtime import Network
from streamtext.timing import stage

HEIGHT = 30  # windows are twice as wide, and overlap by half
BINS = 12
BLOCKS = 5  # of 1 to 5 horizontal strips
NEAR_CONTOUR = 3  # pixels (Eq. 3)
ETA = 1.0


@kernel
def _window_descriptors(pixels: Array, near: Array) -> Array:
    descriptors = np.zeros((pixels.shape[1] // HEIGHT - 1, HOG_SIZE), np.float32)
    rows = np.zeros((len(descriptors) + 1, HEIGHT, BINS), np.float32)  # by half window
    for y in range(1, HEIGHT - 1):
        for x in range(1, pixels.shape[1] - 1):
            if near[y, x]:
                dx = (np.float32(pixels[y, x + 1]) - np.float32(pixels[y, x - 1])) / 2
                dy = (np.float32(pixels[y + 1, x]) - np.float32(pixels[y - 1, x])) / 2
                slot = int(math.atan2(dy, dx) * BINS / (2 * math.pi) + BINS + 0.5) % BINS
                rows[x // HEIGHT, y, slot] += math.sqrt(dx * dx + dy * dy)
    for window, descriptor in enumerate(descriptors):
        total = ETA
        for y in range(HEIGHT):
            for slot in range(BINS):
                weight = rows[window, y, slot] + rows[window + 1, y, slot]
                for strips in range(1, BLOCKS + 1):
                    cell = strips * (strips - 1) // 2 + y * strips // HEIGHT
                    descriptor[cell * BINS + slot] += weight
                    total += weight
        for k in range(HOG_SIZE):
            descriptor[k] /= total
    return descriptors


@stage("verify")
def describe(components: Components, groups: Groups) -> list[Array]:
    """Each group's descriptors, (windows, HOG_SIZE), with its ink made light."""
    described = []
    reach = np.ones((2 * NEAR_CONTOUR + 1,) * 2, np.uint8)
    for box, layer in zip(groups.boxes.round().astype(int).tolist(), groups.layer, strict=True):
        left, top, right, bottom = box
        channel = components.channels[components.layer_channel[layer]]
        patch = channel[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2]
        pixels = cv2.resize(patch, (HEIGHT * max(round(patch.shape[1] / len(patch)), 2), HEIGHT))
        low, high = components.layers[layer, [LOW, HIGH]].tolist()
        near = cv2.morphologyEx(cv2.inRange(pixels, low, high), cv2.MORPH_GRADIENT, reach)
        light = ~pixels if is_dark(components.layers[layer]) else pixels
        described.append(_window_descriptors(light, near))
    return described


@stage("verify")
def svm_scores(svm: Network, described: list[Array]) -> Array:
    """Each group's mean score over its windows, with Gaussian weights about the middle."""
    if not described:
        return np.empty(0)
    counts = np.array([len(windows) for windows in described])
    owner = np.repeat(np.arange(len(counts)), counts)
    position = (np.arange(len(owner)) - (counts.cumsum() - counts)[owner] + 0.5) / counts[owner]
    weights = np.exp(-0.5 * ((position - 0.5) / 0.35) ** 2)
    scores = svm(np.concatenate(described))
    return np.bincount(owner, scores * weights) / np.bincount(owner, weights)
