"""Pictures of the detector's insides, for the window and the web page."""

from typing import NamedTuple

import cv2
import numpy as np

from streamtext.engines.guided import text_map
from streamtext.engines.guided.strips import Strip, cut_strips
from streamtext.engines.zhu import channels
from streamtext.engines.zhu.classify import classify
from streamtext.engines.zhu.partition import HIGH, LOW, channel_cuts
from streamtext.geometry import Array, transform
from streamtext.nets.layouts import Plane, sigmoid
from streamtext.nets.runtime import Runtime
from streamtext.overlay.draw import paste, stroke, tag
from streamtext.overlay.placement import MIN_FONT_SIZE, PALETTE, Colour, font_size
from streamtext.settings import CHANNELS

CLUSTERS = 5
# RGB, like the palette.
LETTER, OTHER, CORE, WHITE = (48, 224, 160), (255, 122, 107), (255, 70, 200), (255, 255, 255)
LAYERS = ((30, 24, 70), (64, 80, 160), (40, 160, 160), (140, 215, 90), (255, 235, 70))
DIM = 0.45  # of the picture's brightness, under what is drawn on it


class View(NamedTuple):
    title: str
    sentence: str
    key: dict[str, tuple[Colour, ...]]  # what each colour, or range of colours, means


VIEWS = {
    "lines": View(
        "Lines",
        "Each line of text that is being followed, and its reading.",
        {"A line and its label share a colour": PALETTE},
    ),
    "map": View(
        "Text map",
        "A small network marks the pixels that lie in the middle of a word, and boxes the words.",
        {"Middle of a word": (CORE,), "Word found": (LETTER,)},
    ),
    "channels": View(
        "Channels",
        "Brightness (Y) and four colour channels are each cut into five layers, "
        "in one of which a letter stands apart from its ground.",
        {"Layers, from low values to high": LAYERS},
    ),
    "components": View(
        "Components",
        "Along each word, the layers' connected shapes are scored from 0 to 99 "
        "on how much they look like a letter.",
        {"A letter": (LETTER,), "Not a letter": (OTHER,)},
    ),
}


def _outline(strip: Strip, index: int) -> list[Array]:
    """A component's contours in the picture."""
    components = strip.components
    left, top, right, bottom = components.boxes[index]
    layer = components.layer[index]
    pixels = components.channels[components.layer_channel[layer], top:bottom, left:right]
    mask = cv2.inRange(pixels, *components.layers[layer, [LOW, HIGH]].tolist())
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    shifted = (contour[:, 0] + (left + 0.5, top + 0.5) for contour in contours)
    return [transform(points, strip.to_picture).astype(np.int32) for points in shifted]


def map_view(image: Array, runtime: Runtime, size: int) -> Array:
    """The highest probability at any scale."""
    core = np.zeros(image.shape[:2], np.float32)
    for planes, _ in text_map.pyramid(runtime("map"), image):
        core = np.maximum(core, cv2.resize(sigmoid(planes[Plane.SCORE]), image.shape[1::-1]))
    core = 0.8 * core**2  # squared, or the coarse scales' low scores would tint everything
    paint = np.full_like(image, CORE[::-1])
    canvas = cv2.blendLinear(paint, cv2.convertScaleAbs(image, alpha=DIM), core, 1 - core)
    for quad in text_map.find_words(runtime("map"), image)[0]:
        stroke(canvas, quad, LETTER[::-1], max(size // 8, 1))
    return canvas


def components_view(image: Array, runtime: Runtime, size: int) -> Array:
    """The likeliest component at each place, with its score where that covers nothing."""
    words = text_map.find_words(runtime("map"), image)[0]
    strips = cut_strips(image, words)
    scores = classify(runtime("components"), [strip.components for strip in strips])
    canvas = cv2.convertScaleAbs(image, alpha=DIM)
    taken = np.zeros(image.shape[:2], np.uint8)
    tags = []
    for strip, probabilities in zip(strips, scores, strict=True):
        boxes = strip.components.boxes
        used = np.zeros(strip.components.channels.shape[2], bool)
        for index in np.argsort(-probabilities):
            left, _, right, _ = boxes[index]
            if used[left:right].mean() < 0.3:
                used[left:right] = True
                colour = (LETTER if probabilities[index] > 0.5 else OTHER)[::-1]
                contours = _outline(strip, index)
                cv2.polylines(canvas, contours, True, colour, max(size // 12, 1), cv2.LINE_AA)
                cv2.fillPoly(taken, contours, (1,))
                score = tag(f"{min(probabilities[index], 0.99) * 100:.0f}", size, colour)
                x, y = np.concatenate(contours).min(axis=0).tolist()
                tags.append((score, max(x, 0), y - len(score) - 2))
    for score, left, top in tags:
        window = taken[top : top + len(score), left : left + score.shape[1]]
        if top >= 0 and window.shape == score.shape[:2] and not window.any():
            window[:] = 1
            paste(canvas, score, left, top)
    return canvas


def channels_view(image: Array, size: int) -> Array:
    """The picture and its five channels, each coloured by its k-means layers."""
    height, width = image.shape[:2]
    tile = max(width // 3, 1), max(height // 3, 1)
    small = cv2.resize(image, tile, interpolation=cv2.INTER_AREA)
    varying = channels.split(small)
    colours = np.array(LAYERS, np.uint8)[:, ::-1]
    canvas = np.zeros_like(image)
    for i, name in enumerate(("picture", *CHANNELS)):
        pixels = small.copy() if i == 0 else np.zeros_like(small)
        if name in varying:
            layers = np.searchsorted(channel_cuts(varying[name], CLUSTERS), np.arange(256)) - 1
            pixels = colours[layers][varying[name]]
        paste(pixels, tag(name, size, WHITE), 4, 4)
        paste(canvas, pixels, i % 3 * tile[0], height // 6 + i // 3 * tile[1])
    return canvas


def inner_view(view: str, image: Array, runtime: Runtime, min_size: int = MIN_FONT_SIZE) -> Array:
    """Any view but the lines. `min_size` is the font's, in pixels."""
    size = font_size(*image.shape[1::-1])
    if view == "channels":
        return channels_view(image, max(size, min_size))
    draw = map_view if view == "map" else components_view
    return draw(image, runtime, max(round(0.6 * size), min_size))
