import os
import shutil
from pathlib import Path

import pytest

from streamtext.cli.session import Session
from streamtext.outputs.router import Route
from tests.support import cli, picture, records, write_picture, write_video


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "work/in").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    write_picture(Path("in/a.png"), "Red door")
    write_video("in/b.mp4", [picture("Blue door")] * 10)
    write_picture(Path("in/c.png"), "Green door")


def resume(*arguments):
    """The names of the files that were read."""
    run = cli("run", *arguments, "-o", "-", "--resume")
    assert run.exit_code == 0, run.stderr
    return [Path(record["source"]).stem for record in records(run.stdout, "source")]


def doors(archive="all.db"):
    return sorted(
        hit["text"] for hit in records(cli("search", archive, "door", "--json").stdout, "line")
    )


@pytest.mark.parametrize("output", ["all.db", "out/{name}.db", "out/{name}.txt"])
def test_only_unfinished_changed_and_new_sources_are_read(output, monkeypatch):
    with monkeypatch.context() as patch:
        forward, write = Session._forward, Route.write

        def stop_within_the_video(session, stream, route):
            route.write = lambda result: (write(route, result), result.frame and session.stop())
            forward(session, stream, route)

        patch.setattr(Session, "_forward", stop_within_the_video)
        cli("run", "in", "-o", output)
    assert resume("in", "-o", output) == ["b", "c"]
    assert resume(os.path.abspath("in"), "-o", output) == []
    write_picture(Path("in/a.png"), "Black door")
    write_picture(Path("in/d.png"), "White door")
    assert resume("in", "-o", output) == ["a", "d"]
    assert resume("in/c.png", "-o", output, "--workers", "1") == []
    assert resume("in/c.png", "-o", output, "--min-confidence", "0.3") == ["c"]
    if output == "all.db":
        assert doors() == ["Black door", "Blue door", "Green door", "White door"]
    else:
        assert len(os.listdir("out")) == 4


def test_an_archive_that_exists_suggests_resume():
    resume("in/a.png", "-o", "all.db")
    assert "it exists; --resume adds to it" in cli("run", "in", "-o", "all.db").stderr
    assert doors() == ["Red door"]


def test_a_source_that_one_output_lacks_is_read_again_without_repeats():
    outputs = "-o", "all.db", "-o", "out/{name}.csv"
    assert resume("in", *outputs) == ["a", "b", "c"]
    os.remove("out/c.csv")
    assert resume("in", *outputs) == ["c"]
    assert doors() == ["Blue door", "Green door", "Red door"]


def test_an_archive_keeps_sources_that_are_gone_or_moved_with_it(monkeypatch):
    resume("in", "-o", "all.db")
    monkeypatch.chdir(shutil.copytree(".", "../moved"))
    Path("in/a.png").write_text("damaged")
    os.remove("in/b.mp4")
    run = cli("run", "in", "in/b.mp4", "-o", "all.db", "--resume")
    assert run.exit_code == 1 and "1 of 3 sources are already finished" in run.stderr
    assert doors() == ["Blue door", "Green door", "Red door"]


def test_a_file_that_is_edited_or_not_the_run_s_own_is_kept():
    resume("in/a.png", "-o", "{name}.txt")
    for name in ("a.txt", "c.txt", "all.db"):
        Path(name).write_text("my own words " * 20)
    assert resume("in/a.png", "-o", "{name}.txt") == []
    write_picture(Path("in/a.png"), "Black door")
    for source, output, cause in (
        ("in/a.png", "{name}.txt", "has been edited"),
        ("in/c.png", "{name}.txt", "not known to be from these sources"),
        (shutil.copy("in/a.png", "a.png"), "{name}.txt", "not known to be from these sources"),
        ("in", "all.db", "not a streamtext archive"),
        ("in", "all.jsonl", "cannot add to it"),
        ("in", "-", "needs a .db"),
    ):
        [line] = cli("run", source, "-o", output, "--resume").stderr.splitlines()
        assert cause in line
    assert {Path(name).read_text() for name in ("a.txt", "c.txt", "all.db")} == {
        "my own words " * 20
    }
    assert resume("in/a.png", "in/c.png", "-o", "{name}.txt", "--force") == ["a", "c"]


def test_the_pictures_of_notes_beside_their_sources_are_not_read():
    assert resume("in", "-o", "in/{name}.md") == ["a", "b", "c"]
    assert os.listdir("in/a-pictures") and resume("in", "-o", "in/{name}.md") == []


def test_an_archive_is_replaced_only_by_force():
    cli("run", "in/a.png", "-o", "all.db")
    assert "--force" in cli("run", "in/c.png", "-o", "all.db").stderr
    cli("run", "in/c.png", "-o", "all.db", "--force")
    assert doors() == ["Green door"]
