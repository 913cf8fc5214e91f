"""Reads a crop that someone else cut, in which the text may slant, curve or stand on end."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.layouts import READER_STRETCH
from streamtext.protocols import WordReader
from streamtext.text.lattice import Reading, joint_confidence

SURE = 0.99  # a first reading this confident needs no second look
RISES = (0.25, 0.45, 0.65)  # shares of the crop's height by which a line may climb or fall
TURNED_HEIGHTS = (0.35, 0.55)  # of a line that runs diagonally, as shares of the shorter side
ARCHED_HEIGHTS = (0.45, 0.7)  # of a line on an arc, as shares of the crop's height
MAX_ARC_PIXELS = 100_000  # which is still more than the reader is shown
MARGIN = 1.1  # around such a line


class Text(NamedTuple):
    text: str
    confidence: float


def _diagonals(width: int, height: int, text_height: float) -> list[Array]:
    """The two turned lines of this height that touch all four sides of the crop."""
    run = 1 + 0j  # points and directions are complex numbers
    for _ in range(4):
        run = complex(width, height) - text_height * 1j * (run / abs(run)).conjugate()
    level = geometry.box(-abs(run), -text_height, abs(run), text_height) @ np.array([1, 1j]) / 2
    lines = (level * MARGIN * way / abs(run) for way in (run, run.conjugate()))
    return [np.c_[line.real + width / 2, line.imag + height / 2] for line in lines]


def _straightened(image: Array, share: float) -> Array:
    """The line that arches from the bottom corners to the top, given its share of the height."""
    height, width = image.shape[:2]
    text_height, rise = share * height, (1 - share) * height
    half_chord = width / 2 - text_height / 8
    radius = (half_chord**2 + rise**2) / (2 * rise)
    half_length = radius * math.atan2(half_chord, radius - rise) + text_height / 16
    angles = np.linspace(-1, 1, math.ceil(2 * half_length)) * half_length / radius
    outward = np.linspace(0.5, -0.5, math.ceil(MARGIN * text_height)) * MARGIN * text_height
    x = width / 2 + np.outer(radius + outward, np.sin(angles))
    y = text_height / 2 + radius - np.outer(radius + outward, np.cos(angles))
    places = (np.dstack([x, y]) - 0.5).astype(np.float32)
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _arcs(image: Array) -> list[Array]:
    """The crop straightened, in case its text arches or sags as on a seal."""
    if image.shape[1] <= len(image):
        return []
    image, _ = geometry.reduced(image, MAX_ARC_PIXELS)
    return [
        _straightened(image[::way], share)[::way] for share in ARCHED_HEIGHTS for way in (1, -1)
    ]


def _other_quads(width: int, height: int) -> Array:
    whole = geometry.box(0, 0, width, height)
    quads = [whole, geometry.portion(whole, 0, 0.15, 1, 0.85), geometry.grow(whole, 0.15, 0.08)]
    for rise in RISES:
        quads.append(whole + np.outer([rise, 0, -rise, 0], [0, height]))
        quads.append(whole + np.outer([0, rise, 0, -rise], [0, height]))
    for share in TURNED_HEIGHTS:
        quads += _diagonals(width, height, share * min(width, height))
    if height > width:
        quads += [np.roll(whole, turn, axis=0) for turn in (1, -1)]
    return geometry.as_quads(quads)


def _joined(readings: list[Reading]) -> Text:
    return Text(" ".join(reading.text for reading in readings), joint_confidence(readings))


def _whole(image: Array) -> Array:
    return geometry.box(0, 0, *image.shape[1::-1])[None]


def read_crop(reader: WordReader, image: Array) -> Text:
    looks = reader.read_words(image, _whole(image), tight=False)
    if _joined(looks[0]).confidence > SURE:
        return _joined(looks[0])
    others = [(arc, _whole(arc)) for arc in _arcs(image)]
    for picture, quads in (image, _other_quads(*image.shape[1::-1])), *others:
        looks += reader.read_words(picture, quads, tight=False, stretch=READER_STRETCH)
    votes: dict[str, list[Text]] = {}
    for readings in looks:
        votes.setdefault("".join(r.letters for r in readings), []).append(_joined(readings))

    def support(letters: str) -> float:
        # Longer texts count more: a crop that misses most of a word can be sure of the rest.
        return sum(text.confidence**4 for text in votes[letters]) * len(letters) ** 1.5

    winner = max(votes, key=support)
    best = max(votes[winner], key=lambda text: text.confidence)
    share = support(winner) / (sum(map(support, votes)) or 1)
    return Text(best.text, best.confidence * math.sqrt(share))
