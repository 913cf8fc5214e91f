"""The reader's training crops: rendered words, real words and pieces of no word."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.alphabet import INDEX
from streamtext.nets.layouts import READER_HEIGHT, READER_MARGINS, READER_STRETCH, reader_crop
from streamtext.train.material import Material, Photo, label_quads, outer_quad
from streamtext.train.synth import camera, devices, paint
from streamtext.train.synth.phrases import phrase
from streamtext.train.synth.typeset import Spacing, arch, restyle, typeset
from streamtext.train.synth.typography import BULLET, set_in_print, typed

REAL_SHARE = 0.24
BLANK_SHARE = 0.035
STAMP_SHARE = 0.03
SPOKEN_SHARE = 0.16  # of the rendered words, as is the next
UPSIDE_DOWN_SHARE = 0.03  # a steep word is read both ways, and the wrong way should give nothing
REVERSIBLE = frozenset("01689HIMNOSWXZbdlnopqsuxz")  # upside down, these still look like letters
TRADE_MARKS = "®®©"  # drawn but not labelled, or they would be read as letters


@dataclass(frozen=True)
class WordSample:
    crop: Array
    text: str
    exact: bool = True  # False where the label's case, accents and punctuation are unreliable


def loosen(rng: Random, quad: Array, amount: float = 1.0) -> Array:
    """A tight quad as a detector might report it, with the reader's margins."""
    height = float(geometry.heights(quad))
    aspect = max(float(geometry.widths(quad)) / height, 0.1)
    left, right = (max(rng.gauss(READER_MARGINS[0], 0.15), -0.04) / aspect for _ in range(2))
    top, bottom = (max(rng.gauss(READER_MARGINS[1], 0.1), -0.07) for _ in range(2))
    loose = geometry.portion(
        quad, -left * amount, -top * amount, 1 + right * amount, 1 + bottom * amount
    )
    lean = rng.gauss(0, rng.choice((0.03, 0.03, 0.2))) * height / 2 * amount
    loose += np.outer([1, 1, -1, -1], geometry.along(quad) / (aspect * height) * lean)
    tilt = rng.gauss(0, rng.choice((0.02, 0.05, 0.13))) * amount
    loose += np.outer([1, -1, -1, 1], geometry.down(quad) * tilt)
    return loose + np.array([rng.gauss(0, 0.025 * height) for _ in range(8)], np.float32).reshape(
        4, 2
    )


def _stretch(rng: Random) -> float:
    """Doubtful words get a second, wider look."""
    return 1.0 if rng.random() < 0.8 else READER_STRETCH


def _film(rng: Random, crop: Array, least_height: int, blur: float) -> Array:
    """Degrades a crop at a lower resolution, as if its text were small in the frame."""
    size = crop.shape[1::-1]
    scale = min(rng.uniform(least_height, 46) / READER_HEIGHT, 1)
    small = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(camera.degrade(rng, small, blur * scale**1.3), size)


def rendered_word(rng: Random, material: Material) -> WordSample:
    font = material.fonts.pick(rng)
    spoken = rng.random() < SPOKEN_SHARE
    count = rng.randint(1, 6) if spoken else rng.choices((1, 2, 3), (82, 12, 6))[0]
    words = phrase(rng, font, count + 2, spoken)
    before, after = ([w[:2]] if rng.random() < 0.3 else [] for w in words[count:])
    words = set_in_print(rng, font, words[:count], spoken)
    bulleted = spoken and BULLET in font.characters and rng.random() < 0.06
    before = [BULLET] if bulleted else before
    marked = rng.random() < 0.02 and (mark := rng.choice(TRADE_MARKS)) in font.characters
    lines = [before + words[:-1] + [words[-1] + (mark if marked else "")] + after]
    first = len(before)
    if rng.random() < 0.2:
        lines.append(phrase(rng, font, 2))
    if rng.random() < 0.2:
        lines.insert(0, phrase(rng, font, 2))
        first += 2
    spacing = Spacing.of_prose(rng) if spoken else Spacing.random(rng)
    block = typeset(lines, font, spacing, margin=1.4 if spoken else 0.6)
    quad = geometry.box(*geometry.bounds(block.quads[first : first + count].reshape(-1, 2)))
    mask = restyle(block.mask, rng)
    if rng.random() < 0.06 and len(words[0]) > 3:
        mask, quad = arch(mask, quad, rng.uniform(-0.8, 0.8))
    if geometry.heights(quad) < 0.3 * font.em:  # a lone dash or dot has no scale
        return rendered_word(rng, material)
    if rng.random() < 0.06:
        y = int(rng.choice((quad[0, 1] - rng.uniform(2, 8), quad[2, 1] + rng.uniform(2, 8))))
        cv2.line(mask, (0, y), (mask.shape[1], y), (255,), rng.randint(1, 4))
    if not after and rng.random() < 0.025:
        devices.add_caret(rng, mask, quad, font.em)

    if (
        spoken and (bulleted or not before) and not after and rng.random() < 0.6
    ):  # a line is read with room to spare
        quad = geometry.grow(quad, rng.uniform(0.2, 1.1), 0)
    quad = loosen(rng, quad, 0.7 if spoken else 1)
    squeeze = np.array([1 if spoken else rng.choice((1, 1, rng.uniform(0.45, 1.2))), 1], np.float32)
    mask = cv2.resize(mask, None, fx=squeeze[0], fy=1, interpolation=cv2.INTER_LINEAR)
    mask = reader_crop(mask, quad * squeeze, 1 if spoken else _stretch(rng))
    ground = paint.shaded(rng, mask.shape, paint.random_colour(rng), rng.choice((0, 6, 18)))
    if rng.random() < 0.5:
        share = rng.choice((0.2, 0.4, 1.0))
        photo = material.background(rng, mask.shape[1], mask.shape[0])
        ground = cv2.addWeighted(photo, share, ground, 1 - share, 0)
    crop = paint.paint(rng, ground, mask, 26, outlined=spoken and rng.random() < 0.3)
    if rng.random() < 0.15:  # glare or shade
        crop = cv2.addWeighted(crop, 1, paint.shaded(rng, mask.shape, (128, 128, 128), 40), 1, -128)
    if len("".join(words)) > 3 and rng.random() < 0.02:
        devices.add_pointer(rng, crop)
    crop = _film(rng, crop, 14 if spoken else 10, 2.5 if spoken else 3.8)
    text = typed(" ".join(words))
    telling = [c for c in text if c.isalnum() and c not in REVERSIBLE]
    if len(telling) > 1 and rng.random() < UPSIDE_DOWN_SHARE:
        return WordSample(cv2.rotate(crop, cv2.ROTATE_180), "")
    return WordSample(crop, text)


