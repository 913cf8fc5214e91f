"""What every output is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import av

from streamtext.errors import OutputError, PipeClosedError
from streamtext.records import FrameResult, SourceInfo, Track


class Output:
    """Receives `begin`, a `write` for each frame and `end` for each source, and then `close`.

    Sources may interleave, but the calls never overlap. Failures are `OSError`s.
    """

    def begin(self, source: SourceInfo) -> None:
        """The source is open."""

    def write(self, result: FrameResult) -> None:
        raise NotImplementedError

    def end(self, source: SourceInfo, unfinished: Sequence[Track]) -> None:
        """The source is over. `unfinished` are its tracks that no result has ended."""

    def close(self) -> None:
        """Finishes the file."""


class TrackOutput(Output):
    """An output that is interested in tracks when they end, however they end."""

    def add_track(self, source: str, track: Track) -> None:
        raise NotImplementedError

    def write(self, result: FrameResult) -> None:
        for track in result.ended:
            self.add_track(result.source, track)

    def end(self, source: SourceInfo, unfinished: Sequence[Track]) -> None:
        for track in unfinished:
            self.add_track(source.name, track)


@contextmanager
def reported(shown: str) -> Iterator[None]:
    """Turns a failure to write into one line that names the output."""
    try:
        yield
    except (OSError, av.FFmpegError) as error:
        kind = PipeClosedError if isinstance(error, BrokenPipeError) else OutputError
        raise kind(f"{shown}: cannot write: {error.strerror or error}") from None
