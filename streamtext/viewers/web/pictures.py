"""Draws frames for one browser, in the view and at the size that it shows them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import cv2

from streamtext.geometry import Array
from streamtext.outputs.pictures import encode
from streamtext.overlay.placement import MIN_FONT_SIZE, Placer, css
from streamtext.records import FrameResult

MAX_PICTURE_WIDTH = 1920
JPEG_QUALITY = 78
MIN_SHOWN_FONT = 12  # CSS pixels

# Takes a view's name, a frame and the smallest font size.
type InnerView = Callable[[str, FrameResult, int], Array]


@dataclass(frozen=True)
class FrameRequest:
    """What a browser asks for. It hears of every camera, but gets frames only from `widths`."""

    view: str | None = None  # None: the overlay without a picture, and no feed
    paused: bool = False
    widths: dict[str, int] = field(default_factory=dict)  # of each picture, in CSS pixels
    density: float = 1.0  # the screen's pixels in a CSS pixel


class Painter:
    def __init__(self, inner_view: InnerView) -> None:
        self._inner_view = inner_view
        self._shown: dict[str, tuple[FrameResult, str | None, float]] = {}
        self._placers: dict[tuple[str, int], Placer] = {}  # by source and width

    def due(self, latest: Iterable[FrameResult], request: FrameRequest) -> list[FrameResult]:
        """The frames that the browser lacks. While it is paused, they are those that it has."""
        due = []
        for result in (result for result in latest if result.source in request.widths):
            shown = self._shown.get(result.source)
            frame = shown[0] if shown and request.paused else result
            if not shown or shown[0] is not frame or shown[1:] != self._style(frame, request):
                due.append(frame)
        return due

    def _style(self, result: FrameResult, request: FrameRequest) -> tuple[str | None, float]:
        return request.view, request.widths[result.source]

    def paint(
        self, results: list[FrameResult], request: FrameRequest
    ) -> tuple[list[Any], list[bytes]]:
        """Each frame's overlay, which the browser draws, and its picture."""
        self._shown = {name: own for name, own in self._shown.items() if name in request.widths}
        self._placers = {key: self._placers.get(key) or Placer() for key in request.widths.items()}
        frames, pictures = [], []
        for result in results:
            self._shown[result.source] = result, *self._style(result, request)
            width = request.widths[result.source]
            min_size = max(math.ceil(MIN_SHOWN_FONT * result.width / width), MIN_FONT_SIZE)
            inner = request.view not in (None, "lines")
            labels = [] if inner else _labels(result, self._placers[result.source, width], min_size)
            size = result.width, result.height
            values = {name: own.text for name, own in result.fields.items()}
            frames.append({"name": result.source, "size": size, "labels": labels, "values": values})
            if request.view:
                image = self._inner_view(request.view, result, min_size) if inner else result.image
                pictures.append(_jpeg(image, min(width * request.density, MAX_PICTURE_WIDTH)))
        return frames, pictures


def _labels(result: FrameResult, placer: Placer, min_size: int) -> list[dict[str, Any]]:
    return [
        {
            "text": label.text,
            "quad": label.outline.tolist(),
            "colour": css(label.colour),
            "box": label.box,
            "size": label.spot and label.spot.size,
        }
        for label in placer.place(result.image, result.words, min_size)
    ]


def _jpeg(image: Array, width: float) -> bytes:
    """Halved while it stays at least this wide, which is fast. The browser does the rest."""
    while image.shape[1] >= 2 * width and len(image) > 1:
        image = cv2.resize(image, None, fx=0.5, fy=0.5)
    return encode(image, ".jpg", JPEG_QUALITY)
