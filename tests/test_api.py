import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import streamtext
from streamtext import geometry
from tests.support import SAMPLES, picture, spans, texts, tracks, write_picture


def test_the_sample_picture_is_read_in_reading_order():
    found = texts(streamtext.spot(SAMPLES / "shops.jpg"))
    wanted = ["Market", "Street", "CORNER", "Espresso", "€2.40", "Fresh", "croissants"]
    assert [text for text in found if text in wanted] == wanted
    assert {"Café", "Lumière"} <= set(found)


def test_a_path_an_array_and_a_pil_image_give_the_same_words(tmp_path):
    path = write_picture(tmp_path / "a.png", "Exit 12", ink=(200, 30, 0))
    words = streamtext.spot(path)
    assert texts(words) == ["Exit", "12"]
    assert streamtext.spot(cv2.imread(str(path))) == words == streamtext.spot(Image.open(path))


@pytest.mark.parametrize("degrees", [-90, -40, 0, 40, 90])
def test_a_quad_starts_at_the_top_left_of_turned_text(degrees):
    turn = cv2.getRotationMatrix2D((160, 160), degrees, 1)
    image = cv2.warpAffine(
        picture("Harbour", size=(320, 320)), turn, (320, 320), borderValue=(235,) * 3
    )
    (word,) = streamtext.spot(image)
    assert word.text == "Harbour"
    upright = geometry.transform(np.array(word.quad), cv2.invertAffineTransform(turn))
    assert np.abs(upright - geometry.box(98, 147, 222, 173)).max() < 10


@pytest.mark.parametrize("reader", ["ctc", "graph"])
@pytest.mark.parametrize("detector", ["guided", "clustering", "clustering:published", "hog"])
def test_every_detector_works_with_every_reader(detector, reader):
    chosen = {"detector": detector, "reader": reader}
    frames = [picture(("Harbour", 150 + i, 96)) for i in range(3)]
    assert texts(streamtext.spot(frames[0], **chosen)) == ["Harbour"]
    assert spans(frames, **chosen) == [("Harbour", 0, 2)]
    for shape in ((1, 1), (2, 3000), (3000, 2)):
        assert streamtext.spot(np.zeros(shape, np.uint8), **chosen) == []


def test_text_that_differs_only_in_colour_is_found():
    assert texts(streamtext.spot(picture("STOP", paper=(60, 160, 40), ink=(70, 60, 230)))) == [
        "STOP"
    ]


def test_widely_spaced_letters_are_one_word():
    letters = [(letter, 70 + 45 * i, 96) for i, letter in enumerate("LIVES")]
    assert texts(streamtext.spot(picture(*letters, height=48))) == ["LIVES"]


@pytest.mark.parametrize("shape", [(1, 1), (1, 900, 3), (900, 2, 3), (40, 40, 4)])
def test_odd_pictures_have_no_words(shape):
    noise = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    assert streamtext.spot(noise) == []
    assert tracks([noise, ~noise, noise]) == []


@pytest.mark.parametrize("bad", [np.zeros((4, 4, 3)), np.zeros((0, 4, 3), np.uint8), b"bytes"])
def test_what_is_not_a_picture_is_refused(bad):
    with pytest.raises(streamtext.SourceError, match="a picture is"):
        streamtext.spot(bad)


def test_a_crop_is_read_even_when_it_stands_on_end():
    crop = picture("Station", size=(130, 36))
    assert streamtext.read_crop(crop).text == streamtext.read_crop(np.rot90(crop)).text == "Station"


def test_threads_may_all_make_their_first_call_at_once():
    program = """
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
import openvino
from streamtext import spot
sys.setswitchinterval(1e-6)
together = Barrier(4)
with ThreadPoolExecutor(4) as pool:
    print(len(set(pool.map(lambda p: (together.wait(), *spot(p))[1:], sys.argv[1:] * 4))))
"""
    command = [sys.executable, "-c", program, SAMPLES / "word.jpg"]
    environment = os.environ | {"OPENVINO_TELEMETRY_OPTOUT": "1"}
    for _ in range(3):  # it takes a new process, and ill luck
        assert subprocess.check_output(command, env=environment, timeout=40).strip() == b"1"
