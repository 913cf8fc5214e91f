from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from fontTools.ttLib import TTFont

import streamtext
from streamtext import geometry
from streamtext.nets.alphabet import CHARACTERS
from streamtext.overlay.draw import Overlay, tag
from streamtext.overlay.lettering import BUNDLED, font_for, label_mask
from streamtext.overlay.placement import RETRY_FRAMES, Placer
from tests.support import word


def place(words, size=(640, 360), placer=None):
    return (placer or Placer()).place(np.zeros((*size[::-1], 3), np.uint8), words)


def line(text, box, number):
    return replace(word(text, box, line=number), line_id=number + 1)


def rectangles(labels):
    boxes = [label.box for label in labels if label.box]
    return geometry.as_quads([geometry.box(x, y, x + w, y + h) for x, y, w, h in boxes])


@pytest.mark.parametrize("seed", range(5))
def test_labels_cover_no_text_and_no_other_label(seed):
    corners = np.random.default_rng(seed).integers(0, (1220, 700), (60, 2))
    words = [line("Label", (x, y, x + 60, y + 18), i) for i, (x, y) in enumerate(corners)]
    labels = rectangles(place(words, (1280, 720)))
    assert len(labels) >= 57
    assert labels.min() >= 0 and (labels.max(axis=(0, 1)) <= (1280, 720)).all()
    assert not geometry.intersections(labels, geometry.as_quads([w.quad for w in words])).any()
    assert not any(
        geometry.intersections(a[None], b[None]).any() for a, b in combinations(labels, 2)
    )


def test_the_words_of_a_line_share_one_outline_and_one_label():
    words = [word("FIRE", (100, 100, 160, 130), None), word("EXIT", (170, 100, 230, 130), None)]
    (label,) = place(words)
    assert label.text == "FIRE EXIT"
    assert geometry.bounds(label.outline) == pytest.approx((100, 100, 230, 130), abs=3)


def test_every_row_of_a_tight_list_is_labelled_in_reading_order():
    labels = place([line("Row", (200, 50 + 18 * i, 400, 66 + 18 * i), i) for i in range(10)])
    tops = [label.box[1] for label in labels]
    assert tops == sorted(set(tops))


def test_lines_without_room_keep_their_outline_alone():
    page = [line("A long line " * 5, (4, 18 * i, 636, 17 + 18 * i), i) for i in range(20)]
    assert [label.box for label in place(page)] == [None] * 20


def test_a_label_avoids_text_that_was_not_read():
    image = np.zeros((360, 640, 3), np.uint8)
    image[70:130, 100:300:4] = 255
    (label,) = Placer().place(image, [word("Second", (100, 100, 300, 130))])
    assert label.box[1] > 130


def test_a_line_keeps_its_colour_and_its_spot_and_so_does_the_next_in_its_place():
    placer, clock = Placer(), line("12:00", (100, 100, 200, 130), 1)
    first, crowded = place([line("First", (90, 62, 300, 95), 0), clock], placer=placer)
    (alone,) = place([clock], placer=placer)
    (ticked,) = place([replace(clock, text="12:01", line_id=9)], placer=placer)
    assert first.colour != crowded.colour == alone.colour == ticked.colour
    assert crowded.spot == alone.spot == ticked.spot != place([clock])[0].spot


def test_a_label_does_not_blink_when_its_room_comes_and_goes():
    placer, rows = Placer(), [line("Row", (0, 20 * i, 640, 19 + 20 * i), i) for i in range(2)]
    shown = [place(rows[: 2 - i % 2], placer=placer)[0].box for i in range(10)]
    assert shown == [None] * 10
    assert [place(rows[:1], placer=placer) for _ in range(RETRY_FRAMES)][-1][0].box


def test_labels_scale_with_the_picture():
    small, large = (
        place([word("A", (0, 0, 90 * k, 40 * k))], (1280 * k, 720 * k))[0].spot.size for k in (1, 3)
    )
    assert large == pytest.approx(3 * small, abs=2)


def test_drawing_leaves_the_frame_alone_and_survives_a_tiny_one():
    image = np.zeros((8, 8, 3), np.uint8)
    assert Overlay().draw(image, [word("A", (1, 1, 6, 6))]).any()
    assert not image.any()


def test_the_bundled_font_has_all_that_the_reader_can_give():
    assert streamtext.read_crop(tag("Zürich", 30, (10, 214, 255))[1:-1, 1:-1]).text == "Zürich"
    assert set(CHARACTERS) <= set(map(chr, TTFont(BUNDLED).getBestCmap()))


def test_other_scripts_are_drawn_in_a_system_font():
    if font_for("口") == BUNDLED:
        pytest.skip("no Chinese font is installed")
    assert not np.array_equal(label_mask("出", 20), label_mask("口", 20))
