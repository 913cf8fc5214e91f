"""Remembers which source each output file was written from, and whether it was finished.

Subtitles or a video have no room to say so themselves. The journal is kept with the user's other
program state, so that an output folder holds nothing but outputs.
"""

import logging
import os
import sqlite3
import sys
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from streamtext.archive.stamps import Stamp, file_version, real_path

BUSY_TIMEOUT = 10.0  # seconds
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS outputs (
    path TEXT PRIMARY KEY, place TEXT, version TEXT, settings TEXT, finished_as TEXT
) WITHOUT ROWID;
"""

log = logging.getLogger(__name__)


class Written(NamedTuple):
    source: Stamp
    finished_as: str | None  # the output's own version when it was finished


def journal_path() -> Path:
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_STATE_HOME"
    folder = os.environ.get(variable) or os.path.expanduser("~/.local/state")
    return Path(folder, "streamtext", "outputs-1.db")


class Journal:
    """Its errors stop no run. A later `--resume` then needs `--force` to replace the outputs."""

    def __init__(self, warn: bool) -> None:
        self._warn = warn
        self._database: sqlite3.Connection | None = None
        self._broken = False
        self._lock = Lock()

    def look_up(self, output: str) -> Written | None:
        select = "SELECT place, version, settings, finished_as FROM outputs WHERE path = ?"
        row = self._execute(select, real_path(output))
        return Written(Stamp(*row[:3]), row[3]) if row else None

    def record(self, output: str, source: Stamp, finished: bool) -> None:
        finished_as = file_version(output) if finished else None
        self._execute(
            "REPLACE INTO outputs VALUES (?, ?, ?, ?, ?)", real_path(output), *source, finished_as
        )

    def _execute(self, statement: str, *values: str | None) -> Any:
        with self._lock:
            try:
                return None if self._broken else self._open().execute(statement, values).fetchone()
            except (OSError, sqlite3.Error) as error:
                self._broken = True
                if self._warn:
                    cause = getattr(error, "strerror", error)
                    log.warning("%s: %s; --resume needs it", journal_path(), cause)
                return None

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            journal_path().parent.mkdir(0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(
                journal_path(), timeout=BUSY_TIMEOUT, check_same_thread=False, autocommit=True
            )
            self._database.executescript(SCHEMA)
        return self._database

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
                self._database = None
