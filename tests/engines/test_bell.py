import numpy as np
import pytest

import streamtext
from streamtext import api
from streamtext.engines.bell import line_votes
from streamtext.engines.bell.characters import CharacterDetectors, Letters
from streamtext.engines.bell.hog import hog_cells
from streamtext.engines.bell.letter_graph import LetterGraph
from streamtext.nets.layouts import BELL_CHARACTERS
from streamtext.nets.store import ModelStore
from streamtext.settings import Settings
from streamtext.text.language import Language
from tests.support import picture

LINE = line_votes.Line(y=40, slope=0, size=20, stretch=1, dark=True)


def letters(*rows):
    """A row is a character, its x, width, logit and baseline."""
    characters, x, width, logit, y = map(np.array, zip(*rows, strict=True))
    code = np.array([BELL_CHARACTERS.index(c) for c in characters])
    ones = np.ones(len(x))
    return Letters(x * ones, y * ones, 20 * ones, ones, width * ones, code, ones > 0, logit * ones)


def readings(found):
    graph = LetterGraph.of(found, LINE, Language(ModelStore().read("language.safetensors")), 3)
    return [" ".join(map(graph.text, graph.words(path))) for path, _ in graph.paths(8)]


def test_hog_tells_the_direction_of_an_edge_and_ignores_flat_noise():
    edge = np.tile(np.repeat(np.array([40, 200], np.uint8), 16), (32, 1))
    cell, negative = hog_cells(edge)[4, 4], hog_cells(255 - edge)[4, 4]
    assert cell.shape == (31,)
    assert (cell[:18].argmax(), negative[:18].argmax()) == (0, 9)
    assert (cell[18:] == negative[18:]).all()
    noise = np.random.default_rng(0).normal(128, 0.5, (32, 32)).astype(np.uint8)
    assert hog_cells(noise).max() < cell.max() / 2


@pytest.mark.parametrize(("paper", "ink"), [(235, 20), (20, 235)])
def test_a_character_is_detected_where_it_is_in_either_polarity(paper, ink):
    grey = picture(("R", 100, 96), paper=(paper,) * 3, ink=(ink,) * 3)[..., 0].copy()
    detectors = CharacterDetectors(api.runtime_for(Settings()), ModelStore())
    found = detectors.find(grey, [(size, 1) for size in (14, 23, 40)], floor=-2)
    best = found[found.logit.argmax()]
    assert (BELL_CHARACTERS[best.code], best.dark) == ("R", ink < paper)
    assert (best.x, best.y, best.size) == pytest.approx((100, 108, 23), abs=3)


def test_votes_peak_at_the_baseline_and_a_stray_detection_hardly_belongs():
    found = letters(("a", 10, 12, 2, 39), ("b", 25, 12, 2, 41), ("c", 40, 12, 3, 60))
    votes = line_votes.ballots(found, np.arange(80), np.array(20), np.array(True)).sum(axis=1)
    assert votes.argmax() == 40
    assert np.exp(line_votes.log_membership(found, LINE)).round(1).tolist() == [0.9, 0.9, 0]


def test_a_false_m_gives_the_graph_a_second_path_as_in_figure_2():
    spurn = [(c, 10 + 14 * i, 12, 2, 40) for i, c in enumerate("spurn")]
    found = readings(letters(*spurn, ("m", 59, 26, 1, 40), ("u", 39, 12, 1, 40)))
    assert found[0] == "spurn"
    assert "spum" in found
    assert len(found) == len(set(found))  # the two detections of the u were merged


def test_letter_pairs_settle_a_tie_and_a_wide_gap_ends_a_word():
    rows = [
        ("t", 10, 12, 2, 40),
        ("h", 24, 12, 1, 40),
        ("k", 24, 12, 1.2, 40),
        ("e", 38, 12, 2, 40),
    ]
    assert readings(letters(*rows, ("7", 70, 12, 3, 40)))[0] == "the 7"


@pytest.mark.parametrize("text", ["spurn", "Harbour", "GATE 42"])
def test_the_reader_covers_small_letters_capitals_and_digits(text):
    crop = picture(text, size=(21 * len(text) + 10, 42))
    assert streamtext.read_crop(crop, reader="graph").text.upper() == text.upper()


def test_chars_constrain_the_graph():
    crop = picture("2O4", size=(76, 40))
    assert streamtext.read_crop(crop, reader="graph", chars="0-9").text == "204"
