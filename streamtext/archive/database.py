"""The archive's SQLite file: docs/archives.md."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from streamtext.errors import DataError

FORMAT = 1  # the file's user_version
APPLICATION_ID = int.from_bytes(b"stxt")
BUSY_TIMEOUT = 30.0  # seconds

# The index has no spaces, so that it finds a phrase however that is spaced or wrapped.
_LETTERS = "replace(replace({}.folded, ' ', ''), char(10), '')"
SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE sources (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, live INTEGER NOT NULL, still INTEGER NOT NULL,
    status TEXT, place TEXT NOT NULL, version TEXT, settings TEXT NOT NULL
);
CREATE INDEX sources_by_place ON sources (place);
CREATE INDEX sources_by_name ON sources (name);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    folded TEXT NOT NULL
);
CREATE INDEX passages_by_source ON passages (source);
CREATE TABLE lines (
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE, position INTEGER NOT NULL,
    id INTEGER, text TEXT, confidence REAL, start REAL, end REAL, first_frame INTEGER,
    last_frame INTEGER, quad TEXT, tracks TEXT, clock TEXT,
    PRIMARY KEY (passage, position)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE trigrams USING fts5 (
    letters, content = '', columnsize = 0, tokenize = 'trigram case_sensitive 1'
);
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO trigrams (rowid, letters) VALUES (new.id, {_LETTERS.format("new")});
END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    INSERT INTO trigrams (trigrams, rowid, letters)
    VALUES ('delete', old.id, {_LETTERS.format("old")});
END;
COMMIT;
"""
# The columns of `lines` that are the fields of a JSON `line` record.
RECORD = ("id", "text", "confidence", "start", "end", "first_frame", "last_frame", "quad", "tracks")
JSON_COLUMNS = ("quad", "tracks")


def connect(path: Path) -> sqlite3.Connection:
    """Never creates the file. Even a reader may write, to recover from a killed run."""
    # Not `Path.as_uri`, whose imports take a fifth of a search's time.
    address = f"file:{quote(os.fsencode(path.absolute()), safe='')}?mode=rw"
    return sqlite3.connect(address, timeout=BUSY_TIMEOUT, check_same_thread=False, uri=True)


def is_blank(database: sqlite3.Connection) -> bool:
    """Whether it has no tables, as when its run was killed before the first frame."""
    return not database.execute("SELECT 1 FROM sqlite_schema").fetchone()


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A snapshot of the archive. A blank file is read as an archive without sources."""
    try:
        path.open("rb").close()  # SQLite does not say why it cannot open a file
        with closing(connect(path)) as database:
            database.execute("BEGIN")
            if not is_blank(database):
                _check_format(path, database)
                yield database
                return
        with closing(sqlite3.connect(":memory:")) as empty:
            empty.executescript(SCHEMA)
            yield empty
    except sqlite3.Error as error:
        foreign = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB
        raise DataError(f"{path}: {'not a streamtext archive' if foreign else error}") from None
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None


def _check_format(path: Path, database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        raise DataError(f"{path}: not a streamtext archive")
    if (found := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
        raise DataError(f"{path}: it is in format {found}, and this streamtext knows only {FORMAT}")
