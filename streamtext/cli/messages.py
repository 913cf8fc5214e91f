"""Messages on standard error."""

import logging

from rich.console import Console

from streamtext.outputs.wording import printable

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str, style: str | None = None) -> None:
    console.print(printable(message), style=style)


def complain(error: Exception) -> None:
    say(f"streamtext: {error}", "red")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"streamtext: {record.getMessage()}", "yellow")


logging.getLogger("streamtext").addHandler(_Handler())
