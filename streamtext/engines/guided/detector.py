"""The default detector: a text map guides Zhu's stages, and a verifier weighs both halves."""

import numpy as np

from streamtext import geometry
from streamtext.engines.guided import evidence
from streamtext.engines.guided.proposals import Candidates, Proposer
from streamtext.engines.guided.sentences import with_sentences
from streamtext.geometry import EVERYWHERE, Array
from streamtext.nets.layouts import Evidence
from streamtext.nets.runtime import Network
from streamtext.protocols import Detection, Reader

TWIN_PULL = 0.75
LEAST_CONFIDENCE = 0.08


class GuidedDetector:
    def __init__(self, proposer: Proposer, verifier: Network) -> None:
        self._proposer, self._verifier = proposer, verifier

    def detect(self, image: Array, reader: Reader, wanted: Array = EVERYWHERE) -> list[Detection]:
        candidates = self._proposer.propose(image, reader, wanted)
        if not candidates.readings:
            return []
        words = select(candidates, self._verifier(candidates.evidence))
        return with_sentences(image, reader, words)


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
        # Where the letters alone read the same, their box is the better one.
        quad = quads[i] + TWIN_PULL * (quads[tighter[i].argmax()] - quads[i]) * tighter[i].any()
        detections.append(Detection(quad, readings[i], float(confidences[i])))
    return detections
