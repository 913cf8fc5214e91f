"""Sheets of lines that another program renders, one line to a row."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2

from streamtext import geometry
from streamtext.errors import DataError
from streamtext.evaluate.labels import Label
from streamtext.geometry import Array
from streamtext.train.synth.fonts import Font
from streamtext.train.synth.typography import label_of

WIDTH, HEIGHT = 1024, 576
TIMEOUT = 300  # seconds

Sheet = tuple[Array, list[Label]]


@dataclass(frozen=True)
class Row:
    text: str
    font: Font
    size: int  # in pixels
    top: int
    bottom: int


def labels_of(rows: Sequence[Row], ink: Array) -> list[Label]:
    """Finds each row's line in a mask of the ink. One that runs out of its row is left out."""
    labels = []
    for row in rows:
        x, y, width, height = cv2.boundingRect(ink[row.top : row.bottom])
        whole = 0 < x < x + width < WIDTH and 0 < y < y + height < row.bottom - row.top
        if whole and re.search(r"\w", row.text):
            quad = geometry.box(x, row.top + y, x + width, row.top + y + height)
            labels.append(Label(quad, label_of(row.text)))
    return labels


def output_of(command: Sequence[str], folder: Path, given: bytes = b"") -> bytes:
    """Runs a renderer in a folder."""
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, cwd=folder, timeout=TIMEOUT
        )
    except subprocess.TimeoutExpired:
        raise DataError(f"{command[0]} did not finish rendering text") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise DataError(f"{command[0]} could not render text: {reason}")
    return done.stdout
