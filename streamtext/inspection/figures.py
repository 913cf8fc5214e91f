"""What the stages' pictures have in common."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from streamtext import api, geometry
from streamtext.geometry import Array
from streamtext.outputs.pictures import encode
from streamtext.overlay.draw import Overlay
from streamtext.overlay.placement import css
from streamtext.overlay.views import VIEWS
from streamtext.settings import Settings

WIDTH = 12.0  # inches, at 100 pixels each
GOOD, BAD = "#00c853", "#ff3d3d"
LABEL = "label"  # marks the texts that are left out where they would overlap
SCALE = colormaps["RdYlGn"]  # of probabilities
SCALE_KEY = tuple(to_hex(SCALE(share)) for share in (0.0, 0.25, 0.5, 0.75, 1.0))

type Key = Mapping[str, Sequence[str]]  # what each colour, or range of colours, means


class Plate(NamedTuple):
    name: str  # of its file
    title: str
    caption: str
    png: bytes
    key: Key = frozendict()


def panels(shape: tuple[int, ...], rows: int = 1, columns: int = 1) -> tuple[Figure, Any]:
    """A grid of axes, each for a picture of this shape."""
    height = WIDTH / columns * np.clip(shape[0] / shape[1], 0.15, 0.75)
    figure = Figure((WIDTH, rows * (height + 0.4)), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def show(axes: Axes, pixels: Array, title: str = "", dim: bool = False) -> None:
    """`pixels` are BGR or grey, and get the coordinates that quads use."""
    rgb = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.ndim == 3 else cv2.COLOR_GRAY2RGB)
    axes.imshow(rgb // 2 if dim else rgb, extent=(0, rgb.shape[1], len(rgb), 0))
    axes.set(xticks=[], yticks=[], title=title, autoscale_on=False)


def outline(axes: Axes, quads: Array, colour: Any, labels: Sequence[str] = ()) -> None:
    """`colour` is one for all the quads, or one for each. The first labels matter most."""
    axes.add_collection(PolyCollection(list(quads), facecolors="none", edgecolors=colour))
    for quad, label in zip(quads, labels, strict=False):
        x, y = quad[0]
        ground = {"facecolor": "black", "alpha": 0.7, "linewidth": 0, "pad": 1}
        axes.text(x, y, label, color="white", va="bottom", clip_on=True, bbox=ground, gid=LABEL)


def _thin_labels(figure: Figure) -> None:
    if labels := [text for axes in figure.axes for text in axes.texts if text.get_gid() == LABEL]:
        figure.draw_without_rendering()
        boxes = geometry.corners(
            np.array([t.get_window_extent().padded(2).extents for t in labels])
        )
        kept = geometry.suppress(geometry.covers(boxes, boxes) > 0, -np.arange(len(labels)))
        for index in np.setdiff1d(np.arange(len(labels)), kept):
            labels[index].remove()


def png(figure: Figure) -> bytes:
    _thin_labels(figure)
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=100)
    return data.getvalue()


def view_plate(name: str, view: str, picture: Array) -> Plate:
    """One of the live page's views, with the same words and key."""
    title, sentence, colours = VIEWS[view]
    key = {meaning: [css(colour) for colour in own] for meaning, own in colours.items()}
    return Plate(name, title, sentence, encode(picture, ".png"), key)


def lines_plate(name: str, caption: str, image: Array, settings: Settings) -> Plate:
    picture = Overlay().draw(image, api.spot_with(image, settings))
    return view_plate(name, "lines", picture)._replace(caption=caption)
