"""The part of the picture that is searched, given by regions and exclusions."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import cv2
import numpy as np

from streamtext import geometry
from streamtext.errors import SourceError
from streamtext.geometry import EVERYWHERE, Array
from streamtext.protocols import Detection, LineDetector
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

    def visible(self, image: Array) -> Array:
        """The picture with all that lies outside the area painted over."""
        mask = self.mask((image.shape[1], image.shape[0]), image.shape)
        if mask is None:
            return image
        shown = np.empty_like(image)
        cv2.rectangle(shown, (0, 0), image.shape[1::-1], cv2.mean(image, mask), cv2.FILLED)
        return cv2.copyTo(image, mask, shown)

    def find_lines(
        self, detector: LineDetector, image: Array, wanted: Array = EVERYWHERE
    ) -> list[Detection]:
        """The lines that touch the `wanted` boxes. The detector sees only the area's pixels."""
        mask = self.mask((image.shape[1], image.shape[0]), image.shape)
        if mask is None:
            found = detector.find_lines(image, wanted)
        else:
            x, y, width, height = cv2.boundingRect(mask)
            part = self.visible(image)[y : y + height, x : x + width].copy()
            back = np.array([[1, 0, x], [0, 1, y]], np.float32)
            found = [line.moved(back) for line in detector.find_lines(part, wanted - (x, y, x, y))]
        quads = geometry.as_quads([line.quad for line in found])
        return list(compress(found, geometry.touching(quads, wanted)))
