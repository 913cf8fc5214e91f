"""Runs each labelled case through the command, and says whether it comes out exact.

python -m benchmarks.cases DATA [NAME...]
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.command import streamtext
from streamtext.settings import seconds


def cues(source: Path, arguments: list[str]) -> list[list[Any]]:
    with tempfile.TemporaryDirectory() as folder:
        streamtext("run", source, *arguments, "-o", path := Path(folder) / "cues.srt")
        found = re.findall(r"(\S+) --> (\S+)\n(.+?)\n\n", path.read_text(), re.DOTALL)
    return [
        [*(seconds(time.replace(",", ".")) for time in times), re.sub(r"♪ | ♪", "", text)]
        for *times, text in found
    ]


def check(label: Path) -> tuple[bool, list[Any]]:
    case = json.loads(label.read_bytes())
    (source,) = (path for path in label.parent.glob(f"{label.stem}.*") if path != label)
    expected = case["expected"]
    if case["output"] == "lines":
        run = streamtext("run", source, *case["args"], "-o", "-")
        texts = [record["text"] for record in run.records("line")]
        order = list if label.stem == "two_columns" else sorted
        return order(texts) == order(expected), texts
    if case["output"] == "field":
        run = streamtext("run", source, *case["args"], "-o", "-")
        found = [[record["time"], record["text"]] for record in run.records("field")]
    else:
        found = cues(source, case["args"])
    slack = 0.3 if label.stem == "fade" else 0.1
    return len(found) == len(expected) and all(
        ours[-1] == theirs[-1]
        and all(abs(a - b) <= slack for a, b in zip(ours[:-1], theirs[:-1], strict=True))
        for ours, theirs in zip(found, expected, strict=True)
    ), found


if __name__ == "__main__":
    for label in sorted(Path(sys.argv[1], "cases").glob("*.json")):
        if not sys.argv[2:] or label.stem in sys.argv[2:]:
            exact, found = check(label)
            print(label.stem, "exact" if exact else f"not exact: {found}", flush=True)
