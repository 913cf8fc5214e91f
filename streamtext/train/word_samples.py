"""Rendered crops of a word or a few, as on signs, and of lone characters and cameras' stamps."""

import string
from random import Random

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.layouts import reader_crop
from streamtext.train import crops
from streamtext.train.crops import Sample
from streamtext.train.material import Material
from streamtext.train.synth import devices, paint
from streamtext.train.synth.phrases import phrase
from streamtext.train.synth.typeset import Spacing, arch, restyle, typeset
from streamtext.train.synth.typography import set_in_print, typed

TRADE_MARKS = "®®©"  # drawn but not labelled, or they would be read as letters
# Alone and without a scale, a ring is taken for 0 and an upright stroke for 1 or I.
LONE_CHARACTERS = (
    string.digits * 5 + string.ascii_uppercase.replace("O", "") + "abdefghkmnrty#*&?+%♪"
)


def _squeezed_crop(mask: Array, quad: Array, squeeze: float, stretch: float) -> Array:
    mask = cv2.resize(mask, None, fx=squeeze, fy=1, interpolation=cv2.INTER_LINEAR)
    return reader_crop(mask, quad * np.array([squeeze, 1], np.float32), stretch)


def rendered_word(rng: Random, material: Material) -> Sample | None:
    font = material.fonts.pick(rng)
    count = rng.choices((1, 2, 3), (89, 8, 3))[0]
    words = phrase(rng, font, count + 2)
    before, after = ([w[:2]] if rng.random() < 0.3 else [] for w in words[count:])
    words = set_in_print(rng, font, words[:count])
    marked = rng.random() < 0.02 and (mark := rng.choice(TRADE_MARKS)) in font.characters
    lines = [before + words[:-1] + [words[-1] + (mark if marked else "")] + after]
    first = len(before)
    if rng.random() < 0.2:
        lines.append(phrase(rng, font, 2))
    if rng.random() < 0.2:
        lines.insert(0, phrase(rng, font, 2))
        first += 2
    roomy = not before and not after and rng.random() < 0.25
    block = typeset(lines, font, Spacing.random(rng), margin=1.4 if roomy else 0.6)
    quad = geometry.box(*geometry.bounds(block.quads[first : first + count].reshape(-1, 2)))
    mask = restyle(block.mask, rng)
    if rng.random() < 0.12 and len(words[0]) > 3:
        mask, quad = arch(mask, quad, rng.uniform(-1, 1))
    if geometry.heights(quad) < 0.3 * font.em:  # a lone dash or dot has no scale
        return None
    if rng.random() < 0.06:
        y = int(rng.choice((quad[0, 1] - rng.uniform(2, 8), quad[2, 1] + rng.uniform(2, 8))))
        cv2.line(mask, (0, y), (mask.shape[1], y), (255,), rng.randint(1, 4))
    if not after and rng.random() < 0.025:
        devices.add_caret(rng, mask, quad, font.em)

    quad = crops.with_room(rng, quad) if roomy else crops.now_and_then_askew(rng, quad)
    quad = crops.loosen(rng, quad)
    squeeze = rng.choice((1, rng.uniform(0.45, 1.2), rng.uniform(0.4, 0.85)))  # signs are narrow
    crop = crops.painted(rng, material, _squeezed_crop(mask, quad, squeeze, crops.stretch(rng)))
    if len("".join(words)) > 3 and rng.random() < 0.02:
        devices.add_pointer(rng, crop)
    if rng.random() < 0.04:
        paint.add_wires(rng, crop)
    return crops.now_and_then_inverted(rng, crops.film(rng, crop, 10, 3.8), typed(" ".join(words)))


def lone_character(rng: Random, material: Material) -> Sample | None:
    """As on a scoreboard or a key, often in a frame."""
    character = rng.choice(LONE_CHARACTERS)
    if not (font := material.fonts.pick_for(rng, character)):
        return None
    block = typeset([[character]], font, Spacing(), margin=1.4)
    mask, quad = restyle(block.mask, rng), block.quads[0]
    if geometry.heights(quad) < 0.3 * font.em:
        return None
    if rng.random() < 0.3:
        devices.add_frame(rng, mask, quad)
    quad = crops.loosen(rng, crops.with_room(rng, quad) if rng.random() < 0.4 else quad)
    mask = _squeezed_crop(mask, quad, rng.uniform(0.7, 1.1), crops.stretch(rng))
    return Sample(crops.film(rng, crops.painted(rng, material, mask), 14, 2.5), character)


def rendered_stamp(rng: Random, material: Material) -> Sample:
    block = devices.stamp(rng, material.fonts)
    first = rng.choice((0, rng.randrange(len(block.words))))
    chosen = slice(first, first + rng.choice((1, 2, 4, 4)))
    quad = geometry.box(*geometry.bounds(block.quads[chosen].reshape(-1, 2)))
    quad = crops.loosen(rng, quad, 0.8)
    mask = _squeezed_crop(restyle(block.mask, rng), quad, rng.uniform(0.6, 1.1), 1)
    ground = material.background(rng, mask.shape[1], mask.shape[0])
    if rng.random() < 0.6:
        crop = paint.as_a_camera(rng, ground, mask, crops.INK_HEIGHT)
    else:
        crop = paint.paint(rng, ground, mask, crops.INK_HEIGHT)
    return Sample(crops.film(rng, crop, 16, 2), " ".join(block.words[chosen]))
