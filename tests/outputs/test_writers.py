import csv
import json
import subprocess
import sys
from dataclasses import replace

import av
import numpy as np
import pytest

from streamtext.outputs.sightings import Sightings
from streamtext.records import Field
from tests.outputs.scripted import SUFFIXES, line, play, routed, track
from tests.support import (
    cli,
    picture,
    records,
    result,
    wait_until,
    word,
    write_picture,
    write_video,
)


def test_json_lines_follow_format_1(clip):
    output = cli("run", clip, "-o", "-").stdout
    assert records(output, "source") == [
        {"type": "source", "format": 1, "source": str(clip), "live": False}
    ]
    frames, (ended,) = records(output, "frame"), records(output, "track")
    assert [frame["frame"] for frame in frames] == list(range(50))
    assert frames[10].keys() == {"type", "source", "frame", "time", "width", "height", "words"}
    assert frames[10]["words"][0].keys() == {
        "track",
        "line",
        "line_id",
        "text",
        "confidence",
        "quad",
    }
    assert ended | {"confidence": 0, "quad": 0} == {
        **{"type": "track", "source": str(clip), "track": 1, "text": "EXIT", "confidence": 0},
        **{"start": 0, "end": 2, "first_frame": 0, "last_frame": 49, "quad": 0},
    }
    (whole,) = records(output, "line")
    assert whole | {"confidence": 0, "quad": 0} == {
        **{"type": "line", "source": str(clip), "id": 1, "text": "EXIT", "confidence": 0},
        **{"start": 0, "end": 2, "first_frame": 0, "last_frame": 49, "quad": 0, "tracks": [1]},
    }
    last = json.loads(output.splitlines()[-1])
    assert last == {"type": "end", "source": str(clip), "status": "complete"}


def test_a_formula_stays_text_in_a_spreadsheet(tmp_path):
    with routed(tmp_path / "a.csv") as route:
        lines = tuple(map(line, ["=1+1", "@SUM(A1)", 'Zürich,"x"']))
        route.write(replace(result(0), ended_lines=lines))
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["'=1+1", "'@SUM(A1)", 'Zürich,"x"']


def test_a_field_s_text_stays_text_in_a_spreadsheet(tmp_path):
    field = Field("a", "text", "=1+1", "=1+1", 0.9, word("").quad)
    with routed(tmp_path / "a.csv", settings={"field": "a=0,0,90,30"}) as route:
        route.write(replace(result(0), fields=frozendict(a=field)))
    assert (tmp_path / "a.csv").read_text().endswith(',"\'=1+1"\n')


def test_subtitles_are_exact_and_leave_out_logos_and_signs(tmp_path):
    lines = {
        5: ["Leave from gate 12"],
        25: ["Leave from gate 13"],
        45: [],
        50: ["We'll be there,", "¿verdad, señor?"],
        80: [],
    }

    def frame(i):
        shown = lines.get(max((start for start in lines if start <= i), default=0), []) * (
            not 60 <= i < 63
        )
        rows = [(text, 320, 330 - 34 * (len(shown) - 1 - k)) for k, text in enumerate(shown)]
        return picture(
            ("NEWS", 570, 30),
            ("Bakery", 200 + i, 150),
            *rows,
            size=(640, 360),
            height=26,
            paper=(50, 60, 70),
            ink=(255,) * 3,
        )

    video = write_video(tmp_path / "a.mp4", map(frame, range(85)))
    cli("run", video, "-o", tmp_path / "a.srt", "-o", tmp_path / "a.vtt")
    assert (tmp_path / "a.srt").read_text("utf-8") == (
        "1\n00:00:00,200 --> 00:00:01,000\nLeave from gate 12\n\n"
        "2\n00:00:01,000 --> 00:00:01,800\nLeave from gate 13\n\n"
        "3\n00:00:02,000 --> 00:00:03,200\nWe'll be there,\n¿verdad, señor?\n\n"
    )
    assert (
        (tmp_path / "a.vtt")
        .read_text("utf-8")
        .startswith("WEBVTT\n\n1\n00:00:00.200 --> 00:00:01.000\n")
    )
    cli("run", video, "--region", "0.7,0,0.3,0.2", "-o", tmp_path / "logo.srt")
    assert (tmp_path / "logo.srt").read_text() == "1\n00:00:00,000 --> 00:00:03,400\nNEWS\n\n"


