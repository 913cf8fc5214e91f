"""Lets a user's own detector or reader stand in for one of our engines."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import whole_lines
from streamtext.engines.lattice_reader import with_margins, without_margins
from streamtext.errors import ModelError
from streamtext.geometry import EVERYWHERE, Array
from streamtext.nets.alphabet import letters_of
from streamtext.protocols import Detection, Detector, Reader
from streamtext.text.lattice import Option, Paths, Reading
from streamtext.text.signs import with_signs

CROP_HEIGHT = 48


@dataclass(frozen=True)
class OwnDetector:
    detector: Detector

    def find_lines(self, image: Array, wanted: Array = EVERYWHERE) -> list[Detection]:
        found = self.detector.detect(image)
        try:
            quads = np.asarray_chkfinite(found, np.float32).reshape(len(found), 4, 2)
        except TypeError, ValueError:
            raise ModelError("detect() must return quads, each of four (x, y) corners") from None
        quads = quads[geometry.areas(quads) >= 1]
        return whole_lines(quads, np.ones(len(quads)))


@dataclass(frozen=True)
class OwnReader:
    reader: Reader

    def read_words(
        self, image: Array, quads: Array, tight: bool = True, stretch: float = 1.0
    ) -> list[list[Reading]]:
        if stretch != 1 or not len(quads):  # second looks suit only our own networks
            return [[] for _ in quads]
        crops = [geometry.upright(image, quad, CROP_HEIGHT) for quad in with_margins(quads, tight)]
        texts = self.reader.read(crops)
        try:
            words = [_words(text, float(p)) for _, (text, p) in zip(crops, texts, strict=True)]
        except TypeError, ValueError:
            raise ModelError("read() must return a (text, confidence) for each crop") from None
        return without_margins(words, quads, tight)


def _words(text: str, confidence: float) -> list[Reading]:
    """Words share the crop's length by their numbers of characters."""
    text, confidence = unicodedata.normalize("NFC", text).strip(), min(max(confidence, 0), 1)
    words = []
    for word in re.finditer(r"\S+", text):
        letters, span = letters_of(word[0]), (word.start() / len(text), word.end() / len(text))
        options = {letters: Option(word[0], 0.0)}
        words.append(Reading(Paths({letters: confidence}), options, confidence, span))
    return with_signs(words)
