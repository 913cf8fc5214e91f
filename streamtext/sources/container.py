"""An open FFmpeg input, decoded into displayed pictures. Files and live sources share it."""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from threading import Event
from typing import NamedTuple

import av
from av.container import InputContainer

from streamtext.errors import SourceError
from streamtext.geometry import Array
from streamtext.settings import usable_cpus
from streamtext.sources.display import Deinterlacer, Display
from streamtext.sources.hls import Fetcher
from streamtext.sources.length import played_length
from streamtext.sources.packets import from_key_frame, without_jumps
from streamtext.sources.source import MAX_PIXELS, USUAL_RATE, check_size, reading
from streamtext.sources.watchdog import Watchdog

OPEN_TIMEOUT = 6.0  # seconds; PyAV allows this for connecting, and again for probing
READ_TIMEOUT = 5.0
# FFmpeg's own read timeout ends this much later than the watchdog's. On timing out it hands over
# the packet that it was holding, which the watchdog would take for a sign of life.
READ_MARGIN = 1.0
THREAD_PIXELS = 700_000  # of a frame, for each decoding thread
NO_ANSWER = "no answer in time"
TEXT_ART = {"ansi", "bintext", "xbin", "idf"}  # FFmpeg plays text files as these
NO_PRESENTATION_TIMES = {"avi", "asf"}
JOINABLE = {"mpegts", "mpeg"}  # files that still play when they are put end to end


@dataclass(frozen=True)
class Address:
    name: str  # safe to show
    target: str = field(repr=False)  # what FFmpeg opens, secrets included
    format: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    local: bool = False  # a file
    device: bool = False  # a webcam or the screen
    max_size: tuple[int, int] | None = None  # larger pictures are reduced to fit


class Decoded(NamedTuple):
    time: float  # seconds on the container's own clock
    duration: float
    grey: Array
    render: Callable[[], Array]


class OpenError(SourceError):
    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code  # the system's error number


def describe(error: av.FFmpegError) -> str:
    """The cause alone: the error's full text holds the URL, with its password."""
    if isinstance(error, av.ExitError) or error.errno == errno.ETIMEDOUT:
        return NO_ANSWER
    if isinstance(error, av.HTTPUnauthorizedError):
        return "the user name or password was refused (401)"
    return str(error.strerror)


def _open(address: Address, fetcher: Fetcher | None) -> InputContainer:
    # PyAV gives `options` to the decoders too. There a device's `video_size` would replace the
    # size that the driver has really chosen.
    shared, own = ({}, address.options) if address.device else (address.options, {})
    began = time.monotonic()
    try:
        opened = av.open(
            address.target,
            mode="r",
            format=address.format,
            # The limit also stops the decoding that FFmpeg does to probe a file.
            options={**shared, "max_pixels": str(MAX_PIXELS)},
            container_options=own,
            timeout=None if address.local else (OPEN_TIMEOUT, READ_TIMEOUT + READ_MARGIN),
            io_open=fetcher,
        )
    except av.FFmpegError as error:
        cause, code = describe(error), error.errno
        if fetcher and fetcher.failure:
            cause = fetcher.failure
        elif isinstance(error, av.InvalidDataError | av.EOFError) and address.local:
            cause = "not a video or a picture, or cut off before its index"
        elif time.monotonic() - began >= OPEN_TIMEOUT:  # RTSP calls it invalid data
            cause, code = NO_ANSWER, errno.ETIMEDOUT
        raise OpenError(f"{address.name}: {cause}", code) from None
    if fetcher:
        fetcher.failure = None  # a variant that is missing does not matter if another plays
    return opened


