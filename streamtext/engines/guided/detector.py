"""The default detector: a text map finds words, and guides Zhu's stages to their letters."""

from dataclasses import replace

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import group_into_lines
from streamtext.engines.guided import component_words, text_map
from streamtext.engines.guided.component_words import ComponentWords
from streamtext.engines.guided.lone_characters import find_lone_characters
from streamtext.engines.guided.stacks import find_stacks
from streamtext.engines.guided.strips import Strip, cut_strips
from streamtext.engines.guided.text_map import Survey
from streamtext.engines.guided.windows import LetterWord
from streamtext.geometry import EVERYWHERE, Array
from streamtext.nets.layouts import Evidence
from streamtext.nets.runtime import Runtime
from streamtext.protocols import Detection

MIN_STRIP_SCORE = 0.6  # the map's weaker words are not partitioned
MIN_WORD_ASPECT = 1.5  # a shorter word of the map may be one character
SAME_END = 0.4  # text heights within which the map and the components mean the same word
SAME_IOU = 0.55
COMPONENT_PULL = 0.5  # how far such a word's box moves toward its letters' own
COMPONENT_PADDING = 0.06  # text heights; thresholds cut into the edge of a stroke


class GuidedDetector:
    def __init__(self, runtime: Runtime) -> None:
        self._map, self._classifier, self._svm = map(runtime, ("map", "components", "svm"))

    def survey(self, image: Array, wanted: Array) -> Survey:
        return text_map.survey(self._map, image, wanted)

    def strips(self, image: Array, quads: Array) -> list[Strip]:
        return cut_strips(image, quads)

    def find_lines(self, image: Array, wanted: Array = EVERYWHERE) -> list[Detection]:
        (quads, scores), peaks, columns = self.survey(image, wanted)
        strong = scores > MIN_STRIP_SCORE
        strips = self.strips(image, quads[strong & geometry.touching(quads, wanted)])
        words = component_words.find_words(self._classifier, self._svm, strips)
        boxes, evidence = combine(quads, scores, words)
        # A word that only the components found gives way to any that the map found.
        from_map = evidence[:, Evidence.FROM_MAP] > 0
        letters = evidence[:, Evidence.LETTER_PROBABILITY]
        scores = np.where(from_map, evidence[:, Evidence.MAP_SCORE], 0.4 * letters)

        long = geometry.widths(quads) > MIN_WORD_ASPECT * geometry.heights(quads)
        stacks = find_stacks(self._classifier, image, columns, quads[long & strong])
        taken = geometry.as_quads([*quads[long & strong], *(stack.quad for stack in stacks)])
        lone = find_lone_characters(self._classifier, image, peaks, taken)
        # These boxes are more exact than the map's, so they get the top score and win overlaps.
        exact = [*stacks, *lone]
        lines = group_into_lines(
            geometry.as_quads([*boxes, *(word.quad for word in exact)]),
            np.append(scores, np.ones(len(exact))),
            np.vstack([evidence, *(word.evidence() for word in exact)]),
        )
        return [_with_stacks(line, stacks) for line in lines] if stacks else lines


def _with_stacks(line: Detection, stacks: list[LetterWord]) -> Detection:
    own = (stack for stack in stacks if (line.boxes == stack.quad).all(axis=(1, 2)).any())
    return replace(line, stacks=tuple(stack.letters for stack in own))


def combine(quads: Array, scores: Array, words: ComponentWords) -> tuple[Array, Array]:
    """The map's words, tightened where components agree, and the components' other words.

    Returns their boxes, and the columns of the verifier's evidence that need no reading.
    """
    own, theirs = (np.zeros((len(q), len(Evidence)), np.float32) for q in (quads, words.quads))
    own[:, Evidence.FROM_MAP], own[:, Evidence.MAP_SCORE] = 1, scores
    if not len(words.quads):
        return quads, own
    others = geometry.as_quads([geometry.grow(q, *(COMPONENT_PADDING,) * 2) for q in words.quads])
    theirs[:, Evidence.LETTER_PROBABILITY] = words.probabilities
    theirs[:, Evidence.HOG_SCORE] = words.svm_scores.clip(-2, 2)
    theirs[:, Evidence.LAYERS] = np.log1p(words.support)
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
