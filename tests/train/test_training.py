import json
import shutil
from functools import partial
from itertools import count, islice
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import streamtext
from streamtext.nets.alphabet import CLASSES, INDEX
from streamtext.nets.layouts import BELL_CHARACTERS
from streamtext.nets.networks import ComponentClassifier
from streamtext.nets.store import BUNDLED, ModelStore
from streamtext.train import bell, components, loop, reader, svm, zhu
from streamtext.train.material import Material
from streamtext.train.scene_samples import scene_sample
from streamtext.train.word_samples import word_samples
from tests.support import cli, picture, texts, write_picture


@pytest.fixture(scope="module")
def material(tmp_path_factory, fonts):
    data = tmp_path_factory.mktemp("data")
    for name in ("incidental", "signs", "words", "backgrounds"):
        (data / name).mkdir()
    corners = [[125, 83], [195, 83], [195, 109], [125, 109]]
    for i in range(20):
        write_picture(data / f"incidental/{i}.png", "EXIT")
        (data / f"incidental/gt_{i}.txt").write_text(
            ",".join(map(str, np.ravel(corners))) + ",EXIT"
        )
    write_picture(data / "signs/a.png", "EXIT")
    (data / "signs/a.json").write_text(json.dumps([{"polygon": corners, "text": "EXIT"}]))
    write_picture(data / "words/a.png", "EXIT", size=(84, 36))
    (data / "words/gt.txt").write_text('a.png, "EXIT"')
    write_picture(data / "backgrounds/a.png", *[("|o|" * 9, 160, y) for y in range(0, 192, 20)])
    return Material(data, fonts, data / "work")


def test_samples_depend_on_the_seed_alone(material):
    def pixels(seed):
        crops = [sample.crop for sample in islice(word_samples(Random(seed), material), 30)]
        return b"".join(map(bytes, [*crops, scene_sample(Random(seed), material)[0]]))

    assert pixels(1) == pixels(1) != pixels(2)


def test_rendered_words_say_what_their_labels_say(material):
    samples = [s for s in islice(word_samples(Random(0), material), 80) if s.text]
    assert np.mean([streamtext.read_crop(s.crop).text == s.text for s in samples]) > 0.4


def test_an_inexact_label_accepts_any_case_and_punctuation():
    lattice = torch.full((1, 3, CLASSES), -30.0)
    lattice[0, range(3), [INDEX[c] for c in "é.b"]] = 0
    codes, lengths = torch.tensor([INDEX["E"], INDEX["B"]]), torch.tensor([2])
    assert reader.loss(lattice, codes, lengths, torch.tensor([False])) < 0.01
    assert reader.loss(lattice, codes, lengths, torch.tensor([True])) > 5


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


def test_zhu_s_filters_and_bell_s_widths_come_from_the_material(material, monkeypatch):
    monkeypatch.setattr(components, "POOL", components.BATCH)
    monkeypatch.setattr(zhu, "FILTER_PICTURES", 40)
    assert len(zhu.untrained(Random(0), material).filters.unique(dim=0)) == 48
    widths = dict(zip(BELL_CHARACTERS, bell.untrained(Random(0), material).widths, strict=True))
    assert widths["i"] < widths["n"] < widths["m"]


@pytest.mark.parametrize("model", ["map", "reader", "components", "verifier", "zhu", "bell"])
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
    assert model == "verifier" or "EXIT" in texts(found)
