"""Options that several commands share. Their names are those of `Settings`."""

from collections.abc import Callable
from typing import Any

import click

from streamtext.settings import DETECTORS, DEVICES, MAX_DEFAULT_WORKERS, READERS, UNITS, Settings


def _together[Command: Callable[..., Any]](
    *options: Callable[[Any], Any],
) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


device = click.option(
    "--device",
    type=click.Choice(DEVICES),
    default=Settings.device,
    show_default=True,
    help="Where the networks run.",
)

confidence = click.option(
    "--min-confidence",
    type=float,
    metavar="P",
    help=f"Leave out less certain words.  [default: {Settings.min_confidence}]",
)

reading = _together(
    click.option(
        "--reader",
        metavar="NAME",
        help=f"{', '.join(READERS)} or ppocr:MODEL.  [default: {Settings.reader}]",
    ),
    click.option("--chars", metavar="SET", help="Read only these characters, such as A-Z0-9."),
    click.option("--words", metavar="FILE", help="Words to expect; others are still read."),
    device,
    click.option(
        "--workers",
        type=int,
        metavar="N",
        help=f"Detection threads.  [default: one a CPU, up to {MAX_DEFAULT_WORKERS}]",
    ),
    click.option("--models", metavar="DIR", help="Use the weights in this folder."),
)

detecting = _together(
    click.option(
        "--detector",
        metavar="NAME",
        help=f"{', '.join(DETECTORS)} or ppocr:MODEL. clustering:Y,Cr picks channels, and "
        f"clustering:published the paper's constants.  [default: {Settings.detector}]",
    ),
    confidence,
)

filtering = _together(
    click.option(
        "--by", type=click.Choice(UNITS), help=f"List lines or words.  [default: {Settings.by}]"
    ),
    click.option(
        "--region",
        multiple=True,
        metavar="X,Y,W,H",
        help="Search only here, in pixels or fractions. Repeatable.",
    ),
    click.option(
        "--exclude", multiple=True, metavar="X,Y,W,H", help="Never search here. Repeatable."
    ),
    click.option("--match", metavar="REGEX", help="Keep only the lines that match."),
    click.option(
        "--pattern",
        metavar="REGEX",
        help="Keep only lines of this form, such as plates, and read them as it says.",
    ),
    click.option(
        "--field",
        multiple=True,
        metavar="NAME=X,Y,W,H[:number|time]",
        help="Read this box whenever it changes. No other text is looked for without --region. "
        "Repeatable.",
    ),
    click.option("--mirror", is_flag=True, default=None, help="Flip the picture left to right."),
    click.option("--rotate", type=int, metavar="90|180|270", help="Turn it clockwise, first."),
    click.option("--start", metavar="TIME", help="Begin here: seconds, MM:SS or HH:MM:SS."),
    click.option("--end", metavar="TIME", help="Stop here."),
)

live = _together(
    click.option(
        "--size", metavar="WxH", help="The size to ask of a webcam, or to fit the screen in."
    ),
    click.option("--rate", type=float, metavar="FPS", help="The frame rate to ask of it."),
    click.option("--realtime", is_flag=True, default=None, help="Play files as a camera would."),
    click.option(
        "--wait", is_flag=True, default=None, help="Wait for a camera that is not there yet."
    ),
    click.option(
        "--ca-file", metavar="FILE", help="Trust only this certificate or authority for sources."
    ),
)
