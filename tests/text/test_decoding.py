import math
from itertools import groupby, product

import numpy as np
import pytest

import streamtext
from streamtext.errors import SettingsError
from streamtext.nets.alphabet import CHARACTERS, CLASSES, INDEX, letters_of
from streamtext.nets.store import ModelStore
from streamtext.text.decode import Decoder
from streamtext.text.language import Language
from streamtext.text.lattice import Lattice
from streamtext.text.word_graph import best_paths, ctc_graph
from tests.support import picture


def lattice_of(*steps):
    """A step is a character, or a dict of characters' probabilities."""
    lattice = np.zeros((2 * len(steps), CLASSES), np.float32)
    lattice[1::2, 0] = 1
    for i, step in enumerate(steps):
        for character, share in ({step: 1} if isinstance(step, str) else step).items():
            lattice[2 * i, INDEX[character]] = share
    return lattice


def decoder(words=(), chars=None):
    return Decoder(CHARACTERS, Language(ModelStore().read("language.safetensors"), words), chars)


def decode(*steps, **options):
    return decoder(**options).words(lattice_of(*steps))


def alignments(lattice):
    for path in product(range(lattice.shape[1]), repeat=len(lattice)):
        yield [code for code, _ in groupby(path) if code], lattice[range(len(lattice)), path].prod()


@pytest.mark.parametrize("seed", range(8))
def test_the_graph_and_the_lattice_agree_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    lattice, pairs = rng.dirichlet(np.ones(3), 6).astype(np.float32), rng.random((3, 3))

    def cost(codes, probability):
        return -math.log(probability) + pairs[[0, *codes], [*codes, 0]].sum()

    cheapest = min((cost(*found), found[0]) for found in alignments(lattice))
    codes, total = best_paths(ctc_graph(lattice, floor=0), pairs, 12)[0]
    assert (codes, total) == (cheapest[1], pytest.approx(cheapest[0], abs=1e-4))
    summed = sum(p for codes, p in alignments(lattice) if codes == [1, 1, 2])
    assert Lattice(lattice, "AB").probability("AAB") == pytest.approx(summed, rel=1e-4)


def test_the_language_settles_a_doubtful_letter():
    (reading,) = decode(*"hote", {"i": 0.6, "l": 0.4})
    assert reading.text == "hotel"


def test_an_accent_needs_more_than_even_odds():
    assert decode(*"GOTH", {"Ą": 0.7, "A": 0.3}, "M")[0].text == "GOTHAM"
    assert decode(*"caf", {"é": 0.8, "e": 0.2})[0].text == "café"
    assert decode(*"mi", {"ę": 0.97, "e": 0.03}, *"so")[0].text == "mięso"


@pytest.mark.parametrize(("share", "text"), [(0.4, "książka"), (0.05, "ksiązka")])
def test_a_known_spelling_settles_a_doubtful_accent(share, text):
    assert decode(*"ksią", {"ż": share, "z": 1 - share}, *"ka")[0].text == text


def test_the_language_leaves_a_clear_letter_alone():
    (reading,) = decode(*"hote", {"i": 0.98, "l": 0.02})
    assert reading.text == "hotei"


@pytest.mark.parametrize(
    "text", ["HOUZE", "Smyth", "B4NK", "TH3RE", "Jonh", "KX57TRE", "5001", "stret"]
)
def test_clearly_written_codes_and_names_do_not_become_words(text):
    assert streamtext.read_crop(picture(text, size=(24 * len(text) + 8, 38))).text == text


def test_the_user_s_words_are_a_prior_and_not_a_lexicon():
    steps = (*"Zorb", {"a": 0.9, "o": 0.1}, "x")
    assert decode(*steps)[0].text == "Zorbax"
    assert decode(*steps, words=["ZORBOX"])[0].text == "Zorbox"
    assert decode(*"Zorbax", words=["ZORBOX"])[0].text == "Zorbax"


def test_confidence_is_about_letters_and_not_their_case():
    assert decode("Z", {"x": 0.5, "X": 0.5}, *"QV")[0].confidence == pytest.approx(1, abs=1e-3)
    assert decode("Z", {"X": 0.7, "K": 0.3}, *"QV")[0].confidence == pytest.approx(0.7, abs=1e-3)


def test_a_space_splits_the_crop():
    first, second = decode(*"ab cd")
    assert (first.text, second.text) == ("ab", "cd")
    assert 0.25 < first.span[1] < second.span[0] < 0.65


@pytest.mark.parametrize(
    "words",
    [["Tom &", "Ann"], ["- Yes."], ["« Quoi ? »"], ["up", "20 %"], ["a ~", "b"], ["&"]],
)
def test_a_sign_that_stands_apart_stays_with_the_word_beside_it(words):
    readings = decode(*" ".join(words))
    assert [reading.text for reading in readings] == words


def test_a_caret_is_no_part_of_its_word():
    assert [reading.text for reading in decode(*"a|b loss|")] == ["a|b", "loss"]


def test_a_speck_is_no_sign():
    assert decode(*"Tom ", {"-": 0.36, ".": 0.33, ",": 0.31})[0].text == "Tom"


def test_chars_constrain_the_decoding_itself():
    assert decode("1", {"A": 0.6, "4": 0.4}, "O", ":", chars="0-9")[0].text == "140"
    with pytest.raises(SettingsError):
        decode("a", chars="中")


def test_other_scripts_keep_their_letters_apart():
    assert letters_of("¿Señor, 가각?") == "SENOR가각"


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [("baked", "daily", ["baked", "daily"]), ("for", "tune", ["fortune"]), ("KX", "58", ["KX58"])],
)
def test_a_faint_space_counts_only_where_it_makes_words(left, right, expected):
    lattice = lattice_of(*left, {" ": 0.1}, *right)
    lattice[2 * len(left), 0] = 0.9
    assert [reading.text for reading in decoder().words(lattice)] == expected


@pytest.mark.parametrize(
    ("left", "right", "expected"), [("BOOK", "S", ["BOOKS"]), ("KX58", "WPD", ["KX58", "WPD"])]
)
def test_a_likely_space_gives_way_only_to_a_known_word(left, right, expected):
    lattice = lattice_of(*left, {" ": 0.8}, *right)
    lattice[2 * len(left), 0] = 0.2
    assert [reading.text for reading in decoder().words(lattice)] == expected
