"""Colours a coverage mask onto a picture: fills, outlines, shadows and glow."""

from random import Random

import cv2
import numpy as np

from streamtext.geometry import Array

Colour = tuple[float, float, float]

BLACK, WHITE = (0.0, 0.0, 0.0), (255.0, 255.0, 255.0)


def luma(colour: Colour) -> float:
    return 0.114 * colour[0] + 0.587 * colour[1] + 0.299 * colour[2]


def random_colour(rng: Random) -> Colour:
    grey = rng.choice((rng.uniform(0, 60), rng.uniform(0, 255), rng.uniform(190, 255)))
    saturation = rng.choice((0.05, 0.15, 0.5, 1.0))
    b, g, r = (grey + saturation * (rng.uniform(0, 255) - grey) for _ in range(3))
    return b, g, r


def contrasting(rng: Random, colour: Colour, least: float) -> Colour:
    while True:
        other = random_colour(rng)
        hue_gap = max(abs(a - b) for a, b in zip(colour, other, strict=True))
        if abs(luma(other) - luma(colour)) + 0.15 * hue_gap >= least:
            return other


def flat(shape: tuple[int, ...], colour: Colour) -> Array:
    picture = np.empty((*shape[:2], 3), np.uint8)
    return cv2.rectangle(picture, (0, 0), (shape[1], shape[0]), colour, cv2.FILLED)


def shaded(rng: Random, shape: tuple[int, ...], colour: Colour, spread: float) -> Array:
    """A colour that drifts smoothly across the picture."""
    knots = [[c + shift for c in colour] for shift in (rng.gauss(0, spread) for _ in range(6))]
    small = np.array(knots).clip(0, 255).astype(np.uint8).reshape(2, 3, 3)
    return cv2.resize(small, (shape[1], shape[0]))


def blend(picture: Array, fill: Array, mask: Array) -> Array:
    alpha = mask.astype(np.float32) * (1 / 255)
    return cv2.blendLinear(fill, picture, alpha, 1 - alpha)


def as_a_camera(rng: Random, picture: Array, mask: Array, height: float) -> Array:
    """A CCTV camera writes each letter in black or in white, by what lies behind it."""
    rows, columns = picture.shape[:2]
    cells = max(round(columns / (0.7 * height)), 1), max(round(rows / (2 * height)), 1)
    grey = cv2.resize(
        cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cells, interpolation=cv2.INTER_AREA
    )
    limits = np.array([rng.uniform(70, 190) for _ in range(grey.size)]).reshape(grey.shape)
    ink: Array = np.where(grey > limits, 0, 255).astype(np.uint8)
    ink = cv2.resize(ink, (columns, rows), interpolation=cv2.INTER_NEAREST)
    return blend(picture, cv2.cvtColor(ink, cv2.COLOR_GRAY2BGR), mask)


def paint(rng: Random, picture: Array, mask: Array, height: float, outlined: bool = False) -> Array:
    """Draws the mask, whose letters are `height` pixels high, in a colour that can be read."""
    if rng.random() < 0.02:
        return as_a_camera(rng, picture, mask, height)
    b, g, r, _ = cv2.mean(picture, mask)
    busy = float(cv2.meanStdDev(picture, mask=mask)[1].mean())
    least = min(rng.choice((28, 50, 80, 100)) + 1.3 * busy, 120)
    colour = contrasting(rng, (b, g, r), least)
    roll = rng.random() * (0.5 if busy > 30 else 1)
    reach = max(round(height * rng.uniform(0.03, 0.1)), 1)
    if outlined or roll < 0.13:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
        if rng.random() < 0.5:  # as subtitles are: the outline alone gives the contrast
            colour = random_colour(rng)
        rim = contrasting(rng, colour, 100)
        picture = blend(picture, flat(mask.shape, rim), cv2.dilate(mask, disc))
    elif roll < 0.25:
        shift = np.array(
            [[1, 0, rng.uniform(-1.3, 1.3) * reach], [0, 1, rng.uniform(-1, 1.5) * reach]]
        )
        shadow = cv2.blur(cv2.warpAffine(mask, shift, mask.shape[::-1]), (reach, reach))
        picture = blend(picture, flat(mask.shape, contrasting(rng, colour, 60)), shadow)
    elif roll < 0.29:
        glow = cv2.blur(mask, (3 * reach + 1, 3 * reach + 1))
        picture = blend(picture, flat(mask.shape, colour), glow)
    elif roll < 0.35:  # raised letters show their sides
        edge = np.zeros((4 * reach + 1, 4 * reach + 1), np.uint8)
        cv2.line(
            edge, (2 * reach,) * 2, (rng.randint(0, 4 * reach), rng.randint(0, 4 * reach)), (1,)
        )
        sides = shaded(rng, mask.shape, contrasting(rng, colour, 45), 10)
        picture = blend(picture, sides, cv2.dilate(mask, edge))
    return blend(picture, shaded(rng, mask.shape, colour, rng.choice((0, 5, 0.25 * least))), mask)


def add_wires(rng: Random, picture: Array) -> None:
    """Thin things in front of the text, such as cables, twigs and scratches."""
    height, width = picture.shape[:2]
    for _ in range(rng.randint(1, 3)):
        top, bottom = (rng.randrange(width), -height), (rng.randrange(width), 2 * height)
        cv2.line(picture, top, bottom, random_colour(rng), 1, cv2.LINE_AA)


def clutter(rng: Random, picture: Array, count: int) -> None:
    """Adds rules, frames, rings and railings: the shapes that look most like letters."""
    height, width = picture.shape[:2]
    for _ in range(count):
        colour, thickness = random_colour(rng), rng.choice((1, 1, 2, 3, 5))
        x, y, size = rng.randrange(width), rng.randrange(height), rng.randint(4, 40)
        roll = rng.random()
        if roll < 0.3:
            end = (rng.randrange(width), y + rng.randint(-size, size))
            cv2.line(picture, (x, y), end, colour, thickness, cv2.LINE_AA)
        elif roll < 0.5:
            cv2.circle(picture, (x, y), size, colour, rng.choice((thickness, -1)), cv2.LINE_AA)
        else:
            across = rng.choice((0, rng.randint(2, size)))
            pitch = across + thickness + rng.randint(2, 12)
            for left in range(x, x + pitch * rng.choice((1, 5, 12)), pitch):
                cv2.rectangle(picture, (left, y), (left + across, y + size), colour, thickness)
