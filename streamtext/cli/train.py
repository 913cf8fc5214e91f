from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from streamtext.cli import options, process
from streamtext.errors import ModelError
lazy from streamtext.cli.messages import say
lazy from streamtext.nets.store import BUNDLED, ModelStore
lazy from streamtext.train.loop import LEARNING_RATE
lazy from streamtext.train.material import Material
lazy from streamtext.train.recipes import Job

# In the order in which they depend on each other, with each one's default minutes.
MODELS = {
    "language": 1,
    "map": 120,
    "reader": 120,
    "components": 6,
    "svm": 1,
    "verifier": 4,
    "zhu": 10,
    "bell": 10,
}
SHEETS_A_MINUTE, MAX_SHEETS = 5, 2000
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("model", type=click.Choice(list(MODELS)))
@click.option(
    "--data",
    type=FOLDER,
    default="data/train",
    show_default=True,
    help="The labelled photos, words and backgrounds.",
)
@click.option(
    "--fonts",
    type=FOLDER,
    default="data/fonts",
    show_default=True,
    help="A folder of font families.",
)
@click.option(
    "--work",
    type=FOLDER,
    help="For checkpoints and decoded photos.  [default: ~/.cache/streamtext/train]",
)
@click.option(
    "--models",
    type=FOLDER,
    help="Where the weights are read and written.  [default: the bundled folder]",
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    help="The run's time budget.  [default: by model]",
)
@click.option(
    "--rate",
    type=click.FloatRange(0, min_open=True),
    help="The peak learning rate; a short run from good weights wants less.  [default: 0.002]",
)
@click.option(
    "--sheets",
    type=click.IntRange(0),
    help="Pictures of lines that libass and Chromium each render.  [default: by --minutes]",
)
@click.option("--fresh", is_flag=True, help="Start from random weights, not from the present ones.")
@click.option("--seed", default=0, show_default=True, help="For the weights and the samples.")
@click.option(
    "--loaders",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    help="Processes that make batches; a GPU needs many.",
)
@options.device
def train(
    model: str,
    data: Path,
    fonts: Path,
    work: Path | None,
    models: Path | None,
    minutes: float | None,
    rate: float | None,
    sheets: int | None,
    **rest: Any,
) -> None:
    """Rebuild one model.

    An interrupted run goes on from its checkpoint when the same command is given again.
    """
    if not all(map(find_spec, ("torch", "sklearn", "wordfreq", "onnx", "fontTools"))):
        raise ModelError('training needs the train extra: pip install ".[train]"')

    process.keep_freed_memory()
    store = ModelStore(models or BUNDLED)
    minutes, rate = minutes or MODELS[model], rate or LEARNING_RATE
    work = work or Path.home() / ".cache" / "streamtext" / "train"
    sheets = min(int(SHEETS_A_MINUTE * minutes), MAX_SHEETS) if sheets is None else sheets
    material = Material(data, fonts, work, sheets=sheets)
    Job(model, material, store, minutes, report=say, rate=rate, **rest).run()
    say(f"Wrote {model} to {store.folder}")
