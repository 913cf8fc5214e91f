"""What the stages' pictures have in common."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from streamtext import api
from streamtext.geometry import Array
from streamtext.overlay.draw import Overlay
from streamtext.settings import Settings

WIDTH = 12.0  # inches, at 100 pixels each
GOOD, BAD = "#00c853", "#ff3d3d"


class Plate(NamedTuple):
    name: str  # of its file
    title: str
    caption: str
    png: bytes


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
    """`colour` is one for all the quads, or one for each."""
    axes.add_collection(PolyCollection(list(quads), facecolors="none", edgecolors=colour))
    for quad, label in zip(quads, labels, strict=False):
        x, y = quad[0]
        axes.text(x, y, label, color="white", fontsize=8, va="bottom", clip_on=True)


def png(figure: Figure) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=100)
    return data.getvalue()


def words_png(image: Array, settings: Settings) -> bytes:
    words = api.spot_with(image, settings)
    return cv2.imencode(".png", Overlay().draw(image, words))[1].tobytes()
