"""Fails when reading gets worse. Each floor is about two words under what was measured."""

import shutil
from pathlib import Path
from random import Random

import cv2
import matplotlib
import numpy as np
import pytest

import streamtext
from benchmarks.hard_cases import CASES, render
from streamtext.evaluate.metrics import Comparison, Tally
from streamtext.overlay.lettering import BUNDLED
from streamtext.train.material import Material

FACES = ("DejaVuSans", "DejaVuSerif-Bold", "DejaVuSansMono", "STIXGeneral", "STIXGeneralItalic")
FLOORS = {"slants up to 45°": 0.9, "turned by 90°": 0.9, "12 pixels high": 0.81}


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    data, faces = tmp_path_factory.mktemp("scenes"), Path(matplotlib.get_data_path(), "fonts/ttf")
    for folder in ("backgrounds", "fonts/lato"):
        (data / folder).mkdir(parents=True)
    for font in (BUNDLED, *(faces / f"{name}.ttf" for name in FACES)):
        shutil.copy(font, data / "fonts/lato")
    blobs = np.random.default_rng(0).integers(0, 255, (30, 50, 3), np.uint8)
    cv2.imwrite(str(data / "backgrounds/a.png"), cv2.resize(blobs, (1280, 720)))
    return Material(data, data / "fonts", data / "work")


@pytest.mark.parametrize("case", FLOORS)
def test_read_f_on_rendered_scenes(material, case):
    rng = Random(case)
    scenes = (render(rng, material, CASES[case]) for _ in range(8))
    total = sum((Comparison(t, streamtext.spot(p), read=True).tally for p, t in scenes), Tally())
    assert total.labelled > 30
    assert total.f >= FLOORS[case]