class Container:
    def __init__(self, address: Address, fetcher: Fetcher | None = None) -> None:
        self.address, self.name = address, address.name
        self._fetcher = fetcher
        self._watchdog: Watchdog | None = None
        self.damaged = False  # some packet could not be decoded
        self.cut_short = False  # the latest packet was incomplete
        self.reached = 0.0  # the furthest time of any stream
        self._skip_to: float | None = None
        self._last_frame_at = 0.0  # on the monotonic clock
        self._input = _open(address, fetcher)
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
        self._may_jump = bool(self._input.format.flags & av.format.Flags.ts_discont.value)
        self.start = (self._input.start_time or 0) / av.time_base
        # The seconds by which a decoder holds frames back, to put them in order.
        self._delay = float(self._video.codec_context.reorder_depth / self.rate)
        if self.format == "asf" and self._input.start_time is None:
            self.start = self._delay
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
            raise OpenError(f"{self.name}: there is no picture in it{sound}")
        best = self._input.streams.best("video")
        video = next((stream for stream in videos if stream is best), videos[0])
        if video.codec_context is None:
            raise OpenError(f"{self.name}: its video codec is not supported")
        if video.codec_context.name in TEXT_ART:
            raise OpenError(f"{self.name}: not a video or a picture")
        check_size(self.name, video.codec_context.width, video.codec_context.height)
        return video

    def length(self, stop: Event) -> float:
        """Seconds that it plays for, or 0 if that is not known. It may read the whole file."""
        address = self.address
        is_file = address.local and os.path.isfile(address.name)  # a pipe can be read only once
        if is_file and self.format in JOINABLE:
            return played_length(address.target, self._video.index, self.rate, self.duration, stop)
        return self.duration

    def seek(self, position: float) -> None:
        """Goes to a key frame at or before a time on the container's clock."""
        # FFmpeg would search by timestamp, which fails where they jump. A playlist has an index.
        if self._may_jump and self.format != "hls":
            self._skip_to = position
        elif self.duration:
            with suppress(av.FFmpegError):  # what cannot seek is decoded from its start
                self._input.seek(int(position * av.time_base))

    def _note_progress(self, packet: av.Packet) -> None:
        if packet.pts is not None or packet.dts is not None:
            end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
            self.reached = max(self.reached, float(end * packet.time_base))

    def _video_packets(self, live: bool, stop: Event) -> Iterator[av.Packet]:
        if live:
            self._watchdog = Watchdog(self._input, self.address.device)
        watchdog = self._watchdog
        timeout = max(READ_TIMEOUT, float(2 / self.rate))
        for packet in watchdog.packets(timeout, stop) if watchdog else self._input.demux():
            if stop.is_set():
                return
            # Sound packets also satisfy the watchdog, so frames have their own timeout.
            if live and time.monotonic() - self._last_frame_at > 2 * timeout:
                raise SourceError(f"{self.name}: no picture is arriving")
            self._note_progress(packet)
            if packet.stream is self._video:
                yield packet

    def _frames(self, live: bool, stop: Event) -> Iterator[av.VideoFrame]:
        # Frame threading speeds files up, and delays live streams.
        codec = self._video.codec_context
        codec.thread_type = "SLICE" if live else "AUTO"
        # Each thread adds to the work, and one is fast enough for a small picture.
        codec.thread_count = min(usable_cpus(), codec.width * codec.height // THREAD_PIXELS + 1, 8)
        deinterlacer = Deinterlacer()
        smeared = suspect = False
        self._last_frame_at = time.monotonic()
        packets = self._video_packets(live, stop)
        if self._may_jump and not live:
            packets = without_jumps(packets, self.rate)
        if self._skip_to is not None:
            packets = from_key_frame(packets, self._skip_to)
        for packet in packets:
            self._note_progress(packet)  # its time may have been shifted
            if packet.size:
                # A parser may flag the packet before the damaged one, so both are suspect.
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
                    self._last_frame_at = time.monotonic()
        yield from deinterlacer.flush()

    def _stamp(self, frame: av.VideoFrame) -> float | None:
        codec = self._video.codec_context
        if self.format not in NO_PRESENTATION_TIMES or codec.name not in ("h264", "hevc"):
            return frame.time
        # FFmpeg's guesses at the missing times are in decoding order. A frame is shown when it
        # leaves the decoder. ASF delays its sound to match, and AVI does not.
        if frame.dts is None:
            return None
        return float(frame.dts * (frame.time_base or 0)) - (
            self._delay if self.format == "avi" else 0
        )

    def pictures(self, live: bool, stop: Event) -> Iterator[Decoded]:
        with reading(self.name):
            try:
                yield from self._pictures(live, stop)
            except av.FFmpegError as error:
                raise SourceError(f"{self.name}: {describe(error)}") from None
        if self._fetcher and self._fetcher.failure and not stop.is_set():
            raise SourceError(f"{self.name}: {self._fetcher.failure}")

    def _pictures(self, live: bool, stop: Event) -> Iterator[Decoded]:
        display = None
        expected = self.start
        for frame in self._frames(live, stop):
            check_size(self.name, frame.width, frame.height)
            if display is None:
                aspect = float(self._video.sample_aspect_ratio or 1)
                display = Display(frame, aspect, self.address.max_size)
            stamp = self._stamp(frame)
            at = expected if stamp is None else stamp
            duration = float(frame.duration * (frame.time_base or 0))
            duration = duration if duration > 0.002 else float(1 / self.rate)
            expected = at + duration
            yield Decoded(at, duration, display.grey(frame), display.renderer(frame))

    def close(self) -> None:
        (self._watchdog or self._input).close()
