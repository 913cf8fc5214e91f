"""The five channels that are partitioned: Y, Cr, Cb, a and b."""

from collections.abc import Sequence

import cv2
import numpy as np

from streamtext.geometry import Array
from streamtext.settings import CHANNELS

MIN_RANGE = 14  # levels; stretching less than this shows only noise


def split(image: Array, wanted: Sequence[str] = CHANNELS) -> dict[str, Array]:
    """The channels that vary, each stretched so that thresholds for grey levels apply."""
    luma_chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    _, *opponents = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2Lab))
    channels = {}
    for name, channel in zip(CHANNELS, (*luma_chroma, *opponents), strict=True):
        least, most, _, _ = cv2.minMaxLoc(channel)
        if name in wanted and most - least >= MIN_RANGE:
            channels[name] = cv2.normalize(channel, np.empty_like(channel), 0, 255, cv2.NORM_MINMAX)
    return channels
