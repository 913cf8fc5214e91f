"""Carries a source file's sound into an annotated video."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
from av.container import OutputContainer

from streamtext.sources.packets import without_jumps

RATE = 48_000  # samples a second
PACKET_RATE = Fraction(RATE, 1024)  # packets a second, where they state no duration


class Soundtrack:
    """Encoded as AAC, which every browser plays, whatever the source holds."""

    def __init__(self, path: str, output: OutputContainer, start: float) -> None:
        """`start` is the source's time that becomes the output's time 0."""
        self._input = av.open(f"file:{path}", "r")
        self._may_jump = bool(self._input.format.flags & av.format.Flags.ts_discont.value)
        self._output = output
        self._frames: Iterator[av.AudioFrame] = iter(())
        self._stream = None
        self._next = 0  # in samples
        source = self._input.streams.best("audio")
        if isinstance(source, av.AudioStream) and source.codec_context:
            layout = "mono" if source.codec_context.channels == 1 else "stereo"
            self._stream = output.add_stream("aac", RATE, layout=layout)
            self._resampler = av.AudioResampler("fltp", layout, RATE)
            self._origin = (self._input.start_time or 0) / av.time_base + start
            if start > 1 and not self._may_jump:
                with suppress(av.FFmpegError):
                    self._input.seek(int((self._origin - 1) * av.time_base))
            self._frames = self._decode(source)

    def _decode(self, source: av.AudioStream) -> Iterator[av.AudioFrame]:
        # A damaged source has been reported by the video's own decoding.
        with suppress(av.FFmpegError):
            packets = self._input.demux(source)
            for packet in without_jumps(packets, PACKET_RATE) if self._may_jump else packets:
                with suppress(av.FFmpegError, ValueError):
                    for frame in packet.decode():
                        yield from self._resampler.resample(frame)

    def copy_until(self, time: float) -> None:
        while self._stream and self._next < time * RATE and (frame := next(self._frames, None)):
            due = self._next if frame.time is None else round((frame.time - self._origin) * RATE)
            if due >= 0 or self._next:
                # Timestamps are rounded; only a real gap breaks the run of samples.
                frame.pts = due if due - self._next > RATE // 50 else self._next
                frame.time_base = Fraction(1, RATE)
                self._next = frame.pts + frame.samples
                self._output.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._input.close()

    def flush(self) -> None:
        if self._stream:
            self._output.mux(self._stream.encode(None))
