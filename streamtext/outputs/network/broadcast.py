"""Republishes the annotated stream to an RTSP or RTMP server."""

import errno
from contextlib import suppress

import av
from av.container import OutputContainer

from streamtext import tls, urls
from streamtext.outputs.files.video import Encoder
from streamtext.outputs.network.sender import Policy, Sender, Unavailable
from streamtext.outputs.output import Output
from streamtext.records import FrameResult, SourceInfo

POLICY = Policy("frame", backlog=8, max_delay=2.0, close_timeout=1.0)
TIMEOUT = "5000000"  # microseconds
MUXERS = {
    "rtsp": ("rtsp", {"rtsp_transport": "tcp", "timeout": TIMEOUT}),
    "rtmp": ("flv", {"rw_timeout": TIMEOUT}),
}


class Broadcast(Output):
    def __init__(self, url: str) -> None:
        self._url = urls.encoded(url)
        self._link: tuple[OutputContainer, Encoder] | None = None
        self._sender = Sender(urls.origin(url), self._send, POLICY, self._finish)

    def begin(self, source: SourceInfo) -> None:
        self._source = source

    def write(self, result: FrameResult) -> None:
        if not result.lost:
            self._sender.offer(result)

    def _send(self, result: FrameResult) -> None:
        try:
            if self._link is None:
                scheme = urls.scheme(self._url)
                muxer, options = MUXERS[scheme.removesuffix("s")]
                trust = {} if scheme == "rtmp" else tls.ffmpeg_options()  # PyAV warns if unused
                container = av.open(self._url, "w", muxer, options | trust)
                self._link = container, Encoder(container, self._source, result)
                # Connects now, or frames that the encoder only buffers would count as delivered.
                container.start_encoding()
            self._link[1].write(result)
        except av.FFmpegError as error:
            self._disconnect()
            refusal = tls.refusal(self._url) if error.errno == errno.EIO else None
            raise Unavailable(refusal or error.strerror) from None  # the full text holds the URL

    def _finish(self) -> None:
        if self._link:
            with suppress(av.FFmpegError):
                self._link[1].flush()
        self._disconnect()

    def _disconnect(self) -> None:
        link, self._link = self._link, None
        if link:
            with suppress(av.FFmpegError):
                link[0].close()

    def close(self) -> None:
        self._sender.close()

    def abort(self) -> None:
        self._sender.abort()
