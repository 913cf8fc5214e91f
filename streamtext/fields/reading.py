"""Reads a field's box with no detector: the reader itself says at what height the text is."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.engines.lattice_reader import LatticeReader
from streamtext.field_spec import FieldSpec
from streamtext.fields.kinds import Value, value_of
from streamtext.geometry import Array
from streamtext.nets.layouts import READER_STRETCH, crop_width
from streamtext.protocols import WordReader
from streamtext.text.candidates import Texts, lattice_texts, word_texts

BAND_HEIGHTS = (1.15, 1.0, 0.82, 0.67, 0.55, 0.45, 0.37, 0.3)  # shares of the box's height
BAND_STEP = 0.2  # of a band's height, between the places that are tried
MIN_BAND = 8  # pixels
OFF_KIND_WEIGHT = 0.25  # of readings that are not of the field's kind, against those that are
NEW_SHAPE_WEIGHT = 0.3  # of a value whose sign, point or length differs from the one before
SURE = 0.97  # a first look this confident needs no others

# The texts of each quad of a BGR picture, when stretched by a factor.
type ReadTexts = Callable[[Array, Array, float], list[Texts]]


class Band(NamedTuple):
    """The rows of a box that hold its text, with a reader's margins: shares of its height."""

    middle: float
    height: float

    def within(self, box: Array) -> Array:
        half = self.height / 2
        return geometry.portion(box, 0, self.middle - half, 1, self.middle + half)


class Verdict(NamedTuple):
    value: Value | None = None
    confidence: float = 0.0


def by_words(reader: WordReader) -> ReadTexts:
    def read(image: Array, quads: Array, stretch: float) -> list[Texts]:
        return list(map(word_texts, reader.read_words(image, quads, False)))

    return read


def by_lattice(reader: LatticeReader, characters: str) -> ReadTexts:
    """Leaves out the language model, which knows nothing of numbers."""

    def read(image: Array, quads: Array, stretch: float) -> list[Texts]:
        texts = []
        for quad in quads:
            width = crop_width(quad, stretch, reader.height, reader.widths)
            (lattice,) = reader.network(reader.cut(image, quad[None], width, reader.height))
            texts.append(lattice_texts(lattice, characters))
        return texts

    return read


def _verdict(looks: Sequence[Texts], spec: FieldSpec, shape: str | None = None) -> Verdict:
    """The likeliest value over several looks. `shape` is that of the value before."""
    chances: dict[Value, float] = defaultdict(float)
    for texts in looks:
        for text, chance in texts.items():
            if value := value_of(text, spec):
                chances[value] += chance / len(looks)
    if not chances:
        return Verdict()
    off_kind = max(1 - sum(chances.values()), 0) * (1 if spec.kind == "text" else OFF_KIND_WEIGHT)
    if any(value.shape == shape for value in chances):
        chances = {v: p * (1 if v.shape == shape else NEW_SHAPE_WEIGHT) for v, p in chances.items()}
    best = max(chances, key=chances.__getitem__)
    return Verdict(best, chances[best] / (sum(chances.values()) + off_kind))


def read_band(
    read: ReadTexts, image: Array, quad: Array, spec: FieldSpec, before: Value | None
) -> Verdict:
    """One sure look can confirm the value before. Any other takes several."""
    shape = before.shape if before else None
    looks = read(image, quad[None], 1.0)
    first = _verdict(looks, spec, shape)
    if first.value is None or (first.confidence > SURE and first.value.shape == shape):
        return first
    others = [geometry.grow(quad, 0, sides) for sides in (-0.04, 0.08)]
    return _verdict(looks + read(image, geometry.as_quads(others), READER_STRETCH), spec, shape)


def find_band(read: ReadTexts, image: Array, box: Array, spec: FieldSpec) -> Band | None:
    """Tries bands of many heights, and takes the middle of those that agree on a value."""
    bands = []
    for height in BAND_HEIGHTS:
        if height >= 1 or height * geometry.heights(box) >= MIN_BAND:
            count = int(max(1.1 - height, 0) / 2 / (BAND_STEP * height))
            bands += [Band(0.5 + k * BAND_STEP * height, height) for k in range(-count, count + 1)]
    looks = read(image, geometry.as_quads([band.within(box) for band in bands]), 1.0)
    votes: dict[Value, list[tuple[Band, float]]] = defaultdict(list)
    for band, texts in zip(bands, looks, strict=True):
        value, confidence = _verdict([texts], spec)
        if value:
            # A band that cuts through the text can be sure of the character or two that it sees.
            votes[value].append((band, confidence**4 * len(value.text) * band.height))
    if not votes:
        return None
    places, weights = zip(*max(votes.values(), key=lambda v: sum(w for _, w in v)), strict=True)
    return Band(*np.average(places, axis=0, weights=np.add(weights, 1e-12)).tolist())
