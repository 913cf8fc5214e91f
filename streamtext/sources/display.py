"""Turns decoded video frames into pictures as a player shows them."""

import threading
from collections.abc import Callable

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import VideoReformatter

from streamtext.geometry import Array

PQ = 16  # FFmpeg's number for the SMPTE 2084 transfer curve
BT2020 = 9  # and for the wide primaries
LUMA_FIRST = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray"}
# BT.2020 to BT.709 primaries, for BGR. Applied to coded values, which is near enough to view.
NARROW_GAMUT = np.array([[1.119, -0.101, -0.018], [-0.008, 1.133, -0.125], [-0.073, -0.588, 1.661]])

_local = threading.local()


def _pq_table() -> Array:
    """PQ code values to gamma 2.2, with the reference white of 203 nits near the top."""
    power = (np.arange(256) / 255) ** (1 / 78.84375)
    nits = 1e4 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (
        1 / 0.1593017578
    )
    return (255 * np.tanh(nits / 203) ** (1 / 2.2)).round().astype(np.uint8)


def _convert(frame: av.VideoFrame, form: str) -> Array:
    # A reformatter is costly to set up and cannot be shared between threads.
    reformatter = vars(_local).setdefault(form, VideoReformatter())
    return reformatter.reformat(frame, format=form, threads=1).to_ndarray()


class Display:
    """One stream's rotation, mirroring, pixel aspect and colours, taken from its first frame."""

    def __init__(
        self, first: av.VideoFrame, pixel_aspect: float, max_size: tuple[int, int] | None
    ) -> None:
        self._aspect = pixel_aspect if 0.2 < pixel_aspect < 5 else 1.0
        self._max_size = max_size
        matrix = first.side_data.get("DISPLAYMATRIX")
        # A point (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._mirrored = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        self._tones = _pq_table() if first.color_trc == PQ else None
        self._wide = first.color_primaries == BT2020

    def _shown(self, pixels: Array) -> Array:
        if self._tones is not None:
            pixels = cv2.LUT(pixels, self._tones)
        if self._aspect != 1:
            pixels = cv2.resize(
                pixels, (max(round(pixels.shape[1] * self._aspect), 1), len(pixels))
            )
        if self._transposed:
            pixels = cv2.transpose(pixels)
        across, down = self._mirrored
        if across or down:
            pixels = cv2.flip(pixels, -1 if across and down else int(across))
        if self._max_size:
            height, width = pixels.shape[:2]
            if (scale := min(self._max_size[0] / width, self._max_size[1] / height)) < 1:
                size = max(round(width * scale), 1), max(round(height * scale), 1)
                pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        return np.ascontiguousarray(pixels)

    def grey(self, frame: av.VideoFrame) -> Array:
        if frame.format.name not in LUMA_FIRST or frame.planes[0].line_size < 0:
            return self._shown(_convert(frame, "gray"))
        plane = frame.planes[0]
        rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)
        return self._shown(rows[: frame.height, : frame.width])

    def renderer(self, frame: av.VideoFrame) -> Callable[[], Array]:
        """Converts to BGR each time that it is called: most frames are never seen in colour."""
        lock = threading.Lock()  # converting changes the frame's tags for a moment

        def render() -> Array:
            with lock:
                bgr = self._shown(_convert(frame, "bgr24"))
            return cv2.transform(bgr, NARROW_GAMUT) if self._wide else bgr

        return render


class Deinterlacer:
    """Passes progressive frames through, and weaves out the combing of interlaced ones."""

    def __init__(self) -> None:
        self._graph: Graph | None = None
        self._shape: tuple[int, int, str] | None = None

    def push(self, frame: av.VideoFrame) -> list[av.VideoFrame]:
        shape = frame.width, frame.height, frame.format.name
        ready = self.flush() if shape != self._shape else []
        self._shape = shape
        if self._graph is None:
            if not frame.interlaced_frame:
                return [*ready, frame]
            self._graph = graph = Graph()
            graph.link_nodes(
                graph.add_buffer(
                    width=frame.width,
                    height=frame.height,
                    format=frame.format,
                    time_base=frame.time_base,
                ),
                graph.add("bwdif", "mode=send_frame:deint=interlaced"),
                graph.add("buffersink"),
            ).configure()
        self._graph.vpush(frame)
        return ready + self._pull(self._graph)

    def flush(self) -> list[av.VideoFrame]:
        graph, self._graph = self._graph, None
        if graph is None:
            return []
        graph.vpush(None)
        return self._pull(graph)

    @staticmethod
    def _pull(graph: Graph) -> list[av.VideoFrame]:
        frames = []
        try:
            while True:
                frames.append(graph.vpull())
        except BlockingIOError, EOFError:
            return frames
