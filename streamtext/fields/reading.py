"""Reads a field's box with no detector, by trying horizontal bands of it on the reader."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from streamtext import geometry
from streamtext.engines.lattice_reader import LatticeReader
from streamtext.field_spec import FieldSpec
from streamtext.fields.appearance import is_light
from streamtext.fields.extent import channel_max, text_rows, trimmed, window_columns
from streamtext.fields.kinds import Value, value_of
from streamtext.geometry import Array
from streamtext.nets.layouts import READER_MARGINS, crop_width
from streamtext.protocols import WordReader
from streamtext.text.candidates import Texts, lattice_texts, word_texts

CROP_ROWS = 64
BAND_HEIGHTS = (1.15, 1.0, 0.82, 0.67, 0.55, 0.45, 0.37, 0.3)  # shares of the box's height
BAND_STEP = 0.25  # of a band's height, between the places that are tried
MIN_BAND = 8  # pixels
OFF_KIND_WEIGHT = 0.2  # of readings that are not of the field's kind, against those that are
NEW_SHAPE_WEIGHT = 0.3  # of a value whose sign, point or length differs from the one before
NO_POINT_WEIGHT = 0.2  # of a number against the same digits with a point, which is easily missed
HIGH_CONFIDENCE = 0.97  # a reading this confident is not checked against others

type ReadTexts = Callable[[Array], Texts]  # of an upright BGR crop with its margins


class Band(NamedTuple):
    """The part of a box that holds its text, with a reader's margins, in shares of the box."""

    middle: float = 0.5
    height: float = 1.0
    left: float = 0.0
    right: float = 1.0

    def within(self, box: Array) -> Array:
        half = self.height / 2
        return geometry.portion(box, self.left, self.middle - half, self.right, self.middle + half)


class Estimate(NamedTuple):
    value: Value | None = None
    confidence: float = 0.0


def _whole(crop: Array) -> Array:
    return geometry.box(0, 0, *crop.shape[1::-1])[None]


def by_words(reader: WordReader) -> ReadTexts:
    return lambda crop: word_texts(reader.read_words(crop, _whole(crop), tight=False)[0])


def by_lattice(reader: LatticeReader, characters: str) -> ReadTexts:
    """Leaves out the language model, which knows nothing of numbers."""

    def read(crop: Array) -> Texts:
        width = crop_width(_whole(crop)[0], 1, reader.height, reader.widths)
        (lattice,) = reader.network(reader.cut(crop, _whole(crop), width, reader.height))
        return lattice_texts(lattice, characters)

    return read


def _crop(image: Array, band: Array) -> Array:
    return geometry.upright(image, trimmed(image, band), CROP_ROWS)


def _bold_variants(crop: Array) -> list[Array]:
    """In colour, and black on white. Thicker strokes close the gaps between a digit's segments."""
    light = is_light(crop)
    bold = (cv2.dilate if light else cv2.erode)(crop, np.ones((3, 3), np.uint8))
    grey = channel_max(bold).astype(np.float32) * (-1 if light else 1)
    contrasty = 20 + 215 * (grey - grey.min()) / max(float(np.ptp(grey)), 1)
    return [bold, cv2.cvtColor(contrasty.astype(np.uint8), cv2.COLOR_GRAY2BGR)]


def _estimate(readings: Sequence[Texts], spec: FieldSpec, shape: str | None = None) -> Estimate:
    """The likeliest value over several readings. `shape` is that of the value before."""
    chances: dict[Value, float] = defaultdict(float)
    for texts in readings:
        for text, chance in texts.items():
            if value := value_of(text, spec):
                chances[value] += chance / len(readings)
    if not chances:
        return Estimate()
    off_kind = max(1 - sum(chances.values()), 0) * (1 if spec.kind == "text" else OFF_KIND_WEIGHT)
    for pointless in {v.text.replace(".", "") for v in chances if "." in v.shape}:
        if (twin := value_of(pointless, spec)) in chances and twin and "." not in twin.shape:
            chances[twin] *= NO_POINT_WEIGHT
    if any(value.shape == shape for value in chances):
        chances = {v: p * (1 if v.shape == shape else NEW_SHAPE_WEIGHT) for v, p in chances.items()}
    best = max(chances, key=chances.__getitem__)
    return Estimate(best, chances[best] / (sum(chances.values()) + off_kind))


