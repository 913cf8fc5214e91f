import json
import os
import pty
import re
import shutil
import subprocess
from contextlib import contextmanager
from urllib.request import urlopen

import av
import cv2
import pytest

from streamtext.cli.jobs import camera_file
from streamtext.outputs.wording import printable
from tests.outputs.scripted import SUFFIXES
from tests.support import (
    SAMPLES,
    add_tone,
    cli,
    our_threads,
    picture,
    records,
    spawn,
    write_picture,
    write_video,
)


@contextmanager
def at_terminal(*arguments):
    """Gives the process, and a function that reads its standard error up to a text."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}

    def read_until(text):
        shown = b""
        while text.encode() not in shown:
            shown += os.read(ours, 4096)
        return shown.decode(errors="replace")

    with spawn(*arguments, stdout=subprocess.DEVNULL, stderr=theirs, env=environment) as run:
        os.close(theirs)
        yield run, read_until
    os.close(ours)


def test_with_no_output_each_line_or_word_is_listed_once(tmp_path):
    video = write_video(tmp_path / "a.mp4", [picture()] * 5 + [picture("Fire exit")] * 25)
    assert cli("run", video).stdout == "00:00:00.200  Fire exit\n"
    assert cli("run", video, "--by", "word").stdout == "00:00:00.200  Fire\n00:00:00.200  exit\n"


def test_read_prints_a_record_for_each_crop():
    run = cli("read", SAMPLES / "word.jpg", "absent.png")
    record = json.loads(run.stdout)
    assert (record["source"], record["text"]) == (str(SAMPLES / "word.jpg"), "CORNER")
    assert record["confidence"] > 0.9
    assert run.exit_code == 1 and "absent.png" in run.stderr


def test_each_bad_source_gets_one_line_and_stops_no_other(tmp_path, clip):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("Not a video.\n" * 500)
    (tmp_path / "junk.mp4").write_bytes(b"junk" * 500)
    (tmp_path / "half.png").write_bytes(
        write_picture(tmp_path / "half.png", "EXIT").read_bytes()[:900]
    )
    (tmp_path / "folder").mkdir()
    with av.open(tmp_path / "sound.mp4", "w") as container:
        add_tone(container, "aac", 0.2)
    causes = {
        "folder": "no pictures",
        "absent.mp4": "No such file",
        "empty.mp4": "empty",
        "notes.txt": "not a video",
    }
    causes |= {"junk.mp4": "not a video", "half.png": "damaged", "sound.mp4": "only sound"}
    run = cli("run", *(tmp_path / name for name in causes), clip, "-o", "-")
    assert run.exit_code == 1
    for line, (name, cause) in zip(run.stderr.splitlines(), causes.items(), strict=True):
        assert cause in line.partition(f"{name}: ")[2]
    assert [track["text"] for track in records(run.stdout, "track")] == ["EXIT"]
    assert not our_threads()


def test_a_folder_gives_a_file_for_each_source_in_natural_order(tmp_path):
    (tmp_path / "in").mkdir()
    for name, text in (
        ("10.png", "Three"),
        ("2.png", "Two"),
        ("2.jpg", "One"),
        (".hidden.png", "No"),
    ):
        write_picture(tmp_path / "in" / name, text)
    run = cli("run", tmp_path / "in", "-o", tmp_path / "out/{name}.jpg", "-o", "-")
    assert [track["text"] for track in records(run.stdout, "track")] == ["One", "Two", "Three"]
    assert sorted(os.listdir(tmp_path / "out")) == ["10.jpg", "2-2.jpg", "2.jpg"]
    assert cv2.imread(str(tmp_path / "out/2.jpg")).shape == (192, 320, 3)


def test_nothing_is_overwritten_unasked(tmp_path, clip):
    source, kept = shutil.copy(clip, tmp_path / "a.mp4"), tmp_path / "a.jsonl"
    kept.write_text("kept")
    os.link(source, tmp_path / "link.mp4")
    assert "--force" in cli("run", source, "-o", kept).stderr
    assert "never overwritten" in cli("run", source, "-o", tmp_path / "link.mp4", "--force").stderr
    assert "No such file" in cli("run", "absent.mp4", "-o", kept, "--force").stderr
    assert "{name}" in cli("run", source, clip, "-o", tmp_path / "b.mp4").stderr
    assert "unknown kind" in cli("run", source, "-o", tmp_path / "b.doc").stderr
    assert kept.read_text() == "kept" and source.read_bytes() == clip.read_bytes()
    assert cli("run", source, "-o", kept, "--force").exit_code == 0
    assert records(kept.read_text(), "track")


@pytest.mark.parametrize("fault", ["cut off", "start past the end", "bad output"])
def test_force_keeps_old_outputs_when_no_frame_is_read(tmp_path, clip, fault):
    old = [tmp_path / f"a.{suffix}" for suffix in SUFFIXES]
    for path in old:
        path.write_text("kept")
    whole = clip.read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: whole.index(b"mdat") + 40])
    arguments = {
        "cut off": [tmp_path / "cut.mp4"],
        "start past the end": [write_video(tmp_path / "in.ts", [picture()] * 5), "--start", "9"],
        "bad output": [clip, "-o", tmp_path / f"{'long' * 100}.csv"],
    }
    run = cli("run", *(f"-o{path}" for path in old), *arguments[fault], "--force")
    assert run.exit_code == 1 and len(run.stderr.splitlines()) == 1
    assert {path.read_text() for path in old} == {"kept"}


def test_each_source_s_last_record_says_how_it_ended(tmp_path, clip):
    whole = clip.read_bytes()
    (tmp_path / "half.mp4").write_bytes(whole[: len(whole) * 3 // 4])
    sources = tmp_path / "absent.mp4", tmp_path / "half.mp4", clip, tmp_path / "gone.mp4"
    cli("run", *sources, "-o", tmp_path / "all.jsonl", "-o", tmp_path / "own/{name}.jsonl")
    log = [*map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())]
    last = {record["source"]: record for record in log}
    statuses = [last[str(source)]["status"] for source in sources]
    assert statuses == ["failed", "truncated", "complete", "failed"]
    assert log[0]["format"] == 1
    assert sorted(os.listdir(tmp_path / "own")) == ["exit.jsonl", "half.jsonl"]


def test_a_source_that_does_not_open_creates_nothing_and_fails_on_standard_output(tmp_path):
    run = cli("run", tmp_path / "absent.mp4", "-o", tmp_path / "logs/a.jsonl", "-o", "-")
    assert [end["status"] for end in records(run.stdout, "end")] == ["failed"]
    assert not os.listdir(tmp_path)


def test_paths_may_hold_spaces_colons_percent_signs_and_chinese(tmp_path, clip, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, "12:30 100%d 出口.mp4")
    assert (
        cli(
            "run", "12:30 100%d 出口.mp4", *(f"-oout:{{name}}{s}" for s in (".mp4", ".png", ".csv"))
        ).exit_code
        == 0
    )
    assert "EXIT" in (tmp_path / "out:12:30 100%d 出口.csv").read_text("utf-8")
    assert len(os.listdir()) == 4


def test_a_video_without_text_gives_valid_empty_outputs(tmp_path):
    video = write_video(tmp_path / "in.mp4", [picture()] * 3)
    assert cli("run", video, *(f"-o{tmp_path}/a.{suffix}" for suffix in SUFFIXES)).exit_code == 0
    assert [frame["words"] for frame in records((tmp_path / "a.jsonl").read_text(), "frame")] == [
        []
    ] * 3
    assert ((tmp_path / "a.srt").read_text(), (tmp_path / "a.vtt").read_text()) == (
        "",
        "WEBVTT\n\n",
    )
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("suffix", ["jsonl", "mp4", "csv", "html", "png"])
def test_a_full_disk_is_one_line(tmp_path, clip, suffix):
    (tmp_path / f"a.{suffix}").symlink_to("/dev/full")
    run = cli("run", clip, "--end", "0.2", "-o", tmp_path / f"a.{suffix}", "--force")
    assert run.exit_code == 1
    assert (
        run.stderr == f"streamtext: {tmp_path}/a.{suffix}: cannot write: No space left on device\n"
    )


def test_a_closed_pipe_ends_the_run_quietly(clip):
    with spawn("run", clip, "-o", "-") as run:
        run.stdout.close()
        assert run.stderr.read() == ""
    assert run.returncode == 141


@pytest.mark.parametrize("option", [("--size", "640x480"), ("--rate", "1")])
def test_a_camera_s_options_are_refused_without_a_camera(clip, option):
    run = cli("run", clip, *option)
    assert run.exit_code == 2 and "webcam or the screen" in run.stderr


def test_a_terminal_shows_progress_and_stats_count_each_stage(clip):
    with at_terminal("run", clip, "--stats") as (_, read_until):
        progress, _, stats = read_until("whole run").partition("Stage")
    calls = {row[0]: row[1] for row in map(str.split, stats.splitlines()) if len(row) > 1}
    assert "100%" in progress
    assert calls["outputs"] == "50" and 0 < int(calls["classify"]) < 25


def test_at_a_terminal_a_camera_has_a_table_and_the_page_outlives_it(clip):
    with at_terminal("run", clip, "--realtime", "--web", "0") as (run, read_until):
        shown = read_until("until Ctrl-C")
        assert all(part in shown for part in ("Words now", "dropped", "EXIT"))
        with urlopen(re.search(r"http://[\d.:]+", shown)[0]) as answer:
            assert answer.status == 200
        run.terminate()


def test_control_characters_never_reach_the_terminal():
    assert printable("a\x1b[2J\n\x9bé") == "a\ufffd[2J\ufffd\ufffdé"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[cameras.door]\nsource = 0\nregoin = 1", "camera door: unknown setting 'regoin'"),
        ("[cameras.door]\nmatch = 'a'", "needs a source"),
        ("[cameras.door]\nsource = rtsp://a:MARK@b", "line 2"),
        ("source = 0", "[cameras.NAME]"),
        ("[cameras.door]\nsource = ''", "needs a source"),
        ('[cameras.door]\nsource = "C:\\Users\\MARK.mp4"', "'single quotes'"),
        ("[cameras.door]\nsource = \u201cMARK.mp4\u201d", "straight quotes"),
        ("[cameras.door]\nsource =\xa00", "no-break space"),
        ("[cameras.door]\nsource = 0\nwait = True", "in small letters"),
    ],
)
def test_a_bad_camera_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "a.toml").write_text(content, "utf-8")
    run = cli("run", tmp_path / "a.toml")
    assert run.exit_code == 2 and cause in run.stderr and "MARK" not in run.stderr


def test_a_camera_file_s_paths_start_from_its_folder_or_from_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "model").mkdir()
    (tmp_path / "a.toml").write_text(
        '[cameras.a]\nsource = "a.mp4"\nreader = "ppocr:model"\ndetector = "ppocr:some/model"\n'
        '[cameras.b]\nsource = "~/b.mp4"\n'
    )
    a, b = camera_file(str(tmp_path / "a.toml"), {})
    assert (a.spec, b.spec) == (str(tmp_path / "a.mp4"), str(tmp_path / "home/b.mp4"))
    assert a.settings.reader == f"ppocr:{tmp_path / 'model'}"
    assert a.settings.detector == "ppocr:some/model"


def test_a_camera_file_s_decomposed_accents_match_what_is_read(tmp_path):
    write_picture(tmp_path / "a.png", "Café")
    (tmp_path / "a.toml").write_text('[cameras.a]\nsource = "a.png"\nmatch = "Cafe\u0301"', "utf-8")
    assert cli("run", tmp_path / "a.toml").stdout == "Café\n"


def test_a_camera_s_failure_begins_with_its_name(tmp_path):
    (tmp_path / "a.toml").write_text('[cameras.gate]\nsource = "gate.mp4"')
    assert cli("run", tmp_path / "a.toml").stderr.startswith("streamtext: gate: ")
