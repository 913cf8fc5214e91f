"""Reads a line of words again as a whole, which shows its spaces, case and one-letter words."""

from itertools import compress

import cv2
import numpy as np

from streamtext import geometry
from streamtext.engines.guided.evidence import RIVAL_COVER
from streamtext.geometry import Array
from streamtext.nets.alphabet import plain
from streamtext.protocols import Detection, Reader
from streamtext.text.lattice import letters_of
from streamtext.timing import stage

GAP = 2.0  # text heights, as are the next five
ROOM = (0.9, 0.3)  # before and after a line, for a dash or a word that was missed
WIDE_GAP = 0.8  # something was missed between two words this far apart
LONGEST = 12.0  # in one crop
NARROWEST = 0.5  # the box of an I is widened to this, to meet its twin
MOST_BEND = 1.7
LEAST_WORDS = 3
SENTENCE_ENDS = (".", "?", "!")
FIRM = 0.5
SURE = 0.8
UNKNOWN_TRUST = 0.7
TWIN_COVER = 0.1  # enough for words with the same letters
OUTWARD = np.array([[-1], [1], [1], [-1]], np.float32)
STRETCH = 1.3  # a space needs a step of its own


def _quads(detections: list[Detection]) -> Array:
    return geometry.as_quads([detection.quad for detection in detections])


def _crops(line: list[Detection]) -> list[Array]:
    """Stretches of a line, of which each shares a word with the next."""
    quads, firm = _quads(line), np.array([word.confidence > FIRM for word in line])
    way = geometry.along(quads[firm]).sum(axis=0) + quads[firm][-1].mean(0) - quads[firm][0].mean(0)
    way /= np.hypot(*way)
    axes = np.array([way, [-way[1], way[0]]])
    lefts, tops, rights, bottoms = geometry.bounds(quads @ axes.T).T
    middles, halves = (tops + bottoms)[firm] / 2, geometry.heights(quads[firm]) / 2
    top, bottom = (middles - halves).min(), (middles + halves).max()
    if bottom - top > MOST_BEND * 2 * np.median(halves):
        return []
    height = bottom - top
    lefts[0] -= ROOM[0] * height
    rights[-1] += ROOM[1] * height
    crops: list[Array] = []
    first = 0
    while not crops or first < len(line) - 1:
        fitting = int(np.flatnonzero(rights < lefts[first] + LONGEST * height).max(initial=0))
        last = min(max(fitting, first + 1), len(line) - 1)
        crops.append(geometry.box(lefts[first], top, rights[last], bottom) @ axes)
        first = last
    return crops


def _is_word(word: Detection) -> bool:
    return word.reading.options[word.reading.letters].prior > 0


def _letters(words: list[Detection]) -> str:
    return "".join(word.reading.letters for word in words)


def _bare(word: Detection) -> list[str]:
    """Its letters and the punctuation that touches them, without case and accents."""
    return [plain(c) or c for part in word.reading.text.split() if letters_of(part) for c in part]


def _settle(alone: list[Detection], in_line: list[Detection], at_end: bool) -> list[Detection]:
    """Chooses between two accounts of one stretch of a line."""
    sure = min(word.reading.confidence for word in in_line)
    wordlike = all(map(_is_word, in_line))
    if not alone:
        return in_line if wordlike and sure > FIRM else []
    if _letters(alone) != _letters(in_line):
        rival = min(word.confidence * (1 if _is_word(word) else UNKNOWN_TRUST) for word in alone)
        longer = _letters(alone) in _letters(in_line)
        return in_line if wordlike and sure > min(rival, SURE if longer else 1) else alone
    if len(alone) > 1 or len(in_line) > 1:
        return in_line if wordlike and sure > FIRM else alone
    (old,), (new,) = alone, in_line
    # In the room at a line's end, a speck passes for punctuation.
    speck = at_end and old.confidence > FIRM and _bare(old) != _bare(new)
    respelled = sure > SURE and not speck
    confidence = max(old.confidence, new.confidence * wordlike)
    return [Detection(old.quad, (new if respelled else old).reading, confidence)]


def _covers(first: list[Detection], second: list[Detection]) -> Array:
    def widened(words: list[Detection]) -> Array:
        quads = _quads(words)
        extra = (NARROWEST * geometry.heights(quads) / geometry.widths(quads) - 1).clip(0) / 2
        return quads + (extra[:, None] * geometry.along(quads))[:, None] * OUTWARD

    return geometry.covers(widened(first), widened(second))


def _without_twins(words: list[Detection]) -> list[Detection]:
    letters = np.array([word.reading.letters for word in words])
    twins = _covers(words, words) > np.where(letters[:, None] == letters, TWIN_COVER, RIVAL_COVER)
    kept = geometry.suppress(twins, np.array([word.confidence for word in words]))
    return [words[i] for i in sorted(kept)]


def _merged(line: list[Detection], in_line: list[Detection]) -> list[Detection]:
    """Words that overlap are settled together. In reading order, those are neighbours in a grid."""
    overlap = _covers(line, in_line) > RIVAL_COVER
    words = list(compress(line, overlap.sum(axis=1) == 0))
    for word in compress(in_line, overlap.sum(axis=0) == 0):
        words += _settle([], [word], at_end=False)
    if overlap.any():
        count, groups = cv2.connectedComponents(overlap.view(np.uint8), connectivity=4)
        for group in (groups == label for label in range(1, count)):
            rows, columns = group.any(axis=1), group.any(axis=0)
            at_end = columns[0] or columns[-1]
            words += _settle([*compress(line, rows)], [*compress(in_line, columns)], at_end)
    return words


def _read_line(image: Array, reader: Reader, line: list[Detection]) -> list[Detection]:
    crops = geometry.as_quads(_crops(line))
    trust = max(word.confidence for word in line)
    words = [
        Detection(geometry.portion(crop, r.span[0], 0, r.span[1], 1), r, trust * r.confidence)
        for crop, readings in zip(crops, reader.read(image, crops, stretch=STRETCH), strict=True)
        for r in readings
        if r.letters and r.span[1] > r.span[0]
    ]
    return _without_twins(words)


def _is_worthwhile(line: list[Detection]) -> bool:
    firm = sum(word.confidence > FIRM for word in line)
    if len(line) >= LEAST_WORDS or line[-1].reading.text.endswith(SENTENCE_ENDS):
        return firm > 0
    return firm == 2 and len(geometry.text_lines(_quads(line), WIDE_GAP)) == 2


@stage("read")
def with_sentences(image: Array, reader: Reader, found: list[Detection]) -> list[Detection]:
    words, reread = [], False
    for indices in geometry.text_lines(_quads(found), GAP):
        line = [found[i] for i in indices]
        worthwhile = _is_worthwhile(line)
        words += _merged(line, _read_line(image, reader, line)) if worthwhile else line
        reread |= worthwhile
    return _without_twins(words) if reread else found
