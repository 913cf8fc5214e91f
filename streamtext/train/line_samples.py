"""Rendered crops of whole lines, some of them cut short or partly covered."""

from collections.abc import Callable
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
from streamtext.train.synth.fonts import Font
from streamtext.train.synth.languages import overaccented_word
from streamtext.train.synth.sentences import sentence
from streamtext.train.synth.source_code import statement
from streamtext.train.synth.typeset import Block, Spacing, restyle, slanted, typeset
from streamtext.train.synth.typography import curled, label_of

MIN_VISIBLE = 0.55  # the share of a letter's width that must show for it to be labelled
CUT_SHARE = 0.1  # of the lines, at each end
COVERED_SHARE = 0.1


def line_length(rng: Random) -> int:
    """In characters, before the last word. Short lines teach as much for less."""
    return rng.choice((rng.randint(3, 16), rng.randint(8, 30), rng.randint(16, 56)))


def visible_text(line: str, spans: Array, hidden: list[tuple[float, float]]) -> str:
    """A line's label. `spans` (characters, 2) has the ends of each character but the spaces.

    Characters that lie mostly within the `hidden` intervals give way to one space.
    """
    lefts, rights = spans.T
    covered = np.zeros(len(spans))
    for start, end in hidden:
        covered += (np.minimum(rights, end) - np.maximum(lefts, start)).clip(0)
    shows = iter((covered <= (1 - MIN_VISIBLE) * (rights - lefts)).tolist())
    return label_of("".join(c if c != " " and next(shows) else " " for c in line))


def _add_neighbours(rng: Random, mask: Array, quad: Array) -> Array:
    """Shifted copies of a line stand for the lines above and below it."""
    for direction in (-1, 1):
        if rng.random() < 0.25:
            drop = direction * rng.uniform(1.02, 1.4) * float(geometry.heights(quad))
            shift = np.array([[1, 0, rng.randint(-150, 150)], [0, 1, round(drop)]], np.float32)
            moved = cv2.warpAffine(mask, shift, mask.shape[::-1], flags=cv2.INTER_NEAREST)
            return cv2.max(mask, moved)
    return mask


def _cover(rng: Random, material: Material, crop: Array, start: float, end: float) -> None:
    """Puts something in front of the columns between two shares of the crop's width."""
    first, last = (round(min(max(x, 0), 1) * crop.shape[1]) for x in (start, end))
    if last > first:
        patch = paint.shaded(rng, (len(crop), last - first), paint.random_colour(rng), 12)
        if rng.random() < 0.6:
            patch = material.background(rng, last - first, len(crop))
        crop[:, first:last] = patch


def _photographed(
    rng: Random, material: Material, line: str, block: Block, min_height: int
) -> Sample | None:
    quad = geometry.box(*geometry.bounds(block.quads.reshape(-1, 2)))
    left, top, right, bottom = geometry.bounds(quad).tolist()
    height = bottom - top
    if not any(map(str.isalnum, line)):
        return None
    mask = restyle(block.mask, rng) if rng.random() < 0.6 else block.mask
    if rng.random() < 0.02:
        devices.add_caret(rng, mask, quad, round(height))
    if rng.random() < 0.03:
        y = round(block.baseline + rng.uniform(3, 7))
        cv2.line(mask, (round(left), y), (round(right), y), (255,), rng.randint(1, 3))
    mask = _add_neighbours(rng, mask, quad)

    # `loosen` is given the upright box, so the crop's ends are known in the mask's columns.
    outer = crops.with_room(rng, quad) if rng.random() < 0.5 else quad
    if rng.random() < 0.15:  # a box that leaves out the accents or the descenders
        outer = geometry.portion(outer, 0, rng.uniform(0, 0.08), 1, rng.uniform(0.9, 1))
    reach = min(2 * height, (right - left) / 3)
    if rng.random() < CUT_SHARE:
        outer[[0, 3], 0] = left + rng.uniform(0.2 * height, reach)
    if rng.random() < CUT_SHARE:
        outer[[1, 2], 0] = right - rng.uniform(0.2 * height, reach)
    if outer[1, 0] - outer[0, 0] < 0.3 * height:
        return None
    outer = crops.loosen(rng, outer, rng.uniform(0.4, 0.9))
    start, end = float(outer[[0, 3], 0].mean()), float(outer[[1, 2], 0].mean())
    hidden = [(-np.inf, start), (end, np.inf)]

    if rng.random() < 0.08:  # as a player fakes italics
        outer = slanted(outer, rng.uniform(0.15, 0.3))
    mask = reader_crop(mask, outer, rng.choice((1, 1, 1, rng.uniform(0.75, 1))))
    crop = crops.painted(rng, material, mask, outlined=rng.random() < 0.2)
    if rng.random() < COVERED_SHARE and end - start > 4 * height:
        middle, half = rng.uniform(start, end), height * rng.uniform(0.3, 1.5)
        near, far = max(middle - half, start), min(middle + half, end)
        hidden.append((near, far))
        _cover(rng, material, crop, *((x - start) / (end - start) for x in (near, far)))
    if rng.random() < 0.02:
        devices.add_pointer(rng, crop)
    crop = crops.film(rng, crop, min_height, rng.choice((1.2, 2, 3)))
    return crops.now_and_then_inverted(rng, crop, visible_text(line, block.letters[:, ::2], hidden))


def _rendered(
    rng: Random, material: Material, line: str, suits: Callable[[Font], bool], min_height: int = 14
) -> Sample | None:
    if not (font := material.fonts.pick_for(rng, line, suits)):
        return None
    if font.fixed_pitch:
        spacing = Spacing(0, font.glyph(" ").advance / font.em)
    else:
        spacing = Spacing.of_prose(rng) if rng.random() < 0.8 else Spacing.random(rng)
    return _photographed(
        rng, material, line, typeset([line.split()], font, spacing, margin=1.0), min_height
    )


def rendered_line(rng: Random, material: Material) -> Sample | None:
    line = sentence(rng, line_length(rng))
    line = curled(rng, line) if rng.random() < 0.3 else line
    any_face = rng.random() < 0.65
    return _rendered(rng, material, line, lambda font: any_face or font.common)


def rendered_accents(rng: Random, material: Material) -> Sample | None:
    cases = (str.upper, str.capitalize, str.capitalize, str)
    line = " ".join(rng.choice(cases)(overaccented_word(rng)) for _ in range(rng.randint(1, 3)))
    return _rendered(rng, material, line, lambda _: True, min_height=24)


def rendered_code(rng: Random, material: Material) -> Sample | None:
    any_face = rng.random() < 0.25
    return _rendered(rng, material, statement(rng), lambda font: any_face or font.fixed_pitch)
