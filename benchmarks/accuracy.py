"""Scores the default models on the labelled sets and on the footage.

python -m benchmarks.accuracy DATA [SET...]
"""

import json
import sys
from pathlib import Path

import streamtext
from streamtext.evaluate.folders import score_folder
from streamtext.evaluate.metrics import comparable
from streamtext.settings import Settings

SETS = ("words-clear", "words-hard", "focused", "incidental", "clips", "footage")


def footage(folder: Path) -> None:
    found = listed = 0
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        tracks = [track for result in streamtext.stream(folder / name) for track in result.ended]
        read = {comparable(track.text) for track in tracks}
        missed = [word for word in expected if comparable(word) not in read]
        found, listed = found + len(expected) - len(missed), listed + len(expected)
        detail = f"missed {missed}" if expected else [track.text for track in tracks]
        print(f"  {name}: {len(tracks)} tracks, {detail}", flush=True)
    print(f"footage: {found} of {listed} expected words, {found / listed:.3f}")


def main(data: Path, names: list[str]) -> None:
    for name in names or SETS:
        if name == "footage":
            footage(data / name)
            continue
        scores = score_folder(data / "dev" / name, Settings())
        figures = ", ".join(
            f"{metric} {tally.f:.3f} (P {tally.precision:.2f}, R {tally.recall:.2f})"
            for metric, tally in scores.tallies.items()
        )
        print(f"{name}: {figures}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
