from functools import partial
from itertools import islice
from random import Random

import numpy as np
import pytest

import streamtext
from streamtext import geometry
from streamtext.nets.alphabet import ACCENTED, CHARACTERS
from streamtext.nets.layouts import READER_MARGINS, reader_crop
from streamtext.train import reader
from streamtext.train.line_samples import visible_text
from streamtext.train.scene_samples import add_panel
from streamtext.train.synth import screens, subtitles
from streamtext.train.synth.codec import through_h264
from streamtext.train.synth.languages import LETTERS
from streamtext.train.synth.sentences import sentence
from streamtext.train.synth.source_code import statement
from streamtext.train.synth.typography import label_of
from tests.support import picture


@pytest.mark.parametrize(
    ("hidden", "label"),
    [
        ([], "ab cdef"),
        ([(-np.inf, 3)], "ab cdef"),
        ([(-np.inf, 7), (64, np.inf)], "b cde"),
        ([(40, 60)], "ab c f"),
    ],
)
def test_a_label_leaves_out_separators_and_letters_that_are_mostly_hidden(hidden, label):
    spans = np.array([(10 * i, 10 * i + 10) for i in range(7)])
    assert visible_text("ab • cdef", spans, hidden) == label


def test_the_alphabet_is_the_languages_letters_and_each_of_its_characters_is_drawn():
    assert set("".join(LETTERS.values())) == {*ACCENTED, "ß", "\u0131"}
    rng = Random(0)
    lines = [sentence(rng, 50) for _ in range(6000)] + [statement(rng) for _ in range(500)]
    assert set(label_of(" ".join(lines))) == set(CHARACTERS)


def test_a_batch_has_one_width_and_a_label_for_each_crop(material, monkeypatch):
    monkeypatch.setattr(reader, "BATCH_COLUMNS", 512)
    for crops, codes, lengths, matches in islice(reader.batches(Random(0), material), 20):
        assert crops.dtype == np.uint8
        assert len(crops) == len(lengths) == len(matches)
        assert np.count_nonzero(codes, axis=1).tolist() == lengths.tolist()


def test_a_panel_in_a_scene_is_labelled_where_it_is_drawn(material):
    image, labels = add_panel(Random(0), material, (np.zeros((256, 256, 3), np.uint8), []))
    (line,) = (label for label in labels if label.scored)
    assert 8 < geometry.heights(line.outline) < min(70, geometry.widths(line.outline))
    assert reader_crop(image, line.outline).std() > 5


def test_a_coarser_codec_loses_more():
    frame = picture("EXIT")
    fine, coarse = (np.std(through_h264([frame], crf) - frame.astype(int)) for crf in (10, 45))
    assert fine < coarse < frame.std()


@pytest.mark.parametrize("renderer", [subtitles, screens])
def test_another_program_s_lines_say_what_their_labels_say(renderer, material, monkeypatch):
    if not renderer.available():
        pytest.skip("its program is not installed")
    monkeypatch.setattr(renderer, "SHEETS", 1)
    rng = Random(0)
    more = [partial(material.background, rng)] if renderer is subtitles else []
    image, labels = next(renderer.sheets(rng, material.fonts, *more))
    found = []
    for label in labels:
        crop = reader_crop(image, geometry.grow(label.outline, *READER_MARGINS))
        found += [word in streamtext.read_crop(crop).text for word in label.text.split()]
    assert len(found) > 10
    assert np.mean(found) > 0.5
