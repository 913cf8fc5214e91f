"""Read F of the default detector, and of each of its halves alone.

python -m benchmarks.ablation DATA FONTS [--models DIR] [--variants NAME...] [--sets NAME...]

`lone` and `stacked` are rendered, in fonts that are kept out of training. Every variant keeps the
verifier, which was fitted to the whole detector, so each is also scored at its own best threshold.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import characters
from streamtext import api, geometry
from streamtext.engines.guided.detector import GuidedDetector
from streamtext.engines.guided.strips import Strip
from streamtext.engines.guided.text_map import Boxes, Survey
from streamtext.engines.zhu.components import Partitioning, find_components
from streamtext.evaluate.folders import score_folder
from streamtext.geometry import Array
from streamtext.settings import Settings
from streamtext.train.synth.fonts import FontLibrary

SETS = ("focused", "incidental", *characters.LAYOUTS)
RENDERED = 40  # pictures in a set
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
NOTHING = Boxes(geometry.as_quads([]), np.empty(0))


class MapAlone(GuidedDetector):
    def survey(self, image: Array, wanted: Array) -> Survey:
        return Survey(super().survey(image, wanted).words, NOTHING, NOTHING)

    def strips(self, image: Array, quads: Array) -> list[Strip]:
        return []


class ComponentsAlone(GuidedDetector):
    """With no map to guide it, the partition takes the whole frame."""

    def survey(self, image: Array, wanted: Array) -> Survey:
        return Survey(NOTHING, NOTHING, NOTHING)

    def strips(self, image: Array, quads: Array) -> list[Strip]:
        small, factors = geometry.reduced(image, 1280 * 720)
        return [Strip(find_components(small, Partitioning()), np.diag([*factors, 1]))]


VARIANTS = {"whole": GuidedDetector, "map-alone": MapAlone, "components-alone": ComponentsAlone}


def main(
    data: Path, fonts: Path, models: Path | None, variants: list[str], sets: list[str]
) -> None:
    runtime = api.runtime_for(Settings(models=models))
    faces = [
        font.path
        for font in FontLibrary(fonts, held_out=True).fonts
        if font.upright and font.can_draw("AZ09")
    ]
    photos = sorted((data / "train" / "backgrounds").iterdir())
    with tempfile.TemporaryDirectory() as work:
        for name in sets:
            folder = data / "dev" / name
            if name in characters.LAYOUTS:
                folder = Path(work, name)
                characters.write_set(folder, name, faces, photos, RENDERED)
            for variant in variants:
                settings = Settings.of(detector=VARIANTS[variant](runtime), models=models)
                scores = score_folder(folder, settings)
                best, at = max((scores.at(t)["read F"].f, t) for t in THRESHOLDS)
                usual = scores.tallies["read F"].f
                print(f"{name:11} {variant:17} {usual:.3f}, at best {best:.3f} ({at})", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("fonts", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    main(**vars(parser.parse_args()))
