"""Whether an overloaded live run ever holds a stale value: 16 cameras on one core.

python -m benchmarks.overload
"""

import tempfile
from pathlib import Path

from benchmarks.command import streamtext
from tests.support import picture, write_video

CAMERAS, RATE, SECONDS = 16, 25, 20


def main() -> None:
    values = [str(4100 + 37 * second) for second in range(SECONDS)]
    pictures = [picture(value, size=(1280, 720), height=48) for value in values]
    with tempfile.TemporaryDirectory() as folder:
        first = write_video(Path(folder, "0.mp4"), (p for p in pictures for _ in range(RATE)), RATE)
        for camera in range(1, CAMERAS):
            Path(folder, f"{camera}.mp4").hardlink_to(first)
        frames = streamtext("run", folder, "--realtime", "-o", "-", cores=1).records("frame")
    shown = [(values[f["frame"] // RATE], [word["text"] for word in f["words"]]) for f in frames]
    right = sum(texts == [value] for value, texts in shown)
    empty = sum(not texts for _, texts in shown)
    print(f"{len(shown)} of {CAMERAS * RATE * SECONDS} frames were given out")
    print(f"{right} right, {empty} with nothing, {len(shown) - right - empty} wrong")


if __name__ == "__main__":
    main()
