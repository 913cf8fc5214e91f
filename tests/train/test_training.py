import shutil
from functools import partial
from itertools import count, islice
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import streamtext
from streamtext import api
from streamtext.evaluate.metrics import comparable
from streamtext.nets.alphabet import CHARACTERS, CLASSES, INDEX, alphabet_of
from streamtext.nets.layouts import BELL_CHARACTERS, Evidence, sigmoid
from streamtext.nets.networks import ComponentClassifier
from streamtext.nets.store import BUNDLED, ModelStore
from streamtext.settings import Settings
from streamtext.train import bell, components, loop, reader, svm, verifier, zhu
from streamtext.train.crops import Match, Sample
from streamtext.train.scene_samples import scene_sample
from streamtext.train.word_samples import rendered_word
from tests.support import cli, picture, texts


def test_samples_depend_on_the_seed_alone(material):
    def pixels(seed):
        crops = [sample.crop for sample in islice(reader.samples(Random(seed), material), 30)]
        return b"".join(map(bytes, [*crops, scene_sample(Random(seed), material)[0]]))

    assert pixels(1) == pixels(1) != pixels(2)


def test_rendered_words_say_what_their_labels_say(material):
    rng = Random(0)
    samples = [s for _ in range(80) if (s := rendered_word(rng, material)) and s.text]
    pairs = [(streamtext.read_crop(s.crop), s.text) for s in samples]
    # Some are hard on purpose. Where the reader is sure, a difference is a wrong label.
    sure = [comparable(read.text) == comparable(label) for read, label in pairs if read[1] > 0.9]
    assert len(sure) > len(pairs) / 2
    assert np.mean(sure) > 0.97


@pytest.mark.parametrize(
    ("reading", "label", "accepting"),
    [
        ("é. b", "é. b", set(Match)),
        ("é. b", "É.B", {Match.SIGNS, Match.LETTERS}),
        ("é. b", "ÉB", {Match.LETTERS}),
        ("é", "e", set()),
        ("O-1", "01", {Match.PLATE}),
    ],
)
def test_a_label_accepts_the_readings_that_match_it(reading, label, accepting):
    lattice = torch.full((1, len(reading), CLASSES), -30.0)
    lattice[0, range(len(reading)), [INDEX[c] for c in reading]] = 0
    for match in Match:
        codes = torch.tensor([reader.encode(Sample(np.zeros(0), label, match))])
        loss = reader.loss(lattice, codes, torch.tensor([codes.shape[1]]), torch.tensor([match]))
        assert loss < 0.01 if match in accepting else loss > 3


def test_training_learns_and_resumes_from_its_checkpoint(tmp_path, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=partial(next, count(0, 0.01))))
    answers = np.arange(16, dtype=np.float32) % 2
    shapes = np.broadcast_to(answers[:, None, None, None] * 255, (16, 24, 24, 2)).astype(np.uint8)

    def train(minutes):
        plan = loop.Plan(minutes, tmp_path / "a.pt")
        return loop.fit(
            ComponentClassifier(),
            lambda _: iter(lambda: (shapes, answers), 0),
            components.loss,
            plan,
            print,
        )

    _, steps = train(0.02)
    network, same = train(0.02)
    assert same == steps < train(0.04)[1]
    logits = train(0.04)[0](torch.from_numpy(shapes))
    assert logits[1] > logits[0]
    assert not network.training


def test_the_svm_separates_what_a_line_cannot():
    points = np.random.default_rng(0).normal(size=(1200, 180)).astype(np.float32) * (
        [1, 1] + [0.01] * 178
    )
    points = points.astype(np.float32)
    inner = np.hypot(points[:, 0], points[:, 1]) < 1.1
    assert (
        (svm.fit(points, inner, 0)(torch.from_numpy(points)).numpy() > 0) == inner
    ).mean() > 0.95


def test_the_verifier_s_confidence_is_the_share_that_is_right():
    rng = np.random.default_rng(0)
    evidence = rng.normal(5, 3, (13_000, len(Evidence))).astype(np.float32)
    chances = sigmoid((evidence[:, Evidence.READER_LOGIT] - evidence[:, Evidence.MAP_SCORE]) / 2)
    fitted = verifier.fit(evidence[1000:], rng.random(12_000) < chances[1000:], 0)
    given = fitted(torch.from_numpy(evidence[:1000])).detach().numpy()
    assert np.abs(given - chances[:1000]).mean() < 0.1


def test_the_verifier_s_examples_tell_right_words_from_wrong_ones(material):
    settings = Settings()
    stages = api.build_detector(settings), api.build_reader(settings)
    examples = islice(verifier.examples(Random(0), material, *stages), 12)
    evidence, right = map(np.concatenate, zip(*examples, strict=True))
    confidence = api.runtime_for(settings)("verifier")(evidence)
    assert confidence[right].mean() > 0.7 > 0.4 > confidence[~right].mean()


def test_zhu_s_filters_and_bell_s_widths_come_from_the_material(material, monkeypatch):
    monkeypatch.setattr(components, "POOL", components.BATCH)
    monkeypatch.setattr(zhu, "FILTER_PICTURES", 40)
    assert len(zhu.untrained(Random(0), material).filters.unique(dim=0)) == 48
    widths = dict(zip(BELL_CHARACTERS, bell.untrained(Random(0), material).widths, strict=True))
    assert widths["i"] < widths["n"] < widths["m"]


@pytest.mark.parametrize("model", ["map", "components", "verifier", "zhu", "bell"])
def test_the_command_writes_weights_that_load(material, tmp_path, model, monkeypatch):
    monkeypatch.setattr(components, "POOL", components.BATCH)
    folder = shutil.copytree(BUNDLED, tmp_path / "models")
    places = (
        "--data",
        material.data,
        "--fonts",
        material.font_folder,
        "--work",
        tmp_path,
        "--models",
        folder,
    )
    assert cli("train", model, "--minutes", 0.01, "--device", "cpu", *places).exit_code == 0
    assert ModelStore(folder).read(f"{model}.onnx") != ModelStore().read(f"{model}.onnx")
    found = streamtext.spot(picture("EXIT"), models=folder, min_confidence=0)
    assert texts(found) == ["EXIT"]


def test_a_folder_of_version_0_1_still_reads_and_training_converts_it(
    material, models_0_1, tmp_path
):
    crop = picture("EXIT", size=(96, 36))
    assert streamtext.read_crop(crop, models=models_0_1).text == "EXIT"
    folder = shutil.copytree(models_0_1, tmp_path / "models")
    places = "--data", material.data, "--fonts", material.font_folder, "--models", folder
    done = cli(
        "train", "reader", "--minutes", 0.001, "--device", "cpu", "--work", tmp_path, *places
    )
    assert done.exit_code == 0
    assert alphabet_of(ModelStore(folder)) == CHARACTERS
    assert streamtext.read_crop(crop, models=folder).text == "EXIT"
