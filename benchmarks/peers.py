"""Compares streamtext with the peers.

python -m benchmarks.peers accuracy FOLDER...   # of labelled clips or photos
python -m benchmarks.peers speed FOLDER...      # of any videos or photos

The peers are installed in `.tools/peers` on first use. Keep the machine idle.
"""

import json
import re
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.command import streamtext
from streamtext import geometry
from streamtext.evaluate.labels import Label, photo_labels, video_labels
from streamtext.evaluate.metrics import Comparison, Tally
from streamtext.records import Word, to_quad
from streamtext.sources.opening import media_in

HERE = Path(__file__).parent
ENVIRONMENT = HERE.parent / ".tools" / "peers"
PACKAGES = ("faster-paddle==1.0.4", "rapidocr==3.10.0", "openvino", "av")
PEER_PYTHON = "python3.14"  # the peers need onnxruntime, which has no build for 3.15
PEERS = ("faster-paddle", "rapidocr")
EVERY = 12  # frames between those that a peer is scored on
TIMED_EVERY = 45  # it reads each frame from scratch, so a sample gives its speed on all


def run_peer(name: str, paths: list[Path], every: int) -> tuple[float, dict[str, list]]:
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([PEER_PYTHON, "-m", "venv", ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PACKAGES], check=True)
    command = [python, HERE / "peer.py", name, str(every), *paths]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return result["seconds"], result["found"]


def words_of(lines: list) -> list[Word]:
    """The peers find lines, which are cut into words by their characters' count."""
    words = []
    for corners, text in lines:
        for found in re.finditer(r"\S+", text):
            left, right = np.divide(found.span(), len(text))
            quad = geometry.portion(np.array(corners, np.float32), left, 0, right, 1)
            words.append(Word(found[0], 1.0, to_quad(quad)))
    return words


def frame_labels(path: Path) -> list[list[Label]]:
    if path.suffix == ".mp4":
        return list(video_labels(path.with_name(f"{path.stem}_GT.xml")).values())
    return [photo_labels(path.with_name(f"gt_{path.stem}.txt"))]


def report(name: str, pairs: Sequence[tuple[list[Label], list[Word]]]) -> None:
    box, read = (sum((Comparison(*p, r).tally for p in pairs), Tally()) for r in (False, True))
    print(f"  {name}: box F {box.f:.3f}, read F {read.f:.3f}", flush=True)


def score(folder: Path) -> None:
    labels = {path: frame_labels(path) for path in media_in(folder)}
    pairs = [
        (
            labels[Path(frame["source"])][frame["frame"]],
            [Word(w["text"], w["confidence"], w["quad"]) for w in frame["words"]],
        )
        for frame in streamtext("run", folder, "-o", "-").records("frame")
    ]
    report("streamtext", pairs)
    for name in PEERS:
        seconds, found = run_peer(name, list(labels), EVERY)
        held = [
            (index, (truth, words_of(found[str(path)][index // EVERY])))
            for path, frames in labels.items()
            for index, truth in enumerate(frames)
        ]
        read = [pair for index, pair in held if index % EVERY == 0]
        report(f"{name}, at {len(read) / seconds:.1f} a second", read)
        if len(held) > len(read):
            report(f"{name}, holding its boxes for {EVERY} frames", [pair for _, pair in held])


def race(folder: Path) -> None:
    """The two programs take turns, since a shared machine's speed drifts."""
    paths, ratios = media_in(folder), []
    streamtext("run", paths[0], "--end", 2, "-o", "-")  # the warm-up
    for _ in range(3):
        run = streamtext("run", folder, "-o", "-")
        ours = len(run.records("frame")) / run.seconds
        seconds, found = run_peer(PEERS[0], paths, TIMED_EVERY)
        theirs = sum(map(len, found.values())) / seconds
        ratios.append(ours / theirs)
        print(f"  {ours:.1f} a second against {theirs:.1f}: {ratios[-1]:.1f} times", flush=True)
    print(f"  the median: {statistics.median(ratios):.1f} times {PEERS[0]}")


if __name__ == "__main__":
    measure = {"accuracy": score, "speed": race}[sys.argv[1]]
    for folder in sys.argv[2:]:
        print(folder)
        measure(Path(folder))
