"""Renders scoreboards with lone characters and signs with stacked letters, as labelled photos."""

import math
import string
from collections.abc import Callable
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from streamtext import geometry
from streamtext.evaluate.labels import Label
from streamtext.geometry import Array

SIZE = (1280, 720)
CAPTIONS = ("HOME", "AWAY", "ROUND", "GATE", "LEVEL", "FOULS", "TRACK", "SET", "LANE")
SIGNS = ("HOTEL", "PARKING", "CINEMA", "OPEN", "BAR", "MOTEL", "PIZZA", "LIBRARY", "TAXI")

Font = ImageFont.FreeTypeFont
Piece = tuple[str, float, float, Font]  # a text, and its centre from the middle of the picture
Layout = Callable[[Random, Path], list[list[Piece]]]  # the pieces of each word


def scoreboard(rng: Random, face: Path) -> list[list[Piece]]:
    size = rng.randint(30, 150)
    large, small = Font(face, size), Font(face, max(size * 0.4, 22))
    words = []
    for column, caption in enumerate(rng.sample(CAPTIONS, 3), -1):
        x, value = column * (2 * size + 70), rng.choice(string.digits + "0011ABEK")
        words += [[(caption, x, -0.5 * size - 10, small)], [(value, x, 0.4 * size, large)]]
    return words


def stacked_sign(rng: Random, face: Path) -> list[list[Piece]]:
    code = "".join(rng.choices(string.ascii_uppercase, k=4) + rng.choices(string.digits, k=6))
    text, leading = rng.choice((code, rng.choice(SIGNS))), rng.uniform(0.9, 1.25)
    size = rng.uniform(26, min(600 / len(text) / leading, 110))
    font, middle = Font(face, size), (len(text) - 1) / 2
    return [[(letter, 0, (i - middle) * leading * size, font) for i, letter in enumerate(text)]]


LAYOUTS: dict[str, Layout] = {"lone": scoreboard, "stacked": stacked_sign}


def scene(rng: Random, words: list[list[Piece]], background: Array) -> tuple[Array, list[Label]]:
    """The words on a plain board, which hangs a little askew in front of the background."""
    mask = Image.new("L", SIZE)
    draw, middle, labels = ImageDraw.Draw(mask), np.divide(SIZE, 2), []
    for pieces in words:
        boxes = []
        for text, x, y, font in pieces:
            place = (middle[0] + x, middle[1] + y)
            draw.text(place, text, 255, font, "mm")
            boxes.append(draw.textbbox(place, text, font, "mm"))
        outline = geometry.box(*geometry.bounds(np.reshape(boxes, (-1, 2))))
        labels.append(Label(outline, "".join(piece[0] for piece in pieces)))
    board, margin = np.zeros(SIZE[::-1], np.uint8), rng.randint(20, 50)
    left, top, width, height = cv2.boundingRect(np.asarray(mask))
    corners = (left - margin, top - margin), (left + width + margin, top + height + margin)
    cv2.rectangle(board, *corners, 255, cv2.FILLED)

    turn = cv2.getRotationMatrix2D(tuple(middle), rng.uniform(-4, 4), 1)
    turn[0, 2] += rng.uniform(-150, 150)
    colours = [rng.choices(range(110), k=3), rng.choices(range(170, 256), k=3)]
    rng.shuffle(colours)
    picture = cv2.resize(background, SIZE).astype(np.float32)
    for layer, colour in zip((board, np.asarray(mask)), colours, strict=True):
        alpha = cv2.warpAffine(layer, turn, SIZE)[..., None] / np.float32(255)
        picture += alpha * (np.array(colour, np.float32) - picture)
    blurred = cv2.GaussianBlur(picture.astype(np.uint8), (0, 0), rng.uniform(0.4, math.sqrt(2)))
    return blurred, [Label(geometry.transform(w.outline, turn), w.text) for w in labels]


def write_set(folder: Path, kind: str, faces: list[Path], photos: list[Path], count: int) -> None:
    """The same pictures on every run, with ICDAR labels."""
    folder.mkdir(parents=True)
    rng = Random(kind)
    for i in range(count):
        words = LAYOUTS[kind](rng, rng.choice(faces))
        picture, labels = scene(rng, words, np.asarray(cv2.imread(rng.choice(photos))))
        cv2.imwrite(folder / f"{i}.jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 85))
        rows = [",".join([*(f"{x:.0f}" for x in w.outline.flat), w.text]) for w in labels]
        (folder / f"gt_{i}.txt").write_text("\n".join(rows))
