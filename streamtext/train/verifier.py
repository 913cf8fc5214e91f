"""Fitting the verifier, on photos and fonts that no network was trained on."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

import numpy as np
import torch
from torch.nn import functional

from streamtext import geometry
from streamtext.engines.guided.verifier import evidence_for
from streamtext.engines.line_reading import LineReader
from streamtext.evaluate.labels import Label
from streamtext.evaluate.metrics import excused, read_pairs
from streamtext.geometry import Array
from streamtext.nets.networks import Verifier
from streamtext.protocols import LineDetector, WordReader
from streamtext.train.material import Material, label_quads
from streamtext.train.scene_samples import Scene, add_panel, filmed, placement, rendered_scene, warp

RENDERED_SHARE = 0.55
PANEL_SHARE = 0.6  # of the rendered scenes, or a code would seem no likelier than a misreading
TURNED_SHARE = 0.3  # a steep word has its own reverse as a rival, which takes examples to learn
RENDERED_SIZE = (512, 288)


def _with_parts(scene: Scene) -> Scene:
    """A plate is one label, but it is also read right as the groups between its gaps."""
    picture, labels = scene
    spaced = [label for label in labels if " " in label.text]
    return picture, labels + [Label(w.outline, part) for w in spaced for part in w.text.split()]


def _unseen_scene(rng: Random, material: Material) -> Scene:
    if rng.random() < RENDERED_SHARE:
        scene = rendered_scene(rng, material, RENDERED_SIZE)
        if rng.random() < PANEL_SHARE:
            scene = _with_parts(add_panel(rng, material, scene))
        return filmed(rng, scene)
    photo = rng.choice(material.held_out_photos)
    size = np.array(photo.pixels.shape[1::-1])
    scale = min(rng.uniform(0.8, 1.6), 1400 / size.max())
    matrix = placement(size / 2, size * scale / 2, scale, rng.gauss(0, 0.04), np.eye(2))
    picture = warp(photo.pixels, matrix, (int(size[0] * scale), int(size[1] * scale)), 128)
    scene = picture, [Label(geometry.transform(w.outline, matrix), w.text) for w in photo.labels]
    return filmed(rng, scene) if rng.random() < 0.4 else scene


def _turned(scene: Scene, way: int) -> Scene:
    picture, labels = scene
    size = np.array(picture.shape[1::-1])
    matrix = placement(size / 2, size[::-1] / 2, 1, way * np.pi / 2, np.eye(2))
    turned = [Label(geometry.transform(word.outline, matrix), word.text) for word in labels]
    return warp(picture, matrix, (len(picture), picture.shape[1])), turned


def examples(
    rng: Random, material: Material, detector: LineDetector, reader: WordReader
) -> Iterator[tuple[Array, ...]]:
    """Each candidate's evidence, and whether it is a labelled word read right."""
    material = replace(material, held_out_fonts=True)
    while True:
        picture, labels = _unseen_scene(rng, material)
        if rng.random() < TURNED_SHARE:
            picture, labels = _turned((picture, labels), rng.choice((-1, 1)))
        lines = detector.find_lines(picture)
        if not (candidates := LineReader(reader).candidates(picture, lines)):
            continue
        evidence = evidence_for(lines, candidates, picture.shape[1::-1])
        quads = geometry.as_quads([candidate.quad for candidate in candidates])
        readings = [candidate.reading for candidate in candidates]
        words = label_quads(labels)
        bounds = geometry.bounds(words)
        inside = (bounds[:, :2] > -2) & (bounds[:, 2:] < np.add(picture.shape[1::-1], 2))
        scored = np.array([w.scored and all(i) for w, i in zip(labels, inside, strict=True)], bool)
        texts = [label.text for label, counts in zip(labels, scored, strict=True) if counts]
        right = read_pairs(words[scored], texts, quads, [r.text for r in readings]).sum(axis=0) > 0
        judged = right | ~excused(quads, words[~scored])
        yield evidence[judged], right[judged]


def fit(evidence: Array, answers: Array, seed: int) -> Verifier:
    torch.manual_seed(seed)
    inputs, targets = torch.from_numpy(evidence), torch.from_numpy(answers).float()
    mean, spread = inputs.mean(0), inputs.std(0) + 0.05
    verifier = Verifier()
    optimiser = torch.optim.Adam(verifier.parameters(), 0.01, weight_decay=1.2e-3)
    for _ in range(500):
        optimiser.zero_grad()
        functional.binary_cross_entropy(verifier((inputs - mean) / spread), targets).backward()
        optimiser.step()
    with torch.no_grad():  # the standardisation becomes part of the first layer
        verifier.hidden.weight.div_(spread)
        verifier.hidden.bias.sub_(verifier.hidden.weight @ mean)
    return verifier
