"""The 31-channel HOG of Felzenszwalb et al., which Bell's detectors work on."""

import math

import cv2
import numpy as np

from streamtext.geometry import Array
from streamtext.jit import kernel
from streamtext.nets.layouts import BELL_CELL, BELL_CHANNELS

DIRECTIONS = 18
CLIP = 0.2
MIN_ENERGY = 1e4  # of a block; without it, flat noise is as strong as a letter (5.2)
TO_BYTES = 600


@kernel
def _histograms(strengths: Array, angles: Array) -> Array:
    """With a border of one cell. A pixel is shared among four cells and two directions."""
    rows, columns = len(strengths) // BELL_CELL, strengths.shape[1] // BELL_CELL
    cells = np.zeros((rows + 2, columns + 2, DIRECTIONS), np.float32)
    for y in range(rows * BELL_CELL):
        v = (y + 0.5) / BELL_CELL + 0.5
        i = int(v)
        for x in range(columns * BELL_CELL):
            u, turn = (x + 0.5) / BELL_CELL + 0.5, angles[y, x] * (DIRECTIONS / (2 * math.pi))
            j, k = int(u), int(turn)
            for slot, share in ((k % DIRECTIONS, k + 1 - turn), ((k + 1) % DIRECTIONS, turn - k)):
                upper = strengths[y, x] * share * (i + 1 - v)
                lower = strengths[y, x] * share * (v - i)
                cells[i, j, slot] += upper * (j + 1 - u)
                cells[i, j + 1, slot] += upper * (u - j)
                cells[i + 1, j, slot] += lower * (j + 1 - u)
                cells[i + 1, j + 1, slot] += lower * (u - j)
    return cells


@kernel
def _normalised(cells: Array) -> Array:
    rows, columns, half = len(cells) - 2, cells.shape[1] - 2, DIRECTIONS // 2
    energy = np.zeros((rows + 2, columns + 2), np.float32)
    for i in range(rows + 2):
        for j in range(columns + 2):
            for k in range(half):
                energy[i, j] += (cells[i, j, k] + cells[i, j, k + half]) ** 2
    features = np.empty((rows, columns, BELL_CHANNELS), np.uint8)
    sums = np.empty(BELL_CHANNELS, np.float32)
    for i in range(rows):
        for j in range(columns):
            cell = cells[i + 1, j + 1]
            sums[:] = 0
            for block in range(4):
                a, b = i + block // 2, j + block % 2
                total = energy[a, b] + energy[a, b + 1] + energy[a + 1, b] + energy[a + 1, b + 1]
                scale = 1 / math.sqrt(total + MIN_ENERGY)
                for k in range(DIRECTIONS):
                    sums[k] += 0.5 * min(cell[k] * scale, CLIP)
                for k in range(half):
                    unsigned = min((cell[k] + cell[k + half]) * scale, CLIP)
                    sums[DIRECTIONS + k] += 0.5 * unsigned
                    sums[DIRECTIONS + half + block] += unsigned / math.sqrt(DIRECTIONS)
            for k in range(BELL_CHANNELS):
                features[i, j, k] = min(sums[k] * TO_BYTES + 0.5, 255)
    return features


def hog_cells(grey: Array) -> Array:
    """uint8 (rows, columns, 31): 18 signed directions, 9 unsigned ones and 4 energies."""
    across = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1)
    down = cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1)
    return _normalised(_histograms(*cv2.cartToPolar(across, down)))
