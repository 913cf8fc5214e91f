import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from datetime import UTC, datetime

import pytest

from streamtext.archive import matching, search
from streamtext.errors import OutputError
from streamtext.outputs.output import Ending
from tests.outputs.screenplay import LECTURE, PHRASES, QUERIES, Cue, paragraph, perform, write
from tests.outputs.scripted import begin, routed, router_for
from tests.support import cli, records, spawn, wait_until


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    write(
        [folder / "a?#%.db", folder / "a.jsonl"], {"a.mp4": PHRASES, "b\x1b\udcff.mp4": LECTURE[:2]}
    )
    return folder / "a?#%.db"


@pytest.mark.parametrize(("query", "fuzzy", "lines"), QUERIES)
def test_a_query_finds_its_lines(archive, query, fuzzy, lines):
    run = cli("search", archive, query, "--json", *["--fuzzy"] * fuzzy)
    found = [hit["context"] for hit in records(run.stdout, "line")]
    assert (found, run.exit_code) == (([" ".join(lines)], 0) if lines else ([], 1))


def test_a_hit_is_its_source_time_and_line_without_control_characters(archive):
    assert cli("search", archive, "the", "menu").stdout == "a.mp4  00:00:09.000  the menu\n"
    assert cli("search", archive, "theory").stdout.startswith("b\ufffd\\udcff.mp4  00:00:00.000")


def test_a_query_that_begins_with_a_dash_is_explained(archive):
    assert "Put -- before" in cli("search", archive, "- the menu").stderr
    assert "the menu" in cli("search", archive, "--", "- the menu").stdout
    assert "Put --" not in cli("search", archive, "menu", "--fuzy").stderr


def test_json_gives_the_log_s_line_record(archive):
    hit = json.loads(cli("search", archive, "produce energy", "--json").stdout)
    del hit["context"]
    assert hit in records(archive.with_name("a.jsonl").read_text(), "line")


@pytest.mark.parametrize("fuzzy", [False, True])
def test_every_hit_that_the_rules_allow_is_found_once_and_in_order(tmp_path, fuzzy):
    chance = random.Random(0)

    def text(length):
        return " ".join("".join(chance.choices("abж  ", k=length)).split()) or "a"

    def rules(query):
        forms = matching.spellings(query, fuzzy)
        loose = "|".join(" ?".join(form).replace(matching.ANY, r"\S") for form in forms)
        return re.compile(rf"{query}|\b(?:{loose})\b")

    videos = {
        name: [Cue(text(14), i, i + chance.choice((1, 7)), y=40 * (i % 8)) for i in range(24)]
        for name in ("b.mp4", "a.mp4")
    }
    write([tmp_path / "a.db"], videos)
    for query in (text(length) for length in range(1, 13) for _ in range(8)):
        wanted = rules(query)
        assert [
            (source.name, *hit)
            for source in search.search(tmp_path / "a.db", query, fuzzy)
            for hit in source.hits
        ] == [
            (name, cue.start, cue.text)
            for name, cues in videos.items()
            for cue in cues
            if wanted.search(cue.text)
        ], query


def test_a_long_source_s_hits_come_in_parts_and_in_the_order_of_time(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "MAX_BATCH", 2)
    slide = [Cue("door 0", 0, 9), Cue("door 5", 5, 9, y=128)]  # stored last, as one passage
    signs = [Cue(f"door {i}", i, i + 1, y=300) for i in (1, 2, 3, 4, 6)]
    write([tmp_path / "a.db"], {"a.mp4": slide + signs})
    parts = [[text for _, text in part.hits] for part in search.search(tmp_path / "a.db", "door")]
    assert len(parts) == 3 and [*part for part in parts] == [f"door {i}" for i in range(7)]


def test_each_hit_in_a_paragraph_has_its_own_lines(tmp_path):
    write([tmp_path / "a.db"], {"a.mp4": paragraph("red door, red", "door, a red", "door", "red")})
    hits = records(cli("search", tmp_path / "a.db", "red door", "--json").stdout, "line")
    assert [hit["context"] for hit in hits] == ["red door, red door, a red", "door, a red door"]


