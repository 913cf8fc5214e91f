"""Zhu et al.'s experiments, and what each departure from the paper gains.

python -m benchmarks.zhu DATA FONTS [t] [tp] [channels] [departures] [incidental]

These score the detector's own boxes, before any reader sees them.
"""

import sys
import tempfile
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np

from streamtext import api, geometry
from streamtext.engines.zhu.components import Partitioning
from streamtext.engines.zhu.detector import (
    FITTED,
    MAX_PIXELS,
    PUBLISHED,
    ClusteringDetector,
    Method,
    method_of,
)
from streamtext.evaluate.deteval import deteval
from streamtext.evaluate.labels import photo_labels
from streamtext.evaluate.metrics import Comparison, Tally
from streamtext.geometry import Array
from streamtext.records import Word, to_quad
from streamtext.settings import Settings
from streamtext.sources.opening import media_in
from streamtext.train.material import Material
from streamtext.train.scene_samples import warp
from streamtext.train.synth import camera, paint
from streamtext.train.synth.phrases import phrase
from streamtext.train.synth.typeset import Spacing, typeset

SETTINGS = Settings()
SIZE = (480, 360)
SCENES = 150


def detector(method: Method) -> ClusteringDetector:
    return ClusteringDetector(api.runtime_for(SETTINGS), method)


def figures(tally: Tally) -> str:
    return f"P {tally.precision:.3f} R {tally.recall:.3f} F {tally.f:.3f}"


@lru_cache(maxsize=2)
def classified(folder: Path, partitioning: Partitioning) -> list[tuple]:
    def one(path: Path) -> tuple:
        image, factors = geometry.reduced(cv2.imread(str(path)), MAX_PIXELS)
        components, scores = detector(replace(FITTED, partitioning=partitioning)).classified(image)
        labels = photo_labels(path.with_name(f"gt_{path.stem}.txt"))
        return replace(components, shapes=None), scores, factors, labels

    with api.worker_pool(SETTINGS) as pool:
        return list(pool.map(one, media_in(folder)))


def report(name: str, folder: Path, method: Method) -> None:
    by_area, by_iou = Tally(), Tally()
    for components, scores, factors, labels in classified(folder, method.partitioning):
        boxes = detector(method).stages(components, scores).boxes
        quads = geometry.as_quads(geometry.corners(boxes) * factors)
        by_area += deteval(labels, quads)
        by_iou += Comparison(labels, [Word("", 1, to_quad(q)) for q in quads], read=False).tally
    print(f"{name}: DetEval {figures(by_area)}; box {figures(by_iou)}", flush=True)


def lettered_scene(rng: Random, material: Material) -> tuple[Array, Array]:
    """Two lines of text on a photo, and the quads of their letters and digits."""
    font = material.fonts.pick(rng)
    block = typeset([phrase(rng, font, 2), phrase(rng, font, 1)], font, Spacing(letters=0.04))
    scale = min(SIZE[0] / block.mask.shape[1], 1.6) * rng.uniform(0.7, 1)
    matrix = np.array([[scale, 0, 0], [0, scale, rng.uniform(0, 140)]])
    ground = material.background(rng, *SIZE)
    picture = paint.paint(rng, ground, warp(block.mask, matrix, SIZE), 30 * scale)
    boxes = block.letters[[character.isalnum() for character in "".join(block.words)]]
    return camera.degrade(rng, picture, 1.0), geometry.transform(geometry.corners(boxes), matrix)


def sweep_t(material: Material) -> None:
    """3.2. A component is a character if their boxes have an IoU above a half."""
    rng, scenes = Random(0), []
    for _ in range(SCENES):
        picture, letters = lettered_scene(rng, material)
        components, scores = detector(FITTED).classified(picture)
        _, distinct = np.unique(components.shape, return_index=True)
        quads = geometry.corners(components.boxes[distinct])
        scenes.append((geometry.ious(letters, quads) > 0.5, scores[distinct]))
    for t in (-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75):
        total = Tally()
        for hits, scores in scenes:
            kept = hits[:, scores > t]
            found = kept.any(axis=1).sum()
            total += Tally(found, len(hits), kept.shape[1], kept.any(axis=0).sum() - found)
        print(f"T {t}: {figures(total)}", flush=True)


def departures(folder: Path) -> None:
    report("fitted", folder, FITTED)
    report("the paper's T", folder, replace(FITTED, t=PUBLISHED.t))
    for name, value in PUBLISHED.rules._asdict().items():
        if getattr(FITTED.rules, name) != value:
            rules = FITTED.rules._replace(**{name: value})
            report(f"the paper's {name}", folder, replace(FITTED, rules=rules))
    report("the paper's Eq. 2", folder, replace(FITTED, scale_from_t=False))
    report("no verification", folder, replace(FITTED, min_svm_score=-np.inf))
    report("the paper's layers", folder, replace(FITTED, partitioning=PUBLISHED.partitioning))
    report("published", folder, PUBLISHED)


def main(data: Path, fonts: Path, names: list[str]) -> None:
    focused = data / "dev" / "focused"
    names = names or ["t", "tp", "channels", "departures", "incidental"]
    if "t" in names:
        with tempfile.TemporaryDirectory() as work:
            sweep_t(Material(data / "train", fonts, Path(work), held_out_fonts=True))
    if "tp" in names:
        for t_p in np.linspace(0.1, 0.6, 11):
            rules = FITTED.rules._replace(t_p=float(t_p))
            report(f"Tp {t_p:.2f}", focused, replace(FITTED, rules=rules))
    if "departures" in names:
        departures(focused)
    if "channels" in names:
        for channels in ("Y", "Y,Cr,Cb", "Y,a,b", "Cr,Cb,a,b"):
            report(channels, focused, method_of(channels.split(",")))
    if "incidental" in names:
        report("incidental", data / "dev" / "incidental", FITTED)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
