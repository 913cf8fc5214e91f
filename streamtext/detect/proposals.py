"""The default detector's candidates: the text map's words and the components', read."""

import re
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.detect import component_words, evidence, text_map
from streamtext.detect.component_words import ComponentWords
from streamtext.detect.pieces import read_pieces
from streamtext.detect.strips import Strip, cut_strips
from streamtext.geometry import Array
from streamtext.nets.layouts import Evidence
from streamtext.nets.runtime import Runtime
from streamtext.read.lattice import Reading
from streamtext.read.readers import Reader

SAME_END = 0.4  # text heights within which both halves mean the same word
SAME_IOU = 0.55
COMPONENT_PULL = 0.4  # how far such a word's box moves toward its letters' own
COMPONENT_PADDING = 0.06  # text heights; thresholds cut into the edge of a stroke
JOIN_GAP = -0.2  # text heights
NUMBER = re.compile(r"[\d:./-]+")
NUMBER_GAP = 0.9


class Candidates(NamedTuple):
    quads: Array
    readings: list[Reading]
    evidence: Array


class Proposer:
    """Everything before the verifier, which training needs on its own."""

    def __init__(self, runtime: Runtime) -> None:
        self._map, self._classifier, self._svm = map(runtime, ("map", "components", "svm"))

    def map_words(self, image: Array) -> tuple[Array, Array]:
        return text_map.find_words(self._map, image)

    def strips(self, image: Array, quads: Array) -> list[Strip]:
        return cut_strips(image, quads)

    def propose(self, image: Array, reader: Reader) -> Candidates:
        quads, scores = self.map_words(image)
        words = component_words.find_words(self._classifier, self._svm, self.strips(image, quads))
        return read_candidates(image, reader, *combine(*with_joins(quads, scores), words))


def _joins(quads: Array, gap: float) -> tuple[Array, list[list[int]]]:
    """The union of each run of words that lie within `gap` of each other, and the runs."""
    runs = [run for run in geometry.text_lines(quads, gap) if len(run) > 1]
    ways = (geometry.along(quads[run]).sum(axis=0) for run in runs)
    unions = [
        geometry.enclose(quads[run].reshape(-1, 2), way)
        for run, way in zip(runs, ways, strict=True)
    ]
    return geometry.as_quads(unions), runs


def with_joins(quads: Array, scores: Array) -> tuple[Array, Array]:
    """Adds the unions of words that overlap: the map may have broken one word."""
    joins, runs = _joins(quads, JOIN_GAP)
    return np.concatenate([quads, joins]), np.array([*scores, *(scores[r].min() for r in runs)])


def with_whole_numbers(image: Array, reader: Reader, found: Candidates) -> Candidates:
    """On a display, the gap before a 1 is as wide as a space. The reader can tell the two apart."""
    quads, readings, known = found
    pieces = np.flatnonzero(
        [bool(NUMBER.fullmatch(r.text)) for r in readings] * known[:, Evidence.FROM_MAP]
    )
    joins, runs = _joins(quads[pieces], NUMBER_GAP)
    if not runs:
        return found
    joins, wholes, origins = read_pieces(image, reader, joins)
    seen = {reading.letters for reading in readings}
    fresh = [i for i, whole in enumerate(wholes) if whole.letters not in seen]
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
    quads, readings, known = with_whole_numbers(
        image, reader, Candidates(quads, readings, known[origins])
    )
    if readings:
        known[:, Evidence.SPLIT] = [r.span[1] - r.span[0] < 0.99 for r in readings]
        evidence.add_readings(known, quads, readings, image.shape[1::-1])
    return Candidates(quads, readings, known)
