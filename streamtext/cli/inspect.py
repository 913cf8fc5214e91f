from pathlib import Path
from typing import Any

import click

from streamtext.cli import options
from streamtext.settings import Settings
lazy from streamtext.cli.messages import say
lazy from streamtext.inspection.page import write_inspection


@click.command()
@click.argument("image", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder for the pictures and their page, index.html.",
)
@click.option("--force", is_flag=True, help="Overwrite files that exist.")
@click.option(
    "--clustering", metavar="OPTIONS", default="", help="Channels such as Y,Cr, and `published`."
)
@options.confidence
@options.reading
def inspect(image: Path, folder: Path, force: bool, clustering: str, **given: Any) -> None:
    """Draw every stage of each detector, for one picture."""

    settings = Settings.of(detector=f"clustering:{clustering}", **given)
    say(f"Wrote {write_inspection(image, folder, settings, force)}")
