import sys
from typing import Any

import click

from streamtext.cli import options, process
from streamtext.errors import SourceError
from streamtext.settings import Settings
lazy from streamtext import api, jit
lazy from streamtext.cli.jobs import expand
lazy from streamtext.cli.messages import complain
lazy from streamtext.outputs.files.jsonl import json_line
lazy from streamtext.outputs.output import reported
lazy from streamtext.sources.folders import PICTURE_SUFFIXES


@click.command()
@click.argument("crops", nargs=-1, required=True, metavar="CROP...")
@options.reading
def read(crops: tuple[str, ...], **given: Any) -> None:
    """Read words that are already cut out.

    A CROP is a picture or a folder of them. Each gives a line of JSON on standard output.
    """

    settings = Settings.of(**given)
    api.build_reader(settings)
    with process.without_blas():
        jit.prepare()
    paths, failures = expand(crops, PICTURE_SUFFIXES)
    for failure in failures:
        complain(failure)
    pool = api.worker_pool(settings)
    try:
        for path, job in [(path, pool.submit(api.read_with, path, settings)) for path in paths]:
            try:
                line = json_line({"source": path, **job.result()._asdict()})
            except SourceError as error:
                complain(error)
                failures.append(error)
                continue
            with reported("standard output"):
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
    finally:
        pool.shutdown(cancel_futures=True)
    sys.exit(1 if failures else 0)
