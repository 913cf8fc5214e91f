import numpy as np
import pytest

from streamtext import api, geometry
from streamtext.engines.guided import component_words, lone_characters, merge, text_map
from streamtext.engines.guided.strips import cut_strips
from streamtext.engines.zhu import channels, verify
from streamtext.engines.zhu.classify import classify
from streamtext.engines.zhu.components import Partitioning, find_components
from streamtext.engines.zhu.group import Groups, Rules, group
from streamtext.engines.zhu.partition import channel_cuts, conditional_clusters
from streamtext.evaluate.labels import Label
from streamtext.nets.layouts import Plane
from streamtext.protocols import Detection
from streamtext.settings import CHANNELS, Settings
from streamtext.train.text_map import targets
from tests.support import bars, picture, texts


@pytest.fixture(scope="module")
def runtime():
    return api.runtime_for(Settings())


def test_only_channels_that_vary_are_partitioned():
    assert list(channels.split(picture("grey"))) == ["Y"]
    assert list(channels.split(picture("red", ink=(0, 0, 255)))) == list(CHANNELS)


def test_conditional_clustering_finds_the_rows_and_level_of_the_strokes():
    clusters = conditional_clusters(bars(20, 40, 60, 80)[..., 0].copy(), min_height=15)
    ((top, bottom, _, _),) = [c for c in clusters if c[2] <= 30 <= c[3] < 60]
    assert (top, bottom) == pytest.approx((20, 40), abs=2)


def test_kmeans_cuts_fall_between_the_levels():
    channel = np.repeat(np.array([[10, 100, 240]], np.uint8), 9, axis=0)
    assert channel_cuts(channel, 3).tolist() == [-1, 55, 170, 255]


def test_copies_of_a_component_share_one_shape():
    components = find_components(bars(20, 60), Partitioning())
    assert len(components.shapes) == 2 < len(components.boxes)
    assert set(map(tuple, components.boxes.tolist())) == {(20, 20, 28, 40), (60, 20, 68, 40)}


def grouped(image):
    components = find_components(image, Partitioning())
    groups = merge.average_copies(
        group(components, np.ones(len(components.boxes)), Rules(solid=2.0))
    )
    return sorted(groups[merge.choose(groups)].boxes[:, [0, 2]].tolist())


def test_a_line_breaks_at_its_wide_gaps_and_not_at_even_wide_spacing():
    assert grouped(bars(20, 32, 44, 70, 82, 94)) == [[20, 52], [70, 102]]
    assert grouped(bars(20, 46, 72, 98)) == [[20, 106]]


def test_the_second_stage_takes_a_letter_from_another_layer():
    components = find_components(bars(20, 32, 44), Partitioning())
    last = components.boxes[:, 0] == 44
    first, second = np.unique(components.layer)[:2]
    apart = np.where(last, components.layer == second, components.layer == first).astype(float)
    assert group(components, apart, Rules(t=0.5)).boxes.tolist() == [[20, 20, 52, 40]]


def test_the_classifier_tells_letters_from_their_holes(runtime):
    components = find_components(picture("BOARD", size=(170, 48)), Partitioning())
    (probabilities,) = classify(runtime("components"), [components])
    ink = components.levels < 128
    assert probabilities[ink].mean() > 0.7 > 0.4 > probabilities[~ink].mean()


def test_the_svm_scores_a_word_above_railings(runtime):
    def score(image, box):
        components = find_components(image, Partitioning())
        groups = Groups(np.array([box], float), *np.ones((2, 1)), components.layer[:1], np.ones(1))
        described = verify.describe(components, groups)
        assert described[0].sum(axis=1) == pytest.approx(1, abs=0.01)
        return verify.svm_scores(runtime("svm"), described)[0]

    assert score(picture("Garden", size=(170, 48)), (30, 12, 140, 37)) > 0
    assert score(picture("Garden", size=(170, 48)), (30, 12, 140, 37)) > score(
        bars(*range(20, 140, 14)), (20, 20, 140, 40)
    )


def test_components_complete_a_word_that_the_map_cut_short(runtime):
    image = picture("HARBOUR")
    strips = cut_strips(image, geometry.box(110, 83, 212, 109)[None])
    words = component_words.find_words(runtime("components"), runtime("svm"), strips)
    ink = np.argwhere(image[..., 0] < 128)
    assert geometry.bounds(words.quads) == pytest.approx(
        np.array([[*ink.min(0)[::-1], *ink.max(0)[::-1] + 1]]), abs=2.5
    )


