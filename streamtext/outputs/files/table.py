"""CSV: a row for each line, for each word, or for each change of a field."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from streamtext.outputs.changes import FieldChanges
from streamtext.outputs.document.page import bounds
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.output import Output, TrackOutput
from streamtext.outputs.wording import utc
from streamtext.records import FrameResult, Line, Track, Word

SERIES_COLUMNS = ("source", "time", "clock")
STAY_COLUMNS = (
    *("text", "confidence", "start", "end", "first_frame", "last_frame"),
    *("x", "y", "width", "height", "clock"),
)


def inert(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell  # noqa: RUF001


def csv_line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    # Quotes keep a semicolon in a text from starting a cell where that is the separator.
    csv.writer(line, quoting=csv.QUOTE_STRINGS).writerow(cells)
    return line.getvalue().encode(errors="replace")


def csv_header(columns: Iterable[str]) -> bytes:
    # Excel takes a file for UTF-8 only by its byte-order mark.
    return codecs.BOM_UTF8 + csv_line(columns)


class _Table(TrackOutput):
    def __init__(self, file: OutputFile, columns: Iterable[str]) -> None:
        self._file = file
        file.write(csv_header(columns))
        self._epochs: dict[str, datetime] = {}  # the clock at a live source's time 0

    def write(self, result: FrameResult) -> None:
        if result.clock:
            self._epochs[result.source] = result.clock - timedelta(seconds=result.time)
        super().write(result)

    def _add_row(self, source: str, stay: Track | Line, *more: str) -> None:
        left, top, right, bottom = map(round, bounds(stay.quad))
        epoch = self._epochs.get(source)
        cells = (
            *(inert(source), stay.id, inert(stay.text), stay.confidence),
            *(round(stay.start, 3), round(stay.end, 3), stay.first_frame, stay.last_frame),
            *(left, top, right - left, bottom - top),
            utc(epoch + timedelta(seconds=stay.start)) if epoch else "",
        )
        self._file.write(csv_line((*cells, *more)))


class LineTable(_Table):
    def __init__(self, file: OutputFile) -> None:
        super().__init__(file, ("source", "id", *STAY_COLUMNS))

    def add_line(self, source: str, line: Line) -> None:
        self._add_row(source, line)


class WordTable(_Table):
    def __init__(self, file: OutputFile) -> None:
        super().__init__(file, ("source", "track", *STAY_COLUMNS, "line"))
        self._lines: dict[tuple[str, int | None], str] = {}  # the longest that each track was in
        self._words: tuple[Word, ...] = ()

    def write(self, result: FrameResult) -> None:
        if result.words is not self._words:
            self._words, lines = result.words, result.lines
            for word in result.words:
                key = result.source, word.track
                self._lines[key] = max(lines[word.line], self._lines.get(key, ""), key=len)
        super().write(result)

    def add_track(self, source: str, track: Track) -> None:
        self._add_row(source, track, inert(self._lines.pop((source, track.id), track.text)))


class FieldTable(Output):
    """A time series: a row whenever a field changes, with all the source's fields as they are."""

    def __init__(self, file: OutputFile, names: Sequence[str]) -> None:
        self._file, self._names, self._changes = file, names, FieldChanges()
        # A field named like a fixed column gets the suffix that pandas would give it.
        headings = (f"{name}.1" if name in SERIES_COLUMNS else name for name in names)
        file.write(csv_header((*SERIES_COLUMNS, *headings)))

    def write(self, result: FrameResult) -> None:
        if self._changes.of(result):
            values = (field and field.value for field in map(result.fields.get, self._names))
            clock = utc(result.clock) if result.clock else None
            cells = result.source, round(result.time, 3), clock, *values
            self._file.write(csv_line(inert(c) if isinstance(c, str) else c for c in cells))
