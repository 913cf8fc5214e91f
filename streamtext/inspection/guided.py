"""The stages that the default detector adds to Zhu's, for one picture."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
from matplotlib.figure import Figure

from streamtext import api
from streamtext.engines.guided import text_map
from streamtext.geometry import Array
from streamtext.inspection.figures import GOOD, Plate, outline, panels, png, show, words_png
from streamtext.nets.layouts import Plane, sigmoid
from streamtext.nets.runtime import Network
from streamtext.overlay.views import components_view
from streamtext.settings import Settings


def plates(image: Array, settings: Settings) -> Iterator[Plate]:
    settings = replace(settings, detector="guided")
    runtime = api.runtime_for(settings)
    yield Plate(
        "map",
        "Text map",
        "At each scale: the probability of lying in a word's core, and the words decoded from it.",
        png(_map(image, runtime("map"))),
    )
    yield Plate(
        "strips",
        "Components along the map's lines",
        "Zhu's stages run only here. The likeliest component at each place is green for a letter.",
        cv2.imencode(".png", components_view(image, runtime))[1].tobytes(),
    )
    words = words_png(image, settings)
    yield Plate("guided", "Words", "Both halves' candidates, read and verified.", words)


def _map(image: Array, network: Network) -> Figure:
    levels = list(text_map.pyramid(network, image))
    figure, (row,) = panels(image.shape, 1, len(levels))
    for axes, (planes, factors) in zip(row, levels, strict=True):
        show(axes, image, f"Scale {1 / factors[0]:.2f}", dim=True)
        core = sigmoid(planes[Plane.SCORE])
        axes.imshow(core, "autumn", alpha=core, extent=(0, image.shape[1], len(image), 0))
        outline(axes, text_map.decode(planes)[0] * factors, GOOD)
    return figure
