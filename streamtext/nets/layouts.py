"""What the networks take and give. Training and inference both follow this module.

Pictures go in as uint8 (batch, height, width, channels); a network scales them itself.
"""

import string
from enum import IntEnum, auto

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array

MAP_STRIDE = 4
MAP_MULTIPLE = 16  # the map's input sides are multiples of this
MAP_HEIGHTS = (6.0, 80.0)  # the text heights, in pixels, that the map is taught to find
MAP_END_REACH = 1.5  # distances to a word's end are capped at this many text heights


class Plane(IntEnum):
    """The text map's outputs for each cell. Lengths are in text heights."""

    SCORE = 0  # logit of lying in a word's core
    LOG_HEIGHT = 1  # of the text, in pixels
    TO_AXIS_X = 2  # offset to the word's centre line
    TO_AXIS_Y = 3
    COS = 4  # of twice the text's angle, which makes both reading directions alike
    SIN = 5
    TO_END = 6  # distance to the nearer end of the word


READER_HEIGHT = 32
READER_STRIDE = 4  # columns in one step of the lattice
READER_WIDTHS = (32, 48, 64, 96, 128, 192, 256, 320, 384, 512, 640, 768, 1024, 1280, 1536)
READER_MARGINS = (0.18, 0.10)  # at the ends and the sides of a tight box, in text heights
READER_STRETCH = 1.5  # for a second look, which gives narrow letters more steps

COMPONENT_SIZE = 24  # a component is shown as two planes: its mask and its channel's pixels
ZHU_SIZE = 32  # the same, for the CNN of Zhu's Table 1
HOG_SIZE = 180  # Zhu 2.4: 15 cells of 12 bins

# Bell's detectors look at a window of HOG cells, in which a line's letters have a fixed place.
BELL_CHARACTERS = string.digits + string.ascii_letters
BELL_CELL = 4  # pixels a side
BELL_CHANNELS = 31
BELL_WINDOW = (8, 12)  # rows, and the columns of the widest letter (4.1)
BELL_CAPITAL = 5  # a capital's height, in cells
BELL_BASELINE = 6.2  # cells from the window's top
BELL_STRETCH = 1.25  # widens letters, or an `i` would be narrower than a cell


class Evidence(IntEnum):
    """What the verifier knows about a candidate word."""

    FROM_MAP = 0  # 1 if the map proposed it, 0 if only the components did
    MAP_SCORE = auto()  # its own, or that of the map's word that covers it
    AGREEMENT = auto()  # the best IoU between a word of the map and one of the components
    LETTER_PROBABILITY = auto()  # the mean over its components
    HOG_SCORE = auto()
    LAYERS = auto()  # log of the number of layers that hold it
    SPLIT = auto()  # 1 if the reader cut it out of a longer candidate
    LOG_HEIGHT = auto()
    LOG_LENGTH = auto()  # in letters and digits
    SINGLE = auto()  # 1 for a lone character
    LOG_PITCH = auto()  # width of a character, in text heights
    AT_BORDER = auto()
    STEEPNESS = auto()
    READER_LOGIT = auto()
    WORD_PRIOR = auto()
    DIGIT_SHARE = auto()
    LONGER_RIVAL = auto()  # the reader's best confidence in an overlapping, longer text
    SHORTER_RIVAL = auto()  # the same for other texts that are no longer
    ECHO = auto()  # the same for the same text
    NEIGHBOUR = auto()  # the same for a word of its size nearby


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-logits))


def crop_width(quad: Array, stretch: float, height: int, widths: tuple[int, ...]) -> int:
    """Crops are stretched to one of a few widths, since runtimes cache kernels by shape."""
    aspect = float(geometry.widths(quad)) / max(float(geometry.heights(quad)), 1e-3)
    return next((width for width in widths if width >= aspect * stretch * height), widths[-1])


def reader_crop(image: Array, quad: Array, stretch: float = 1.0) -> Array:
    """The reader's input for a quad that already has its margins."""
    width = crop_width(quad, stretch, READER_HEIGHT, READER_WIDTHS)
    return geometry.cut(image, quad, width, READER_HEIGHT)
