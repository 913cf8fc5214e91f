import sys
from datetime import datetime
from pathlib import Path
lazy import json

import click

lazy from streamtext.archive import search as archive
lazy from streamtext.outputs.output import STANDARD_OUTPUT, reported
lazy from streamtext.outputs.wording import printable, timecode


@click.command()
@click.argument("path", metavar="ARCHIVE.db", type=click.Path(path_type=Path, readable=False))
@click.argument("query", nargs=-1, required=True, metavar="QUERY")
@click.option("--fuzzy", is_flag=True, help="Allow one misread letter.")
@click.option("--json", "as_json", is_flag=True, help="Print a line record for each hit.")
def search(path: Path, query: tuple[str, ...], fuzzy: bool, as_json: bool) -> None:
    """Find a word or a phrase in an archive that `run -o ARCHIVE.db` wrote.

    Case, accents, punctuation, spacing and line breaks are ignored. With no hit, it exits with 1.
    """
    hits = archive.search(path, " ".join(query), fuzzy)
    if as_json:
        rows, encoding = (json.dumps(hit.record, ensure_ascii=False) for hit in hits), "utf-8"
    else:
        rows, encoding = (_row(hit) for hit in hits), sys.stdout.encoding or "utf-8"
    try:
        sys.stdout.buffer.writelines(f"{row}\n".encode(encoding, "replace") for row in rows)
        sys.stdout.buffer.flush()
    except OSError:
        with reported(STANDARD_OUTPUT):  # only now, since it loads FFmpeg
            raise
    sys.exit(0 if hits else 1)


def _row(hit: archive.Hit) -> str:
    if hit.clock:
        when = [f"{datetime.fromisoformat(hit.clock).astimezone():%Y-%m-%d %H:%M:%S}"]
    else:
        when = [] if hit.still else [timecode(hit.start)]
    row = "  ".join([hit.source, *when, hit.text])
    return row if row.isprintable() else printable(row)
