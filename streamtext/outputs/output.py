"""What every output is."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import av

from streamtext.errors import OutputError, PipeClosedError
from streamtext.records import FrameResult, Line, SourceInfo, Track

STANDARD_OUTPUT = "standard output"  # its name in messages

# A line that turns out to be a piece of another is never announced and never ended. An output
# forgets a line that has not been announced once it has been out of view for this many seconds.
MAX_UNANNOUNCED_ABSENCE = 5.0

type Status = Literal["complete", "truncated", "failed", "stopped"]


@dataclass(frozen=True)
class Ending:
    """How a source ended."""

    status: Status
    tracks: tuple[Track, ...] = ()  # those that no result has ended
    lines: tuple[Line, ...] = ()  # the same for lines
    announced: tuple[Line, ...] = ()  # those of them that no result has announced


class Output:
    """Receives `begin`, a `write` for each frame and `end` for each source, and then `close`.

    Sources may interleave, but the calls never overlap, except for `abort`. Failures are
    `OSError`s.
    """

    def begin(self, source: SourceInfo) -> None:
        """Comes before anything else about a source, even one that could not be opened."""

    def write(self, result: FrameResult) -> None:
        raise NotImplementedError

    def flush(self) -> None:
        """Saves what is too costly to save on each frame. Called on a timer, frames or not."""

    def end(self, source: SourceInfo, ending: Ending) -> None:
        """No more of this source will come."""

    def close(self) -> None:
        """Writes or delivers what is left."""

    def abort(self) -> None:
        """Makes `close` stop waiting for a receiver. Any thread may call it at any time."""


class TrackOutput(Output):
    """An output that is interested in tracks or lines when they end, however they end."""

    def add_track(self, source: str, track: Track) -> None:
        """A word has gone."""

    def add_line(self, source: str, line: Line) -> None:
        """A line has gone. Its words may live on in another."""

    def write(self, result: FrameResult) -> None:
        for track in result.ended:
            self.add_track(result.source, track)
        for line in result.ended_lines:
            self.add_line(result.source, line)

    def end(self, source: SourceInfo, ending: Ending) -> None:
        for track in ending.tracks:
            self.add_track(source.name, track)
        for line in ending.lines:
            self.add_line(source.name, line)


@contextmanager
def reported(shown: str) -> Iterator[None]:
    """Turns a failure to write into one line that names the output."""
    try:
        yield
    except (OSError, av.FFmpegError) as error:
        # Windows gives EINVAL for a closed pipe, but also for a file name that it forbids.
        closed = isinstance(error, BrokenPipeError) or (
            sys.platform == "win32" and shown == STANDARD_OUTPUT and error.errno == errno.EINVAL
        )
        kind = PipeClosedError if closed else OutputError
        raise kind(f"{shown}: cannot write: {error.strerror or error}") from None
