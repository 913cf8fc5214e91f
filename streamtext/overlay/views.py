"""Pictures of the detector's insides, for the window and the web page."""

import cv2
import numpy as np

from streamtext.engines.guided import text_map
from streamtext.engines.guided.strips import Strip, cut_strips
from streamtext.engines.zhu import channels
from streamtext.engines.zhu.classify import classify
from streamtext.engines.zhu.partition import HIGH, LOW, channel_cuts
from streamtext.geometry import Array, transform
from streamtext.nets.runtime import Runtime
from streamtext.overlay.draw import paste, tag
from streamtext.overlay.placement import PALETTE, font_size
from streamtext.settings import CHANNELS

VIEWS = ("words", "components", "channels")
LETTER, OTHER = (160, 224, 48), (107, 122, 255)  # BGR
CLUSTERS = 5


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


def components_view(image: Array, runtime: Runtime) -> Array:
    """The likeliest component at each place: green for a letter, red for anything else."""
    strips = cut_strips(image, text_map.find_words(runtime("map"), image)[0])
    scores = classify(runtime("components"), [strip.components for strip in strips])
    canvas = cv2.convertScaleAbs(image, alpha=0.45)
    size = max(font_size(*image.shape[1::-1]) // 2, 9)
    for strip, probabilities in zip(strips, scores, strict=True):
        boxes = strip.components.boxes
        used = np.zeros(strip.components.channels.shape[2], bool)
        for index in np.argsort(-probabilities):
            left, _, right, _ = boxes[index]
            if used[left:right].mean() < 0.3:
                used[left:right] = True
                colour = LETTER if probabilities[index] > 0.5 else OTHER
                cv2.polylines(canvas, _outline(strip, index), True, colour, 1, cv2.LINE_AA)
                corner, end = strip.quads(boxes[index : index + 1])[0, :2]
                score = tag(f"{min(probabilities[index], 0.99) * 100:.0f}", size, colour)
                if end[0] - corner[0] > 0.7 * score.shape[1]:
                    paste(canvas, score, int(corner[0]), int(corner[1]) - len(score))
    return canvas


def channels_view(image: Array) -> Array:
    """The picture and its five channels, each coloured by its k-means layers."""
    height, width = image.shape[:2]
    tile = max(width // 3, 1), max(height // 3, 1)
    small = cv2.resize(image, tile, interpolation=cv2.INTER_AREA)
    varying = channels.split(small)
    colours = np.array(PALETTE[:CLUSTERS])[:, ::-1] * np.linspace(0.2, 1, CLUSTERS)[:, None]
    canvas = np.zeros_like(image)
    for i, name in enumerate(("picture", *CHANNELS)):
        pixels = small.copy() if i == 0 else np.zeros_like(small)
        if name in varying:
            layers = np.searchsorted(channel_cuts(varying[name], CLUSTERS), np.arange(256)) - 1
            pixels = colours.astype(np.uint8)[layers][varying[name]]
        paste(pixels, tag(name, font_size(width, height), (255, 255, 255)), 4, 4)
        paste(canvas, pixels, i % 3 * tile[0], height // 6 + i // 3 * tile[1])
    return canvas


def inner_view(view: str, image: Array, runtime: Runtime) -> Array:
    return components_view(image, runtime) if view == "components" else channels_view(image)
