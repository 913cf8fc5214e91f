"""The length of a file whose clock may jump, such as MPEG-TS recordings that were joined.

FFmpeg takes it from the first and the last timestamp, which is wrong by every jump between them.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, takewhile
from threading import Event

import av
import numpy as np
from av.container import InputContainer

from streamtext.sources.packets import MAX_FORWARD, without_jumps

PROBES = 32  # places in the file at which its clock is read
MAX_STEP = 4  # times the median step between them; the bit rate may explain that much


def _times(packets: Iterable[av.Packet]) -> Iterator[float]:
    return (float(p.dts * p.time_base) for p in packets if p.dts is not None)


def _clock_jumps(file: InputContainer, video: av.VideoStream, duration: float) -> bool:
    """Judged from a few packets, so that a file in one piece is not read twice."""
    clock: list[float] = []
    for probe in range(PROBES):
        file.seek((file.size or 0) * probe // PROBES, unsupported_byte_offset=True)
        clock += islice(_times(file.demux(video)), 1)
    steps = np.diff([*clock, (file.start_time or 0) / av.time_base + duration])
    if not len(steps):
        return False
    return bool(steps.min() < 0 or steps.max() > max(MAX_FORWARD, MAX_STEP * np.median(steps)))


def played_length(target: str, stream: int, rate: Fraction, duration: float, stop: Event) -> float:
    """Seconds: FFmpeg's `duration` if the clock is steady, and else the sum of the parts."""
    with suppress(av.FFmpegError):  # the file's own reader reports it
        with av.open(target) as file:
            video = next(video for video in file.streams.video if video.index == stream)
            if not _clock_jumps(file, video, duration):
                return duration
        with av.open(target) as file:
            packets = takewhile(lambda _: not stop.is_set(), file.demux(file.streams[stream]))
            if times := list(_times(without_jumps(packets, rate))):
                return times[-1] - times[0] + float(1 / rate)
    return duration
