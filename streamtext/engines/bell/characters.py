"""Bell 3.1: runs each character's detector over a picture, at several scales."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from streamtext.engines.bell.hog import hog_cells
from streamtext.geometry import Array
from streamtext.jit import kernel
from streamtext.nets.layouts import (
    BELL_BASELINE,
    BELL_CAPITAL,
    BELL_CELL,
    BELL_STRETCH,
    BELL_WINDOW,
    sigmoid,
)
from streamtext.nets.runtime import Runtime
from streamtext.nets.store import ModelStore

BORDER = (2, 5)  # cells above and below, and at the sides: a window may overhang the picture
COLUMN_MULTIPLE = 16  # runtimes cache kernels by shape


@dataclass(frozen=True)
class Letters:
    """Detections as parallel arrays, in the picture's pixels."""

    x: Array  # the middle
    y: Array  # the baseline
    size: Array  # the height of a capital
    stretch: Array  # above 1 for a condensed letter
    width: Array
    code: Array  # into BELL_CHARACTERS
    dark: Array
    logit: Array

    def __getitem__(self, index: Array) -> Letters:
        return Letters(*(column[index] for column in vars(self).values()))

    def __len__(self) -> int:
        return len(self.x)

    @property
    def probability(self) -> Array:
        return sigmoid(self.logit)


@kernel
def _peaks(logits: Array, columns: int, floor: float) -> Array:
    """Rows of (column, row, code, dark, logit), where a detector beats its four neighbours."""
    found = []
    for dark, code in np.ndindex(logits.shape[:2]):
        plane = logits[dark, code]
        last_row, last_column = len(plane) - 1, plane.shape[1] - 1
        for i in range(len(plane)):
            for j in range(columns):
                logit = plane[i, j]
                if logit < floor:
                    continue
                above, below = plane[max(i - 1, 0), j], plane[min(i + 1, last_row), j]
                left, right = plane[i, max(j - 1, 0)], plane[i, min(j + 1, last_column)]
                if logit >= max(above, below, left, right):
                    # The top of a parabola through each three scores.
                    x = j + (right - left) / (4 * logit - 2 * left - 2 * right + 1e-3)
                    y = i + (below - above) / (4 * logit - 2 * above - 2 * below + 1e-3)
                    found.append((x, y, float(code), float(dark), np.float64(logit)))
    table = np.empty((len(found), 5))
    for i, row in enumerate(found):
        for k in range(5):
            table[i, k] = row[k]
    return table


class CharacterDetectors:
    def __init__(self, runtime: Runtime, store: ModelStore) -> None:
        self._network = runtime("bell")
        self._widths = np.array(json.loads(store.read("bell.json"))["widths"])

    def find(self, grey: Array, scales: Iterable[tuple[float, float]], floor: float) -> Letters:
        """A scale is a capital's height and a stretch. Logits under `floor` are dropped."""
        parts = [vars(self._at_scale(grey, *scale, floor)).values() for scale in scales]
        return Letters(*map(np.concatenate, zip(*parts, strict=True)))

    def _at_scale(self, grey: Array, size: float, stretch: float, floor: float) -> Letters:
        wanted = np.array([BELL_STRETCH * stretch, 1]) * BELL_CAPITAL / size * grey.shape[::-1]
        columns, rows = np.maximum(wanted.round().astype(int), (2, 4)).tolist()
        pixels = cv2.resize(
            grey,
            (columns * BELL_CELL, rows * BELL_CELL),
            interpolation=cv2.INTER_AREA
            if rows * BELL_CELL < len(grey) / 1.5
            else cv2.INTER_LINEAR,
        )
        above, beside = (cells * BELL_CELL for cells in BORDER)
        filling = -columns % COLUMN_MULTIPLE * BELL_CELL
        pixels = cv2.copyMakeBorder(
            pixels, above, above, beside, beside + filling, cv2.BORDER_REPLICATE
        )
        logits = self._network(hog_cells(pixels)[None])[0]
        places = columns + 2 * BORDER[1] - BELL_WINDOW[1] + 1
        x, y, code, dark, logit = _peaks(np.ascontiguousarray(logits), places, floor).T
        across, down = grey.shape[1] / columns, len(grey) / rows  # pixels in a cell
        return Letters(
            (x + BELL_WINDOW[1] / 2 - BORDER[1]) * across,
            (y + BELL_BASELINE - BORDER[0]) * down,
            np.full(len(x), BELL_CAPITAL * down),
            np.full(len(x), stretch),
            self._widths[code.astype(int)] * across,
            code.astype(int),
            dark > 0,
            logit,
        )
