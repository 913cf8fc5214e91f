"""Finds upright letters that stand one below another, which the text map sees as a steep word."""

from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import RIVAL_COVER, stack_quad
from streamtext.engines.guided.strips import MIN_WORD, TEXT_HEIGHT
from streamtext.engines.guided.text_map import Boxes
from streamtext.engines.guided.windows import LetterWord, classify_chosen, cut_window
from streamtext.engines.zhu.components import Components
from streamtext.geometry import Array
from streamtext.nets.runtime import Network


class Parameters(NamedTuple):
    max_windows: int = 3  # in one picture, which bounds the work
    margins: tuple[float, float] = (4.0, 0.7)  # column widths, at its ends and its sides
    max_crossed: float = 0.3  # the share of a column that may lie in level words
    min_letters: int = 3
    max_step: float = 1.4  # the ratio of neighbours' heights
    max_shift: float = 0.4  # letter heights, sideways from one letter to the next
    max_gap: float = 2.5  # letter heights, which allows for a blank between two words
    max_usual_gap: float = 1.0  # the median; keys and table cells stand further apart
    space: float = 1.4  # times the usual distance between letters
    max_aspect: float = 1.1  # the letters' median width over height; turned ones are wider
    min_probability: float = 0.3  # the letters' mean
    min_share: float = 0.6  # of the map's column, that the letters span


PARAMETERS = Parameters()


def find_stacks(
    classifier: Network, image: Array, columns: Boxes, words: Array
) -> list[LetterWord]:
    """The stacked words at the strongest columns, but for those that run across level `words`."""
    widths, lengths = geometry.heights(columns.quads), geometry.widths(columns.quads)
    columns = columns.take((widths >= MIN_WORD) & (lengths > widths))
    if not len(columns.scores):
        return []
    columns = _joined(columns)
    level = words[np.abs(geometry.along(words)[:, 1]) < geometry.widths(words) / 2]
    crossed = geometry.intersections(columns.quads, level).sum(axis=1)
    columns = columns.take(crossed < PARAMETERS.max_crossed * geometry.areas(columns.quads))
    ranks = columns.scores * geometry.widths(columns.quads)
    columns = columns.take(np.argsort(-ranks)[: PARAMETERS.max_windows])
    found: list[LetterWord] = []
    for column, score in zip(*columns, strict=True):
        known = geometry.as_quads([word.quad for word in found])
        for word in _words_at(classifier, image, column, score):
            if not (geometry.covers(word.quad[None], known) > RIVAL_COVER).any():
                found.append(word)
    return found


def _joined(pieces: Boxes) -> Boxes:
    """Rectangles that run down whole columns, which the map breaks up and sees at each scale."""
    widths, lengths = geometry.heights(pieces.quads), geometry.widths(pieces.quads)
    reach = geometry.as_quads([geometry.grow(quad, 1, -0.25) for quad in pieces.quads])
    linked = geometry.intersections(reach, reach) > 0
    linked &= np.maximum.outer(widths, widths) < 2 * np.minimum.outer(widths, widths)
    while ((wider := linked @ linked) != linked).any():
        linked = wider
    quads, scores = [], []
    for members in np.unique(linked, axis=0):
        own = pieces.quads[members]
        x, y = np.concatenate([own[:, 0] + own[:, 3], own[:, 1] + own[:, 2]]).T / 2
        slope, intercept = np.polyfit(y, x, 1, w=np.tile(lengths[members], 2))
        ends = np.array([[slope * row + intercept, row] for row in (y.min(), y.max())])
        side = np.array([1, -slope]) * np.average(widths[members], weights=lengths[members]) / 2
        quads.append([*(ends + side), *(ends[::-1] - side)])
        scores.append(pieces.scores[members].max())
    return Boxes(geometry.as_quads(quads), np.array(scores))


def _words_at(classifier: Network, image: Array, column: Array, score: float) -> list[LetterWord]:
    width = float(geometry.heights(column))
    outer = np.roll(geometry.grow(column, *PARAMETERS.margins), 1, axis=0)  # upright
    window = cut_window(image, outer, width)
    boxes = window.components.boxes
    chains = _chains(window.components, float(geometry.widths(column)) / width * TEXT_HEIGHT)
    if not chains:
        return []
    probabilities = classify_chosen(classifier, [window] * len(chains), chains)
    best = int(np.argmax([chances.sum() for chances in probabilities]))
    chain, probability = chains[best], float(probabilities[best].mean())
    if probability < PARAMETERS.min_probability:
        return []
    support = sum(len(other) == len(chain) for other in chains)
    pitches = np.diff(boxes[chain, 1] + boxes[chain, 3])
    spaces = np.flatnonzero(pitches > PARAMETERS.space * np.median(pitches)) + 1
    return [
        LetterWord(stack_quad(letters), letters, score, probability, support)
        for letters in np.split(window.quads(boxes[chain]), spaces)
        if len(letters) > 1
    ]


def _chains(components: Components, length: float) -> list[Array]:
    """Runs of like components of one layer, down the window's axis for most of `length`."""
    boxes = components.boxes
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    centres = (boxes[:, 0] + boxes[:, 2]) / 2
    on_axis = np.abs(centres - components.channels.shape[2] / 2) < TEXT_HEIGHT / 2
    order = np.flatnonzero(on_axis & (heights > TEXT_HEIGHT / 2) & (heights < 3 * TEXT_HEIGHT))
    order = order[np.lexsort((boxes[order, 1], components.layer[order]))]
    upper, lower = order[:-1], order[1:]
    size = np.maximum(heights[upper], heights[lower])
    gaps = boxes[lower, 1] - boxes[upper, 3]
    linked = components.layer[upper] == components.layer[lower]
    linked &= size < PARAMETERS.max_step * np.minimum(heights[upper], heights[lower])
    linked &= np.abs(centres[upper] - centres[lower]) < PARAMETERS.max_shift * size
    linked &= (gaps > -0.1 * size) & (gaps < PARAMETERS.max_gap * size)
    return [
        chain
        for chain in np.split(order, np.flatnonzero(~linked) + 1)
        if len(chain) >= PARAMETERS.min_letters
        and boxes[chain[-1], 3] - boxes[chain[0], 1] > PARAMETERS.min_share * length
        and np.median(np.diff(boxes[chain, 1]) / heights[chain[1:]]) < 1 + PARAMETERS.max_usual_gap
        and np.median(widths[chain] / heights[chain]) < PARAMETERS.max_aspect
    ]
