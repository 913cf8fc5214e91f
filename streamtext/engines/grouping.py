"""Groups word boxes into lines. Every detector that finds words ends with this."""

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.protocols import Detection

MAX_WORD_GAP = 1.6  # text heights; a wider gap parts two columns or fields
RIVAL_COVER = 0.4  # boxes that share this much of the smaller cannot both be words


def line_quad(boxes: Array) -> Array:
    """The rectangle around a line's words, which are in reading order."""
    if len(boxes) == 1:
        return boxes[0]
    # Ascenders and descenders move a word's centre, so the words' own directions count too.
    direction = geometry.along(boxes).sum(axis=0) + boxes[-1].mean(axis=0) - boxes[0].mean(axis=0)
    return geometry.enclose(boxes.reshape(-1, 2), direction)


def stack_quad(letters: Array) -> Array:
    """The rectangle that runs from the first of some stacked letters down to the last."""
    return geometry.enclose(letters.reshape(-1, 2), (letters[-1] - letters[0]).mean(axis=0))


def group_into_lines(boxes: Array, scores: Array, evidence: Array | None = None) -> list[Detection]:
    """The likeliest boxes form the lines, and each of the others goes with its rival's line."""
    if not len(boxes):
        return []
    covers = geometry.covers(boxes, boxes)
    leaders = geometry.suppress(covers > RIVAL_COVER, scores)
    leader_of = (covers + np.eye(len(boxes)))[:, leaders].argmax(axis=1)
    lines = []
    for chain in geometry.text_lines(boxes[leaders], MAX_WORD_GAP):
        members = np.isin(leader_of, chain)
        own = None if evidence is None else evidence[members]
        quad = line_quad(boxes[leaders[chain]])
        lines.append(Detection(quad, boxes[members], scores[members], own))
    return lines


def whole_lines(quads: Array, scores: Array) -> list[Detection]:
    """For a detector that finds lines, and knows nothing of their words."""
    return [Detection(quads[i], quads[i : i + 1], scores[i : i + 1]) for i in range(len(quads))]