def test_a_source_s_hits_are_printed_before_the_next_is_searched(archive, monkeypatch):
    matching_lines, printed = search._matching_lines, []

    def after_the_output(*arguments):
        printed.append(bool(printed) and wait_until(sys.stdout.buffer.getvalue))
        return matching_lines(*arguments)

    monkeypatch.setattr(search, "_matching_lines", after_the_output)
    assert "Cell theory" in cli("search", archive, "the").stdout
    assert b"the menu" in printed[1]


def test_a_pager_that_waits_does_not_lock_the_archive(tmp_path):
    write(
        [path := tmp_path / "a.db"], {name: [Cue("door" + "s" * 100_000, 0, 0.1)] for name in "ab"}
    )

    def can_be_written():
        with closing(sqlite3.connect(path, timeout=0)) as database, suppress(sqlite3.Error):
            return database.execute("BEGIN EXCLUSIVE")

    with spawn("search", path, "door") as run:
        first = run.stdout.read(1)  # the rest does not fit into the pipe
        wait_until(can_be_written)
        assert [row[0] for row in (first + run.stdout.read()).splitlines()] == ["a", "b"]


def test_search_loads_no_vision_library(archive):
    command = [sys.executable, "-X", "importtime", "-m", "streamtext", "search", archive, "menu"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in run.stderr.splitlines()}
    assert "sqlite3" in loaded and not loaded & {"numpy", "cv2", "av", "numba", "openvino"}


def test_bad_input_gets_one_line(archive, tmp_path):
    (tmp_path / "junk.db").write_text("Not a database. " * 20)
    (tmp_path / "half.db").write_bytes(archive.read_bytes()[:5000])
    shutil.copy(archive, tmp_path / "new.db")
    for name, statement in (
        ("other.db", "CREATE TABLE a (b)"),
        ("new.db", "PRAGMA user_version = 2"),
    ):
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.execute(statement)
    causes = {"absent.db": "No such file", "junk.db": "not a streamtext", "half.db": "malformed"}
    for name, cause in (causes | {"other.db": "not a streamtext", "new.db": "format 2"}).items():
        [line] = cli("search", tmp_path / name, "menu").stderr.splitlines()
        assert cause in line
    assert not (tmp_path / "absent.db").exists()
    assert cli("search", archive, "?!").exit_code == 2


def test_a_pipe_is_refused_as_an_archive(tmp_path):
    os.mkfifo(pipe := tmp_path / "a.db")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(OutputError, match="cannot be a pipe"), routed(pipe, force=True) as route:
        route.write(next(perform(LECTURE)))
    os.close(reader)
    assert os.listdir(tmp_path) == ["a.db"]


def test_a_camera_s_text_is_found_while_it_is_in_view_and_once_afterwards(tmp_path):
    def found(query, path=tmp_path / "a.db"):
        return [hit["end"] for hit in records(cli("search", path, query, "--json").stdout, "line")]

    epoch, router = datetime.now(UTC), router_for(tmp_path / "a.db")
    route = begin(router, "door", live=True)
    assert cli("search", tmp_path / "a.db", "theory").stderr == ""  # before the first frame
    for result in perform(LECTURE, "door", epoch):
        route.write(result)
        if result.frame % 20 == 19:
            router.flush()
        if result.frame == 80:
            assert (found("theory"), found("produce energy")) == ([6], [8])
            # What a kill would leave: the file and its log, without the shared memory.
            for suffix in ("", "-wal"):
                shutil.copy(tmp_path / f"a.db{suffix}", tmp_path / f"killed.db{suffix}")
    route.end(Ending("stopped"))
    router.close()
    assert (found("produce energy"), found("college")) == ([12], [12])
    assert found("produce energy", tmp_path / "killed.db") == [8]
    row = cli("search", tmp_path / "a.db", "theory").stdout
    assert row == f"door  {epoch.astimezone():%Y-%m-%d %H:%M:%S}  Cell theory\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.db", "killed.db"]
