"""Reads detected lines: each as a whole, and then alone the boxes that this leaves in doubt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import RIVAL_COVER, stack_quad
from streamtext.engines.stack_reading import read_stack
from streamtext.geometry import Array
from streamtext.nets.alphabet import letters_of
from streamtext.nets.layouts import READER_STRETCH
from streamtext.protocols import Detection, WordReader, WordView
from streamtext.text.lattice import Option, Paths, Reading
from streamtext.timing import stage


class Parameters(NamedTuple):
    """Lengths are in text heights."""

    room: float = 0.7  # at both ends of a line of words, for a sign that the detector left out
    max_bend: float = 1.6  # a line whose quad is higher than this is read word by word
    same_end: float = 0.6  # a word takes the box whose ends are this near its own
    sure: float = 0.95  # a box that is read with this confidence is not read again
    legible: float = 0.7  # nor is a sentence in which every word has this much
    max_word: float = 9.0  # a longer box is a line, and gains nothing from a second reading
    steep: float = 0.82  # the sine of the angle beyond which text may as well run the other way
    max_zero: float = 0.85  # a lone ring that is narrower than this is a 0, not an O
    min_confidence: float = 0.08


PARAMETERS = Parameters()


class Candidate(NamedTuple):
    """One hypothesis for a word. Those from different crops of a line overlap."""

    line: int
    box: int  # the detection's box that it overlaps most
    quad: Array
    reading: Reading
    boxed: bool  # its ends agree with that box, which is then its quad
    in_context: bool  # it was read with its neighbours, which shows its case and spaces
    stacked: bool = False  # it was read as upright letters, one below another


# The confidence of each candidate, given the picture's (width, height).
Judge = Callable[[Sequence[Detection], Sequence[Candidate], tuple[int, ...]], Array]


def by_scores(lines: Sequence[Detection], words: Sequence[Candidate], _: tuple[int, ...]) -> Array:
    """The judge for a detector that has no verifier."""
    # A lone character is the usual false alarm, and the reader is as sure of it as of any.
    trust = np.array([1 - 0.6 / len(word.reading.letters.encode()) ** 2 for word in words])
    return trust * [word.reading.confidence * lines[word.line].scores[word.box] for word in words]


@dataclass(frozen=True)
class LineReader:
    reader: WordReader
    judge: Judge = by_scores

    @stage("read")
    def __call__(self, image: Array, lines: Sequence[Detection]) -> list[list[WordView]]:
        """Each line's words, in reading order."""
        words: list[list[WordView]] = [[] for _ in lines]
        if not (candidates := self.candidates(image, lines)):
            return words
        confidences = self.judge(lines, candidates, image.shape[1::-1])
        quads = geometry.as_quads([candidate.quad for candidate in candidates])
        rivals = geometry.covers(quads, quads) > RIVAL_COVER
        for i in _sentences(candidates):
            own = np.array([word.line == i and word.in_context for word in candidates])
            rivals &= ~np.outer(own, own)
            # The verifier underrates short words, so the sentence's median sets a floor.
            read = np.array([word.reading.confidence for word in compress(candidates, own)])
            confidences[own] = np.maximum(confidences[own], read * np.median(confidences[own]))
        ranks = confidences * [1 + 0.1 * candidate.in_context for candidate in candidates]
        for i in geometry.suppress(rivals, ranks):
            if confidences[i] >= PARAMETERS.min_confidence:
                best = candidates[i]
                twins = (c for c in compress(candidates, rivals[i]) if c.in_context)
                # Its line shows a word's case and punctuation best.
                spelled = next(
                    (c for c in twins if c.reading.letters == best.reading.letters), best
                )
                words[best.line].append(WordView(best.quad, spelled.reading, float(confidences[i])))
        for line in words:
            direction = sum(geometry.along(word.quad) for word in line)
            line.sort(key=lambda word: float(word.quad.mean(axis=0) @ direction))
        return words

    def candidates(self, image: Array, lines: Sequence[Detection]) -> list[Candidate]:
        size = image.shape[1::-1]
        lines = [
            replace(
                line, boxes=geometry.as_quads([geometry.trimmed(box, size) for box in line.boxes])
            )
            for line in lines
        ]
        crops = [(i, quad) for i, line in enumerate(lines) for quad in _first_crops(line)]
        found = self._read_crops(image, lines, crops, 1.0)
        whole = _sentences(found)
        sure = {
            (word.line, word.box)
            for word in found
            if word.boxed and word.reading.confidence > PARAMETERS.sure
        }
        crops = [
            (i, quad)
            for i, line in enumerate(lines)
            for k, box in enumerate(line.boxes)
            if i not in whole
            and (i, k) not in sure
            and geometry.widths(box) < PARAMETERS.max_word * geometry.heights(box)
            for quad in _both_ways(box)
        ]
        # A word alone is read without room, but a sentence of one word may have a leading dash.
        sentences = [
            (word.line, geometry.grow(lines[word.line].quad, PARAMETERS.room, 0))
            for word in found
            if not word.in_context and word.reading.text.endswith((".", "?", "!"))
        ]
        found += [
            w._replace(in_context=True) for w in self._read_crops(image, lines, sentences, 1.0)
        ]
        return (
            found
            + self._read_crops(image, lines, crops, READER_STRETCH)
            + self._stacks(image, lines)
        )

    def _stacks(self, image: Array, lines: Sequence[Detection]) -> list[Candidate]:
        found = []
        for i, line in enumerate(lines):
            for letters in line.stacks:
                quad = stack_quad(letters)
                box = int(geometry.ious(quad[None], line.boxes)[0].argmax())
                found += [
                    Candidate(i, box, quad, reading, boxed=True, in_context=False, stacked=True)
                    for reading in read_stack(self.reader, image, letters)
                ]
        return found

    def _read_crops(
        self,
        image: Array,
        lines: Sequence[Detection],
        crops: list[tuple[int, Array]],
        stretch: float,
    ) -> list[Candidate]:
        """Reads quads, each of which is given with the index of its line."""
        quads = geometry.as_quads([geometry.trimmed(q, image.shape[1::-1]) for _, q in crops])
        read = self.reader.read_words(image, quads, stretch=stretch)
        return [
            _placed(i, lines[i], quad, reading, [r for r in readings if r is not reading])
            for (i, _), quad, readings in zip(crops, quads, read, strict=True)
            for reading in readings
            if reading.letters and reading.span[1] > reading.span[0]
        ]


