"""What a run shows in the terminal: the lines as they come, progress, and the cameras' health."""

import sys
import time
from datetime import timedelta

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from streamtext import timing
from streamtext.cli.messages import console
from streamtext.outputs.changes import FieldChanges
from streamtext.outputs.output import Ending, Output
from streamtext.outputs.sightings import Sightings
from streamtext.outputs.wording import printable, timecode
from streamtext.records import Field, FrameResult, SourceInfo
from streamtext.viewers.monitor import Channel, Monitor

STATE_STYLES = {"live": "green", "ended": "dim"}
MAX_LINES = 6  # of current text, for each camera


def _shown(field: Field) -> str:
    return f"{field.name} = {'?' if field.text is None else field.text}"


def _fields(result: FrameResult | None) -> list[str]:
    return [printable(_shown(field)) for field in result.fields.values()] if result else []


class Listing(Output):
    """Prints each line on standard output once it has settled, or each word as it appears.

    Each change of a field is printed too.
    """

    def __init__(self, by: str, name_sources: bool) -> None:
        """`by` is "line" or "word"."""
        self._by, self._name_sources = by, name_sources
        self._sightings, self._changes = Sightings(), FieldChanges()
        self._latest: dict[str, FrameResult] = {}
        self._stills: set[str] = set()

    def begin(self, source: SourceInfo) -> None:
        if source.still:
            self._stills.add(source.name)

    def write(self, result: FrameResult) -> None:
        self._latest[result.source] = result
        for field in self._changes.of(result):
            self._print(result, result.time, _shown(field))
        if self._by == "line":
            for line in result.announced:
                self._print(result, line.start, line.text)
        else:
            for word in self._sightings.new_words(result):
                self._print(result, result.time, word.text)

    def end(self, source: SourceInfo, ending: Ending) -> None:
        if (latest := self._latest.pop(source.name, None)) and self._by == "line":
            for line in ending.announced:
                self._print(latest, line.start, line.text)

    def _print(self, result: FrameResult, time: float, text: str) -> None:
        clock = result.clock and result.clock + timedelta(seconds=time - result.time)
        when = f"{clock.astimezone():%H:%M:%S}" if clock else timecode(time)
        parts = [result.source] * self._name_sources + [when] * (result.source not in self._stills)
        encoding = sys.stdout.encoding or "utf-8"
        row = printable("  ".join([*parts, text]))
        print(row.encode(encoding, "replace").decode(encoding), flush=True)


class Totals(Output):
    def __init__(self) -> None:
        self.sources = self.frames = self.lines = 0

    def write(self, result: FrameResult) -> None:
        self.frames += not result.lost
        self.lines += len(result.ended_lines)

    def end(self, source: SourceInfo, ending: Ending) -> None:
        self.sources += 1
        self.lines += len(ending.lines)


def _progress(channel: Channel, totals: Totals, count: int) -> RenderableType:
    source, latest = channel.source, channel.latest
    done = (
        (latest.time - source.start) / source.length if source and source.length and latest else 0
    )
    share = min((totals.sources + (0 if channel.ended else done)) / count, 1)
    row = Table.grid(Column(no_wrap=True, max_width=40), padding=(0, 2))
    figures = f"{share:.0%}" + (f"  {channel.rate:.0f} fps" if channel.rate else "")
    row.add_row(Text(printable(channel.name)), ProgressBar(1, share, width=30), figures)
    return Group(row, *(Text(field, "bold") for field in _fields(latest)))


def _cameras(channels: list[Channel]) -> RenderableType:
    table = Table(
        "Camera", "State", Column("Health", no_wrap=True), "Words now", box=None, pad_edge=False
    )
    for channel in channels:
        latest = channel.latest if channel.state == "live" else None
        lines = latest.lines if latest else []
        rows = [
            *_fields(latest),
            *map(printable, lines[:MAX_LINES]),
            *"…" * bool(lines[MAX_LINES:]),
        ]
        words = "\n".join(rows)
        state = Text(channel.state, STATE_STYLES.get(channel.state, "yellow"))
        table.add_row(Text(printable(channel.name)), state, channel.health, Text(words, "bold"))
    return table


def status_display(monitor: Monitor, totals: Totals, count: int) -> Live:
    """Kept below the other messages while the run lasts. `count` is the number of sources."""

    def render() -> RenderableType:
        channels = monitor.channels
        live = [channel for channel in channels if not channel.source or channel.source.live]
        bars = [_progress(channel, totals, count) for channel in channels if channel not in live]
        return Group(*bars, *([_cameras(live)] if live else []))

    return Live(
        console=console, get_renderable=render, transient=True, redirect_stdout=sys.stdout.isatty()
    )


def print_stats(seconds: float) -> None:
    """`seconds` is the run's length. Stages overlap and wait, so theirs add up to more."""
    if not any(total.calls for total in timing.totals.values()):
        return
    names = ("Calls", "Clock s", "CPU s", "CPU ms each", "Share")
    table = Table("Stage", *(Column(n, justify="right") for n in names), box=None, pad_edge=False)
    whole = time.process_time()
    for name, total in timing.totals.items():
        if total.calls:
            figures = total.seconds, total.cpu, 1000 * total.cpu / total.calls
            table.add_row(
                name, str(total.calls), *(f"{x:.2f}" for x in figures), f"{total.cpu / whole:.0%}"
            )
    rest = whole - sum(total.cpu for total in timing.totals.values())
    table.add_row("start-up, libraries' threads", "", "", f"{rest:.2f}", "", f"{rest / whole:.0%}")
    table.add_row("whole run", "", f"{seconds:.2f}", f"{whole:.2f}", "", "100%", style="bold")
    console.print(table)
