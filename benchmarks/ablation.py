"""Read F with one part of the default pipeline taken away at a time.

python -m benchmarks.ablation DATA FONTS [VARIANT...]

A variant that changes what the verifier sees gets a verifier fitted to it, to be fair.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from streamtext.engines.guided.proposals import Proposer

from streamtext import api, geometry
from streamtext.engines.guided import component_words
from streamtext.engines.guided.detector import GuidedDetector
from streamtext.engines.guided.strips import Strip
from streamtext.engines.zhu.components import Partitioning, find_components
from streamtext.evaluate.folders import score_folder
from streamtext.geometry import Array
from streamtext.nets.layouts import Evidence, sigmoid
from streamtext.nets.runtime import Network
from streamtext.protocols import Detection
from streamtext.settings import Settings
from streamtext.text.language import Language
from streamtext.track.fusion import Fusion
from streamtext.train import verifier
from streamtext.train.gather import gather
from streamtext.train.loop import Plan
from streamtext.train.material import Material

SETS = ("focused", "incidental", "clips")
FIT_MINUTES = 1.0
SETTINGS = Settings()


class MapAlone(Proposer):
    def strips(self, image: Array, quads: Array) -> list[Strip]:
        return []


class ComponentsAlone(Proposer):
    """With no map to guide it, the partition takes the whole frame."""

    def map_words(self, image: Array, wanted: Array) -> tuple[Array, Array]:
        return geometry.as_quads([]), np.empty(0)

    def strips(self, image: Array, quads: Array) -> list[Strip]:
        return [Strip(find_components(image, Partitioning()), np.eye(3))]


def fitted_verifier(proposer: Proposer, material: Material) -> Network:
    examples = partial(
        verifier.examples, material=material, proposer=proposer, reader=api.build_reader(SETTINGS)
    )
    plan = Plan(FIT_MINUTES, material.work / f"{type(proposer).__name__}.npz")
    network = verifier.fit(*gather(examples, plan, lambda _: None), seed=0)
    return lambda evidence: network(torch.from_numpy(evidence)).detach().numpy()


def reader_confidence(evidence: Array) -> Array:
    return sigmoid(evidence[:, Evidence.READER_LOGIT])


def latest_view_only(fusion: Fusion, detection: Detection) -> None:
    fusion.letters, fusion.text = detection.reading.letters, detection.reading.text
    fusion.confidence = detection.confidence


@contextmanager
def refitted(kind: type[Proposer], material: Material) -> Iterator[None]:
    proposer = kind(api.runtime_for(SETTINGS))
    detector = GuidedDetector(proposer, fitted_verifier(proposer, material))
    with patch.object(api, "build_detector", lambda _: detector):
        yield


@contextmanager
def whole(_: Material) -> Iterator[None]:
    yield


@contextmanager
def no_verification(_: Material) -> Iterator[None]:
    detector = GuidedDetector(Proposer(api.runtime_for(SETTINGS)), reader_confidence)
    with (
        patch.object(api, "build_detector", lambda _: detector),
        patch.object(component_words, "LEAST_SVM_SCORE", -np.inf),
    ):
        yield


@contextmanager
def no_language(material: Material) -> Iterator[None]:
    free = patch.object(Language, "pair_costs", lambda _, kinds: np.zeros((len(kinds),) * 2))
    with free, patch.object(Language, "prior", lambda *_: 0.0), refitted(Proposer, material):
        yield


@contextmanager
def no_fusion(_: Material) -> Iterator[None]:
    with (
        patch.object(Fusion, "add", latest_view_only),
        patch.object(Fusion, "miss", lambda _: None),
    ):
        yield


VARIANTS = {
    "both": whole,
    "map-alone": partial(refitted, MapAlone),
    "components-alone": partial(refitted, ComponentsAlone),
    "no-verification": no_verification,
    "no-language": no_language,
    "no-fusion": no_fusion,
}


def main(data: Path, fonts: Path, names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as work:
        material = Material(data / "train", fonts, Path(work))
        for name in names or VARIANTS:
            with VARIANTS[name](material):
                sets = SETS[-1:] if name == "no-fusion" else SETS
                scores = {
                    s: score_folder(data / "dev" / s, SETTINGS).tallies["read F"] for s in sets
                }
            print(
                f"{name}:",
                ", ".join(f"{s} {tally.f:.3f}" for s, tally in scores.items()),
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
