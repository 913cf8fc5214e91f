"""A folder of version 0.1 names no alphabet, and its reader lacks the later layers."""

import pytest
import torch

from streamtext.errors import ModelError
from streamtext.nets.alphabet import ALPHABET_0_1, CHARACTERS, alphabet_of, plain
from streamtext.nets.store import BUNDLED, ModelStore
from streamtext.nets.torch_runtime import load_network
from streamtext.train.growth import with_present_alphabet
from tests.support import picture


def best_path(reader, alphabet):
    crop = torch.from_numpy(picture("Exit 42", size=(160, 32)))[None]
    return [["", *alphabet][index] for index in reader(crop)[0].argmax(1)]


def test_a_new_alphabet_leaves_the_reading_as_it_was(models_0_1):
    reader = load_network(ModelStore(models_0_1), "reader")
    before = best_path(reader, ALPHABET_0_1)
    assert any(before)
    assert best_path(with_present_alphabet(reader, ALPHABET_0_1), CHARACTERS) == before


def test_the_grown_parts_change_nothing_until_they_are_trained(models_0_1):
    reader = load_network(ModelStore(models_0_1), "reader")
    for part, channels in zip(reader.GROWN, (48, 96, 192), strict=True):
        features = torch.rand(1, channels, 1, 16)
        assert torch.equal(getattr(reader, part)(features), features)


def test_weights_have_a_class_for_each_character_of_their_alphabet(models_0_1):
    for store in map(ModelStore, (BUNDLED, models_0_1)):
        assert load_network(store, "reader").head.out_channels == len(alphabet_of(store)) + 1


def test_a_damaged_alphabet_is_an_error(tmp_path):
    ModelStore(tmp_path).write("reader", {}, alphabet=7)
    with pytest.raises(ModelError, match="alphabet"):
        alphabet_of(ModelStore(tmp_path))


def test_a_character_has_one_plain_letter_or_none():
    assert [plain(c) for c in "éđłøħðþßẞæİ♪€·"] == [*"EDLOHDÞßßÆI", "", "", ""]
    assert all(len(plain(c)) <= 1 and plain(c) in CHARACTERS for c in CHARACTERS)
    assert len(set(CHARACTERS)) == len(CHARACTERS)
