"""Rotates and mirrors what a camera delivers on its side, upside down or as a selfie."""

from collections.abc import Iterator
from dataclasses import replace

import cv2

from streamtext.geometry import Array
from streamtext.pyramid import Pyramid
from streamtext.records import Frame
from streamtext.settings import Settings
from streamtext.sources.source import Source

ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def turned(pixels: Array, settings: Settings) -> Array:
    """Rotated clockwise, and then mirrored."""
    if settings.rotate:
        pixels = cv2.rotate(pixels, ROTATIONS[settings.rotate])
    return cv2.flip(pixels, 1) if settings.mirror else pixels


class Turned(Source):
    def __init__(self, source: Source, settings: Settings) -> None:
        self._source, self._settings, self.info = source, settings, source.info

    def frames(self) -> Iterator[Frame]:
        self._source.on_lost = self.on_lost
        return map(self._turned, self._source.frames())

    def _turned(self, frame: Frame) -> Frame:
        settings, render = self._settings, frame.render
        greys = Pyramid(turned(frame.greys[0], settings))
        return replace(frame, greys=greys, render=lambda: turned(render(), settings))

    def close(self) -> None:
        self._source.close()
