"""The length of a file whose clock may jump, such as MPEG-TS recordings that were joined.

FFmpeg takes it from the first and the last timestamp, which is wrong by every jump between them.
"""

from contextlib import suppress
from fractions import Fraction
from itertools import takewhile
from threading import Event

import av
import numpy as np
from av.container import InputContainer

from streamtext.sources.packets import MAX_FORWARD, without_jumps

PROBES = 32  # places in the file at which its clock is read
MAX_STEP = 4  # times the median step between them; the bit rate may explain that much


def _clock_jumps(file: InputContainer, video: av.VideoStream, duration: float) -> bool:
    """Judged from a few packets, so that a file in one piece is not read twice."""
    clock = []
    for probe in range(PROBES):
        file.seek(file.size * probe // PROBES, unsupported_byte_offset=True)
        if packet := next((p for p in file.demux(video) if p.dts is not None), None):
            clock.append(float(packet.dts * packet.time_base))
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
            first = last = None
            packets = takewhile(lambda _: not stop.is_set(), file.demux(file.streams[stream]))
            for packet in without_jumps(packets, rate):
                if packet.dts is not None:
                    last = float(packet.dts * packet.time_base)
                    first = last if first is None else first
            if first is not None and last is not None:
                return last - first + float(1 / rate)
    return duration
