import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamtext
from streamtext.errors import SettingsError
from streamtext.settings import Settings, seconds
from tests.support import picture, spans, texts, tracks, write_video

TWO_LINES = picture(("Gate 12", 160, 50), ("Closed", 160, 140))


@pytest.mark.parametrize(
    ("given_settings", "wanted"),
    [
        ({"region": (0, 0, 1, 0.5)}, ["Gate", "12"]),
        ({"region": ["20,100,280,80"]}, ["Closed"]),
        ({"exclude": [(0, 0, 320, 96)]}, ["Closed"]),
        ({"match": r"Gate \d+"}, ["Gate", "12"]),
        ({"chars": "0-9"}, ["12"]),
        ({"chars": "A-Z0-9"}, ["GATE", "12", "CLOSED"]),
        ({"min_confidence": 1}, []),
    ],
)
def test_filters_work_on_pictures_and_streams(given_settings, wanted):
    assert texts(streamtext.spot(TWO_LINES, **given_settings)) == wanted
    assert sorted(texts(tracks([TWO_LINES], **given_settings))) == sorted(wanted)


def test_a_region_keeps_the_picture_s_coordinates():
    (word,) = streamtext.spot(TWO_LINES, region=(60, 100, 200, 80))
    assert word.quad[0] == pytest.approx(streamtext.spot(TWO_LINES)[-1].quad[0], abs=3)


def test_a_region_outside_the_picture_is_an_error():
    with pytest.raises(streamtext.SourceError, match="320x192"):
        streamtext.spot(TWO_LINES, region=(400, 0, 50, 50))


def test_start_and_end_keep_the_file_s_own_times_and_frame_numbers(tmp_path):
    video = write_video(
        tmp_path / "a.mp4", [picture(t) for t in ("One", "Two", "Three") for _ in range(30)]
    )
    assert spans(video, start="0:01.6", end=2.8) == [("Three", 60, 69), ("Two", 40, 59)]
    with pytest.raises(streamtext.SourceError, match="before the start"):
        streamtext.stream(video, start=9)


@pytest.mark.parametrize(
    "content",
    [
        b'"Zoo","Caf\xc3\xa9"\r\n',
        b'"Zoo, Caf\xc3\xa9";""',
        b"Zoo\nCaf\xc3\xa9\n",
        b"\xef\xbb\xbfZoo\r\n\r\n Cafe\xcc\x81 \r\n",
    ],
)
def test_a_word_list_is_read_as_people_save_it(tmp_path, content):
    (tmp_path / "w.txt").write_bytes(content)
    assert Settings.of(words=tmp_path / "w.txt").words == ("Zoo", "Café")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_word_list_in_another_encoding_is_refused_by_name(tmp_path, encoding):
    (tmp_path / "w.txt").write_text("Café", encoding)
    with pytest.raises(SettingsError, match="UTF-8"):
        Settings.of(words=tmp_path / "w.txt")


@pytest.mark.parametrize(
    "bad",
    [
        *({"region": "1,2,3"}, {"region": "0,0,0,5"}, {"region": "0,0,inf,5"}, {"match": "("}),
        *({"workers": 0}, {"workers": 1.5}, {"reader": "best"}, {"start": 5, "end": 4}),
        *({"start": -1}, {"size": "big"}, {"min_confidence": 45}, {"colour": 1}, {"wait": "no"}),
        *({"ca_file": "absent.pem"}, {"ca_file": __file__}),
    ],
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(SettingsError):
        Settings.of(**bad)


def test_times():
    assert [seconds(t) for t in ("90", "1:30", "01:00:01.5", 2.25)] == [90, 90, 3601.5, 2.25]


def test_a_decimal_comma_is_taken_only_in_a_subtitle_s_time():
    assert seconds("00:01:02,500") == 62.5
    with pytest.raises(SettingsError):
        seconds("1,500")


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789:.-e n"))
def test_any_text_is_a_time_or_an_error(text):
    try:
        assert seconds(text) >= 0
    except SettingsError as error:
        assert repr(text) in str(error)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_workers_follow_the_cpus_that_the_process_may_use():
    program = (
        "import os; os.sched_setaffinity(0, {min(os.sched_getaffinity(0))}); os.cpu_count = lambda: 96\n"
        "from streamtext.settings import Settings; assert Settings().worker_count == 1"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
