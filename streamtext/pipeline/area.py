"""The part of the picture that is searched, given by regions and exclusions, and the fields."""

from functools import lru_cache
from itertools import compress

import cv2
import numpy as np

from streamtext import geometry
from streamtext.errors import SourceError
from streamtext.field_spec import FieldSpec
from streamtext.fields.watcher import box_in
from streamtext.geometry import EVERYWHERE, Array
from streamtext.protocols import Detection, LineDetector
from streamtext.settings import Box, Settings


def _window(box: Box, size: tuple[int, int]) -> tuple[slice, slice]:
    x, y, width, height = np.multiply(box, size * 2) if max(box) <= 1 else box
    return slice(round(y), round(y + height)), slice(round(x), round(x + width))


@lru_cache(maxsize=16)
def _mask(
    regions: tuple[Box, ...],
    exclusions: tuple[Box, ...],
    size: tuple[int, int],
    shape: tuple[int, ...],
) -> Array:
    mask = np.full(size[::-1], 0 if regions else 255, np.uint8)
    for box in regions:
        mask[_window(box, size)] = 255
    for box in exclusions:
        mask[_window(box, size)] = 0
    if not mask.any():
        raise SourceError("the regions leave nothing of the {}x{} picture".format(*size))
    return cv2.resize(mask, shape[1::-1], interpolation=cv2.INTER_AREA)


class Area:
    """All stages of a source share one, so that its boxes can be changed while it runs."""

    def __init__(self, regions: tuple[Box, ...] = (), exclusions: tuple[Box, ...] = ()) -> None:
        self._boxes = regions, exclusions
        self.fields: tuple[FieldSpec, ...] = ()
        self.finds_lines = True
        self.revision = 0  # goes up at each change of where lines are looked for

    @classmethod
    def of(cls, settings: Settings) -> Area:
        area = cls(settings.region, settings.exclude)
        area.fields, area.finds_lines = settings.field, settings.finds_lines
        return area

    def change(self, settings: Settings, size: tuple[int, int]) -> None:
        """Any thread may call it. It refuses boxes that cannot work on a frame of this size."""
        boxes = settings.region, settings.exclude
        _mask(*boxes, size, size[::-1])
        for spec in settings.field:
            box_in(spec, size)
        self.fields = settings.field
        if (boxes, settings.finds_lines) != (self._boxes, self.finds_lines):
            self._boxes, self.finds_lines = boxes, settings.finds_lines
            self.revision += 1

    def mask(self, size: tuple[int, int], shape: tuple[int, ...]) -> Array | None:
        """For a frame of this size, reduced to an array's shape. None if all is searched."""
        boxes = self._boxes
        return _mask(*boxes, size, shape[:2]) if any(boxes) else None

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
