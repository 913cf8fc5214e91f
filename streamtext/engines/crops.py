"""Reads a crop that someone else cut, in which the text may slant, stand on end or be squeezed."""

import math
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.layouts import READER_STRETCH
from streamtext.protocols import WordReader
from streamtext.text.lattice import Reading, joint_confidence

SURE = 0.99  # a first reading this confident needs no second look
RISES = (0.25, 0.45, 0.65)  # shares of the crop's height by which a line may climb or fall


class Text(NamedTuple):
    text: str
    confidence: float


def _other_quads(width: int, height: int) -> Array:
    whole = geometry.box(0, 0, width, height)
    quads = [whole, geometry.portion(whole, 0, 0.15, 1, 0.85), geometry.grow(whole, 0.15, 0.08)]
    for rise in RISES:
        quads.append(whole + np.outer([rise, 0, -rise, 0], [0, height]))
        quads.append(whole + np.outer([0, rise, 0, -rise], [0, height]))
    if height > width:
        quads += [np.roll(whole, turn, axis=0) for turn in (1, -1)]
    return geometry.as_quads(quads)


def _joined(readings: list[Reading]) -> Text:
    return Text(" ".join(reading.text for reading in readings), joint_confidence(readings))


def read_crop(reader: WordReader, image: Array) -> Text:
    height, width = image.shape[:2]
    first = reader.read_words(image, geometry.box(0, 0, width, height)[None], tight=False)
    if _joined(first[0]).confidence > SURE:
        return _joined(first[0])
    looks = first + reader.read_words(
        image, _other_quads(width, height), tight=False, stretch=READER_STRETCH
    )
    votes: dict[str, list[Text]] = {}
    for readings in looks:
        votes.setdefault("".join(r.letters for r in readings), []).append(_joined(readings))

    def support(letters: str) -> float:
        # Longer texts count more: a crop that misses most of a word can be sure of the rest.
        return sum(text.confidence**2 for text in votes[letters]) * len(letters) ** 1.5

    winner = max(votes, key=support)
    best = max(votes[winner], key=lambda text: text.confidence)
    share = support(winner) / (sum(map(support, votes)) or 1)
    return Text(best.text, best.confidence * math.sqrt(share))
