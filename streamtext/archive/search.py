"""Finds a phrase in an archive. The index names the candidates, and `matching` decides."""

import json
import sqlite3
import string
from pathlib import Path
from typing import Any, NamedTuple

from streamtext.archive import database, matching
from streamtext.archive.matching import ANY
from streamtext.errors import SettingsError

MIN_INDEXED = 3  # letters
MAX_QUERY_LETTERS = 200


class Hit(NamedTuple):
    source: str
    still: bool
    start: float
    clock: str | None  # of a live source, at `start`
    text: str  # of all the lines that the phrase is in
    row: tuple[Any, ...]  # of the first of them

    @property
    def record(self) -> dict[str, Any]:
        """That line's `line` record."""
        fields = dict(zip(database.RECORD, self.row, strict=True))
        fields |= {name: json.loads(fields[name]) for name in database.JSON_COLUMNS}
        clock = {"clock": self.clock} if self.clock else {}
        return {"type": "line", "source": self.source, **fields, **clock, "context": self.text}


def search(path: Path, query: str, fuzzy: bool = False) -> list[Hit]:
    """In the order of the sources, and then of time."""
    if not 0 < len(matching.letters(query)) <= MAX_QUERY_LETTERS:
        raise SettingsError(f"a query needs from 1 to {MAX_QUERY_LETTERS} letters or digits")
    pattern = matching.pattern(query, fuzzy)
    with database.reading(path) as archive:
        spans: dict[int, list[tuple[int, int, int]]] = {}  # a passage, and its first and last line
        for source, passage, folded in _candidates(archive, query, fuzzy):
            lines = {
                folded.count("\n", 0, found.start()): folded.count("\n", 0, found.end())
                for found in pattern.finditer(folded)
            }
            spans.setdefault(source, []).extend((passage, *span) for span in lines.items())
        return [hit for source in sorted(spans) for hit in _hits(archive, source, spans[source])]


def _candidates(archive: sqlite3.Connection, query: str, fuzzy: bool) -> sqlite3.Cursor:
    select = "SELECT source, id, folded FROM passages WHERE "
    wanted = matching.letters(query)
    if len(wanted) < MIN_INDEXED:
        condition = f"instr({database.LETTERS.format('passages')}, ?)"
        return archive.execute(select + condition, (wanted,))
    half = len(wanted) // 2
    if fuzzy and half >= 2 * MIN_INDEXED:  # one wrong letter leaves one half whole
        terms = {f'"{wanted[:half]}"', f'"{wanted[half:]}"'}
    else:
        alphabet = string.ascii_lowercase + string.digits + wanted
        terms = {*_terms(one, alphabet) for one in matching.spellings(query, fuzzy)}
    condition = "id IN (SELECT rowid FROM trigrams(?))"
    return archive.execute(select + condition, (" OR ".join(sorted(terms)),))


def _terms(spelling: str, alphabet: str) -> list[str]:
    """Index queries that together find a spelling. Its letters need no escaping."""
    pieces = [piece for piece in spelling.split(ANY) if len(piece) >= MIN_INDEXED]
    if pieces:
        return [f"({' AND '.join(f'"{piece}"' for piece in pieces)})"]
    return [f'"{spelling.replace(ANY, letter)}"' for letter in alphabet]


def _hits(archive: sqlite3.Connection, source: int, spans: list[tuple[int, int, int]]) -> list[Hit]:
    name, still = archive.execute(
        "SELECT name, still FROM sources WHERE id = ?", (source,)
    ).fetchone()
    select = (
        f"SELECT start, clock, text, {', '.join(database.RECORD)} FROM lines "
        "WHERE passage = ? AND position BETWEEN ? AND ? ORDER BY position"
    )
    hits = []
    for span in spans:
        rows = archive.execute(select, span).fetchall()
        start, clock, _, *row = rows[0]
        hits.append(Hit(name, still, start, clock, " ".join(row[2] for row in rows), tuple(row)))
    return sorted(hits, key=lambda hit: hit.start)
