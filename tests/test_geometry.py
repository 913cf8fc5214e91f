import numpy as np
import pytest

from streamtext import geometry
from streamtext.geometry import as_quads, box


def test_overlaps_of_a_square_and_a_diamond():
    square, diamond = box(0, 0, 2, 2)[None], as_quads([(1, 0), (2, 1), (1, 2), (0, 1)])
    assert geometry.ious(square, diamond)[0, 0] == pytest.approx(0.5, abs=1e-4)
    assert geometry.covers(square, diamond)[0, 0] == pytest.approx(1, abs=1e-4)
    assert geometry.ious(square, square + 5)[0, 0] == 0


def test_cut_takes_exactly_the_pixels_of_an_upright_box():
    image = np.random.default_rng(0).integers(0, 255, (20, 30), np.uint8)
    assert (geometry.cut(image, box(4, 5, 14, 11), 10, 6) == image[5:11, 4:14]).all()


def test_cut_averages_fine_detail_when_it_shrinks():
    stripes = np.tile(np.array([0, 255], np.uint8), (96, 48))
    assert np.abs(geometry.cut(stripes, box(0, 0, 96, 96), 24, 24) - 127.5).max() < 45


@pytest.mark.parametrize("angle", [0, 0.6, np.pi / 2, -np.pi / 2])
def test_lines_follow_the_direction_of_their_text(angle):
    words = as_quads(
        [box(50, 0, 90, 10), box(0, 20, 60, 30), box(0, 0, 45, 10), box(200, 0, 240, 10)]
    )
    turn = np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0]])
    assert sorted(geometry.text_lines(geometry.transform(words, turn), gap=2)) == [[1], [2, 0], [3]]


def test_quads_that_differ_only_by_rounding_overlap_fully():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        quad = geometry.box(0, 0, 90, 22) + rng.uniform(0, 1000, 2) + rng.normal(0, 0.3, (4, 2))
        pair = (geometry.as_quads(quad + rng.normal(0, 2e-5, (4, 2))) for _ in range(2))
        assert geometry.ious(*pair) > 0.99