@pytest.mark.parametrize("angle", [0, 0.5, -1.2])
def test_decoding_the_map_s_own_targets_gives_back_the_quad(angle):
    turn = np.array([[np.cos(angle), -np.sin(angle), 128], [np.sin(angle), np.cos(angle), 128]])
    quad = geometry.transform(geometry.box(-60, -12, 60, 12), turn)
    planes = targets([Label(quad, "word")])[: len(Plane)]
    planes[Plane.SCORE] = (planes[Plane.SCORE] - 0.5) * 8
    assert text_map.decode(planes)[0] == pytest.approx(quad[None], abs=1)


def test_a_word_is_found_whichever_band_of_a_large_picture_it_lies_across(runtime):
    heights = range(340, 430, 8)
    words = [("Harbour", 100 + 150 * i, y) for i, y in enumerate(heights)]
    quads, _ = text_map.find_words(runtime("map"), picture(*words, size=(1920, 1080), height=28))
    centres = sorted(quads.mean(axis=1).tolist())
    assert np.array(centres) == pytest.approx(np.array([word[1:] for word in words]), abs=4)


def test_a_steep_word_is_found_whole_when_only_its_end_is_wanted(runtime):
    image = np.rot90(picture("Information", size=(720, 1280), height=70)).copy()
    wanted = np.array([[620, 180, 660, 200]])
    quads, _ = text_map.find_words(runtime("map"), image, wanted)
    assert geometry.widths(quads).max() == pytest.approx(370, abs=30)


@pytest.mark.parametrize(
    "line", ["I think I left it at home.", "Do you have a key?", "there gate at we train"]
)
def test_a_sentence_keeps_its_spaces_and_its_one_letter_words(line):
    assert " ".join(texts(api.spot(picture(line, size=(640, 120), height=26)))) == line


def stacked(word, step=44):
    letters = [(letter, 160, 50 + step * i) for i, letter in enumerate(word) if letter != " "]
    return picture(*letters, size=(320, 100 + step * len(word)), height=42)


def test_lone_digits_are_read_under_their_captions():
    captions = [("LEFT", 110, 60), ("RIGHT", 370, 60)]
    image = picture(*captions, size=(480, 270), height=30)
    image = np.minimum(image, picture(("1", 110, 160), ("0", 370, 160), size=(480, 270), height=90))
    assert sorted(texts(api.spot(image))) == ["0", "1", "LEFT", "RIGHT"]


def test_a_peak_gives_its_character_s_own_box_unless_it_has_neighbours(runtime):
    def boxes(image):
        peak = text_map.Boxes(geometry.box(62, 42, 92, 72)[None], np.array([0.2]))
        found = lone_characters.find_lone_characters(
            runtime("components"), image, peak, geometry.as_quads([])
        )
        return geometry.bounds(geometry.as_quads([word.quad for word in found]))

    image = picture("4", size=(160, 120), height=44)
    ink = np.argwhere(image[..., 0] < 128)
    expected = np.array([[*ink.min(0)[::-1], *ink.max(0)[::-1] + 1]])
    assert boxes(image) == pytest.approx(expected, abs=2)
    assert not len(boxes(picture("747", size=(160, 120), height=44)))


def test_stacked_letters_are_one_word_whose_quad_runs_down():
    (word,) = api.spot(stacked("KXRU4827"))
    assert word.text == "KXRU4827"
    assert geometry.along(np.array(word.quad)) == pytest.approx((0, 338), abs=12)


def test_a_blank_in_a_stack_parts_two_words():
    assert texts(api.spot(stacked("CAR PARK"))) == ["CAR", "PARK"]


def test_a_turned_word_is_not_taken_for_a_stack():
    image = np.rot90(picture("HARBOUR", size=(320, 160), height=42), -1).copy()
    assert texts(api.spot(image)) == ["HARBOUR"]


def test_a_stack_s_letters_move_with_their_line():
    quad = geometry.box(0, 0, 10, 10)
    line = Detection(quad, quad[None], np.ones(1), stacks=(quad[None],))
    assert line.moved(np.array([[1, 0, 5], [0, 1, 7]])).stacks[0] == pytest.approx(
        quad[None] + (5, 7)
    )
