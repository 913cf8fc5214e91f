"""Capitals and digits of an even stroke, as number plates have and few open fonts do."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from streamtext.geometry import Array

# A point is its column (0 to 4) and row (0 to 8), and ~ rounds the corner there. Commas separate
# the strokes of a shape, and | separates the shapes that a character may have.
_RING = "20 40~ 48~ 08~ 00~ 20"
SKELETONS = {
    "A": "08 20 48, 16 36|08 10 30 48, 05 45|08 00~ 40~ 48, 05 45",
    "B": "04 44~ 48~ 08 00 40~ 44~ 04|14 44~ 48~ 08, 00 40~ 44~ 14, 10 18",
    "C": "42 40~ 00~ 08~ 48~ 46|40 00~ 08~ 48",
    "D": "04 00 40~ 48~ 08 04|00 40~ 48~ 08, 10 18",
    "E": "40 00 08 48, 04 34",
    "F": "40 00 08, 04 34",
    "G": "42 40~ 00~ 08~ 48~ 44 24|40 00~ 08~ 48 44 24",
    "H": "00 08, 40 48, 04 44",
    "I": "20 28|20 28, 10 30, 18 38",
    "J": "40 48~ 08~ 06|20 40 48~ 08~ 06|30 38~ 08",
    "K": "00 08, 40 05, 14 48|00 08, 40 14 48, 04 14",
    "L": "00 08 48",
    "M": "08 00 25 40 48|08 00 23 40 48",
    "N": "08 00 48 40",
    "O": _RING,
    "P": "08 00 40~ 44~ 04|08 00 40~ 45~ 05",
    "Q": f"{_RING}, 26 48|{_RING}, 25 49",
    "R": "08 00 40~ 44~ 04, 24 48|08 00 40~ 44~ 04, 14 44~ 48",
    "S": "42 40~ 00~ 04~ 44~ 48~ 08~ 06|41 40~ 00~ 03~ 45~ 48~ 08~ 07",
    "T": "00 40, 20 28",
    "U": "00 08~ 48~ 40",
    "V": "00 28 40|00 04 28 44 40",
    "W": "00 18 22 38 40|00 08 24 48 40",
    "X": "00 48, 40 08",
    "Y": "00 24 40, 24 28",
    "Z": "00 40 08 48|00 40 41 07 08 48",
    "0": _RING,
    "1": "20 28|11 20 28|12 30 38|11 20 28, 18 38",
    "2": "02 00~ 40~ 43~ 07 08 48|02 00~ 40~ 44~ 05~ 08 48",
    "3": "01 00~ 40~ 44~ 24, 24 44~ 48~ 08~ 07|00 40 23, 23 43~ 48~ 08~ 07",
    "4": "38 30 06 46|20 06 46, 34 38|00 05 45, 31 38",
    "5": "40 00 03 43~ 48~ 08~ 07|40 00 04 13 43~ 48~ 08",
    "6": "41 40~ 00~ 08~ 48~ 44~ 04|30 04~ 08~ 48~ 43~ 13|30 00~ 08~ 48~ 43~ 03",
    "7": "00 40 18|01 00 40 18|00 40 41 25~ 28",
    "8": "24 04~ 00~ 40~ 44~ 24 04~ 08~ 48~ 44~ 24",
    "9": "07 08~ 48~ 40~ 00~ 04~ 44|18 44~ 40~ 00~ 05~ 35|18 48~ 40~ 00~ 05~ 45",
}
_ARC = np.array([((1 - t) ** 2, 2 * t * (1 - t), t**2) for t in np.linspace(0, 1, 6)])
SUBPIXEL_BITS = 3


@dataclass(frozen=True)
class StrokeFace:
    """In pixels."""

    width: int
    height: int
    stroke: int
    radius: float
    variety: int  # chooses among each character's shapes

    @classmethod
    def random(cls, rng: Random, width: int, height: int) -> StrokeFace:
        stroke = round(min(height * rng.uniform(0.08, 0.18), width * 0.28))
        return cls(width, height, stroke, width * rng.uniform(0.25, 0.6), rng.getrandbits(32))

    def ink(self, character: str) -> Array:
        """Coverage (height, width)."""
        shapes = SKELETONS[character].split("|")
        shape = shapes[(self.variety >> ord(character) % 29) % len(shapes)]
        ink = np.zeros((self.height, self.width), np.uint8)
        paths = [self._path(stroke.split()) for stroke in shape.split(",")]
        thickness = max(self.stroke - 1, 1)  # antialiasing adds about a pixel
        return cv2.polylines(ink, paths, False, (255,), thickness, cv2.LINE_AA, SUBPIXEL_BITS)

    def _path(self, marks: list[str]) -> Array:
        inset = self.stroke / 2 - 0.5
        cell = (self.width - self.stroke) / 4, (self.height - self.stroke) / 8
        points = np.array([(int(mark[0]), int(mark[1])) for mark in marks]) * cell + inset
        path = []
        for i, mark in enumerate(marks):
            if mark.endswith("~"):
                arms = points[[i - 1, i + 1]] - points[i]
                reach = np.minimum(self.radius / np.hypot(*arms.T), 0.5)
                before, after = points[i] + arms * reach[:, None]
                path.extend(_ARC @ np.array([before, points[i], after]))
            else:
                path.append(points[i])
        return (np.array(path) * 2**SUBPIXEL_BITS).round().astype(np.int32)
