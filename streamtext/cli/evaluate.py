import json
from pathlib import Path
from typing import Any

import click
lazy from rich.progress import track

from streamtext.cli import options
from streamtext.errors import SettingsError
from streamtext.settings import Settings
lazy from streamtext.cli.messages import console, say
lazy from streamtext.evaluate.folders import Scores, score_folder
lazy from streamtext.evaluate.plot import write_plot
lazy from streamtext.outputs.targets import check_file


@click.command("eval")
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option(
    "--plot",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Draw precision against recall in a .png, .svg or .pdf file.",
)
@click.option(
    "--mistakes", is_flag=True, help="List the lines in which a log and its transcript differ."
)
@click.option("--force", is_flag=True, help="Overwrite that file if it exists.")
@options.detecting
@options.reading
def evaluate(
    folder: Path, as_json: bool, plot: Path | None, mistakes: bool, force: bool, **given: Any
) -> None:
    """Score a labelled folder of photos, crops or clips."""

    def progress(items: Any, total: int) -> Any:
        return track(
            items,
            "Scoring",
            total,
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise SettingsError(f"{plot}: a plot is a .png, .svg or .pdf file")
    if plot:
        check_file(plot, [], force)
    scores = score_folder(folder, Settings.of(**given), progress)
    for mistake in scores.mistakes if mistakes else ():
        say(mistake)
    _print(scores, as_json)
    if plot:
        write_plot(scores, plot, force)


def _print(scores: Scores, as_json: bool) -> None:
    rate = scores.frames / scores.seconds
    unit = "frames" if scores.kind == "clips" else scores.kind
    if as_json:
        figures = {name: round(tally.f, 4) for name, tally in scores.tallies.items()}
        facts = {"kind": scores.kind, "frames": scores.frames, "per second": round(rate, 1)}
        click.echo(json.dumps(facts | figures))
        return
    for name, tally in scores.tallies.items():
        parts = f"  precision {tally.precision:.3f}  recall {tally.recall:.3f}"
        click.echo(f"{name:<9} {tally.f:.3f}" + (parts if scores.kind != "crops" else ""))
    click.echo(f"{scores.frames} {unit}, {rate:.1f} a second")
