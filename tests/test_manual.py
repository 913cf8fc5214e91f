"""Each job page of the manual begins with an example that works as typed."""

import re
import shlex
from pathlib import Path

import pytest

from tests.servers import free_port
from tests.support import SAMPLES, cli

DOCS = SAMPLES.parent / "docs"
OPENING = re.compile(r"# .*\n\n```(sh|python)\n(?s:(.*?))```\n[^#]*?```text\n(?s:(.*?))```")
# What differs from run to run: the time of day, a port, and a picture's digest.
VARYING = re.compile(r"^\d\d:\d\d:\d\d  |(?<=127\.0\.0\.1):\d+|[0-9a-f]{16}\.jpg")


def words(row):
    return set(re.findall(r"\w+(?:[.,:]\w+)*", VARYING.sub("", row)))


def run(command):
    """What it prints, and the text files that it writes."""
    program, *arguments = shlex.split(command, comments=True)
    assert program == "streamtext"
    if arguments[-1] == "--web":  # on a port of its own, and without waiting for the clip's end
        arguments += [free_port(), "--end", 1.5]
    done = cli(*arguments)
    assert done.exit_code == 0, done.stderr
    written = (path for path in Path().iterdir() if path.suffix in (".csv", ".md", ".srt"))
    return done.output + "".join(path.read_text("utf-8") for path in written)


@pytest.mark.parametrize("job", ["fields", "subtitles", "notes", "archives", "python", "live"])
def test_the_first_example_gives_what_the_page_shows(job, tmp_path, monkeypatch, capsys):
    language, example, shown = OPENING.match((DOCS / f"{job}.md").read_text("utf-8")).groups()
    SAMPLES.copy_into(tmp_path)
    monkeypatch.chdir(tmp_path)
    if language == "python":
        exec(example, {})
        given = capsys.readouterr().out
    else:
        given = "".join(map(run, example.splitlines()))
    rows = [words(row) for row in given.splitlines()]
    missing = [row for row in shown.splitlines() if not any(words(row) <= one for one in rows)]
    # A busy machine drops live frames, and with them the lines that soon leave the picture.
    assert len(missing) <= (3 if job == "live" else 0), given
