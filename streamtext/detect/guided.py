"""The default detector: a text map guides Zhu's stages, and a verifier weighs both halves."""

from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.detect import component_words, evidence, text_map
from streamtext.detect.component_words import ComponentWords
from streamtext.detect.detection import Detection
from streamtext.detect.strips import cut_strips
from streamtext.geometry import Array
from streamtext.nets.layouts import Evidence
from streamtext.nets.runtime import Runtime, run_padded
from streamtext.read.lattice import Reading
from streamtext.read.readers import Reader

SAME_END = 0.4  # text heights within which both halves mean the same word
SAME_IOU = 0.55
COMPONENT_PULL = 0.4  # how far such a word's box moves toward its letters' own
COMPONENT_PADDING = 0.06  # text heights; thresholds cut into the edge of a stroke
STEEP = 0.82  # sine of the angle beyond which text may as well read the other way
LEAST_CONFIDENCE = 0.08


class Candidates(NamedTuple):
    quads: Array
    readings: list[Reading]
    evidence: Array


class Proposer:
    """Everything before the verifier, which training needs on its own."""

    def __init__(self, runtime: Runtime) -> None:
        self._map, self._classifier, self._svm = map(runtime, ("map", "components", "svm"))

    def propose(self, image: Array, reader: Reader) -> Candidates:
        quads, scores = text_map.find_words(self._map, image)
        words = component_words.find_words(self._classifier, self._svm, cut_strips(image, quads))
        return read_candidates(image, reader, *combine(quads, scores, words))


class GuidedDetector:
    def __init__(self, runtime: Runtime) -> None:
        self._proposer = Proposer(runtime)
        self._verifier = runtime("verifier")

    def detect(self, image: Array, reader: Reader) -> list[Detection]:
        candidates = self._proposer.propose(image, reader)
        if not candidates.readings:
            return []
        return select(candidates, run_padded(self._verifier, candidates.evidence))


def combine(quads: Array, scores: Array, words: ComponentWords) -> tuple[Array, Array]:
    """The map's words, tightened where components agree, and the components' other words."""
    own = evidence.blank(len(quads))
    own[:, Evidence.FROM_MAP], own[:, Evidence.MAP_SCORE] = 1, scores
    if not len(words.quads):
        return quads, own
    others = geometry.as_quads([geometry.grow(q, *(COMPONENT_PADDING,) * 2) for q in words.quads])
    theirs = evidence.of_components(words)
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
    """Reads steep candidates both ways, and splits those in which the reader sees spaces."""
    steep = np.abs(geometry.along(quads)[:, 1]) > STEEP * geometry.widths(quads)
    quads = np.concatenate([quads, np.roll(quads[steep], 2, axis=1)])
    known = np.concatenate([known, known[steep]])
    pieces = [
        (index, reading)
        for index, readings in enumerate(reader.read(image, quads))
        for reading in readings
        if reading.letters and reading.span[1] > reading.span[0]
    ]
    readings = [reading for _, reading in pieces]
    parts = [geometry.portion(quads[i], r.span[0], 0, r.span[1], 1) for i, r in pieces]
    quads, known = geometry.as_quads(parts), known[[index for index, _ in pieces]]
    if pieces:
        known[:, Evidence.SPLIT] = [r.span[1] - r.span[0] < 0.99 for r in readings]
        evidence.add_readings(known, quads, readings, image.shape[1::-1])
    return Candidates(quads, readings, known)


def select(candidates: Candidates, confidences: Array) -> list[Detection]:
    """Keeps the likeliest of each set of rivals."""
    quads, readings, known = candidates
    rivals = geometry.covers(quads, quads) > evidence.RIVAL_COVER
    # Between equals the map's word wins, as it has its punctuation.
    kept = geometry.suppress(rivals, confidences + 0.1 * known[:, Evidence.FROM_MAP])
    return [
        Detection(quads[i], readings[i], float(confidences[i]))
        for i in kept
        if confidences[i] >= LEAST_CONFIDENCE
    ]
