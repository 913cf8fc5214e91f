from dataclasses import dataclass

import pytest

import streamtext
from streamtext.pipeline.layout import matches
from tests.support import picture, texts


@dataclass
class Boxes:  # not hashable
    quads: list

    def detect(self, image):
        return self.quads


class Constant:
    def read(self, crops):
        return [("<b>one</b> two", 0.9) for _ in crops]


MIDDLE = [[(70, 82), (250, 82), (250, 110), (70, 110)]]


def test_a_user_s_detector_says_where_to_read():
    image = picture("Fire exit", ("Other", 160, 30))
    assert texts(streamtext.spot(image, detector=Boxes(MIDDLE))) == ["Fire", "exit"]
    assert streamtext.spot(image, detector=Boxes([])) == []


def test_a_user_s_reader_gives_the_lines_of_a_stream():
    results = streamtext.stream([picture("Fire exit")] * 12, reader=Constant())
    assert [line.text for r in results for line in r.ended_lines] == ["<b>one</b> two"]


def test_a_stage_that_breaks_its_protocol_is_named():
    with pytest.raises(streamtext.ModelError, match="quads"):
        streamtext.spot(picture("EXIT"), detector=Boxes([(1, 2, 3)]))
    with pytest.raises(streamtext.SettingsError, match="reader"):
        streamtext.spot(picture("EXIT"), reader=object())


def test_a_match_that_would_take_for_ever_is_refused():
    with pytest.raises(streamtext.SettingsError, match="too long"):
        matches(r"^(a|a)*\1$(?<=b)", "a" * 60 + "!")
