"""Read F on rendered 720p scenes, in fonts that training never saw.

python -m benchmarks.hard_cases DATA FONTS [SCENES]
"""

import math
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np

from streamtext import api, geometry
from streamtext.evaluate.labels import Label
from streamtext.evaluate.metrics import Comparison, Tally
from streamtext.settings import Settings
from streamtext.train.material import Material, label_quads
from streamtext.train.scene_samples import Scene, placement, warp
from streamtext.train.synth import camera, paint
from streamtext.train.synth.phrases import phrase
from streamtext.train.synth.typeset import Spacing, typeset

SIZE = (1280, 720)
SIGNS = 5  # at most, in a scene


@dataclass(frozen=True)
class Case:
    height: Callable[[Random], float] = lambda rng: rng.uniform(24, 64)
    degrees: Callable[[Random], float] = lambda rng: rng.gauss(0, 2)
    segments: bool = False


CASES = {
    "slants up to 45°": Case(degrees=lambda rng: rng.uniform(-45, 45)),
    "turned by 90°": Case(degrees=lambda rng: rng.choice((-90, 90))),
    "12 pixels high": Case(height=lambda _: 12),
    "half the frame high": Case(height=lambda _: SIZE[1] / 2),
    "seven-segment digits": Case(segments=True),
}


def render(rng: Random, material: Material, case: Case) -> Scene:
    """Words on plain signs, over a photo. Heights are those of each word's ink."""
    picture, labels = material.background(rng, *SIZE), []
    fonts = [f for f in material.fonts.fonts if f.path.name.startswith("DSEG7")]
    panels: list[Label] = []
    for _ in range(40):
        font = rng.choice(fonts) if case.segments else material.fonts.pick(rng)
        if len(labels) == SIGNS or (font.path.name.startswith("DSEG") and not case.segments):
            continue
        block = typeset([phrase(rng, font, 1)], font, Spacing(), margin=0.4)
        rows, columns = block.mask.shape
        height = case.height(rng)
        scale = height / float(geometry.heights(block.quads[0]))
        target = np.array([rng.uniform(0.1, 0.9) * side for side in SIZE])
        angle = math.radians(case.degrees(rng))
        matrix = placement(np.array([columns, rows]) / 2, target, scale, angle, np.eye(2))
        panel = geometry.transform(geometry.box(0, 0, columns, rows), matrix)
        quad = geometry.transform(block.quads[0], matrix)
        crowded = geometry.intersections(panel[None], label_quads(panels)).any()
        short = sum(map(str.isalnum, block.words[0])) < 2
        if crowded or short or (quad < 4).any() or (quad > np.subtract(SIZE, 4)).any():
            continue
        cv2.fillConvexPoly(picture, panel.astype(np.int32), paint.random_colour(rng), cv2.LINE_AA)
        picture = paint.paint(rng, picture, warp(block.mask, matrix, SIZE), height)
        labels.append(Label(quad, block.words[0]))
        panels.append(Label(panel, ""))
    return camera.degrade(rng, picture, blur=1.0), labels


def main(data: Path, fonts: Path, scenes: int) -> None:
    settings = Settings()
    with tempfile.TemporaryDirectory() as work, api.worker_pool(settings) as pool:
        material = Material(data / "train", fonts, Path(work), held_out_fonts=True)
        for name, case in CASES.items():
            rng = Random(name)
            rendered = [render(rng, material, case) for _ in range(scenes)]
            found = pool.map(lambda scene: api.spot_with(scene[0], settings), rendered)
            pairs = zip(rendered, found, strict=True)
            total = sum((Comparison(s[1], words, read=True).tally for s, words in pairs), Tally())
            print(
                f"{name}: read F {total.f:.3f} on {total.labelled} words",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 40)
