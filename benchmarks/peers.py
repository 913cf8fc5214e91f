"""Speed beside accuracy, for streamtext and the peers, in one sitting.

python -m benchmarks.peers DATA [clips] [incidental] [focused]

The peers are installed in `.tools/peers` on first use. Keep the machine idle.
"""

import json
import re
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
EVERY = 12  # a peer reads each frame from scratch, so a sample gives its speed on all


def run_peer(name: str, paths: list[Path]) -> tuple[float, dict[str, list]]:
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([PEER_PYTHON, "-m", "venv", ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PACKAGES], check=True)
    command = [python, HERE / "peer.py", name, str(EVERY), *paths]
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


def report(name: str, rate: float, pairs: Sequence[tuple[list[Label], list[Word]]]) -> None:
    box, read = (sum((Comparison(*p, r).tally for p in pairs), Tally()) for r in (False, True))
    print(f"  {name}: {rate:.1f} a second, box F {box.f:.3f}, read F {read.f:.3f}", flush=True)


def compare(folder: Path) -> None:
    print(folder.name)
    labels = {path: frame_labels(path) for path in media_in(folder)}
    streamtext("run", next(iter(labels)), "--end", 2, "-o", "-")  # the warm-up
    run = streamtext("run", folder, "-o", "-")
    pairs = [
        (
            labels[Path(frame["source"])][frame["frame"]],
            [Word(w["text"], w["confidence"], w["quad"]) for w in frame["words"]],
        )
        for frame in run.records("frame")
    ]
    ours = len(pairs) / run.seconds
    report("streamtext", ours, pairs)
    for name in PEERS:
        seconds, found = run_peer(name, list(labels))
        held = [
            (index, (truth, words_of(found[str(path)][index // EVERY])))
            for path, frames in labels.items()
            for index, truth in enumerate(frames)
        ]
        read = [pair for index, pair in held if index % EVERY == 0]
        rate = len(read) / seconds
        report(f"{name} (we are {ours / rate:.1f} times as fast)", rate, read)
        if len(held) > len(read):
            report(
                f"{name}, holding its boxes for {EVERY} frames",
                len(held) / seconds,
                [p for _, p in held],
            )


if __name__ == "__main__":
    for name in sys.argv[2:] or ("clips", "incidental", "focused"):
        compare(Path(sys.argv[1]) / "dev" / name)
