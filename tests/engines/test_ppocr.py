import shutil
from pathlib import Path

import huggingface_hub
import pytest
import yaml

import streamtext
from streamtext.engines.ppocr import model as loader
from streamtext.overlay.lettering import BUNDLED, font_for
from tests.support import picture, texts, tracks

LINE = picture("Leave from gate 12", height=28)


def test_every_detector_works_with_every_reader(ppocr):
    detector, reader = (f"ppocr:{ppocr[role]}" for role in ("det", "rec"))
    for chosen in (
        {"detector": detector},
        {"reader": reader},
        {"detector": detector, "reader": reader},
    ):
        words = streamtext.spot(LINE, **chosen)
        assert texts(words) == ["Leave", "from", "gate", "12"]
        assert [word.quad[0][0] for word in words] == pytest.approx([33, 120, 192, 258], abs=14)
    assert texts(tracks([LINE] * 3, detector=detector, reader=reader, chars="0-9", workers=1)) == [
        "12"
    ]


def test_chinese_is_read(ppocr):
    if (font := font_for("口")) == BUNDLED:
        pytest.skip("no Chinese font is installed")
    chosen = {"detector": f"ppocr:{ppocr['det']}", "reader": f"ppocr:{ppocr['rec']}"}
    assert texts(streamtext.spot(picture("安全出口", font=font), **chosen)) == ["安全出口"]


def test_a_repository_s_files_are_fetched_and_its_yml_gives_the_alphabet(
    ppocr, tmp_path, monkeypatch
):
    folder = tmp_path / "模型 100%: a"
    folder.mkdir()
    shutil.copy(ppocr["rec"], folder / "inference.onnx")
    alphabet = [
        c.swapcase() if c.isascii() else c
        for c in loader.load(f"ppocr:{ppocr['rec']}", "reader", 1).alphabet()
    ]
    (folder / "inference.yml").write_text(
        yaml.dump({"PostProcess": {"character_dict": alphabet}}, Dumper=yaml.CSafeDumper)
    )
    asked = []

    def download(repository, name, local_files_only):
        if local_files_only:
            raise FileNotFoundError
        asked.append((repository, name))
        return str(folder / name)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    crop = picture("gate", size=(80, 40))
    assert streamtext.read_crop(crop, reader="ppocr").text == "GATE"
    assert asked == [("PaddlePaddle/PP-OCRv6_small_rec_onnx", name) for name in loader.FILES]
    assert loader._locate(str(folder), "reader") == Path(folder, "inference.onnx")


def test_a_failed_download_says_what_to_fetch(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(
        streamtext.ModelError, match=r"inference\.onnx.*some/model.*--detector ppocr:FOLDER"
    ):
        streamtext.spot(LINE, detector="ppocr:some/model")


def test_the_wrong_model_is_named(ppocr, tmp_path):
    (tmp_path / "a.onnx").write_text("nothing")
    for path, cause in (
        (ppocr["det"], "not a PP-OCR reader"),
        (tmp_path / "a.onnx", "damaged"),
        (tmp_path, "No such"),
    ):
        with pytest.raises(streamtext.ModelError, match=cause):
            streamtext.read_crop(LINE, reader=f"ppocr:{path}")
