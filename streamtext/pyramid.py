"""A grey picture at full size, then halved again and again."""

import cv2

from streamtext.geometry import Array

SMALLEST = 4096  # pixels


class Pyramid:
    """A level is computed when it is first wanted: a frame in which nothing moves needs none."""

    def __init__(self, grey: Array) -> None:
        self.shapes = [(grey.shape[0], grey.shape[1])]
        while self.shapes[-1][0] * self.shapes[-1][1] > SMALLEST:
            self.shapes.append((max(self.shapes[-1][0] // 2, 1), max(self.shapes[-1][1] // 2, 1)))
        self._levels = {0: grey}

    def __getitem__(self, level: int) -> Array:
        level %= len(self.shapes)
        if level not in self._levels:  # two threads at once would only compute it twice
            rows, columns = self.shapes[level]
            even = self[level - 1][: 2 * rows, : 2 * columns]  # OpenCV halves exactly far faster
            self._levels[level] = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
        return self._levels[level]

    def level_within(self, pixels: int) -> int:
        """The first that has at most this many pixels, or else the last."""
        return sum(rows * columns > pixels for rows, columns in self.shapes[:-1])
