import cv2
import numpy as np
import pytest

import streamtext
from tests.support import picture, spans, tracks, write_video


def test_a_word_keeps_its_id_behind_a_passing_bar():
    frames = [
        cv2.rectangle(picture("Harbour"), (9 * i - 90, 0), (9 * i - 50, 192), (70, 60, 50), -1)
        for i in range(45)
    ]
    assert spans(frames) == [("Harbour", 0, 44)]


def test_times_are_exact_and_the_last_frame_counts(tmp_path):
    frames = [picture(*["Hello"] * (50 <= i < 100), *["End"] * (i == 109)) for i in range(110)]
    hello, end = tracks(write_video(tmp_path / "a.mp4", frames))
    assert (hello.text, hello.start, hello.end) == ("Hello", pytest.approx(2), pytest.approx(4))
    assert (end.text, end.first_frame, end.end) == ("End", 109, pytest.approx(4.4))


def test_a_blink_does_not_split_a_track():
    assert spans([picture(*["Hello"] * (not 12 <= i < 15)) for i in range(30)]) == [
        ("Hello", 0, 29)
    ]


def test_nearly_equal_texts_are_separate_tracks(tmp_path):
    frames = [
        picture(("gate", 110, 96), (number, 175, 96)) for number in ("12", "13") for _ in range(17)
    ]
    assert spans(write_video(tmp_path / "a.mp4", frames)) == [
        ("12", 0, 16),
        ("13", 17, 33),
        ("gate", 0, 33),
    ]


def test_each_second_of_a_clock_is_a_track(tmp_path):
    rng, clock = np.random.default_rng(0), [f"13:25:{second}" for second in (55, 56, 57, 58, 59)]
    frames = [
        picture(t, height=18) + rng.integers(0, 12, (192, 320, 1), np.uint8)
        for t in clock
        for _ in range(12)
    ]
    video = write_video(tmp_path / "a.mp4", frames, rate=12)
    assert spans(video) == [(text, 12 * i, 12 * i + 11) for i, text in enumerate(clock)]


def test_a_short_small_word_in_a_still_1080p_picture_is_found():
    blank, flash = (
        picture(*text, size=(1920, 1080), height=24) for text in ([], [("OK", 1500, 300)])
    )
    assert spans([blank] * 2 + [flash] * 9 + [blank] * 3) == [("OK", 2, 10)]


def test_a_caption_stays_put_over_a_moving_scene():
    scene = cv2.resize(np.random.default_rng(0).integers(0, 110, (12, 40, 3), np.uint8), (640, 192))
    caption = picture("Caption", paper=(0, 0, 0), ink=(255, 255, 255))
    results = list(
        streamtext.stream(np.maximum(scene[:, 4 * i : 4 * i + 320], caption) for i in range(25))
    )
    assert {(word.text, word.track) for r in results for word in r.words} == {("Caption", 1)}
    assert np.ptp([r.words[0].quad[0] for r in results], axis=0).max() < 4


def test_a_new_line_of_like_words_starts_on_its_own_first_frame():
    lines = ("be there the leaves", "traffic be holds", "from gate there")
    frames = [picture(line, height=26) for line in lines for _ in range(20)]
    shown = [result.lines for result in streamtext.stream(frames, rate=10)]
    assert shown == [[line] for line in lines for _ in range(20)]


@pytest.mark.parametrize("texts", [("No!", "No?"), ("2.50", "25.0")])
def test_punctuation_that_changes_the_meaning_starts_a_new_track(texts):
    frames = [picture(text) for text in texts for _ in range(15)]
    assert spans(frames) == [(texts[0], 0, 14), (texts[1], 15, 29)]


@pytest.mark.parametrize(
    "lines",
    [
        ("will noon there be we", "gate to the train be"),
        ("holds leaves train from the", "we leaves from noon be"),
    ],
)
def test_no_word_of_a_subtitle_lingers_in_the_next(lines):
    frames = [picture(line, size=(640, 360), height=26) for line in lines for _ in range(18)]
    shown = [result.lines for result in streamtext.stream(frames, rate=10)]
    assert shown == [[line] for line in lines for _ in range(18)]
