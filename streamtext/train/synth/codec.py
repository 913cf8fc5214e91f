"""Passes pictures through a real video codec."""

from fractions import Fraction
from typing import Any

import av
import numpy as np

from streamtext.geometry import Array


def through_h264(frames: list[Array], crf: int) -> Array:
    """The last of some BGR frames with even sides, encoded and decoded. A high `crf` is coarse."""
    encoder: Any = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = frames[0].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, 25), 1
    encoder.options = {"crf": str(crf), "preset": "veryfast", "bf": "0"}
    packets = []
    for index, pixels in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "bgr24")
        frame.pts = index
        packets += encoder.encode(frame)
    decoder: Any = av.CodecContext.create("h264", "r")
    decoded = [f for packet in (*packets, *encoder.encode(), None) for f in decoder.decode(packet)]
    return np.asarray(decoded[-1].to_ndarray(format="bgr24"))
