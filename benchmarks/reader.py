"""The reader alone, on crops whose boxes are given. For choosing between weights.

python -m benchmarks.reader DATA [MODELS]
"""

import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

import streamtext
from streamtext import geometry
from streamtext.evaluate.labels import crop_labels, photo_labels
from streamtext.geometry import Array

Crops = Iterator[tuple[Array, str]]


def _crops(folder: Path) -> Crops:
    for path, text in crop_labels(folder / "gt.txt").items():
        yield np.asarray(cv2.imread(str(path))), text


def _plates(folder: Path) -> Crops:
    """Whole plates, with their small print."""
    for path in sorted(p for p in folder.iterdir() if p.suffix != ".txt"):
        for label in photo_labels(path.with_name(f"gt_{path.stem}.txt")):
            if label.scored:
                size = int(geometry.widths(label.outline)), int(geometry.heights(label.outline))
                yield (
                    geometry.cut(np.asarray(cv2.imread(str(path))), label.outline, *size),
                    label.text,
                )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.upper()))


def _registration(text: str) -> str:
    return _letters(text).replace("O", "0")


def _number(text: str) -> str:
    return re.sub(r"[^\d.]", "", text)


SETS: dict[str, tuple[Callable[[Path], Crops], Callable[[str], str]]] = {
    "words-clear": (_crops, _letters),
    "words-hard": (_crops, _letters),
    "meters": (_crops, _number),
    "plates": (_plates, _registration),
}


def main(data: Path, models: Path | None = None) -> None:
    for name, (crops, compared) in SETS.items():
        right = [
            compared(streamtext.read_crop(image, models=models).text) == compared(text)
            for image, text in crops(data / "dev" / name)
        ]
        print(f"{name}: {np.mean(right):.3f} of {len(right)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
