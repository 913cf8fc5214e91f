"""The `streamtext` command. Commands import their machinery lazily, to keep --help fast."""

import math
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any

import click

from streamtext import urls
from streamtext.cli import process
from streamtext.cli.cameras import cameras
from streamtext.cli.evaluate import evaluate
from streamtext.cli.inspect import inspect
from streamtext.cli.read import read
from streamtext.cli.run import run
from streamtext.cli.search import search
from streamtext.cli.train import train
from streamtext.errors import PipeClosedError, SettingsError, StreamtextError
lazy from streamtext.cli.messages import complain

INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE
GRACE = 5.0  # seconds in which a second Ctrl-C cannot break off the finishing of the outputs


def _interrupter() -> Callable[..., None]:
    first = math.inf

    def interrupt(*_: object) -> None:
        nonlocal first
        if not first <= time.monotonic() < first + GRACE:
            first = time.monotonic()
            raise KeyboardInterrupt

    return interrupt


def _without_secrets(message: str, arguments: Sequence[str]) -> str:
    """An error may quote an argument, and a URL may have been typed in any argument's place."""
    for argument in sorted(arguments, key=len, reverse=True):
        value = argument.partition("=")[2] if argument.startswith("--") else argument
        if not os.path.lexists(value) and (shown := urls.shown(value)) != value:
            for quoted in (repr(value)[1:-1], value, str(PurePath(value))):
                message = message.replace(quoted, shown)
    return message


class Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # On Windows click would expand `$` and wildcards, even in passwords and patterns.
        options["windows_expand_args"] = False
        return super().main(*arguments, **options)

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        context.meta["typed"] = tuple(arguments)
        return super().parse_args(context, arguments)

    def invoke(self, context: click.Context) -> Any:
        typed = context.meta["typed"]
        try:
            return super().invoke(context)
        except click.UsageError as error:
            message = _without_secrets(error.format_message(), typed)
            raise click.UsageError(message, error.ctx) from None
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except StreamtextError as error:
            status = 2 if isinstance(error, SettingsError) else 1
            if isinstance(error, PipeClosedError):
                status = PIPE_CLOSED
            else:
                complain(StreamtextError(_without_secrets(str(error), typed)))
            try:
                sys.stdout.flush()
            except OSError:  # or Python would report the closed pipe again as it exits
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(status)


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="streamtext")
def main() -> None:
    """Finds, tracks and reads the words in videos, cameras and pictures."""
    # A service manager's request to stop, or a closed terminal, finishes the outputs like Ctrl-C.
    interrupt = _interrupter()
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # by nohup
        signal.signal(signal.SIGHUP, interrupt)
    process.tune()


for command in (run, search, read, inspect, evaluate, train, cameras):
    main.add_command(command)