def test_the_saved_video_plays_anywhere_with_its_times_and_sound(tmp_path):
    times = [0, 0.04, 0.08, 0.3, 0.34, 0.5, 0.54, 0.58, 0.62, 0.66]
    frames = [picture("EXIT", size=(321, 191))] * 10
    video = write_video(
        tmp_path / "a.mkv", frames, rate=10, times=times, sound="pcm_s16le", codec="ffv1"
    )
    assert cli("run", video, "-o", tmp_path / "out.mp4").exit_code == 0
    with av.open(tmp_path / "out.mp4") as saved:
        stream = saved.streams.video[0]
        assert (
            stream.codec_context.name,
            stream.codec_context.pix_fmt,
            stream.codec_context.width,
            stream.codec_context.height,
        ) == (
            "h264",
            "yuv420p",
            322,
            192,
        )
        assert saved.duration / av.time_base == pytest.approx(1, abs=0.06)
        decoded = list(saved.decode())
    pictures = [frame for frame in decoded if isinstance(frame, av.VideoFrame)]
    assert [frame.time for frame in pictures] == pytest.approx(times, abs=1e-3)
    assert (
        np.ptp(pictures[0].to_ndarray(format="bgr24"), axis=2).max() > 100
    )  # the overlay's colour
    assert (
        max(frame.to_ndarray().max() for frame in decoded if isinstance(frame, av.AudioFrame)) > 0.2
    )


def test_a_killed_live_run_leaves_what_had_finished(tmp_path):
    first, second = (picture((text, 160, 165), height=20) for text in ("Fire exit", "Wrong way"))
    video = write_video(tmp_path / "in.mp4", ([first] * 15 + [second] * 25) * 15)
    outputs = {suffix: tmp_path / f"a.{suffix}" for suffix in SUFFIXES}

    def has(suffix, text):
        return outputs[suffix].exists() and text in outputs[suffix].read_bytes()

    hurried = "from streamtext.cli import main, session; session.FLUSH_INTERVAL = 0.1; main.main()"
    command = [sys.executable, "-c", hurried, "run", video, "--realtime"]
    with subprocess.Popen([*command, *(f"-o{path}" for path in outputs.values())]) as run:
        try:
            wait_until(
                lambda: all(has(suffix, b"exit") for suffix in ("srt", "vtt", "csv", "html"))
            )
            wait_until(lambda: has("png", b"IEND") and has("mp4", b"moof"))
        finally:
            run.kill()
    log = outputs["jsonl"].read_text()
    assert records(log, "track") and not records(log, "end")
    with av.open(outputs["mp4"]) as saved:
        assert next(saved.decode(video=0)).width == 320


def test_a_row_of_the_table_has_its_word_s_line(tmp_path):
    with routed(tmp_path / "a.csv", settings={"by": "word"}) as route:
        route.write(result(0, word("KX58"), word("WPD", track=2)))
        route.write(result(1, word("KX58"), ended=(track("KX58"),)))
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert (row["text"], row["line"]) == ("KX58", "KX58 WPD")


def test_a_lost_source_ends_its_lines_without_adding_a_frame(tmp_path):
    *shown, gone = play([line("EXIT", 0, 9)], 11)
    with routed(tmp_path / "a.jsonl", tmp_path / "a.mp4", live=True) as route:
        for each in (*shown, replace(gone, frame=9, time=9 / 25, duration=0, lost=True)):
            route.write(each)
    log = (tmp_path / "a.jsonl").read_text()
    assert [len(records(log, kind)) for kind in ("frame", "line", "track")] == [10, 1, 1]
    with av.open(tmp_path / "a.mp4") as saved:
        assert len(list(saved.decode(video=0))) == 10


def test_the_sound_of_joined_recordings_runs_on_with_the_picture(tmp_path):
    part = write_video(tmp_path / "a.ts", [picture()] * 25, sound="aac").read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    assert cli("run", tmp_path / "joined.ts", "-o", tmp_path / "a.mp4").exit_code == 0
    with av.open(tmp_path / "a.mp4") as saved:
        picture_length, sound_length = (s.duration * s.time_base for s in saved.streams)
    assert picture_length == pytest.approx(2, abs=0.1)
    assert sound_length == pytest.approx(2, abs=0.15)


def test_a_corrected_word_is_announced_again():
    sightings, readings = Sightings(), ("307", "307.", "LB07", "307")
    new = [sightings.new_words(result(i, word(text))) for i, text in enumerate(readings)]
    assert [len(words) for words in new] == [1, 0, 1, 0]


def test_a_video_too_wide_for_h264_is_scaled_down(tmp_path):
    source = write_picture(tmp_path / "wide.png", size=(20_000, 40))
    assert cli("run", source, "-o", tmp_path / "a.mp4").exit_code == 0
    with av.open(tmp_path / "a.mp4") as saved:
        assert next(saved.decode(video=0)).width == 16_384
