"""Reads candidate boxes, and cuts each into the words that the reader finds in it."""

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.layouts import READER_STRETCH
from streamtext.protocols import Detection, Reader
from streamtext.text.lattice import Reading, joint_confidence
from streamtext.timing import stage

SURE = 0.9
HOPELESS = 0.1
SHORT = 3.5  # text heights
STEEP = 0.82  # sine of the angle beyond which text may as well read the other way


def _read_twice(image: Array, reader: Reader, quads: Array, tight: bool) -> list[list[Reading]]:
    """A short, doubtful word is read again stretched: perspective may have squeezed it."""
    found = reader.read(image, quads, tight)
    short = geometry.widths(quads) < SHORT * geometry.heights(quads)
    doubtful = [HOPELESS < joint_confidence(words) < SURE for words in found]
    again = np.flatnonzero(short * doubtful).tolist()
    for i, words in zip(
        again, reader.read(image, quads[again], tight, READER_STRETCH), strict=True
    ):
        found[i] = max(found[i], words, key=joint_confidence)
    return found


@stage("read")
def read_pieces(
    image: Array, reader: Reader, quads: Array, tight: bool = True
) -> tuple[Array, list[Reading], Array]:
    """The words' quads and readings, and the index of the box that each came from.

    A steep box is read both ways, and gives both readings as rivals.
    """
    quads = geometry.as_quads([geometry.trimmed(quad, image.shape[1::-1]) for quad in quads])
    steep = np.abs(geometry.along(quads)[:, 1]) > STEEP * geometry.widths(quads)
    origins = np.concatenate([np.arange(len(quads)), np.flatnonzero(steep)])
    quads = np.concatenate([quads, np.roll(quads[steep], 2, axis=1)])
    pieces = [
        (index, reading)
        for index, readings in enumerate(_read_twice(image, reader, quads, tight))
        for reading in readings
        if reading.letters and reading.span[1] > reading.span[0]
    ]
    parts = [geometry.portion(quads[i], r.span[0], 0, r.span[1], 1) for i, r in pieces]
    readings = [reading for _, reading in pieces]
    return geometry.as_quads(parts), readings, origins[[index for index, _ in pieces]]


def read_boxes(
    image: Array, reader: Reader, boxes: Array, scores: Array, wanted: Array, tight: bool = True
) -> list[Detection]:
    """For a detector without a verifier. `scores` is its own belief in each box."""
    near = geometry.touching(boxes, wanted)
    quads, readings, origins = read_pieces(image, reader, boxes[near], tight)
    # A lone character is the usual false alarm, and the reader is as sure of it as of any.
    trust = [1 - 0.6 / len(reading.letters.encode()) ** 2 for reading in readings]
    confidences = np.array([r.confidence for r in readings]) * scores[near][origins] * trust
    kept = geometry.suppress(geometry.covers(quads, quads) > 0.7, confidences)
    return [Detection(quads[i], readings[i], float(confidences[i])) for i in kept]
