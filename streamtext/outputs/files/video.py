"""Annotated H.264 video."""

import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, nullcontext
from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.container import OutputContainer

from streamtext.geometry import Array
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.files.soundtrack import Soundtrack
from streamtext.outputs.output import Output
from streamtext.overlay.draw import Overlay
from streamtext.records import FrameResult, SourceInfo
from streamtext.settings import usable_cpus

TIME_BASE = Fraction(1, 90_000)
MAX_SIDE = 16_384  # that x264 takes
BACKLOG = 4  # frames that may wait to be drawn and encoded
KEY_INTERVAL = 2  # seconds
BT601 = 6  # FFmpeg's number for the matrix that OpenCV converts with
# Written in fragments, so that it opens after a crash, and made an ordinary file on closing.
MP4_OPTIONS = {
    "movflags": "hybrid_fragmented+delay_moov",
    "frag_duration": "1000000",
    "flush_packets": "1",
    "use_editlist": "1",
}


def fitted(image: Array, width: int, height: int) -> Array:
    """In a frame of this size: padded by a pixel if it is odd, or else scaled and boxed."""
    rows, columns = image.shape[:2]
    if (columns, rows) == (width, height):
        return image
    if 0 <= width - columns <= 1 and 0 <= height - rows <= 1:
        return cv2.copyMakeBorder(image, 0, height - rows, 0, width - columns, cv2.BORDER_REPLICATE)
    scale = min(width / columns, height / rows)
    columns, rows = max(round(columns * scale), 1), max(round(rows * scale), 1)
    left, top = (width - columns) // 2, (height - rows) // 2
    borders = top, height - rows - top, left, width - columns - left
    return cv2.copyMakeBorder(cv2.resize(image, (columns, rows)), *borders, cv2.BORDER_CONSTANT)


class Encoder:
    """Draws the overlay on results and encodes them into a container, from time 0."""

    def __init__(self, container: OutputContainer, source: SourceInfo, first: FrameResult) -> None:
        self._container, self._overlay = container, Overlay()
        rate = source.rate or Fraction(1)
        options = {
            "preset": "ultrafast",
            "x264-params": "cabac=1:deblock=0,0:8x8dct=1",  # much smaller, and hardly slower
            "crf": "21",
            "bf": "0",
            "g": str(math.ceil(KEY_INTERVAL * rate)),
        }
        if source.live:
            options |= {"x264-params": "cabac=0", "tune": "zerolatency", "crf": "24"}
        self._stream = stream = container.add_stream("libx264", rate, options)
        assert isinstance(stream, av.VideoStream)
        scale = min(MAX_SIDE / max(first.width, first.height), 1)
        width, height = (max(int(side * scale), 1) for side in (first.width, first.height))
        self._size = width + width % 2, height + height % 2
        codec = stream.codec_context
        codec.width, codec.height = self._size
        stream.time_base = codec.time_base = TIME_BASE
        codec.colorspace, codec.thread_count = BT601, usable_cpus()
        self.origin = first.time if source.live else source.start
        self._durations: dict[int | None, int] = {}  # by timestamp; packets come without them
        self._last = -1

    def write(self, result: FrameResult) -> None:
        stream = self._stream
        assert isinstance(stream, av.VideoStream)
        picture = fitted(self._overlay.draw(result.image, result.words), *self._size)
        planes: Array = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        self._last = max(round((result.time - self.origin) / TIME_BASE), self._last + 1)
        frame.pts, frame.time_base = self._last, TIME_BASE
        self._durations[self._last] = round((result.duration or 1) / TIME_BASE)
        self._mux(stream.encode(frame))

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts)
            self._container.mux(packet)

    def flush(self) -> None:
        assert isinstance(self._stream, av.VideoStream)
        self._mux(self._stream.encode(None))


class AnnotatedVideo(Output):
    """It draws and encodes in a thread of its own, beside the tracker's."""

    def __init__(self, file: OutputFile) -> None:
        self._file = file
        self._container: OutputContainer | None = None  # opened at the first frame
        self._encoder: Encoder | None = None
        self._sound: Soundtrack | None = None
        self._last_frame_seen = False
        self._failed = False  # FFmpeg crashes if it is given packets after a failed write
        self._thread = ThreadPoolExecutor(1, "streamtext-encoder")
        self._queued: deque[Future[None]] = deque()

    def begin(self, source: SourceInfo) -> None:
        self._source = source

    def write(self, result: FrameResult) -> None:
        if result.lost:
            return
        source = self._source
        if self._encoder is None:
            self._container = av.open(f"file:{self._file.hand_over()}", "w", "mp4", MP4_OPTIONS)
            self._encoder = Encoder(self._container, source, result)
            if source.path and not source.still and Path(source.path).is_file():
                self._sound = Soundtrack(source.path, self._container, source.start)
        self._queued.append(self._thread.submit(self._encode, self._encoder, result))
        if len(self._queued) > BACKLOG:
            self._queued.popleft().result()

    def _encode(self, encoder: Encoder, result: FrameResult) -> None:
        if self._failed:
            return
        self._failed = True
        encoder.write(result)
        self._last_frame_seen = result.last
        if self._sound:
            self._sound.copy_until(result.time + result.duration - self._source.start)
        self._failed = False

    def close(self) -> None:
        self._thread.shutdown()
        if self._container is None:
            return
        with self._container, closing(self._sound) if self._sound else nullcontext():
            while self._queued:
                self._queued.popleft().result()
            if self._encoder and not self._failed:
                self._encoder.flush()
                if self._sound and self._last_frame_seen:  # sound may outlast the picture
                    self._sound.copy_until(self._source.length or 0)
                if self._sound:
                    self._sound.flush()
