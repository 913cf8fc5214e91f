"""An open FFmpeg input, decoded into displayed pictures. Files and live sources share it."""

import errno
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from threading import Event
from typing import NamedTuple

import av

from streamtext.errors import SourceError
from streamtext.geometry import Array
from streamtext.settings import usable_cpus
from streamtext.sources.display import Deinterlacer, Display
from streamtext.sources.source import MOST_PIXELS, USUAL_RATE, check_size

OPEN_TIMEOUT = 6.0  # seconds; PyAV allows this for connecting, and again for probing
READ_TIMEOUT = 5.0
THREAD_PIXELS = 700_000
NO_ANSWER = "no answer in time"
TEXT_ART = {"ansi", "bintext", "xbin", "idf"}  # FFmpeg plays text files as these


@dataclass(frozen=True)
class Address:
    name: str  # safe to show
    target: str = field(repr=False)  # what FFmpeg opens, secrets included
    format: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    local: bool = False  # a file


class Decoded(NamedTuple):
    time: float  # seconds on the container's own clock
    duration: float
    grey: Array
    render: Callable[[], Array]


class OpenError(SourceError):
    def __init__(self, name: str, cause: str, code: int | None = None) -> None:
        super().__init__(f"{name}: {cause}")
        self.code = code


def describe(error: av.FFmpegError) -> str:
    """The cause alone: the error's full text holds the URL, with its password."""
    if isinstance(error, av.ExitError) or error.errno == errno.ETIMEDOUT:
        return NO_ANSWER
    if isinstance(error, av.HTTPUnauthorizedError):
        return "the user name or password was refused (401)"
    return str(error.strerror)


class Container:
    def __init__(self, address: Address) -> None:
        self.name = address.name
        self.damaged = False  # some packet could not be decoded
        self.cut_short = False  # the latest packet was incomplete
        self.reached = 0.0  # the furthest time of any stream
        began = time.monotonic()
        try:
            self._input = av.open(
                address.target,
                mode="r",
                format=address.format,
                # The limit also stops the decoding that FFmpeg does to probe a file.
                options={**address.options, "max_pixels": str(MOST_PIXELS)},
                timeout=None if address.local else (OPEN_TIMEOUT, READ_TIMEOUT),
            )
        except av.FFmpegError as error:
            cause = describe(error)
            if isinstance(error, av.InvalidDataError | av.EOFError) and address.local:
                cause = "not a video or a picture, or cut off before its index"
            elif time.monotonic() - began >= OPEN_TIMEOUT:  # RTSP calls it invalid data
                cause = NO_ANSWER
            raise OpenError(self.name, cause, error.errno) from None
        try:
            self._video = self._video_stream()
        except SourceError:
            self.close()
            raise
        rates = (self._video.average_rate, self._video.guessed_rate, Fraction(USUAL_RATE))
        self.rate = next(
            Fraction(r.numerator, r.denominator) for r in rates if r and 0 < float(r) <= 480
        )
        self.format = self._input.format.name
        self.start = (self._input.start_time or 0) / av.time_base
        self.duration = (self._input.duration or 0) / av.time_base  # 0 if it has no end
        if self.format == "avi":  # FFmpeg scales an AVI's duration to what is left of the file
            self.duration = max(
                self.duration, float(self._video.frames * (self._video.time_base or 0))
            )

    def _video_stream(self) -> av.VideoStream:
        cover = av.stream.Disposition.attached_pic
        videos = [s for s in self._input.streams.video if not s.disposition & cover]
        if not videos:
            sound = "; it holds only sound" if self._input.streams.audio else ""
            raise OpenError(self.name, f"there is no picture in it{sound}")
        best = self._input.streams.best("video")
        video = next((stream for stream in videos if stream is best), videos[0])
        if video.codec_context is None:
            raise OpenError(self.name, "its video codec is not supported")
        if video.codec_context.name in TEXT_ART:
            raise OpenError(self.name, "not a video or a picture")
        check_size(self.name, video.codec_context.width, video.codec_context.height)
        return video

    def seek(self, position: float) -> None:
        """Goes to a key frame at or before a time on the container's clock."""
        # Formats without an index land on any packet, up to a group of pictures too late.
        margin = 12 if self.format in ("mpegts", "mpeg") else 0
        if self.duration and position - margin > self.start:
            with suppress(av.FFmpegError):  # what cannot seek is decoded from its start
                self._input.seek(int((position - margin) * av.time_base))

    def _frames(self, live: bool, stop: Event) -> Iterator[av.VideoFrame]:
        # Frame threading speeds files up, and delays live streams.
        codec = self._video.codec_context
        codec.thread_type = "SLICE" if live else "AUTO"
        # Each thread adds to the work, and one is fast enough for a small picture.
        codec.thread_count = min(usable_cpus(), codec.width * codec.height // THREAD_PIXELS + 1, 8)
        deinterlacer = Deinterlacer()
        smeared = suspect = False
        pictured = time.monotonic()
        for packet in self._input.demux():
            if stop.is_set():
                return
            # The read timeout is content with sound alone.
            if live and time.monotonic() - pictured > 2 * READ_TIMEOUT:
                raise SourceError(f"{self.name}: no picture is arriving")
            if packet.pts is not None or packet.dts is not None:
                end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                self.reached = max(self.reached, float(end * packet.time_base))
            if packet.stream is not self._video:
                continue
            if packet.size:
                # A parser may put the mark of a loss on the packet before it.
                suspect, self.cut_short = self.cut_short or packet.is_corrupt, packet.is_corrupt
                smeared |= suspect
            try:
                frames = self._video.decode(packet)
            except av.FFmpegError:
                self.damaged = smeared = True
                continue
            for frame in frames:
                # Frames built on a damaged one would show words that are not there.
                smeared = frame.is_corrupt or suspect or (smeared and not frame.key_frame)
                if not (live and smeared):
                    yield from deinterlacer.push(frame)
                    pictured = time.monotonic()
        yield from deinterlacer.flush()

    def _stamp(self, frame: av.VideoFrame) -> float | None:
        codec = self._video.codec_context
        if self.format != "avi" or codec.name not in ("h264", "hevc"):
            return frame.time
        # AVI stores no presentation times, and FFmpeg's guesses are in decoding order.
        return (
            None
            if frame.dts is None
            else float((frame.dts * (frame.time_base or 0)) - codec.reorder_depth / self.rate)
        )

    def pictures(self, live: bool, stop: Event) -> Iterator[Decoded]:
        display = None
        expected = self.start
        try:
            for frame in self._frames(live, stop):
                check_size(self.name, frame.width, frame.height)
                display = display or Display(frame, float(self._video.sample_aspect_ratio or 1))
                stamp = self._stamp(frame)
                at = expected if stamp is None else stamp
                duration = float(frame.duration * (frame.time_base or 0))
                duration = duration if duration > 0.002 else float(1 / self.rate)
                expected = at + duration
                yield Decoded(at, duration, display.grey(frame), display.renderer(frame))
        except av.FFmpegError as error:
            raise SourceError(f"{self.name}: {describe(error)}") from None

    def close(self) -> None:
        self._input.close()
