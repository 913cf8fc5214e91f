"""Readers for the label formats of the public text data sets."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from streamtext import geometry
from streamtext.errors import DataError
from streamtext.geometry import Array

UNSCORED = "###"
UNSCORED_MARKS = (UNSCORED, "##DONT#CARE##")
NUMBER = r' *"? *(-?\d+(?:\.\d*)?(?:[eE][-+]?0?\d)?) *?"?'
SEPARATOR = r" *[,;\t]"
MAX_QUOTED = 60  # characters of a bad line, in its message


@dataclass(frozen=True)
class Label:
    outline: Array  # (n, 2): the top edge from the left, then the bottom edge from the right
    text: str
    track: int = 0

    @property
    def scored(self) -> bool:
        return self.text not in UNSCORED_MARKS


def read_text(path: Path) -> str:
    try:
        return unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise DataError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Without empty rows, which a spreadsheet saves as their separators."""
    lines = enumerate(read_text(path).split("\n"), 1)
    return ((number, line.strip()) for number, line in lines if line.strip(",; \t"))


def _unexpected(path: Path, number: int, line: str, wanted: str) -> DataError:
    return DataError(f"{path}, line {number}: expected {wanted}, not {line[:MAX_QUOTED]!r}")


def _text(cell: str) -> str | None:
    """A text in ICDAR's quotes, in a spreadsheet's, in both or in none. None if it is malformed.

    The `csv` module cannot do it: published files leave the quotes inside a text as they are.
    """
    if saved := re.fullmatch(r'"((?:[^"]|"")*)"[,;\t]*', cell):
        cell = saved[1].replace('""', '"')
    elif not re.fullmatch(r'\s*(?:".*"[,;\t]*|[^"\s].*)', cell):
        return None
    quoted = re.fullmatch(r'\s*"(.*)"[\s,;]*', cell)
    return (quoted[1] if quoted else cell).replace('\\"', '"').strip()


def _photo_label(line: str) -> Label | None:
    if found := re.fullmatch(rf"{NUMBER}{SEPARATOR}" * 8 + "(.*)", line):
        *corners, text = found.groups()
        # This form has no quotes, so they are the text's own unless a spreadsheet needed them.
        if line.startswith('"') or re.fullmatch(r'".*(?:[,;]|"").*"', text):
            text = _text(text) or text
        text = UNSCORED if text.strip('",; \t') == UNSCORED else text.strip()
        return Label(np.array(corners, np.float32).reshape(4, 2), text)
    if found := re.fullmatch(rf"{NUMBER}(?:{SEPARATOR}| )" * 4 + "(.*)", line):
        *sides, cell = found.groups()
        damaged_quad = '"' not in cell and re.search(r"[,;\t]|^[ \d.-]+ ", cell.strip())
        if not damaged_quad and (text := _text(cell)) is not None:
            return Label(geometry.box(*map(float, sides)), text)
    return None


def photo_labels(path: Path) -> list[Label]:
    """ICDAR: `x1,y1,x2,y2,x3,y3,x4,y4,text` on each line, or `left top right bottom "text"`."""
    labels = []
    for number, line in _lines(path):
        if (label := _photo_label(line)) is None:
            raise _unexpected(path, number, line, '8 numbers and a text, or 4 and a "text"')
        labels.append(label)
    return labels


def crop_labels(path: Path) -> dict[Path, str]:
    """`gt.txt`: `word_1.jpg, "TEXT"` on each line."""
    labels = {}
    for number, line in _lines(path):
        found = re.fullmatch(rf'"?([^",;\t]+?\.\w+)"?{SEPARATOR}(.+)', line)
        if not found or (text := _text(found[2])) is None:
            raise _unexpected(path, number, line, 'a file name, a comma and a "text"')
        labels[path.parent / found[1]] = text
    return labels


def video_labels(path: Path) -> dict[int, list[Label]]:
    """ICDAR video XML, by frame counted from 0."""

    def label(item: ElementTree.Element) -> Label:
        points = [(point.attrib["x"], point.attrib["y"]) for point in item.iter("Point")]
        quad = np.asarray_chkfinite(points, np.float32).reshape(4, 2)
        text = unicodedata.normalize("NFC", item.attrib["Transcription"]).strip()
        return Label(quad, text, int(item.attrib["ID"]))

    try:
        frames = {
            int(frame.attrib["ID"]) - 1: [label(item) for item in frame.iter("object")]
            for frame in ElementTree.parse(path).iter("frame")
        }
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise DataError(f"{path}: not ICDAR video XML ({error})") from None
    if not frames:
        raise DataError(f"{path}: not ICDAR video XML (it has no <frame>)")
    return frames
