"""Square pieces of scenes with their words: real, rendered, or rendered onto real."""

import math
import string
from dataclasses import replace
from functools import partial
from random import Random

import cv2
import numpy as np

from streamtext import geometry
from streamtext.evaluate.labels import UNSCORED, Label
from streamtext.geometry import Array
from streamtext.nets.layouts import MAP_HEIGHTS
from streamtext.train.material import Material, Photo, edges, label_quads
from streamtext.train.synth import camera, devices, displays, paint, plates
from streamtext.train.synth.fonts import EM
from streamtext.train.synth.panel import Panel
from streamtext.train.synth.phrases import phrase
from streamtext.train.synth.source_code import statement
from streamtext.train.synth.typeset import Block, Spacing, restyle, typeset
from streamtext.train.synth.typography import set_in_print, typed

SIZE = 256
REAL_SHARE = 0.5
GRAPHICS_SHARE, RECEIPT_SHARE = 0.1, 0.04  # of the real scenes
PANEL_SHARE = 0.15  # of all scenes
SPOKEN_SHARE, STAMP_SHARE, DIGIT_SHARE, CODE_SHARE = 0.28, 0.07, 0.08, 0.08  # of rendered blocks

Scene = tuple[Array, list[Label]]


def text_height(outline: Array) -> float:
    top, bottom = edges(outline[: len(outline) // 2 * 2])
    return float(np.hypot(*(bottom - top).T).mean())


def _log_uniform(rng: Random, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _angle(rng: Random) -> float:
    roll = rng.random()
    if roll < 0.1:
        return rng.choice((-1, 1)) * math.pi / 2 + rng.gauss(0, 0.12)
    return rng.uniform(-0.95, 0.95) if roll < 0.22 else rng.gauss(0, rng.choice((0.01, 0.1)))


def placement(source: Array, target: Array, scale: float, angle: float, skew: Array) -> Array:
    """The 2x3 matrix that skews, turns and scales about `source`, and moves it to `target`."""
    cos, sin = math.cos(angle), math.sin(angle)
    linear = scale * np.array([[cos, -sin], [sin, cos]]) @ skew
    return np.column_stack([linear, target - linear @ source])


def warp(pixels: Array, matrix: Array, size: tuple[int, int], border: float = 0) -> Array:
    """Warps by a matrix in continuous coordinates, averaging where it shrinks."""
    scale = math.sqrt(abs(np.linalg.det(matrix[:, :2])))
    matrix = matrix.copy()
    while scale < 0.6 and min(pixels.shape[:2]) > 3:
        even = pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        matrix[:, :2] *= 2
        scale *= 2
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5
    return cv2.warpAffine(pixels, matrix, size, borderValue=(border,) * 3)


def _real_photo(rng: Random, material: Material) -> Photo:
    roll = rng.random()
    if roll < GRAPHICS_SHARE and material.graphics:
        return rng.choice(material.graphics)
    if roll < GRAPHICS_SHARE + RECEIPT_SHARE and material.receipts:
        # The map is taught words, and a receipt's labels do not say where a line's words are.
        receipt = rng.choice(material.receipts)
        labels = [Label(w.outline, UNSCORED) if " " in w.text else w for w in receipt.labels]
        return replace(receipt, labels=labels)
    return rng.choice(material.photos)


def real_scene(rng: Random, material: Material) -> Scene:
    photo = _real_photo(rng, material)
    words = [word for word in photo.labels if word.scored]
    scale = _log_uniform(rng, 0.6, 1.7)
    if words and rng.random() < 0.75:
        outline = rng.choice(words).outline
        height = max(text_height(outline), 1)
        if rng.random() < 0.4 or not 9 < height * scale < MAP_HEIGHTS[1]:
            scale = min(_log_uniform(rng, 11, MAP_HEIGHTS[1]) / height, 3)
        centre = outline.mean(axis=0) + [rng.uniform(-0.38, 0.38) * SIZE / scale for _ in "xy"]
    else:
        centre = np.array([rng.uniform(0.1, 0.9) * side for side in photo.pixels.shape[1::-1]])
        scale *= rng.choice((0.5, 1, 1))
    skew = np.array([[_log_uniform(rng, 0.8, 1.25), rng.gauss(0, 0.05)], [rng.gauss(0, 0.05), 1]])
    matrix = placement(centre, np.full(2, SIZE / 2), scale, _angle(rng), skew)
    picture = warp(photo.pixels, matrix, (SIZE, SIZE), rng.uniform(0, 255))
    labels = [Label(geometry.transform(w.outline, matrix), w.text) for w in photo.labels]
    near = [w for w in labels if w.outline.max(0).min() > 0 and w.outline.min(0).max() < SIZE]
    return camera.recolour(rng, picture), near


def _random_block(rng: Random, material: Material, height: float) -> Block:
    roll = rng.random()
    if roll < DIGIT_SHARE:
        return typeset([[rng.choice(string.digits)]], material.fonts.pick(rng), Spacing(), 0.5)
    if roll < DIGIT_SHARE + CODE_SHARE and height < 30:
        code = [statement(rng) for _ in range(rng.randint(1, 4))]
        if font := material.fonts.pick_for(rng, "".join(code), lambda font: font.fixed_pitch):
            return typeset([line.split() for line in code], font, Spacing(0, 0.6, 1.4))
    font = material.fonts.pick(rng)
    across = max(1, min(round(80 / height), 4))
    rows = rng.choice((1, 1, 2, 3, across + 1))
    spoken = rng.random() < SPOKEN_SHARE
    counts = [rng.randint(1, across + 1) + 2 * spoken for _ in range(rows)]
    words = iter(phrase(rng, font, sum(counts), spoken))
    lines = [[next(words) for _ in range(count)] for count in counts]
    lines = [set_in_print(rng, font, line, spoken) for line in lines]
    return typeset(lines, font, Spacing.random(rng), margin=rng.uniform(0.25, 0.9))


def add_text(rng: Random, material: Material, scene: Scene, height: float) -> Scene:
    """Adds a block of text, unless it would cover words that are already there."""
    picture, labels = scene
    stamped = 12 < height < 50 and rng.random() < STAMP_SHARE
    block = devices.stamp(rng, material.fonts) if stamped else _random_block(rng, material, height)
    scale = height / (0.8 * EM)
    rows, columns = block.mask.shape
    size = picture.shape[1], picture.shape[0]
    skew = np.array([[rng.choice((1, rng.uniform(0.55, 1.25))), 0], [0, 1.0]])
    if rng.random() < 0.3:
        skew += [[0, rng.gauss(0, 0.1)], [rng.gauss(0, 0.2), 0]]
    target = np.array([rng.uniform(0.1, 0.9) * side for side in size])
    angle = 0 if stamped else _angle(rng)
    matrix = placement(np.array([columns, rows]) / 2, target, scale, angle, skew)
    panel = geometry.transform(geometry.box(0, 0, columns, rows), matrix)
    taken = label_quads(labels)
    if geometry.intersections(panel[None], taken).any():
        return scene
    if not stamped and rng.random() < 0.55:
        cover = np.zeros(picture.shape[:2], np.uint8)
        corners = panel.round().astype(np.int32)
        cv2.fillConvexPoly(cover, corners, (rng.choice((255, 255, 190)),), cv2.LINE_AA)
        fill = paint.shaded(rng, cover.shape, paint.random_colour(rng), rng.choice((0, 12)))
        picture = paint.blend(picture, fill, cover)
        if rng.random() < 0.3:
            cv2.polylines(picture, [corners], True, paint.random_colour(rng), 2, cv2.LINE_AA)
    mask = warp(restyle(block.mask, rng), matrix, size)
    for quad, text in zip(block.quads, block.words, strict=True):
        outline = geometry.transform(geometry.grow(quad, 0.04, 0.04), matrix)
        labels = [*labels, Label(outline, typed(text) if any(map(str.isalnum, text)) else UNSCORED)]
    return (paint.as_a_camera if stamped else paint.paint)(rng, picture, mask, height), labels


def _panel_labels(panel: Panel) -> list[Label]:
    """The line as one word. The rest of the object may hold small print, so it is unscored."""
    left, top, right, bottom = geometry.bounds(panel.outline).tolist()
    _, above, end, below = geometry.bounds(geometry.grow(panel.line, 0.1, 0.1)).tolist()
    rest = (left, top, right, above), (left, below, right, bottom), (end, above, right, below)
    unscored = [Label(geometry.box(*b), UNSCORED) for b in rest if b[2] > b[0] and b[3] > b[1]]
    return [Label(geometry.grow(panel.line, 0.04, 0.04), panel.text), *unscored]


def add_panel(rng: Random, material: Material, scene: Scene) -> Scene:
    """Adds a number plate or a segment display, unless it would cover words."""
    picture, labels = scene
    if rng.random() < 0.6:
        panel = plates.plate(rng, material.fonts, partial(material.background, rng))
    else:
        panel = displays.segment_display(rng, material.fonts)
    size = picture.shape[1], picture.shape[0]
    skew = np.array([[rng.uniform(0.6, 1.1), rng.gauss(0, 0.05)], [rng.gauss(0, 0.1), 1]])
    target = np.array([rng.uniform(0.2, 0.8) * side for side in size])
    scale = _log_uniform(rng, 9, 60) / float(geometry.heights(panel.line))
    matrix = placement(panel.line.mean(axis=0), target, scale, rng.gauss(0, 0.08), skew)
    outline = geometry.transform(geometry.grow(panel.outline, 0.1, 0.1), matrix)
    if geometry.intersections(outline[None], label_quads(labels)).any():
        return scene
    cover = np.zeros(picture.shape[:2], np.uint8)
    cv2.fillConvexPoly(cover, outline.round().astype(np.int32), (255,), cv2.LINE_AA)
    added = [Label(geometry.transform(w.outline, matrix), w.text) for w in _panel_labels(panel)]
    return paint.blend(picture, warp(panel.picture, matrix, size), cover), labels + added


def rendered_scene(rng: Random, material: Material, size: tuple[int, int] = (SIZE, SIZE)) -> Scene:
    picture = material.background(rng, *size)
    if rng.random() < 0.3:
        wall = paint.shaded(rng, picture.shape, paint.random_colour(rng), rng.choice((0, 20)))
        share = rng.choice((0, 0.2))
        picture = cv2.addWeighted(picture, share, wall, 1 - share, 0)
    paint.clutter(rng, picture, rng.choice((0, 0, 2, 6)))
    scene: Scene = picture, []
    for _ in range(rng.choice((0, 1, 2, 2, 3, 4))):
        huge = rng.random() < 0.03
        height = rng.uniform(130, 300) if huge else _log_uniform(rng, 8, MAP_HEIGHTS[1])
        scene = add_text(rng, material, scene, height)
    return scene


def scene_sample(rng: Random, material: Material) -> Scene:
    if rng.random() < REAL_SHARE:
        picture, labels = real_scene(rng, material)
        if rng.random() < 0.15:
            picture, labels = add_text(rng, material, (picture, labels), _log_uniform(rng, 9, 40))
    else:
        picture, labels = rendered_scene(rng, material)
    if rng.random() < PANEL_SHARE:
        picture, labels = add_panel(rng, material, (picture, labels))
    return filmed(rng, (picture, labels))


def filmed(rng: Random, scene: Scene) -> Scene:
    """Degrades a scene no further than its smallest word can bear."""
    picture, labels = scene
    smallest = min((text_height(w.outline) for w in labels if w.scored), default=30)
    return camera.degrade(rng, picture, min(0.13 * smallest, 4)), labels
