"""Transcripts, and the scores of a log against them: log F for words, and line F."""

import json
import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from streamtext.errors import DataError
from streamtext.evaluate.labels import read_text
from streamtext.evaluate.metrics import Tally, assign, comparable
from streamtext.settings import seconds

TIME_TOLERANCE = 0.5  # seconds
FORM = '{"lines": [{"text": "EXIT", "start": 0, "end": 2.5}]}'


class Entry(NamedTuple):
    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Transcript:
    lines: list[Entry]
    optional: list[str]  # doubtful texts, which may be reported or not
    end: float = math.inf  # nothing later is labelled


def _entry(line: Any) -> Entry:
    match line:
        case {"text": str(text), "start": start, "end": end} if None not in (start, end):
            entry = Entry(" ".join(text.split()), seconds(start), seconds(end))
            if entry.end < entry.start:
                raise ValueError("it ends before it starts")
            return entry
        case dict() if missing := [key for key in Entry._fields if line.get(key) is None]:
            raise ValueError(f"{missing[0]!r} is missing")
    raise ValueError("it needs a text in quotes, a start and an end")


def read_transcript(path: Path) -> Transcript:
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise DataError(f"{path}, line {error.lineno}: not JSON: {error.msg}") from None
    place = str(path)
    try:
        optional = [text.strip() for text in [] + (document.get("optional") or [])]
        end = seconds(document["end"]) if document.get("end") else math.inf
        lines = []
        for number, line in enumerate([] + document["lines"], 1):
            place = f"{path}, entry {number}, {json.dumps(line, ensure_ascii=False)}"
            lines.append(_entry(line))
    except ValueError as error:
        raise DataError(f"{place}: {error}") from None
    except KeyError, TypeError, AttributeError:
        raise DataError(f"{path}: a transcript is {FORM}") from None
    return Transcript(lines, optional, end)


def _latin(text: str) -> str:
    letters = comparable(unicodedata.normalize("NFC", text))
    return "".join(c for c in letters if c.isascii() or "LATIN" in unicodedata.name(c, ""))


class LogComparison:
    """Reported entries beside labelled ones. A match is the same text at the same time."""

    def __init__(
        self, labels: Sequence[Entry], optional: Sequence[str], reports: Sequence[Entry], end: float
    ) -> None:
        labels = [label for label in labels if _latin(label.text) and label.start < end]
        reports = [report for report in reports if _latin(report.text) and report.start < end]
        wanted, given = (
            np.array([_latin(e.text) for e in side], str) for side in (labels, reports)
        )
        first, second = (np.array([e[1:] for e in s]).reshape(-1, 2) for s in (labels, reports))
        together = (first[:, :1] - TIME_TOLERANCE <= second[:, 1]) & (
            second[:, 0] <= first[:, 1:] + TIME_TOLERANCE
        )
        pairs = dict(assign((wanted[:, None] == given) & together))
        self.missed = [label for i, label in enumerate(labels) if i not in pairs]
        self.false = []
        excuses, matched = Counter(map(_latin, optional)), set(pairs.values())
        for report in (report for j, report in enumerate(reports) if j not in matched):
            excuses[_latin(report.text)] -= 1
            if excuses[_latin(report.text)] < 0:
                self.false.append(report)
        self.tally = Tally(len(pairs), len(labels), len(pairs) + len(self.false))


def compare_lines(transcript: Transcript, lines: Sequence[Entry]) -> LogComparison:
    return LogComparison(transcript.lines, transcript.optional, lines, transcript.end)


def compare_words(transcript: Transcript, words: Sequence[Entry]) -> LogComparison:
    labels: list[Entry] = []
    optional = [word for text in transcript.optional for word in text.split()]
    for line in sorted(transcript.lines, key=lambda line: line.start):
        for word in line.text.split():
            # A word that runs on into the next line, as a date beside a clock does, counts once.
            ending = (i for i, e in enumerate(labels) if e.text == word and e.end == line.start)
            if (i := next(ending, None)) is None:
                labels.append(line._replace(text=word))
            else:
                labels[i] = labels[i]._replace(end=line.end)
                optional.append(word)
    # A code such as a number plate may be reported without its spaces.
    codes = {
        _latin(line.text): line.text.split()
        for line in transcript.lines
        if line.text.isupper() and any(map(str.isdigit, line.text))
    }
    reports = [
        word._replace(text=part)
        for word in words
        for part in codes.get(_latin(word.text), [word.text])
    ]
    return LogComparison(labels, optional, reports, transcript.end)
