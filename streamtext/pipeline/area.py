"""The part of the picture that is searched, given by regions and exclusions."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress

import cv2
import numpy as np

from streamtext import geometry
from streamtext.errors import SourceError
from streamtext.geometry import EVERYWHERE, Array
from streamtext.protocols import Detection, Detector, Reader
from streamtext.settings import Box


def _window(box: Box, size: tuple[int, int]) -> tuple[slice, slice]:
    x, y, width, height = np.multiply(box, size * 2) if max(box) <= 1 else box
    return slice(round(y), round(y + height)), slice(round(x), round(x + width))


@lru_cache(maxsize=16)
def _mask(area: Area, size: tuple[int, int], shape: tuple[int, ...]) -> Array:
    mask = np.full(size[::-1], 0 if area.regions else 255, np.uint8)
    for box in area.regions:
        mask[_window(box, size)] = 255
    for box in area.exclusions:
        mask[_window(box, size)] = 0
    if not mask.any():
        raise SourceError("the regions leave nothing of the {}x{} picture".format(*size))
    return cv2.resize(mask, shape[1::-1], interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Area:
    regions: tuple[Box, ...] = ()
    exclusions: tuple[Box, ...] = ()

    def mask(self, size: tuple[int, int], shape: tuple[int, ...]) -> Array | None:
        """For a frame of this size, reduced to an array's shape. None if all is searched."""
        return _mask(self, size, shape[:2]) if self.regions or self.exclusions else None

    def detect(
        self, detector: Detector, reader: Reader, image: Array, wanted: Array = EVERYWHERE
    ) -> list[Detection]:
        """The words that touch the `wanted` boxes. The detector sees only the area's pixels."""
        found = self._within(detector, reader, image, wanted)
        quads = geometry.as_quads([detection.quad for detection in found])
        return list(compress(found, geometry.touching(quads, wanted)))

    def _within(
        self, detector: Detector, reader: Reader, image: Array, wanted: Array
    ) -> list[Detection]:
        mask = self.mask((image.shape[1], image.shape[0]), image.shape)
        if mask is None:
            return detector.detect(image, reader, wanted)
        x, y, width, height = cv2.boundingRect(mask)
        window = np.s_[y : y + height, x : x + width]
        part = np.empty((height, width, 3), np.uint8)
        cv2.rectangle(
            part, (0, 0), (width, height), cv2.mean(image[window], mask[window]), cv2.FILLED
        )
        cv2.copyTo(image[window], mask[window], part)
        shift = np.array([x, y], np.float32)
        found = detector.detect(part, reader, wanted - np.tile(shift, 2))
        return [replace(detection, quad=detection.quad + shift) for detection in found]
