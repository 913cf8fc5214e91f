"""Scores the models on the labelled sets and on the footage.

python -m benchmarks.accuracy DATA [SET...] [--models DIR]
"""

import argparse
import json
import re
from pathlib import Path

import numpy as np

import streamtext
from streamtext import api, geometry
from streamtext.evaluate.folders import score_folder
from streamtext.evaluate.labels import crop_labels, photo_labels
from streamtext.evaluate.metrics import comparable
from streamtext.settings import Settings
from streamtext.sources.opening import media_in

SETS = (
    "words-clear",
    "words-hard",
    "focused",
    "incidental",
    "graphics",
    "plates",
    "meters",
    "clips",
    "footage",
)
MIN_PLATE_HEIGHT = 0.6  # of the highest word on a plate; lower ones are its small print


def registration(words: list[streamtext.Word], plate: geometry.Array) -> str:
    """The large words inside a plate's box, from left to right."""
    quads = geometry.as_quads([word.quad for word in words])
    inside = [geometry.contains(plate, centre) for centre in quads.mean(axis=1)]
    heights = geometry.heights(quads) * inside
    large = np.flatnonzero(heights > MIN_PLATE_HEIGHT * heights.max(initial=0))
    return "".join(words[i].text for i in sorted(large, key=lambda i: quads[i, :, 0].mean()))


def plates(folder: Path, settings: Settings) -> float:
    right = []
    for path in media_in(folder):
        (plate,) = photo_labels(path.with_name(f"gt_{path.stem}.txt"))
        texts = registration(api.spot_with(path, settings), plate.outline), plate.text
        read, truth = (comparable(text).replace("O", "0") for text in texts)
        right.append(read == truth)
    return sum(right) / len(right)


def meters(folder: Path, settings: Settings) -> float:
    """The share of crops whose digits and decimal point are exact."""
    right = [
        re.sub(r"[^\d.]", "", api.read_with(path, settings).text) == truth
        for path, truth in crop_labels(folder / "gt.txt").items()
    ]
    return sum(right) / len(right)


SHARES = {"plates": plates, "meters": meters}


def footage(folder: Path, models: Path | None) -> None:
    found = listed = 0
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        results = streamtext.stream(folder / name, models=models)
        tracks = [track for result in results for track in result.ended]
        read = {comparable(track.text) for track in tracks}
        missed = [word for word in expected if comparable(word) not in read]
        found, listed = found + len(expected) - len(missed), listed + len(expected)
        detail = f"missed {missed}" if expected else [track.text for track in tracks]
        print(f"  {name}: {len(tracks)} tracks, {detail}", flush=True)
    print(f"footage: {found} of {listed} expected words, {found / listed:.3f}")


def main(data: Path, names: list[str], models: Path | None) -> None:
    settings = Settings(models=models)
    for name in names or SETS:
        if name == "footage":
            footage(data / name, models)
            continue
        if name in SHARES:
            print(f"{name}: {SHARES[name](data / 'dev' / name, settings):.3f}", flush=True)
            continue
        scores = score_folder(data / "dev" / name, settings)
        figures = ", ".join(
            f"{metric} {tally.f:.3f} (P {tally.precision:.2f}, R {tally.recall:.2f})"
            for metric, tally in scores.tallies.items()
        )
        print(f"{name}: {figures}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", metavar="SET")
    parser.add_argument("--models", type=Path)
    main(**vars(parser.parse_args()))
