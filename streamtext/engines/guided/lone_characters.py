"""Finds characters that stand alone, to which the text map gives only a weak peak."""

from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import RIVAL_COVER
from streamtext.engines.guided.strips import TEXT_HEIGHT
from streamtext.engines.guided.text_map import Boxes
from streamtext.engines.guided.windows import LetterWord, classify_chosen, cut_window
from streamtext.engines.zhu.components import Components
from streamtext.geometry import Array
from streamtext.jit import kernel
from streamtext.nets.runtime import Network


class Parameters(NamedTuple):
    """Lengths are in text heights."""

    max_windows: int = 24  # in one picture, which bounds the work
    min_pixels: int = 12  # of a character's height; a smaller blob could be anything
    min_plain: float = 0.55  # the share of one colour around a peak that is worth a window
    margin: float = 0.7  # of a window, around the peak's square
    heights: tuple[float, float] = (0.55, 1.7)  # of a character, against the map's estimate
    max_aspect: float = 1.15  # width over height
    ring: tuple[float, float] = (0.45, 0.2)  # plain background beside it, and above and below
    max_clutter: float = 0.08  # the deviation of that background, as a share of the ink's contrast
    min_probability: float = 0.5
    min_layers: int = 2  # in which it is such a letter


PARAMETERS = Parameters()


def find_lone_characters(
    classifier: Network, image: Array, peaks: Boxes, taken: Array
) -> list[LetterWord]:
    """The clear, isolated letters at the strongest peaks outside the `taken` quads."""
    if not len(peaks.scores):
        return []
    peaks = _strongest(image, peaks, taken)
    windows = [
        cut_window(
            image,
            geometry.grow(square, PARAMETERS.margin, PARAMETERS.margin),
            float(geometry.heights(square)),
        )
        for square in peaks.quads
    ]
    isolated = [_isolated(window.components) for window in windows]
    probabilities = classify_chosen(classifier, windows, isolated)
    found = []
    for window, indices, chances, score in zip(
        windows, isolated, probabilities, peaks.scores, strict=True
    ):
        letter = chances > PARAMETERS.min_probability
        if letter.sum() >= PARAMETERS.min_layers:
            # These are one character in several layers, each a little thicker or thinner.
            quads = window.quads(np.median(window.components.boxes[indices[letter]], axis=0)[None])
            probability, support = chances[letter].mean(), int(letter.sum())
            found.append(LetterWord(quads[0], quads, score, probability, support))
    quads = geometry.as_quads([word.quad for word in found])
    twins = geometry.covers(quads, quads) > RIVAL_COVER
    return [found[i] for i in geometry.suppress(twins, np.array([w.support for w in found]))]


def _strongest(image: Array, peaks: Boxes, taken: Array) -> Boxes:
    """One peak for each place and size, since several scales may see a character."""
    offsets = peaks.quads.mean(axis=1)[:, None] - taken.mean(axis=1)  # (peaks, taken, 2)
    inside = np.ones(offsets.shape[:2], bool)
    for axis in (geometry.along(taken), geometry.down(taken)):
        inside &= np.abs((offsets * axis).sum(axis=2)) < (axis**2).sum(axis=1) / 2
    free = ~inside.any(axis=1) & (geometry.heights(peaks.quads) >= PARAMETERS.min_pixels)
    peaks = peaks.take(free)
    peaks = peaks.take(np.argsort(-peaks.scores)[: 3 * PARAMETERS.max_windows])
    peaks = peaks.take(_plain_shares(image, peaks.quads) > PARAMETERS.min_plain)
    twins = geometry.ious(peaks.quads, peaks.quads) > 0.5
    return peaks.take(geometry.suppress(twins, peaks.scores)[: PARAMETERS.max_windows])


def _plain_shares(image: Array, squares: Array) -> Array:
    """How much of each square's surroundings has one colour. This turns most peaks away cheaply."""
    steps = np.linspace(-0.8, 0.8, 16) * geometry.heights(squares)[:, None]
    places = (squares.mean(axis=1)[:, None] + steps[..., None]).astype(int)
    x, y = places.clip(0, np.subtract(image.shape[1::-1], 1)).transpose(2, 0, 1)
    samples = image[y[:, :, None], x[:, None]].reshape(-1, 256, 3)
    colours = np.ascontiguousarray(samples.transpose(0, 2, 1), np.int16)
    distances = np.abs(colours - np.sort(colours)[..., 128, None]).sum(axis=1)  # from the median
    return (distances <= PARAMETERS.max_clutter * distances.max(axis=1, keepdims=True)).mean(axis=1)


def _isolated(components: Components) -> Array:
    """The indices of the components of a character's size in the middle, on plain background."""
    boxes = components.boxes
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    off_centre = np.abs(boxes[:, :2] + boxes[:, 2:] - components.channels.shape[:0:-1]) / 2
    low, high = np.multiply(PARAMETERS.heights, TEXT_HEIGHT)
    fits = (low < heights) & (heights < high) & (widths < PARAMETERS.max_aspect * heights)
    indices = np.flatnonzero(fits & (off_centre.max(axis=1) < heights / 2))
    if not len(indices):
        return indices
    channel = components.layer_channel[components.layer[indices]]
    means, deviations = _ring_statistics(
        components.channels, channel, boxes[indices], *PARAMETERS.ring
    )
    return indices[deviations < PARAMETERS.max_clutter * np.abs(components.levels[indices] - means)]


@kernel
def _ring_statistics(
    planes: Array, channel: Array, boxes: Array, beside: float, above: float
) -> tuple:
    """The mean and the standard deviation of each box's channel in a ring around it."""
    blur = 2  # pixels beyond a box that its ink may tint
    _, rows, columns = planes.shape
    means, deviations = np.empty(len(boxes)), np.empty(len(boxes))
    for i in range(len(boxes)):
        left, top, right, bottom = boxes[i]
        dx, dy = int(beside * (bottom - top)), int(above * (bottom - top))
        count, total, squares = 1e-6, 0.0, 0.0
        for y in range(max(top - dy, 0), min(bottom + dy, rows)):
            for x in range(max(left - dx, 0), min(right + dx, columns)):
                if not (left - blur <= x < right + blur and top - blur <= y < bottom + blur):
                    level = float(planes[channel[i], y, x])
                    count, total, squares = count + 1, total + level, squares + level * level
        means[i] = total / count
        deviations[i] = max(squares / count - means[i] ** 2, 0.0) ** 0.5
    return means, deviations
