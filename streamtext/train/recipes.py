"""How each model is rebuilt."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from random import Random

import torch
from torch import Tensor, nn

from streamtext.engines.guided.detector import GuidedDetector
from streamtext.engines.guided.reader import ctc_reader
from streamtext.geometry import Array
from streamtext.nets.alphabet import CHARACTERS, alphabet_of
from streamtext.nets.networks import NETWORKS, Reader
from streamtext.nets.runtime import Runtime, open_runtime, resolve_device
from streamtext.nets.store import ModelStore
from streamtext.nets.torch_runtime import load_network
from streamtext.text.language import Language
from streamtext.train import bell, components, language, reader, svm, text_map, verifier, zhu
from streamtext.train.augment import recoloured
from streamtext.train.export import export
from streamtext.train.gather import gather
from streamtext.train.growth import with_present_alphabet
from streamtext.train.loop import LEARNING_RATE, Batches, Plan, fit
from streamtext.train.material import Material
from streamtext.train.replay import Augment

RANGE_BATCHES = 16  # from which an 8-bit network learns its ranges


@dataclass(frozen=True)
class Job:
    model: str
    material: Material
    store: ModelStore
    minutes: float
    seed: int
    device: str
    loaders: int
    fresh: bool  # start from random weights even if the store has some
    report: Callable[[str], None]
    rate: float = LEARNING_RATE

    def run(self) -> None:
        self.material.work.mkdir(parents=True, exist_ok=True)
        if self.model == "language":
            language.build(self.store)
        elif self.model == "map":
            scenes = partial(text_map.batches, material=self.material)
            self._descend(scenes, text_map.loss, augment=recoloured)
        elif self.model == "reader":
            reader.mix(self.material)  # renders its sheets once, before any loader starts
            crops = partial(reader.batches, material=self.material)
            self._descend(crops, reader.loss, augment=reader.augment)
        elif self.model == "components":
            self._descend(self._component_batches, components.loss)
        elif self.model == "zhu":
            self._descend(partial(zhu.batches, material=self.material), zhu.loss, zhu.untrained)
        elif self.model == "bell":
            self._descend(partial(bell.batches, material=self.material), bell.loss, bell.untrained)
        elif self.model == "svm":
            self._fit(self._svm_examples, svm.fit, ("map", "components"))
        else:
            upstream = ("map", "components", "svm", "reader")
            self._fit(self._verifier_examples, verifier.fit, upstream)

    def _runtime(self) -> Runtime:
        return open_runtime(self.store, "cpu", workers=1)

    def _component_batches(self, rng: Random) -> Iterator[tuple[Array, ...]]:
        return components.batches(rng, self.material, self._runtime()("map"))

    def _svm_examples(self, rng: Random) -> Iterator[tuple[Array, ...]]:
        return svm.examples(rng, self.material, self._runtime())

    def _verifier_examples(self, rng: Random) -> Iterator[tuple[Array, ...]]:
        words = ctc_reader(
            self._runtime(), self.store, Language(self.store.read("language.safetensors"))
        )
        return verifier.examples(rng, self.material, GuidedDetector(self._runtime()), words)

    def _plan(self, checkpoint: str) -> Plan:
        device = resolve_device(self.device)
        path = self.material.work / checkpoint
        fixed_norms = reader.FIXED_NORMS if self.model == "reader" else 0.0
        return Plan(self.minutes, path, self.seed, device, self.loaders, self.rate, fixed_norms)

    def _descend(
        self,
        batches: Batches,
        loss: Callable[..., Tensor],
        untrained: Callable[[Random, Material], nn.Module] | None = None,
        augment: Augment | None = None,
    ) -> None:
        """`untrained` makes a network that takes some of its numbers from the material."""
        torch.manual_seed(self.seed)
        network, before = NETWORKS[self.model](), 0
        if not self.fresh and (self.store.folder / f"{self.model}.safetensors").exists():
            network = load_network(self.store, self.model)
            before = self.store.manifest()[self.model]["steps"]
            if isinstance(network, Reader):
                network = with_present_alphabet(network, alphabet_of(self.store))
        elif untrained:
            network = untrained(Random(self.seed), self.material)
        plan = self._plan(f"{self.model}.pt")
        network, steps = fit(network, batches, loss, plan, self.report, augment)
        samples = (
            torch.from_numpy(b[0]) for b in islice(batches(Random(self.seed)), RANGE_BATCHES)
        )
        facts = {"alphabet": CHARACTERS} if self.model == "reader" else {}
        export(network, self.model, self.store, samples, steps=before + steps, **facts)
        plan.checkpoint.unlink()

    def _fit(
        self,
        examples: Batches,
        fit_to: Callable[[Array, Array, int], nn.Module],
        upstream: tuple[str, ...],
    ) -> None:
        # Cached examples depend on the weights that made them, so other weights get another file.
        weights = b"".join(self.store.read(f"{name}.onnx") for name in upstream)
        plan = self._plan(f"{self.model}-{hashlib.sha256(weights).hexdigest()[:12]}.npz")
        features, answers = gather(examples, plan, self.report)
        export(fit_to(features, answers, self.seed), self.model, self.store, examples=len(answers))
        plan.checkpoint.unlink()
