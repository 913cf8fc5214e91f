"""How files are created, kept, replaced and brought to the disk."""

import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import SimpleNamespace

import cv2
import pytest

from streamtext.errors import OutputError, PipeClosedError
from streamtext.outputs.files import jsonl
from streamtext.outputs.output import Ending, reported
from tests.outputs.scripted import (
    SUBTITLE_BOX,
    SUFFIXES,
    begin,
    line,
    play,
    routed,
    router_for,
)
from tests.support import records, result


@pytest.fixture
def paths(tmp_path):
    return [tmp_path / f"a.{suffix}" for suffix in SUFFIXES]


def test_a_source_without_a_frame_leaves_no_file_behind(paths, tmp_path):
    with routed(*paths):
        pass
    assert not os.listdir(tmp_path)


def test_force_leaves_nothing_of_a_longer_old_file(paths):
    for path in paths:
        path.write_bytes(b"OLD." * 100_000)
    with routed(*paths, force=True) as route:
        route.write(result(0))
    assert not [path for path in paths if b"OLD.OLD." in path.read_bytes()]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_that_appears_while_the_source_opens_is_kept(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    router = router_for(path)
    path.write_text("kept")
    with pytest.raises(OutputError, match="it exists; --force"):
        begin(router)
    router.close()
    assert path.read_text() == "kept"


@pytest.mark.parametrize(("force", "cause"), [(False, "it exists"), (True, "another run")])
def test_a_second_run_cannot_take_a_file_that_is_being_written(tmp_path, force, cause):
    path = tmp_path / "a.jsonl"
    with routed(path, force=force) as route:
        route.write(result(0))
        with pytest.raises(OutputError, match=cause):
            begin(router_for(path, force=force))
        route.write(result(1))
    assert [frame["frame"] for frame in records(path.read_text(), "frame")] == [0, 1]


def test_a_replaced_log_keeps_its_readers_links_and_permissions(tmp_path):
    path, link = tmp_path / "a.jsonl", tmp_path / "link.jsonl"
    path.write_text("old")
    path.chmod(0o600)
    link.symlink_to(path)
    with path.open() as follower, routed(link, force=True) as route:
        route.write(result(0))
        assert len(records(follower.read(), "frame")) == 1
    assert link.is_symlink() and stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_named_pipe_is_an_output(tmp_path):
    os.mkfifo(pipe := tmp_path / "a.jsonl")
    with ThreadPoolExecutor() as threads:
        received = threads.submit(pipe.read_text)
        with routed(pipe, force=True) as route:
            route.write(result(0))
    assert len(records(received.result(), "frame")) == 1


def test_what_has_finished_is_on_disk_before_the_source_ends(paths, tmp_path):
    router = router_for(*paths)
    route = begin(router, live=True)
    lines = line("EXIT", 0, 9), line("OPEN", 20, 29, 2)
    for each in play(lines, 30, clock=datetime.now(UTC)):
        route.write(each)
    router.flush()
    assert (tmp_path / "a.srt").read_text() == "1\n00:00:00,000 --> 00:00:00,400\nEXIT\n\n"
    for suffix in ("vtt", "csv", "html"):
        text = (tmp_path / f"a.{suffix}").read_text()
        assert '"EXIT"' in text or "\nEXIT\n" in text
    assert cv2.imread(str(tmp_path / "a.png")).shape == (192, 320, 3)
    route.end(Ending("stopped", lines=lines[1:]))
    router.close()
    assert (tmp_path / "a.srt").read_text().split("\n")[2::4] == ["EXIT", "OPEN"]


def test_the_finished_subtitles_do_not_depend_on_when_they_were_flushed(tmp_path):
    def subtitles(path, flush):
        router = router_for(path)
        route = begin(router)
        boxes = [(110, 168, 210, 176)] + [SUBTITLE_BOX] * 3  # small print comes first
        lines = [line(f"No{i}", 20 * i, 20 * i + 9, i, box) for i, box in enumerate(boxes)]
        for each in play(lines, 80):
            route.write(each)
            if flush:
                router.flush()
        route.end(Ending("complete"))
        return path.read_text()

    flushed = subtitles(tmp_path / "a.srt", flush=True)
    assert flushed == subtitles(tmp_path / "b.srt", flush=False)
    assert flushed.split("\n")[2::4] == ["No1", "No2", "No3"]


def test_on_windows_einval_is_a_closed_pipe_only_on_standard_output(monkeypatch):
    def refuse(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    output = SimpleNamespace(buffer=SimpleNamespace(write=refuse))
    monkeypatch.setattr(jsonl, "sys", SimpleNamespace(stdout=output))
    monkeypatch.setattr("streamtext.outputs.output.sys", SimpleNamespace(platform="win32"))
    with pytest.raises(PipeClosedError):
        begin(router_for("-"))
    with pytest.raises(OutputError, match="Invalid argument") as raised, reported("a?.csv"):
        refuse(b"")
    assert not isinstance(raised.value, PipeClosedError)
