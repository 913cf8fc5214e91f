"""Readers for the label formats of the public text data sets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from streamtext import geometry
from streamtext.errors import DataError
from streamtext.geometry import Array

UNSCORED = "###"


@dataclass(frozen=True)
class Label:
    outline: Array  # (n, 2): the top edge from the left, then the bottom edge from the right
    text: str
    track: int = 0

    @property
    def scored(self) -> bool:
        return self.text not in (UNSCORED, "##DONT#CARE##")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise DataError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    lines = read_text(path).split("\n")
    return ((n, line.strip()) for n, line in enumerate(lines, 1) if line.strip())


def photo_labels(path: Path) -> list[Label]:
    """ICDAR: `x1,y1,x2,y2,x3,y3,x4,y4,text` on each line, or `left top right bottom "text"`."""
    labels = []
    for number, line in _lines(path):
        if upright := re.fullmatch(r"(-?\d+)[, ]+" * 4 + '"(.*)"', line):
            *sides, text = upright.groups()
            labels.append(Label(geometry.box(*map(float, sides)), text.replace('\\"', '"')))
            continue
        try:
            *corners, text = line.split(",", 8)
            quad = np.asarray_chkfinite(corners, np.float32).reshape(4, 2)
        except ValueError:
            raise DataError(f"{path}, line {number}: expected 8 numbers and a text") from None
        labels.append(Label(quad, text.strip()))
    return labels


def crop_labels(path: Path) -> dict[Path, str]:
    """`gt.txt`: `word_1.jpg, "TEXT"` on each line."""
    labels = {}
    for number, line in _lines(path):
        found = re.fullmatch(r'(.+?)\s*,\s*(?:"(.*)"|([^"].*))', line)
        if not found:
            raise DataError(f'{path}, line {number}: expected a file name, a comma and a "text"')
        labels[path.parent / found[1]] = (found[2] or found[3] or "").replace('\\"', '"')
    return labels


def video_labels(path: Path) -> dict[int, list[Label]]:
    """ICDAR video XML, by frame counted from 0."""

    def label(item: ElementTree.Element) -> Label:
        points = [(point.attrib["x"], point.attrib["y"]) for point in item.iter("Point")]
        quad = np.asarray_chkfinite(points, np.float32).reshape(4, 2)
        return Label(quad, item.attrib["Transcription"], int(item.attrib["ID"]))

    try:
        return {
            int(frame.attrib["ID"]) - 1: [label(item) for item in frame.iter("object")]
            for frame in ElementTree.parse(path).iter("frame")
        }
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise DataError(f"{path}: not ICDAR video XML ({error})") from None