def _sentences(words: Sequence[Candidate]) -> set[int]:
    """The lines of three words or more of which the reader is sure throughout, in one crop."""
    lines: dict[int, list[Candidate]] = {}
    for word in words:
        lines.setdefault(word.line, []).append(word)
    return {
        i
        for i, line in lines.items()
        if len(line) > 2
        and all(word.in_context and word.reading.confidence > PARAMETERS.legible for word in line)
        and all(a.reading.span[1] <= b.reading.span[0] for a, b in pairwise(line))
    }


def _first_crops(line: Detection) -> list[Array]:
    """What to read first: the whole line if it is straight, and else each of its boxes."""
    height = float(geometry.heights(line.quad))
    if height > PARAMETERS.max_bend * np.median(geometry.heights(line.boxes)):
        return [quad for box in line.boxes for quad in _both_ways(box)]
    several = geometry.widths(line.boxes).max() + height / 2 < geometry.widths(line.quad)
    return _both_ways(geometry.grow(line.quad, PARAMETERS.room * several, 0))


def _both_ways(quad: Array) -> list[Array]:
    steep = abs(geometry.along(quad)[1]) > PARAMETERS.steep * geometry.widths(quad)
    return [quad, np.roll(quad, 2, axis=0)] if steep else [quad]


def _placed(
    index: int, line: Detection, crop: Array, reading: Reading, others: list[Reading]
) -> Candidate:
    """A word takes the detector's box where their ends agree, since that one is more exact."""
    run = geometry.along(crop)
    length = float(geometry.widths(crop))
    # Each box's ends along the crop, from 0 to 1.
    ends = (line.boxes[:, :2] + line.boxes[:, :1:-1] - crop[0] - crop[3]) / 2 @ run / length**2
    errors = np.abs(np.sort(ends, axis=1) - reading.span).max(axis=1) * length
    quad = geometry.portion(crop, reading.span[0], 0, reading.span[1], 1)
    box = int(geometry.ious(quad[None], line.boxes)[0].argmax())
    boxed = bool(errors[box] < PARAMETERS.same_end * geometry.heights(crop))
    low, high = sorted(ends[box])
    boxed &= not any(low < sum(other.span) / 2 < high for other in others)  # it holds two words
    if boxed:
        quad = line.boxes[box] if ends[box, 0] < ends[box, 1] else np.roll(line.boxes[box], 2, 0)
    if geometry.widths(line.quad) < PARAMETERS.max_zero * geometry.heights(line.quad):
        reading = _as_zero(reading)
    return Candidate(index, box, quad, reading, boxed, bool(others))


def _as_zero(reading: Reading) -> Reading:
    """Reads a lone narrow ring as 0, with the summed probabilities of 0 and O."""
    zero, letter = (reading.lattice.probability(letters_of(ring)) for ring in "0O")
    if reading.text not in ("0", "O", "o") or zero < 0.01 * letter:
        return reading
    belief = min(zero + letter, 1.0)
    return Reading(Paths({"0": belief}), {"0": Option("0", 0.0)}, belief, reading.span)
