"""Sets lines of words as a coverage mask, with each word's and letter's box."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.train.synth.fonts import Font


@dataclass(frozen=True)
class Spacing:
    """In ems."""

    letters: float = 0.0
    words: float = 0.3
    lines: float = 1.2
    centred: bool = False

    @classmethod
    def random(cls, rng: Random) -> Spacing:
        letters = rng.uniform(-0.04, 0.07) if rng.random() < 0.87 else rng.uniform(0.08, 0.55)
        words = rng.triangular(0.19, 0.58, 0.26) + max(letters, 0) * 1.6
        return cls(letters, words, rng.uniform(0.92, 1.5), rng.random() < 0.5)

    @classmethod
    def of_prose(cls, rng: Random) -> Spacing:
        return cls(rng.gauss(0, 0.015), rng.uniform(0.2, 0.33), rng.uniform(1.1, 1.5))


@dataclass(frozen=True)
class Block:
    mask: Array  # uint8 coverage
    words: list[str]
    quads: Array  # (words, 4, 2), tight around the ink
    lines: list[int]  # each word's line
    letters: Array  # (characters, 4): left, top, right, bottom
    baseline: float  # of the first line


def typeset(lines: list[list[str]], font: Font, spacing: Spacing, margin: float = 0.6) -> Block:
    """`margin` is the empty border, in ems."""
    placed: list[tuple[Array, int, int]] = []  # ink, x, y
    boxes = []
    gap = max(spacing.words * font.em, font.min_gap)
    for row, words in enumerate(lines):
        advances = [font.glyph(c).advance + spacing.letters * font.em for c in "".join(words)]
        pen = -(sum(advances) + gap * (len(words) - 1)) / 2 if spacing.centred else 0.0
        baseline = round(row * spacing.lines * font.em)
        for word in words:
            first = len(placed)
            for glyph in map(font.glyph, word):
                placed.append((glyph.ink, round(pen) + glyph.left, baseline + glyph.top))
                pen += glyph.advance + spacing.letters * font.em
            pen += gap
            boxes.append(_extent(placed[first:]))
    left, top, right, bottom = _extent(placed)
    border = round(margin * font.em)
    mask = np.zeros((bottom - top + 2 * border, right - left + 2 * border), np.uint8)
    for ink, x, y in placed:
        window = mask[y - top + border :, x - left + border :][: ink.shape[0], : ink.shape[1]]
        np.maximum(window, ink, out=window)
    quads = geometry.as_quads([geometry.box(*extent) for extent in boxes])
    quads += (border - left, border - top)
    rows = [row for row, words in enumerate(lines) for _ in words]
    letters = np.add([_extent([glyph]) for glyph in placed], (border - left, border - top) * 2)
    return Block(mask, [w for words in lines for w in words], quads, rows, letters, border - top)


def _extent(placed: list[tuple[Array, int, int]]) -> tuple[int, int, int, int]:
    return (
        min(x for _, x, _ in placed),
        min(y for _, _, y in placed),
        max(x + ink.shape[1] for ink, x, _ in placed),
        max(y + ink.shape[0] for ink, _, y in placed),
    )


def restyle(mask: Array, rng: Random) -> Array:
    """Now and then makes the letters bolder, hollow, or dotted as on a matrix display."""
    roll = rng.random()
    if roll < 0.10:
        return cv2.dilate(mask, np.ones((rng.randint(1, 3), rng.randint(2, 3)), np.uint8))
    if roll < 0.12:
        return cv2.subtract(cv2.dilate(mask, np.ones((4, 4), np.uint8)), mask)
    if roll < 0.15:
        dotted = cv2.dilate(mask, np.ones((2, 2), np.uint8))
        pitch = rng.randint(3, 4)
        dotted[::pitch] = 0
        dotted[:, ::pitch] = 0
        return dotted
    return mask


def arch(mask: Array, quad: Array, rise: float) -> tuple[Array, Array]:
    """Bends the mask so that the word's ends drop by `rise` of its height; also its new box."""
    left, top, right, bottom = geometry.bounds(quad)
    drop = rise * (bottom - top)
    pad = int(abs(drop)) + 1
    y, x = np.indices((mask.shape[0] + 2 * pad, mask.shape[1]), np.float32)
    half = (right - left) / 2
    across = (x - left - half) / half
    y -= pad + drop * across**2
    x += np.clip(2 * drop / half, -0.6, 0.6) * across * (y - (top + bottom) / 2)
    bent = cv2.remap(mask, x, y, cv2.INTER_LINEAR)
    return bent, geometry.box(left, top + pad + min(drop, 0), right, bottom + pad + max(drop, 0))


def slanted(quad: Array, slope: float) -> Array:
    """A level quad whose crop shows upright letters leaning to the right by this slope."""
    lean = slope * float(geometry.heights(quad)) / 2
    return quad + np.array([[-lean, 0], [-lean, 0], [lean, 0], [lean, 0]], np.float32)
