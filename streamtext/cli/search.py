import sys
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from threading import Thread
lazy import json
lazy from queue import SimpleQueue

import click

from streamtext.errors import PipeClosedError
lazy from streamtext.archive import database
lazy from streamtext.archive import search as archive
lazy from streamtext.outputs.output import STANDARD_OUTPUT, reported
lazy from streamtext.outputs.wording import printable, timecode


class Search(click.Command):
    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        try:
            return super().parse_args(context, arguments)
        except click.NoSuchOption as error:
            if error.option_name.startswith("--"):
                raise
            hint = "Put -- before a query that begins with a dash."
            raise click.UsageError(f"{error.message} {hint}", context) from None


@click.command(cls=Search)
@click.argument("path", metavar="ARCHIVE.db", type=click.Path(path_type=Path, readable=False))
@click.argument("query", nargs=-1, required=True, metavar="QUERY")
@click.option("--fuzzy", is_flag=True, help="Allow one misread letter.")
@click.option("--json", "as_json", is_flag=True, help="Print a line record for each hit.")
def search(path: Path, query: tuple[str, ...], fuzzy: bool, as_json: bool) -> None:
    """Find a word or a phrase in an archive that `run -o ARCHIVE.db` wrote.

    Case, accents, punctuation, spacing and line breaks are ignored. With no hit, it exits with 1.
    """
    if as_json:
        rows_of, columns, encoding = _json_rows, ["clock", *database.RECORD], "utf-8"
    else:
        rows_of, columns, encoding = _text_rows, ["clock"], sys.stdout.encoding or "utf-8"
    sources = archive.search(path, " ".join(query), fuzzy, columns)
    chunks = (("\n".join(rows_of(source)) + "\n").encode(encoding, "replace") for source in sources)
    status = 1
    for chunk in _read_ahead(chunks):
        status = 0
        try:
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
        except BrokenPipeError:  # as after `| head`, which should not wait for FFmpeg to load
            raise PipeClosedError from None
        except OSError:
            with reported(STANDARD_OUTPUT):  # only now, since it loads FFmpeg
                raise
    sys.exit(status)


def _read_ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Searches in a thread, so that a waiting pager does not keep the archive locked to a run."""
    queue: SimpleQueue[bytes | Exception | None] = SimpleQueue()

    def fill() -> None:
        try:
            for chunk in chunks:
                queue.put(chunk)
        except Exception as error:
            queue.put(error)
        queue.put(None)

    Thread(target=fill, daemon=True).start()
    while (item := queue.get()) is not None:
        if isinstance(item, Exception):
            raise item
        yield item


@lru_cache(maxsize=16)  # hits come in the order of time, and a slide's lines begin together
def _when(start: float, clock: str | None) -> str:
    if clock:
        return datetime.fromisoformat(clock).astimezone().isoformat(" ", "seconds")[:19]
    return timecode(start)


def _text_rows(source: archive.SourceHits) -> list[str]:
    name = source.name
    if source.still:
        rows = [f"{name}  {text}" for _, text, _ in source.hits]
    else:
        rows = [f"{name}  {_when(start, clock)}  {text}" for start, text, clock in source.hits]
    return [row if row.isprintable() else printable(row) for row in rows]


def _json_rows(source: archive.SourceHits) -> list[str]:
    """Formatted directly, so that `quad` and `tracks`, stored as JSON, need no parsing."""
    quoted = json.JSONEncoder(ensure_ascii=False).encode
    fields = ", ".join(f'"{name}": %s' for name in database.RECORD)
    head, rows = f'{{"type": "line", "source": {quoted(source.name)}', []
    for _, context, clock, line_id, text, *others in source.hits:
        line = fields % (line_id, quoted(text), *others)
        when = f', "clock": "{clock}"' if clock else ""
        rows.append(f'{head}, {line}{when}, "context": {quoted(context)}}}')
    return rows
