"""Training Bell's character detectors (5.1, 5.2) on rendered strips.

Every place of every detector's window on a strip is an example. A letter shifted or scaled a
little is a positive. A large shift or scale, any other letter and any patch of a photo are
negatives, and count while the detectors still fire on them: each step mines its own.
"""

from collections.abc import Iterator
from itertools import count
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from streamtext.engines.bell.hog import hog_cells
from streamtext.geometry import Array
from streamtext.nets.layouts import (
    BELL_BASELINE,
    BELL_CAPITAL,
    BELL_CELL,
    BELL_CHARACTERS,
    BELL_STRETCH,
    BELL_WINDOW,
)
from streamtext.nets.networks import BellDetectors
from streamtext.train.material import Material
from streamtext.train.scene_samples import warp
from streamtext.train.synth import camera, paint
from streamtext.train.synth.fonts import Font
from streamtext.train.synth.phrases import phrase
from streamtext.train.synth.typeset import Block, Spacing, restyle, typeset

BATCH = 24
PLACES = (4, 64)  # of the window, on a strip
WIDTH, HEIGHT = ((PLACES[axis] + BELL_WINDOW[axis] - 1) * BELL_CELL for axis in (1, 0))
LONE_LETTER_BATCHES = 100  # the first set; the final one is cut from whole words
SMALL_SHIFT, LARGE_SHIFT = 0.6, 1.4  # cells; what lies between is no example
PHOTO_SHARE, LARGE_SCALE_SHARE = 0.1, 0.06
USUAL_X_HEIGHT = 0.73  # of a capital
MINED_ABOVE = -9.0  # logit
NO_EXAMPLE = -1


def _capital(font: Font) -> float:
    return float(len(font.glyph("H" if "H" in font.characters else "0").ink))


def untrained(rng: Random, material: Material) -> BellDetectors:
    """With each character's median width (4.1)."""
    fonts = [font for font in (material.fonts.pick(rng) for _ in range(200)) if _is_lettered(font)]
    aspects = [[f.glyph(c).ink.shape[1] / _capital(f) for c in BELL_CHARACTERS] for f in fonts]
    network = BellDetectors()
    network.widths.copy_(torch.tensor(np.median(aspects, axis=0) * BELL_CAPITAL * BELL_STRETCH))
    return network


def _is_lettered(font: Font) -> bool:
    return font.characters.issuperset(BELL_CHARACTERS) and not font.capitals_only


def _block(rng: Random, font: Font, lone: bool) -> Block:
    if lone and _is_lettered(font):
        return typeset([rng.choices(BELL_CHARACTERS, k=8)], font, Spacing(words=1.2))
    return typeset(
        [phrase(rng, font, 4), phrase(rng, font, rng.choice((0, 0, 3)))], font, Spacing.random(rng)
    )


def _placement(rng: Random, font: Font, block: Block, scale: float) -> Array:
    """Brings the first line to about the detectors' size, width and baseline."""
    size = _capital(font)
    if any(map(str.islower, block.words[0])):
        size = (size + 2 * len(font.glyph("x").ink) / USUAL_X_HEIGHT) / 3
    scale *= BELL_CAPITAL * BELL_CELL / size * 2 ** rng.uniform(-0.17, 0.17)
    # The reader tries several widths, so a condensed or wide font is met half way.
    breadth = font.glyph("0").advance / (0.8 * size)
    across = scale * BELL_STRETCH * 2 ** rng.uniform(-0.27, 0.27) / breadth**0.6
    lean, rise = rng.gauss(0, rng.choice((0.03, 0.15))), rng.gauss(0, rng.choice((0.005, 0.02)))
    linear = np.array([[across, lean * scale], [rise * across, scale]])
    baseline = (BELL_BASELINE + rng.uniform(0.5, PLACES[0] - 1.5)) * BELL_CELL
    start = np.array([rng.uniform(-10, 50), baseline - rise * WIDTH / 2])
    return np.column_stack([linear, start - linear @ (block.letters[0, 0], block.baseline)])


