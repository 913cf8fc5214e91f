"""--pattern, --mirror and --rotate."""

import numpy as np
import pytest

import streamtext
from streamtext.text.pattern import conforming
from tests.support import picture, reading, texts

PLATE = r"[A-Z]{2}\d{2} ?[A-Z]{3}"


@pytest.mark.parametrize(
    ("pattern", "words", "expected"),
    [
        (PLATE, [reading("KXO8"), reading("wpd")], "KX08 WPD"),
        (PLATE, [reading("KX5BWPD", (3, "6", 0.3))], "KX56WPD"),
        (r"[A-Z]{2}\d{4}", [reading("AB"), reading("12-34")], "AB1234"),
        (PLATE, [reading("KX58")], None),
        (r"\d{3}", [reading("SOS")], None),
        (r"\d{4}", [reading("EXIT")], None),
    ],
)
def test_the_likeliest_reading_of_the_form_is_chosen_and_none_is_forced(pattern, words, expected):
    found = conforming(pattern, words)
    assert (found and found.text) == expected


def test_each_pass_of_a_plate_is_one_line_even_if_it_is_hidden_on_the_way():
    def scene(text, x):
        return picture((text, x, 130), ("Car park", 160, 40), height=26)

    first = [scene("KX58 WPD", 100 + i) for i in range(6)] + [scene("", 0)] * 10
    first += [scene("KX58 WPD", 200 + i) for i in range(6)]
    gap = [scene("", 0)] * 5
    frames = first + gap + [scene("KX59 WPD", 120)] * 6 + gap * 6 + first[:6]
    results = list(streamtext.stream(frames, rate=10, pattern=PLATE))
    lines = [(one.text, one.first_frame) for result in results for one in result.ended_lines]
    assert lines == [("KX58 WPD", 0), ("KX59 WPD", 27), ("KX58 WPD", 63)]
    assert sum(len(result.announced) for result in results) == 3


@pytest.mark.parametrize(("rotate", "mirror"), [(None, True), (90, False), (270, True)])
def test_a_turned_picture_is_put_right(rotate, mirror):
    upright = picture("Fire exit")
    filmed = np.rot90(upright[:, ::-1] if mirror else upright, (rotate or 0) // 90).copy()
    (result,) = streamtext.stream([filmed], rotate=rotate, mirror=mirror)
    assert result.lines == ["Fire exit"] and np.array_equal(result.image, upright)
    assert texts(streamtext.spot(filmed, rotate=rotate, mirror=mirror)) == ["Fire", "exit"]
