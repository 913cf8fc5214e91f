import importlib.util
import shutil

import numpy as np
import pytest

import streamtext
from streamtext.detect.components import find_components
from streamtext.detect.guided import GuidedDetector, Proposer
from streamtext.nets import runtime
from streamtext.nets.layouts import HOG_SIZE, Evidence
from streamtext.nets.store import BUNDLED, ModelStore
from streamtext.nets.torch_runtime import TorchNetwork
from streamtext.read.language import Language
from streamtext.read.readers import ctc_reader
from tests.support import picture

IMAGE = picture("Gate 12")
INPUTS = {
    "map": IMAGE[None],
    "reader": IMAGE[None, 80:112, 96:224],
    "components": find_components(IMAGE, 8).shapes,
    "svm": np.random.default_rng(0).dirichlet(np.ones(HOG_SIZE), 5).astype(np.float32),
    "verifier": np.random.default_rng(0).random((5, len(Evidence)), np.float32),
}


def in_torch(name):
    return TorchNetwork(ModelStore(), name, "cpu")


@pytest.mark.parametrize("name", INPUTS)
def test_torch_and_openvino_agree(name):
    ours, theirs = (
        runtime.open_runtime(ModelStore(), "cpu", 1)(name)(INPUTS[name]),
        in_torch(name)(INPUTS[name]),
    )
    assert ours.shape == theirs.shape
    assert np.abs(ours - theirs).mean() < 0.03 * np.abs(theirs).mean()  # room for bf16


def test_the_whole_detector_gives_the_same_words_in_torch():
    reader = ctc_reader(in_torch, Language(ModelStore().read("language.safetensors")))
    found = GuidedDetector(Proposer(in_torch), in_torch("verifier")).detect(IMAGE, reader)
    quads = {detection.reading.text: detection.quad for detection in found}
    words = streamtext.spot(IMAGE, device="cpu")
    assert len(words) == 2
    for word in words:
        assert quads[word.text] == pytest.approx(np.array(word.quad), abs=1)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("reader.onnx", "damaged"), ("manifest.json", "damaged"), ("map.onnx", "No such")],
)
def test_missing_or_damaged_weights_are_an_error(tmp_path, name, cause):
    path = shutil.copytree(BUNDLED, tmp_path / "模型 100%") / name
    path.write_bytes(path.read_bytes()[:-9])
    if cause == "No such":
        path.unlink()
    with pytest.raises(streamtext.ModelError, match=f"{name}: {cause}"):
        streamtext.spot(IMAGE, models=path.parent)


def test_the_weights_are_all_in_the_manifest_and_small():
    listed = {name for entry in ModelStore().manifest().values() for name in entry["sha256"]}
    assert listed == {path.name for path in BUNDLED.iterdir()} - {"manifest.json", "README.md"}
    assert sum(len(ModelStore().read(name)) for name in listed) < 30e6


def test_choosing_a_device(monkeypatch, caplog):
    resolve = runtime.resolve_device.__wrapped__
    monkeypatch.setattr(runtime, "driver_has_gpu", lambda: False)
    assert resolve("auto") == "cpu"
    with pytest.raises(streamtext.ModelError, match="no NVIDIA driver"):
        resolve("cuda")
    monkeypatch.setattr(runtime, "driver_has_gpu", lambda: True)
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    assert resolve("auto") == "cpu"
    assert "[gpu]" in caplog.text
