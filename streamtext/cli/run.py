import sys
import time
from typing import Any

import click

from streamtext.cli import options
from streamtext.settings import WEB_PORT
lazy from streamtext import timing
lazy from streamtext.cli.running import execute
lazy from streamtext.cli.terminal import print_stats


@click.command()
@click.argument("sources", nargs=-1, metavar="SOURCE...")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="OUTPUT",
    help="A .jsonl, .csv, .srt, .vtt, .html, .md, .txt, .db, .mp4, .png or .jpg file; "
    "an rtsp:// or rtmp:// URL; "
    "an http(s):// webhook; an mqtt(s):// topic; "
    "or - for JSON Lines on standard output. {name} in it gives one for "
    "each source, and {date} one for each day. Repeatable.",
)
@click.option("--force", is_flag=True, help="Overwrite output files that exist.")
@click.option(
    "--resume",
    is_flag=True,
    help="Skip the sources that a .db or the {name} outputs already have, and add the rest.",
)
@click.option("--cluster", metavar="ADDRESS", help="Read the files on this Dask cluster.")
@click.option("--show", is_flag=True, help="Show the picture and its words in a window.")
@click.option(
    "--web",
    is_flag=False,
    flag_value=str(WEB_PORT),
    metavar="[[HOST:]PORT]",
    help=f"Show them in a browser. Put it after the sources.  [default port: {WEB_PORT}]",
)
@click.option("--stats", is_flag=True, help="At the end, say where the time went.")
@options.filtering
@options.detecting
@options.reading
@options.live
def run(
    sources: tuple[str, ...],
    outputs: tuple[str, ...],
    force: bool,
    resume: bool,
    cluster: str | None,
    show: bool,
    web: str | None,
    stats: bool,
    **given: Any,
) -> None:
    """Find, track and read words.

    A SOURCE is a video, a picture, a folder, a camera number, `screen`, a URL, or a .toml file of
    cameras. With no output, each line of text is printed once it has settled.
    """
    if not sources:
        hint = "; put --web after the sources" if web not in (None, str(WEB_PORT)) else ""
        raise click.UsageError(f"Missing argument 'SOURCE...'{hint}.")
    began = time.perf_counter()

    if stats:
        timing.start()
    try:
        sys.exit(
            execute(
                sources,
                outputs,
                given,
                force,
                show,
                web,
                resume=resume,
                cluster=cluster,
                stats=stats,
            )
        )
    finally:
        if stats:
            print_stats(time.perf_counter() - began)