def read_band(
    read: ReadTexts, image: Array, band: Array, spec: FieldSpec, before: Value | None = None
) -> Estimate:
    """Reads once if that gives a confident value shaped like `before`, and else three times."""
    shape, crop = before.shape if before else None, _crop(image, band)
    first = _estimate([texts := read(crop)], spec, shape)
    if first.value is None or (first.confidence > HIGH_CONFIDENCE and first.value.shape == shape):
        return first
    return _estimate([texts, *map(read, _bold_variants(crop))], spec, shape)


def _voted_band(read: ReadTexts, image: Array, box: Array, spec: FieldSpec) -> Band:
    """Tries bands of many heights, and takes the middle of those that agree on a value."""
    votes: dict[Value, list[tuple[Band, float]]] = defaultdict(list)
    for height in (h for h in BAND_HEIGHTS if h >= 1 or h * geometry.heights(box) >= MIN_BAND):
        count = int(max(1.1 - height, 0) / 2 / (BAND_STEP * height))
        for band in (Band(0.5 + k * BAND_STEP * height, height) for k in range(-count, count + 1)):
            value, confidence = _estimate([read(_crop(image, band.within(box)))], spec)
            if value:
                # A band that cuts through the text can be sure of the few characters that it sees.
                votes[value].append((band, confidence**4 * len(value.text) * height + 1e-12))
    if not votes:
        return Band()
    bands, weights = zip(*max(votes.values(), key=lambda v: sum(w for _, w in v)), strict=True)
    return Band(*np.average(bands, axis=0, weights=weights).tolist())


def _tightened(image: Array, box: Array, band: Band) -> Band:
    """Fitted to the edges of its text, which works on any plain ground."""
    for _ in range(2):
        top, bottom = text_rows(image, band.within(box))
        height = band.height * (bottom - top) * (1 + 2.5 * READER_MARGINS[1])
        band = Band(band.middle + band.height * ((top + bottom) / 2 - 0.5), height)
    return band


def locate_centred(
    read: ReadTexts, image: Array, box: Array, spec: FieldSpec
) -> tuple[Band, Estimate]:
    """A cheap `locate`, which finds only clear text in the middle of the box."""
    band = _tightened(image, box, Band())
    top, bottom = text_rows(image, band.within(box))
    if not 0 < top < bottom < 1:
        return band, Estimate()
    estimate = read_band(read, image, band.within(box), spec)
    return band, estimate if estimate.confidence > HIGH_CONFIDENCE else Estimate()


def locate(read: ReadTexts, image: Array, box: Array, spec: FieldSpec) -> tuple[Band, Estimate]:
    """Where in a box the text is, and what it says there."""
    band, estimate = _best_rows(read, image, box, spec)
    left, right = window_columns(image, band.within(box))
    if right - left == 1:
        return band, estimate
    window = geometry.portion(box, left, 0, right, 1)
    inner = _tightened(image, window, band)._replace(left=left, right=right)
    within = read_band(read, image, inner.within(box), spec)
    lengths = [len(found.value.text) if found.value else 0 for found in (within, estimate)]
    if lengths[0] < lengths[1] or within.confidence < estimate.confidence - 0.1:
        return band, estimate
    return inner, within


def refitted(image: Array, box: Array, band: Band) -> Array:
    """The band's quad, widened to the display's window if that is wider on this frame."""
    if band.right - band.left < 1:
        left, right = window_columns(image, Band(band.middle, band.height).within(box))
        band = band._replace(left=min(left, band.left), right=max(right, band.right))
    return band.within(box)


def _best_rows(read: ReadTexts, image: Array, box: Array, spec: FieldSpec) -> tuple[Band, Estimate]:
    if (plain := locate_centred(read, image, box, spec))[1].value:
        return plain
    rough = _voted_band(read, image, box, spec)
    tight = _tightened(image, box, rough)
    first, second = (read_band(read, image, band.within(box), spec) for band in (tight, rough))
    if first.value and second.value and first.value != second.value:
        # The rough one may cut through the text, so it counts only if it sees more.
        ahead = len(second.value.text) > len(first.value.text) or first.confidence < 0.3
        return (rough, second) if ahead and second.confidence > first.confidence else (tight, first)
    # The tight band is preferred, since later values are read from it more reliably.
    return (rough, second) if second.confidence > first.confidence + 0.1 else (tight, first)
