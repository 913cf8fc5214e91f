"""The default detector: a text map guides Zhu's stages, and a verifier weighs both halves."""

from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.detect import component_words, evidence, text_map
from streamtext.detect.component_words import ComponentWords
from streamtext.detect.detection import Detection
from streamtext.detect.pieces import read_pieces
from streamtext.detect.strips import Strip, cut_strips
from streamtext.geometry import Array
from streamtext.nets.layouts import Evidence
from streamtext.nets.runtime import Network, Runtime
from streamtext.read.lattice import Reading
from streamtext.read.readers import Reader

SAME_END = 0.4  # text heights within which both halves mean the same word
SAME_IOU = 0.55
COMPONENT_PULL = 0.4  # how far such a word's box moves toward its letters' own
TWIN_PULL = 0.75
COMPONENT_PADDING = 0.06  # text heights; thresholds cut into the edge of a stroke
JOIN_GAP = -0.2  # text heights
LEAST_CONFIDENCE = 0.08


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


class GuidedDetector:
    def __init__(self, proposer: Proposer, verifier: Network) -> None:
        self._proposer, self._verifier = proposer, verifier

    def detect(self, image: Array, reader: Reader) -> list[Detection]:
        candidates = self._proposer.propose(image, reader)
        if not candidates.readings:
            return []
        return select(candidates, self._verifier(candidates.evidence))


def with_joins(quads: Array, scores: Array) -> tuple[Array, Array]:
    """Adds the union of each run of words that overlap: the map may have broken one word."""
    runs = [run for run in geometry.text_lines(quads, JOIN_GAP) if len(run) > 1]
    joins = [
        geometry.enclose(quads[r].reshape(-1, 2), geometry.along(quads[r]).sum(axis=0))
        for r in runs
    ]
    return geometry.as_quads([*quads, *joins]), np.array(
        [*scores, *(scores[r].min() for r in runs)]
    )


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
    known = known[origins]
    if readings:
        known[:, Evidence.SPLIT] = [r.span[1] - r.span[0] < 0.99 for r in readings]
        evidence.add_readings(known, quads, readings, image.shape[1::-1])
    return Candidates(quads, readings, known)


def _broken_by_letters(candidates: Candidates, whole: int, rivals: Array) -> list[int]:
    """The components' words, if they spell the map's word with a space that the reader missed."""
    quads, readings, known = candidates
    parts = np.flatnonzero(rivals & (known[:, Evidence.FROM_MAP] == 0)).tolist()
    parts.sort(key=lambda j: float(quads[j, 0] @ geometry.along(quads[whole])))
    texts = [readings[j].text for j in parts]
    # A gap beside a digit 1 or a stop is no sign of a space, nor is wide spacing of letters.
    wordlike = all(text.isalpha() for text in texts) and sum(len(text) == 1 for text in texts) < 2
    return parts if len(parts) > 1 and wordlike and "".join(texts) == readings[whole].text else []


def select(candidates: Candidates, confidences: Array) -> list[Detection]:
    """Keeps the likeliest of each set of rivals."""
    quads, readings, known = candidates
    rivals = geometry.covers(quads, quads) > evidence.RIVAL_COVER
    # Between equals the map's word wins, as it has its punctuation.
    kept = geometry.suppress(rivals, confidences + 0.1 * known[:, Evidence.FROM_MAP])
    texts = np.array([reading.text for reading in readings])
    parallel = np.inner(geometry.along(quads), geometry.along(quads)) > 0
    tighter = rivals & parallel & (texts[:, None] == texts) & (known[:, Evidence.FROM_MAP] == 0)
    detections = []
    for i in kept[confidences[kept] >= LEAST_CONFIDENCE]:
        parts = _broken_by_letters(candidates, i, rivals[i])
        detections += [Detection(quads[j], readings[j], float(confidences[i])) for j in parts]
        if parts:
            continue
        # Where the letters alone read the same, their box is the better one.
        quad = quads[i] + TWIN_PULL * (quads[tighter[i].argmax()] - quads[i]) * tighter[i].any()
        detections.append(Detection(quad, readings[i], float(confidences[i])))
    return detections