def _answers(block: Block, matrix: Array) -> Array:
    answers = np.zeros((len(BELL_CHARACTERS), *PLACES), np.int8)
    rows, columns = np.ogrid[: PLACES[0], : PLACES[1]]
    first_line = "".join(w for w, line in zip(block.words, block.lines, strict=True) if not line)
    for character, (left, top, right, bottom) in zip(first_line, block.letters, strict=False):
        x = matrix[0] @ ((left + right) / 2, (top + bottom) / 2, 1) / BELL_CELL - BELL_WINDOW[1] / 2
        y = matrix[1] @ ((left + right) / 2, block.baseline, 1) / BELL_CELL
        if (code := BELL_CHARACTERS.find(character)) >= 0 and -2 < x < PLACES[1] + 1:
            shift = np.maximum(np.abs(columns - x), np.abs(rows + BELL_BASELINE - y))
            answers[code][(shift < LARGE_SHIFT) & (answers[code] == 0)] = NO_EXAMPLE
            answers[code][shift < SMALL_SHIFT] = 1
    return answers


def strip(rng: Random, material: Material, lone: bool = False) -> tuple[Array, Array]:
    """A grey strip with light ink, and the answer for each character at each place."""
    ground = material.background(rng, WIDTH, HEIGHT)
    nothing = np.zeros((len(BELL_CHARACTERS), *PLACES), np.int8)
    roll = rng.random()
    if roll < PHOTO_SHARE:
        paint.clutter(rng, ground, rng.choice((0, 3)))
        return cv2.cvtColor(camera.degrade(rng, ground, 1), cv2.COLOR_BGR2GRAY), nothing
    wrong_size = roll < PHOTO_SHARE + LARGE_SCALE_SHARE
    font = material.fonts.pick(rng)
    block = _block(rng, font, lone)
    matrix = _placement(rng, font, block, rng.choice((0.4, 0.55, 1.9, 2.6)) if wrong_size else 1)
    mask = warp(restyle(block.mask, rng), matrix, (WIDTH, HEIGHT))
    share = rng.choice((0, 0, 0.2, 0.4, 1))
    wall = paint.shaded(rng, mask.shape, paint.random_colour(rng), rng.choice((0, 6, 18)))
    picture = paint.paint(rng, cv2.addWeighted(ground, share, wall, 1 - share, 0), mask, 20)
    grey = cv2.cvtColor(camera.degrade(rng, picture, rng.choice((1, 3))), cv2.COLOR_BGR2GRAY)
    ink = cv2.compare(mask, 100, cv2.CMP_GT)  # type: ignore[call-overload]
    rim = cv2.dilate(ink, np.ones((5, 5), np.uint8)) - ink
    contrast = cv2.mean(grey, ink)[0] - cv2.mean(grey, rim)[0]
    if abs(contrast) < 10:  # it differs in hue alone
        return strip(rng, material, lone)
    return grey if contrast > 0 else 255 - grey, nothing if wrong_size else _answers(block, matrix)


def batches(rng: Random, material: Material) -> Iterator[tuple[Array, ...]]:
    for step in count():
        strips = [strip(rng, material, step < LONE_LETTER_BATCHES) for _ in range(BATCH)]
        yield np.stack([hog_cells(grey) for grey, _ in strips]), np.stack([a for _, a in strips])


def loss(logits: Tensor, answers: Tensor) -> Tensor:
    """Logistic regression. The ink is light, so the detectors of dark ink see only negatives."""
    answers = torch.stack([answers, torch.zeros_like(answers)], 1)
    examples = (answers == 1) | ((answers == 0) & (logits > MINED_ABOVE))
    truth = answers[examples].float()
    total = functional.binary_cross_entropy_with_logits(logits[examples], truth, reduction="sum")
    return total / (truth.sum() + 1)
