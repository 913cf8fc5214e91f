"""Steps between demuxing and decoding, for formats whose clock may jump, such as MPEG-TS."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import av

# Seconds forward and back beyond which the clock has jumped. The `ffmpeg` command has the same.
MAX_FORWARD, MAX_BACK = 10, 0.1


def without_jumps(packets: Iterable[av.Packet], rate: Fraction) -> Iterator[av.Packet]:
    """Shifts one stream's timestamps so that each joined part follows the one before it."""
    shift, expected = 0, None
    for packet in packets:
        if packet.dts is not None:
            tick = float(packet.time_base)
            late = 0 if expected is None else packet.dts + shift - expected
            if not -MAX_BACK < late * tick < MAX_FORWARD:
                shift -= late
            packet.dts += shift
            expected = packet.dts + (packet.duration or round(1 / rate / tick))
        if packet.pts is not None:
            packet.pts += shift
        yield packet


def from_key_frame(packets: Iterable[av.Packet], position: float) -> Iterator[av.Packet]:
    """Seeks without an index: drops the packets before the last key frame at or before a time."""
    held: list[av.Packet] = []
    packets = iter(packets)
    for packet in packets:
        shown = None if packet.pts is None else float(packet.pts * packet.time_base)
        if packet.is_keyframe and shown is not None and shown <= position:
            held.clear()
        held.append(packet)
        if packet.dts is not None and float(packet.dts * packet.time_base) > position:
            break
    yield from held
    yield from packets
