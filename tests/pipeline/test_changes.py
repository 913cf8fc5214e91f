from threading import Event

import cv2
import numpy as np
import pytest

import streamtext
from streamtext import api, geometry
from streamtext.pipeline.area import Area
from streamtext.pipeline.key_frames import CHANGE_LEVELS, KeyFramePicker
from streamtext.settings import Settings
from streamtext.sources.pictures import picture_frame
from tests.support import picture, spans

SIZE = (640, 480)
TOP, BOTTOM = geometry.corners(np.array([[260, 45, 380, 75], [260, 405, 380, 435]]))


def busy(image, i):
    """With a dot that never rests, in a corner."""
    return cv2.circle(image, (30 + 6 * (i % 5), 240), 5, (0, 0, 0), -1)


def searched(images):
    picker = KeyFramePicker(Area())
    picks = [picker.pick(picture_frame(image, i, 0.1)) for i, image in enumerate(images)]
    return [geometry.touching(np.stack([TOP, BOTTOM]), p.searched).tolist() for p in picks if p.key]


def test_only_what_has_changed_lately_is_searched_again():
    words = [("Harbour", 320, 60), ("Station", 320, 420)]
    keys = searched(busy(picture(*words[: 1 + (i >= 24)], size=SIZE), i) for i in range(49))
    assert [keys[k] for k in (0, 7, 8, -1)] == [[1, 1], [0, 0], [0, 1], [0, 0]]


def pan(count, *words):
    """Frames of a camera that turns past a mottled wall, on which the words stand."""
    wall = picture(*words, size=(SIZE[0] + 3 * count, SIZE[1]))
    mottle = np.random.default_rng(0).integers(0, 255, (20, 30, 1), np.uint8).repeat(3, axis=2)
    wall = cv2.addWeighted(wall, 0.6, cv2.resize(mottle, wall.shape[1::-1]), 0.4, 0)
    return [wall[:, 3 * i : 3 * i + SIZE[0]].copy() for i in range(count)]


def test_a_pan_is_searched_whole_on_only_some_key_frames():
    picker = KeyFramePicker(Area())
    picks = [picker.pick(picture_frame(image, i, 0.1)) for i, image in enumerate(pan(30))]
    whole = [i for i, pick in enumerate(picks) if pick.key and np.isinf(pick.searched).any()]
    assert whole == [0, 9, 18, 27]


@pytest.mark.parametrize("first", [11, 20, 29])
def test_a_brief_text_during_a_pan_is_found(first):
    frames = pan(45)
    frames[first : first + 9] = pan(45, ("Harbour", 380, 240))[first : first + 9]
    assert spans(frames) == [("Harbour", first, first + 8)]


def test_words_at_rest_last_while_others_come_and_go():
    def frame(i):
        words = [("Harbour", 320, 60), *[("OK", 320, 420)] * (70 <= i < 80)]
        return busy(picture(*words, size=SIZE), i)

    assert spans(map(frame, range(120))) == [("Harbour", 0, 119), ("OK", 70, 79)]


def test_a_word_that_fades_in_slowly_is_found():
    inks = [(235 - max(i - 60, 0) // 2,) * 3 for i in range(200)]
    frames = (busy(picture(("Harbour", 320, 60), size=SIZE, ink=c), i) for i, c in enumerate(inks))
    assert [(text, last) for text, _, last in spans(frames)] == [("Harbour", 199)]


def test_wanted_boxes_are_in_the_whole_picture_when_a_region_is_set():
    image = picture(("Harbour", 320, 200), ("Station", 320, 420), size=SIZE)
    find, read = api.build_stages(Settings.of(region=(100, 150, 500, 330)))
    ((word,),) = read(image, find(image, np.array([[300, 410, 310, 420]])))
    assert word.reading.text == "Station"


def test_a_word_that_loses_its_end_is_replaced_while_something_else_moves():
    texts = [("OPENING", 320, 60)] * 90 + [("OPEN", 293, 60)] * 90
    frames = (busy(picture(text, size=SIZE), i) for i, text in enumerate(texts))
    assert [text for text, _, _ in spans(frames)] == ["OPEN", "OPENING"]


def test_a_word_that_fades_from_a_still_picture_ends():
    frames = [picture("Harbour", ink=(min(150 + 2 * i, 235),) * 3) for i in range(130)]
    ((text, _, last),) = spans(frames, rate=10)
    assert (text, last < 80) == ("Harbour", True)


def test_a_word_that_goes_on_a_dropped_frame_does_not_linger():
    seen, gone = Event(), Event()

    def camera():
        while not seen.wait(0.02):
            yield picture("Harbour")
        for _ in range(40):
            yield picture()
        gone.set()

    for result in streamtext.stream(camera(), realtime=True):
        if result.words:
            seen.set()
            gone.wait()
    assert not result.words


def test_edges_that_a_codec_has_softened_are_not_searched_again():
    slide = picture("the quick brown fox jumps", size=SIZE)
    softer = cv2.addWeighted(slide, 0.7, cv2.blur(slide, (3, 3)), 0.3, 0)
    assert cv2.norm(slide, softer, cv2.NORM_INF) > CHANGE_LEVELS
    picker = KeyFramePicker(Area())
    picks = [picker.pick(picture_frame(softer if i > 20 else slide, i, 0.1)) for i in range(90)]
    assert [pick.repeat for pick in picks if pick.key] == [False, True]


@pytest.mark.parametrize(("size", "height"), [((1280, 720), 12), ((1920, 1080), 18)])
def test_one_stroke_of_a_small_digit_is_a_change(size, height):
    frames = [picture(f"gate 1{digit}", size=size, height=height) for digit in "38695"]
    picker = KeyFramePicker(Area())
    picks = [picker.pick(picture_frame(frames[i // 5], i, 0.1)) for i in range(25)]
    assert [i for i, pick in enumerate(picks) if pick.key] == [0, 5, 10, 15, 20]
