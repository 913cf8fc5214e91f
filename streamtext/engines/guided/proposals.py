"""The default detector's candidates: the text map's words and the components', read."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.engines.guided import component_words, evidence, text_map
from streamtext.engines.guided.component_words import ComponentWords
from streamtext.engines.guided.strips import Strip, cut_strips
from streamtext.engines.pieces import read_pieces
from streamtext.geometry import EVERYWHERE, Array
from streamtext.nets.layouts import Evidence
from streamtext.nets.runtime import Runtime
from streamtext.protocols import Reader
from streamtext.text.lattice import Reading

LEAST_STRIP_SCORE = 0.6  # the map's weaker words are only read
SAME_END = 0.4  # text heights within which both halves mean the same word
SAME_IOU = 0.55
COMPONENT_PULL = 0.4  # how far such a word's box moves toward its letters' own
COMPONENT_PADDING = 0.06  # text heights; thresholds cut into the edge of a stroke
JOIN_GAP = -0.2  # text heights
NUMBER = re.compile(r"[\d:./-]+")
NUMBER_GAP = 0.9
LINKS = frozenset("-_./:@&'")
LINK_GAP = 0.4
TOUCHING_GAP = 0.12
LEGIBLE = 0.1


class Candidates(NamedTuple):
    quads: Array
    readings: list[Reading]
    evidence: Array


class Proposer:
    """Everything before the verifier, which training needs on its own."""

    def __init__(self, runtime: Runtime) -> None:
        self._map, self._classifier, self._svm = map(runtime, ("map", "components", "svm"))

    def map_words(self, image: Array, wanted: Array) -> tuple[Array, Array]:
        return text_map.find_words(self._map, image, wanted)

    def strips(self, image: Array, quads: Array) -> list[Strip]:
        return cut_strips(image, quads)

    def propose(self, image: Array, reader: Reader, wanted: Array = EVERYWHERE) -> Candidates:
        quads, scores = self.map_words(image, wanted)
        strips = self.strips(image, quads[scores > LEAST_STRIP_SCORE])
        words = component_words.find_words(self._classifier, self._svm, strips)
        return read_candidates(image, reader, *combine(*with_joins(quads, scores), words))


def _unions(quads: Array, runs: list[list[int]]) -> Array:
    ways = (geometry.along(quads[run]).sum(axis=0) for run in runs)
    pairs = zip(runs, ways, strict=True)
    return geometry.as_quads([geometry.enclose(quads[r].reshape(-1, 2), way) for r, way in pairs])


def with_joins(quads: Array, scores: Array) -> tuple[Array, Array]:
    """Adds the unions of words that overlap: the map may have broken one word."""
    runs = [run for run in geometry.text_lines(quads, JOIN_GAP) if len(run) > 1]
    joins = _unions(quads, runs)
    return np.concatenate([quads, joins]), np.array([*scores, *(scores[r].min() for r in runs)])


def _may_be_one(left: str, right: str, gap: float) -> bool:
    """Whether neighbouring texts, `gap` text heights apart, may be pieces of one word."""
    if NUMBER.fullmatch(left + right):  # on a display, the gap before a 1 is as wide as a space
        return True
    return gap < (LINK_GAP if LINKS.intersection(left[-1] + right[0]) else TOUCHING_GAP)


def broken_words(quads: Array, texts: list[str]) -> list[list[int]]:
    runs = []
    for line in geometry.text_lines(quads, NUMBER_GAP):
        runs.append(line[:1])
        for i, j in pairwise(line):
            step = (quads[j, 0] + quads[j, 3] - quads[i, 1] - quads[i, 2]) / 2
            gap = step @ geometry.along(quads[i]) / geometry.areas(quads[i])
            if not _may_be_one(texts[i], texts[j], gap):
                runs.append([])
            runs[-1].append(j)
    return [run for run in runs if len(run) > 1]


def with_mended_words(image: Array, reader: Reader, found: Candidates) -> Candidates:
    """Reads what the map may have broken as one box, in which the reader tells the spaces."""
    quads, readings, known = found
    legible = np.array([reading.confidence > LEGIBLE for reading in readings], bool)
    pieces = np.flatnonzero(legible * known[:, Evidence.FROM_MAP])
    runs = broken_words(quads[pieces], [readings[i].text for i in pieces])
    if not runs:
        return found
    joins, wholes, origins = read_pieces(image, reader, _unions(quads[pieces], runs))
    parts = [{readings[i].letters for i in pieces[run]} for run in runs]
    fresh = [i for i, whole in enumerate(wholes) if whole.letters not in parts[origins[i]]]
    own = evidence.blank(len(fresh))
    own[:, Evidence.FROM_MAP] = 1
    own[:, Evidence.MAP_SCORE] = [
        known[pieces[runs[origins[i]]], Evidence.MAP_SCORE].min() for i in fresh
    ]
    readings = readings + [wholes[i] for i in fresh]
    return Candidates(np.concatenate([quads, joins[fresh]]), readings, np.concatenate([known, own]))


def combine(quads: Array, scores: Array, words: ComponentWords) -> tuple[Array, Array]:
    """The map's words, tightened where components agree, and the components' other words."""
    own = evidence.blank(len(quads))
    own[:, Evidence.FROM_MAP], own[:, Evidence.MAP_SCORE] = 1, scores
    if not len(words.quads):
        return quads, own
    others = geometry.as_quads([geometry.grow(q, *(COMPONENT_PADDING,) * 2) for q in words.quads])
    theirs = evidence.of_components(words)
    if not len(quads):
        return others, theirs
    ious = geometry.ious(quads, others)
    partner = ious.argmax(axis=1)
    own[:, Evidence.AGREEMENT] = ious.max(axis=1)
    own += theirs[partner] * (ious.max(axis=1, keepdims=True) > 0.3)
    theirs[:, Evidence.AGREEMENT] = ious.max(axis=0)
    theirs[:, Evidence.MAP_SCORE] = (geometry.covers(others, quads) * scores).max(axis=1)

    direction = geometry.along(quads) / geometry.widths(quads)[:, None]
    shift = ((others[partner] - quads) * direction[:, None]).sum(axis=2)
    same = np.abs(shift).max(axis=1) < SAME_END * geometry.heights(quads)
    same &= ious.max(axis=1) > SAME_IOU
    pull = COMPONENT_PULL * (others[partner] - quads)
    # An end is never pulled in: what lies beyond the last letter is often punctuation.
    inward = np.where(shift * (1, -1, -1, 1) > 0, shift, 0)[..., None] * direction[:, None]
    quads = quads + same[:, None, None] * (pull - COMPONENT_PULL * inward)

    fresh = np.setdiff1d(np.arange(len(others)), partner[same])
    twins = geometry.ious(others[fresh], others[fresh]) > 0.8  # from overlapping strips
    fresh = fresh[geometry.suppress(twins, words.support[fresh])]
    return geometry.as_quads([*quads, *others[fresh]]), np.concatenate([own, theirs[fresh]])


def read_candidates(image: Array, reader: Reader, quads: Array, known: Array) -> Candidates:
    quads, readings, origins = read_pieces(image, reader, quads)
    quads, readings, known = with_mended_words(
        image, reader, Candidates(quads, readings, known[origins])
    )
    if readings:
        known[:, Evidence.SPLIT] = [r.span[1] - r.span[0] < 0.99 for r in readings]
        evidence.add_readings(known, quads, readings, image.shape[1::-1])
    return Candidates(quads, readings, known)
