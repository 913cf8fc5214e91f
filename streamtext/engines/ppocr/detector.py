"""PP-OCR's detection model (DBNet). It finds lines, which the reader splits into words."""

import math

import cv2
import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import whole_lines
from streamtext.geometry import EVERYWHERE, Array
from streamtext.nets.layouts import READER_MARGINS
from streamtext.nets.runtime import Network
from streamtext.protocols import Detection
from streamtext.timing import stage

MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255
PIXELS = (1280 * 720, 2560 * 1440)  # pictures are scaled into this range
MAX_ENLARGEMENT = 1.5
MULTIPLE = 32
THRESHOLD = 0.2  # as in the model's inference.yml, like UNCLIP
MIN_SCORE = 0.45
UNCLIP = 1.4  # a kernel grows by this times its area over its perimeter


def _line_quad(contour: Array) -> Array:
    centre, (length, height), degrees = cv2.minAreaRect(contour)
    length, height = length + 1, height + 1
    growth = UNCLIP * length * height / (length + height)
    corners = cv2.boxPoints((centre, (length + growth, height + growth), degrees)) + 0.5
    turns = geometry.as_quads([np.roll(corners, turn, axis=0) for turn in range(4)])
    # A long box reads along its length; a squarish one is upright.
    lengthwise = geometry.widths(turns) > geometry.heights(turns) / 1.5
    loose = turns[np.argmax(geometry.along(turns)[:, 0] / geometry.widths(turns) + 2 * lengthwise)]
    ends, sides = np.divide(READER_MARGINS, 1 + 2 * READER_MARGINS[1])  # the reader adds them back
    return geometry.grow(loose, -ends, -sides)


class PpocrDetector:
    def __init__(self, network: Network) -> None:
        self._network = network

    @stage("text map")
    def _lines(self, image: Array) -> tuple[Array, Array]:
        size = np.array(image.shape[1::-1])
        scale = min(math.sqrt(np.clip(size.prod(), *PIXELS) / size.prod()), MAX_ENLARGEMENT)
        wanted = np.maximum((size * scale / MULTIPLE).round().astype(int), 1) * MULTIPLE
        pixels = (cv2.resize(image, tuple(wanted)) - MEAN) / SPREAD
        probability = self._network(pixels.transpose(2, 0, 1)[None])[0, 0]
        kernels = (probability > THRESHOLD).view(np.uint8)
        quads, scores = [], []
        for contour in cv2.findContours(kernels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, height = cv2.boundingRect(contour)
            window = np.s_[y : y + height, x : x + width]
            score = cv2.mean(probability[window], kernels[window])[0]
            if min(width, height) > 2 and score > MIN_SCORE:
                quads.append(_line_quad(contour) * size / wanted)
                scores.append(score)
        return geometry.as_quads(quads), np.array(scores)

    def find_lines(self, image: Array, wanted: Array = EVERYWHERE) -> list[Detection]:
        quads, scores = self._lines(image)
        return whole_lines(quads, np.sqrt(scores))
