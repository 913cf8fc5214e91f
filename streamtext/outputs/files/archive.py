"""Writes the SQLite archive that `streamtext search` reads."""

import json
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from streamtext.archive import database
from streamtext.archive.matching import fold
from streamtext.archive.stamps import Stamp, storable
from streamtext.outputs.document.output import DocumentOutput
from streamtext.outputs.document.page import Page
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.files.jsonl import line_record
from streamtext.outputs.output import Ending
from streamtext.outputs.wording import utc
from streamtext.records import FrameResult, SourceInfo

MAX_DRAFT_AGE = 60.0  # seconds by which the stored end of a line that stays may be behind
# The same file, or one that has been moved together with its archive.
SAME_SOURCE = "NOT live AND (place = :place OR (name = :name AND version = :version))"
ADD_LINE = (
    f"INSERT INTO lines (passage, position, clock, {', '.join(database.RECORD)}) "
    f"VALUES (:passage, :position, :clock, :{', :'.join(database.RECORD)})"
)


def finished_in(path: Path, batch: Mapping[str, Stamp]) -> set[str]:
    """The names of the sources that the archive has whole, as they are now."""
    select = (
        f"SELECT place, version, settings FROM sources WHERE status = 'complete' AND {SAME_SOURCE}"
    )
    with database.reading(path) as archive:
        return {
            name
            for name, stamp in batch.items()
            for row in archive.execute(select, {"name": storable(name), **stamp._asdict()})
            if stamp.is_unchanged_since(Stamp(*row))
        }


@dataclass
class _Source:
    info: SourceInfo
    row: int | None = None  # added at its first frame
    pages: list[Page] = field(default_factory=list)  # not yet stored
    # A camera's lines are stored while they are still in view, and replaced as they change.
    draft_rows: list[int] = field(default_factory=list)
    draft_texts: list[str] = field(default_factory=list)
    drafted: float = 0.0  # when they were stored, by the monotonic clock


class Archive(DocumentOutput):
    """Each change is one transaction, so a reader or a kill never finds a part of one."""

    def __init__(self, file: OutputFile) -> None:
        super().__init__(stills=False)
        self._file = file
        self._database: sqlite3.Connection | None = None  # opened at the first frame
        self._batch: Mapping[str, Stamp] = {}
        self._sources: dict[str, _Source] = {}
        self._unread: list[tuple[SourceInfo, str]] = []  # ended without a frame, and how

    def expect(self, batch: Mapping[str, Stamp]) -> None:
        self._batch = batch

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            if self._database is None:
                if not self._file.regular:
                    raise OSError("an archive cannot be a pipe or a device")
                self._database = _open(self._file.hand_over())
            with self._database:
                yield self._database
        except sqlite3.Error as error:
            raise OSError(str(error)) from None

    def begin(self, source: SourceInfo) -> None:
        super().begin(source)
        self._sources[source.name] = _Source(source)

    def write(self, result: FrameResult) -> None:
        source = self._sources[result.source]
        if source.row is None:
            with self._transaction() as archive:
                self._add_unread(archive)
                values = self._values(source.info)
                if not source.info.live:  # replaces what an earlier run read of it
                    archive.execute(f"DELETE FROM sources WHERE {SAME_SOURCE}", values)
                source.row = _add_source(archive, values)
        super().write(result)

    def _values(self, source: SourceInfo, status: str | None = None) -> dict[str, object]:
        name = storable(source.name)
        stamp = self._batch.get(source.name) or Stamp(name, None, "")
        return dict(
            name=name, live=source.live, still=source.still, status=status, **stamp._asdict()
        )

    def _add_unread(self, archive: sqlite3.Connection) -> None:
        """Lists the sources that gave no frame, but keeps what an earlier run read of one."""
        for source, status in self._unread:
            values = self._values(source, status)
            known = "SELECT 1 FROM sources WHERE place = :place OR name = :name"
            if not archive.execute(known, values).fetchone():
                _add_source(archive, values | {"live": False})
        self._unread.clear()

    def add_page(self, source: str, page: Page) -> None:
        self._sources[source].pages.append(page)

    def flush(self) -> None:
        for name, source in self._sources.items():
            draft = self.builders[name].draft() if source.info.live else []
            texts = [passage.text for page in draft for passage in page.passages]
            stale = bool(draft) and time.monotonic() - source.drafted > MAX_DRAFT_AGE
            if source.pages or texts != source.draft_texts or stale:
                with self._transaction() as archive:
                    _store(archive, source, draft)
                source.draft_texts, source.drafted = texts, time.monotonic()

    def end(self, source: SourceInfo, ending: Ending) -> None:
        super().end(source, ending)
        own = self._sources.pop(source.name)
        if own.row is None:
            self._unread.append((source, ending.status))
        if self._database:
            with self._transaction() as archive:
                self._add_unread(archive)
                _store(archive, own, draft=[])
                archive.execute(
                    "UPDATE sources SET status = ? WHERE id = ?", (ending.status, own.row)
                )

    def close(self) -> None:
        if self._database:
            # Without its write-ahead log it is one file, which can be read on a read-only disk.
            with closing(self._database), suppress(sqlite3.OperationalError):  # it is being read
                self._database.execute("PRAGMA busy_timeout = 0")
                self._database.execute("PRAGMA journal_mode = DELETE").fetchall()


def _open(path: Path) -> sqlite3.Connection:
    archive = database.connect(path)
    try:
        archive.execute("PRAGMA journal_mode = WAL").fetchall()  # readers never wait
        archive.execute("PRAGMA synchronous = NORMAL")
        archive.execute("PRAGMA foreign_keys = ON")
        if database.is_blank(archive):
            archive.executescript(database.SCHEMA)
    except sqlite3.Error:
        archive.close()
        raise
    return archive


def _add_source(archive: sqlite3.Connection, values: dict[str, object]) -> int:
    insert = f"INSERT INTO sources ({', '.join(values)}) VALUES (:{', :'.join(values)})"
    return archive.execute(insert, values).lastrowid or 0


def _store(archive: sqlite3.Connection, source: _Source, draft: list[Page]) -> None:
    archive.executemany("DELETE FROM passages WHERE id = ?", zip(source.draft_rows))
    for page in source.pages:
        _add_page(archive, source.row, page)
    source.pages = []
    source.draft_rows = [*_add_page(archive, source.row, page) for page in draft]


def _add_page(archive: sqlite3.Connection, source: int | None, page: Page) -> list[int]:
    """Returns its passages' rows."""
    rows = []
    for passage in page.passages:
        lines = [entry.line for entry in passage.entries]
        folded = "\n".join(fold(line.text) for line in lines)
        insert = "INSERT INTO passages (source, folded) VALUES (?, ?)"
        rows.append(archive.execute(insert, (source, folded)).lastrowid or 0)
        for position, line in enumerate(lines):
            values = line_record(line)
            values |= {name: json.dumps(values[name]) for name in database.JSON_COLUMNS}
            clock = page.epoch and utc(page.epoch + timedelta(seconds=line.start))
            values |= {"passage": rows[-1], "position": position, "clock": clock}
            archive.execute(ADD_LINE, values)
    return rows
