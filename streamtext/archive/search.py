"""Finds a phrase in an archive. The index names the candidates, and `matching` decides."""

import json
import math
import re
import sqlite3
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from streamtext.archive import database, matching
from streamtext.archive.matching import ANY
from streamtext.errors import SettingsError

MIN_INDEXED = 3  # letters
MAX_QUERY_LETTERS = 200
MAX_BATCH = 10_000  # passages that are searched before their hits are given
# A line's key is its passage's id and its position in one integer, which SQL unpacks quickly.
POSITION_BITS = 24

# The start of the line in which a match begins, the text of all the lines that it runs through,
# and the first line's other columns. A plain tuple, since there may be a million.
type Hit = tuple[float, str, *tuple[Any, ...]]


class SourceHits(NamedTuple):
    name: str
    still: bool
    hits: list[Hit]  # in the order of time


def search(
    path: Path, query: str, fuzzy: bool = False, columns: Sequence[str] = ()
) -> Iterator[SourceHits]:
    """Yields the hits as they are found, by source and then by time. A source may come in parts.

    `columns` are those of the table `lines` that a hit should have besides its start and text.
    The archive is locked for reading until the iteration ends.
    """
    if not 0 < len(matching.letters(query)) <= MAX_QUERY_LETTERS:
        raise SettingsError(f"a query needs from 1 to {MAX_QUERY_LETTERS} letters or digits")
    pattern = matching.pattern(query, fuzzy)
    with database.reading(path) as archive:
        for source, passages in _candidates(archive, query, fuzzy):
            select = "SELECT name, still FROM sources WHERE id = ?"
            name, still = archive.execute(select, (source,)).fetchone()
            hits: list[Hit] = []
            for batch, next_start in _batches(archive, passages):
                hits += _hits(archive, _matching_lines(archive, batch, pattern), columns)
                hits.sort(key=itemgetter(0))
                if ready := bisect_left(hits, next_start, key=itemgetter(0)):
                    yield SourceHits(name, bool(still), hits[:ready])
                    del hits[:ready]


def _candidates(archive: sqlite3.Connection, query: str, fuzzy: bool) -> sqlite3.Cursor:
    """Each source, with a JSON array of the ids of its passages that may match."""
    select = "SELECT source, json_group_array(id) FROM {} GROUP BY source ORDER BY source"
    wanted = matching.letters(query)
    if len(wanted) < MIN_INDEXED:
        scan = "passages WHERE folded GLOB ? OR folded GLOB ?"
        return archive.execute(select.format(scan), (f"*{wanted}*", f"*{'[ \n]'.join(wanted)}*"))
    half = len(wanted) // 2
    if fuzzy and half >= 2 * MIN_INDEXED:  # one wrong letter leaves one half whole
        terms = {f'"{wanted[:half]}"', f'"{wanted[half:]}"'}
    else:
        terms = {*_terms(archive, spelling) for spelling in matching.spellings(query, fuzzy)}
    indexed = "trigrams(?) CROSS JOIN passages ON id = trigrams.rowid"
    return archive.execute(select.format(indexed), (" OR ".join(sorted(terms)),))


def _terms(archive: sqlite3.Connection, spelling: str) -> list[str]:
    """Index queries that together find a spelling. Its letters need no escaping."""
    pieces = spelling.split(ANY)
    if indexed := [f'"{piece}"' for piece in pieces if len(piece) >= MIN_INDEXED]:
        return [f"({' AND '.join(indexed)})"]
    return [f'"{letter.join(pieces)}"' for letter in _letters_after(archive, pieces[0])]


def _letters_after(archive: sqlite3.Connection, prefix: str) -> Iterator[str]:
    """Those that follow one or two letters anywhere in the archive. Each takes one index seek."""
    archive.execute(
        "CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab (main, trigrams, instance)"
    )
    select, bound = "SELECT term FROM terms WHERE term >= ? LIMIT 1", prefix
    while (row := archive.execute(select, (bound,)).fetchone()) and row[0].startswith(prefix):
        yield (letter := row[0][len(prefix)])
        bound = prefix + letter + chr(sys.maxunicode)


def _batches(archive: sqlite3.Connection, passages: str) -> Iterator[tuple[str, float]]:
    """Splits a JSON array of ids by time. With each part comes the earliest start in the rest."""
    if passages.count(",") < MAX_BATCH:
        yield passages, math.inf
        return
    select = (
        "SELECT (SELECT min(start) FROM lines WHERE passage = value), value "
        "FROM json_each(?) ORDER BY 1, 2"
    )
    rows = archive.execute(select, (passages,))
    batch = rows.fetchmany(MAX_BATCH)
    while batch:
        rest = rows.fetchmany(MAX_BATCH)
        yield json.dumps([passage for _, passage in batch]), rest[0][0] if rest else math.inf
        batch = rest


def _matching_lines(
    archive: sqlite3.Connection, passages: str, pattern: re.Pattern[str]
) -> dict[int, int]:
    """From the key of each line in which a match begins to that of the line in which it ends."""
    select = (
        f"SELECT passages.id << {POSITION_BITS}, folded "
        "FROM json_each(?) CROSS JOIN passages ON passages.id = value"
    )
    spans = {}
    for key, folded in archive.execute(select, (passages,)):
        for match in pattern.finditer(folded):
            first = key + folded.count("\n", 0, match.start())
            spans[first] = first + match[0].count("\n")
    return spans


def _hits(archive: sqlite3.Connection, spans: dict[int, int], columns: Sequence[str]) -> list[Hit]:
    firsts = sorted(spans)
    hits: list[Hit] = _lines(archive, firsts, ("start", "text", *columns))
    if wrapped := {i: range(k, spans[k] + 1) for i, k in enumerate(firsts) if spans[k] != k}:
        texts = iter(_lines(archive, [*keys for keys in wrapped.values()], ("text",)))
        for i, keys in wrapped.items():
            hits[i] = hits[i][0], " ".join(next(texts)[0] for _ in keys), *hits[i][2:]
    return hits


def _lines(archive: sqlite3.Connection, keys: list[int], columns: Sequence[str]) -> list[Any]:
    """A row for each key, in the same order."""
    select = (
        f"SELECT {', '.join(f'lines.{name}' for name in columns)} "
        f"FROM json_each(?) AS keys CROSS JOIN lines ON passage = value >> {POSITION_BITS} "
        f"AND position = value & {2**POSITION_BITS - 1} ORDER BY keys.rowid"
    )
    return archive.execute(select, (json.dumps(keys),)).fetchall()
