"""CSV: a row for each track."""

import codecs
import csv
import io
from collections.abc import Iterable
from datetime import datetime, timedelta

import numpy as np

from streamtext import geometry
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.output import TrackOutput
from streamtext.outputs.wording import utc
from streamtext.records import FrameResult, Track, Word

COLUMNS = (
    *("source", "track", "text", "confidence", "start", "end", "first_frame", "last_frame"),
    *("x", "y", "width", "height", "clock", "line"),
)


def inert(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell  # noqa: RUF001


def csv_line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    # Quotes keep a semicolon in a text from starting a cell where that is the separator.
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(cells)
    return line.getvalue().encode(errors="replace")


class Table(TrackOutput):
    def __init__(self, file: OutputFile) -> None:
        self._file = file
        # Excel takes a file for UTF-8 only by its byte-order mark.
        file.write(codecs.BOM_UTF8 + csv_line(COLUMNS))
        self._epochs: dict[str, datetime] = {}  # the clock at a live source's time 0
        self._lines: dict[tuple[str, int | None], str] = {}  # the longest that each track was in
        self._words: tuple[Word, ...] = ()

    def write(self, result: FrameResult) -> None:
        if result.clock:
            self._epochs[result.source] = result.clock - timedelta(seconds=result.time)
        if result.words is not self._words:
            self._words, lines = result.words, result.lines
            for word in result.words:
                key = result.source, word.track
                self._lines[key] = max(lines[word.line], self._lines.get(key, ""), key=len)
        super().write(result)

    def add_track(self, source: str, track: Track) -> None:
        left, top, right, bottom = map(round, geometry.bounds(np.array(track.quad)).tolist())
        epoch = self._epochs.get(source)
        cells = (
            *(inert(source), track.id, inert(track.text), track.confidence),
            *(round(track.start, 3), round(track.end, 3), track.first_frame, track.last_frame),
            *(left, top, right - left, bottom - top),
            utc(epoch + timedelta(seconds=track.start)) if epoch else "",
            inert(self._lines.pop((source, track.id), track.text)),
        )
        self._file.write(csv_line(cells))
