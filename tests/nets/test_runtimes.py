import importlib.util
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import streamtext
from streamtext import geometry
from streamtext.engines.bell.hog import hog_cells
from streamtext.engines.guided.detector import GuidedDetector
from streamtext.engines.guided.reader import ctc_reader
from streamtext.engines.guided.verifier import Verifier
from streamtext.engines.line_reading import LineReader
from streamtext.engines.zhu.components import Partitioning, find_components
from streamtext.engines.zhu.detector import FITTED
from streamtext.nets import runtime
from streamtext.nets.batching import Batcher
from streamtext.nets.layouts import HOG_SIZE, Evidence
from streamtext.nets.store import BUNDLED, ModelStore
from streamtext.text.language import Language
from tests.support import picture, wait_until

IMAGE = picture("Gate 12")
INPUTS = {
    "map": IMAGE[None],
    "reader": IMAGE[None, 80:112, 96:224],
    "components": find_components(IMAGE, Partitioning()).shapes,
    "zhu": find_components(IMAGE, FITTED.partitioning).shapes,
    "bell": hog_cells(IMAGE[..., 0].copy())[None],
    "svm": np.random.default_rng(0).dirichlet(np.ones(HOG_SIZE), 5).astype(np.float32),
    "verifier": np.random.default_rng(0).random((5, len(Evidence)), np.float32),
}


def in_torch(half=False):
    return runtime.torch_runtime(ModelStore(), "cpu", half)


@pytest.mark.parametrize("name", INPUTS)
def test_torch_and_openvino_agree(name):
    ours = runtime.open_runtime(ModelStore(), "cpu", 1)(name)(INPUTS[name])
    theirs = in_torch()(name)(INPUTS[name])
    assert ours.shape == theirs.shape
    assert np.abs(ours - theirs).mean() < 0.05 * np.abs(theirs).mean()  # room for 8 bits


@pytest.mark.parametrize("half", [False, True])
def test_the_whole_detector_gives_the_same_words_in_torch(half):
    torch = in_torch(half)
    reader = ctc_reader(torch, ModelStore(), Language(ModelStore().read("language.safetensors")))
    detector, read = GuidedDetector(torch), LineReader(reader, Verifier(torch("verifier")))
    words = streamtext.spot(IMAGE, device="cpu")
    assert len(words) == 2
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(lambda image: read(image, detector.find_lines(image)), [IMAGE] * 3):
            quads = {view.reading.text: view.quad for line in found for view in line}
            for word in words:
                assert quads[word.text] == pytest.approx(np.array(word.quad), abs=1.5)


@pytest.mark.parametrize("zoom", [0.6, 3])
def test_crops_cut_in_torch_are_those_of_opencv(zoom):
    slanted = np.array([[-48, -14], [50, -22], [47, 12], [-45, 16]])
    quads = geometry.as_quads(
        [slanted * zoom + (160, 96), np.add(slanted, (300, 90)), slanted * 2 + 99]
    )
    cut = in_torch().cut
    for image in (IMAGE, ~IMAGE):
        difference = cut(image, quads, 96, 32).numpy() - geometry.cut_all(
            image, quads, 96, 32
        ).astype(int)
        assert np.abs(difference).max() <= 6


@pytest.mark.parametrize("count", [1, 33])
def test_padding_a_batch_changes_no_item_s_output(count):
    shapes = np.resize(INPUTS["components"], (70, *INPUTS["components"].shape[1:]))
    for networks in (in_torch(), runtime.open_runtime(ModelStore(), "cpu", 1)):
        classify = networks("components")
        assert classify(shapes[:count]) == pytest.approx(classify(shapes)[:count], abs=1e-3)


def test_calls_that_arrive_while_the_device_is_busy_share_a_batch():
    busy, runs = threading.Event(), []

    def run(batches):
        runs.append(sorted(map(len, batches)))
        busy.wait(10)
        if batches[0].shape[1] == 9:
            raise MemoryError
        return [batch * 2 for batch in batches]

    batcher = Batcher(run)
    batches = [np.full(shape, shape[0]) for shape in ((1, 4), (2, 4), (3, 9), (4, 4))]
    with ThreadPoolExecutor(4) as pool:
        futures = []
        for batch in batches:
            futures.append(pool.submit(batcher, batch))
            wait_until(lambda: runs and len(batcher._waiting) == len(futures) - 1)
        busy.set()
    assert runs == [[1], [2, 4], [3]]
    assert isinstance(futures[2].exception(), MemoryError)
    assert all(np.array_equal(futures[i].result(), batches[i] * 2) for i in (0, 1, 3))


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
