import json
from pathlib import Path
from typing import Any

import click

from streamtext.cli import options
from streamtext.settings import Settings


@click.command("eval")
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@options.detecting
@options.reading
def evaluate(folder: Path, as_json: bool, **given: Any) -> None:
    """Score a labelled folder of photos, crops or clips."""
    from rich.progress import track

    from streamtext.cli.messages import console
    from streamtext.evaluate.folders import score_folder

    def progress(items: Any, total: int) -> Any:
        return track(
            items,
            "Scoring",
            total,
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )

    scores = score_folder(folder, Settings.of(**given), progress)
    rate = scores.frames / scores.seconds
    unit = "frames" if scores.kind == "clips" else scores.kind
    if as_json:
        figures = {name: round(tally.f, 4) for name, tally in scores.tallies.items()}
        click.echo(
            json.dumps(
                {
                    "kind": scores.kind,
                    "frames": scores.frames,
                    "per second": round(rate, 1),
                    **figures,
                }
            )
        )
        return
    for name, tally in scores.tallies.items():
        parts = f"  precision {tally.precision:.3f}  recall {tally.recall:.3f}"
        click.echo(f"{name:<9} {tally.f:.3f}" + (parts if scores.kind != "crops" else ""))
    click.echo(f"{scores.frames} {unit}, {rate:.1f} a second")
