from itertools import combinations

import numpy as np
import pytest

import streamtext
from streamtext import geometry
from streamtext.overlay.draw import Overlay, tag
from streamtext.overlay.lettering import BUNDLED, font_for, label_mask
from streamtext.overlay.placement import Placer
from tests.support import word


@pytest.mark.parametrize("seed", range(5))
def test_labels_cover_no_word_and_no_other_label(seed):
    corners = np.random.default_rng(seed).integers(0, (1220, 700), (60, 2))
    words = [word("Label", (x, y, x + 60, y + 18), track=i + 1) for i, (x, y) in enumerate(corners)]
    boxes = [label.box for label in Placer().place(words, 1280, 720)]
    assert all(boxes)
    labels = geometry.as_quads([geometry.box(x, y, x + w, y + h) for x, y, w, h in boxes])
    assert labels.min() >= 0 and (labels.max(axis=(0, 1)) <= (1280, 720)).all()
    assert not geometry.intersections(labels, geometry.as_quads([w.quad for w in words])).any()
    assert not any(
        geometry.intersections(a[None], b[None]).any() for a, b in combinations(labels, 2)
    )


def test_a_track_keeps_its_colour_and_its_spot():
    placer, below = Placer(), word("Second", (100, 100, 200, 130), track=2)
    _, crowded = placer.place([word("First", (90, 62, 300, 95)), below], 640, 360)
    (alone,) = placer.place([below], 640, 360)
    assert (alone.colour, alone.box) == (crowded.colour, crowded.box)


def test_labels_scale_with_the_picture():
    small, large = (
        Placer().place([word("A")], *size)[0].size for size in ((1280, 720), (3840, 2160))
    )
    assert large == pytest.approx(3 * small, abs=2)


def test_drawing_leaves_the_frame_alone_and_survives_a_tiny_one():
    image = np.zeros((8, 8, 3), np.uint8)
    assert Overlay().draw(image, [word("A", (1, 1, 6, 6))]).any()
    assert not image.any()


def test_accents_are_drawn_f10():
    assert streamtext.read_crop(tag("Zürich", 30, (10, 214, 255))[1:-1, 1:-1]).text == "Zürich"
    elsewhere = {c for c in streamtext.nets.alphabet.CHARACTERS[1:] if font_for(c) != BUNDLED}
    assert elsewhere <= set("ə♪₴₹₺₽")  # these need a system font


def test_other_scripts_are_drawn_in_a_system_font_f10():
    if font_for("口") == BUNDLED:
        pytest.skip("no Chinese font is installed")
    assert not np.array_equal(label_mask("出", 20), label_mask("口", 20))