def rendered_stamp(rng: Random, material: Material) -> WordSample:
    block = devices.stamp(rng, material.fonts)
    first = rng.randrange(len(block.words))
    chosen = slice(first, first + rng.choice((1, 1, 2, 3)))
    quad = loosen(rng, geometry.box(*geometry.bounds(block.quads[chosen].reshape(-1, 2))), 0.8)
    squeeze = np.array([rng.uniform(0.6, 1.1), 1], np.float32)
    mask = cv2.resize(restyle(block.mask, rng), None, fx=squeeze[0], fy=1)
    mask = reader_crop(mask, quad * squeeze, _stretch(rng))
    ground = material.background(rng, mask.shape[1], mask.shape[0])
    crop = _film(rng, paint.as_a_camera(rng, ground, mask, 26), 16, 2)
    return WordSample(crop, " ".join(block.words[chosen]))


def _real_word(rng: Random, pixels: Array, quad: Array, amount: float) -> Array:
    crop = camera.recolour(rng, reader_crop(pixels, loosen(rng, quad, amount), _stretch(rng)))
    sharp = geometry.heights(quad) > 28
    return (
        _film(rng, crop, 12, 3.2)
        if sharp and rng.random() < 0.7
        else camera.degrade(rng, crop, 1.5)
    )


def _no_word(rng: Random, photo: Photo) -> WordSample | None:
    rows, columns = photo.pixels.shape[:2]
    height = 10 * 10 ** rng.random()
    left, top = rng.uniform(0, columns - height), rng.uniform(0, rows - height)
    quad = geometry.box(left, top, left + height * rng.uniform(0.8, 5), top + height)
    words = label_quads(photo.labels)
    crop = reader_crop(photo.pixels, quad)
    if geometry.intersections(quad[None], words).any() or crop.std() < rng.uniform(0, 50):
        return None
    return WordSample(camera.recolour(rng, crop), "")


def word_samples(rng: Random, material: Material) -> Iterator[WordSample]:
    in_photos = [(photo, w) for photo in material.photos for w in photo.labels if w.scored]
    while True:
        roll = rng.random()
        sample = None
        if roll < REAL_SHARE * 0.17:
            pixels, text = rng.choice(material.crops)
            whole = geometry.box(0, 0, pixels.shape[1], pixels.shape[0])
            sample = WordSample(_real_word(rng, pixels, whole, rng.uniform(0, 0.6)), text)
        elif roll < REAL_SHARE:
            photo, word = rng.choice(in_photos)
            crop = _real_word(rng, photo.pixels, outer_quad(word.outline), rng.uniform(0.2, 1))
            sample = WordSample(crop, word.text, exact=False)
        elif roll < REAL_SHARE + BLANK_SHARE:
            while sample is None:
                sample = _no_word(
                    rng, rng.choice(rng.choice((material.photos, material.backgrounds)))
                )
        elif roll < REAL_SHARE + BLANK_SHARE + STAMP_SHARE:
            sample = rendered_stamp(rng, material)
        else:
            sample = rendered_word(rng, material)
        if all(character in INDEX for character in sample.text):
            yield sample
