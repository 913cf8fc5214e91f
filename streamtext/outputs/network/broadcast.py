"""Republishes the annotated stream to an RTSP or RTMP server."""

from contextlib import suppress

import av
from av.container import OutputContainer

from streamtext import urls
from streamtext.outputs.files.video import Encoder
from streamtext.outputs.network.sender import Sender
from streamtext.outputs.output import Output
from streamtext.records import FrameResult, SourceInfo

BACKLOG = 8  # frames
TIMEOUT = "5000000"  # microseconds
MUXERS = {
    "rtsp": ("rtsp", {"rtsp_transport": "tcp", "timeout": TIMEOUT}),
    "rtmp": ("flv", {"rw_timeout": TIMEOUT}),
}


class Broadcast(Output):
    def __init__(self, url: str) -> None:
        self._url = urls.encoded(url)
        self._link: tuple[OutputContainer, Encoder] | None = None
        self._sender = Sender(urls.origin(url), self._send, BACKLOG, self._hang_up)

    def begin(self, source: SourceInfo) -> None:
        self._source = source

    def write(self, result: FrameResult) -> None:
        self._sender.offer(result)

    def _send(self, result: FrameResult) -> None:
        try:
            if self._link is None:
                muxer, options = MUXERS[urls.scheme(self._url).removesuffix("s")]
                container = av.open(self._url, "w", muxer, options)
                self._link = container, Encoder(container, self._source, result)
            self._link[1].write(result)
        except av.FFmpegError as error:
            self._hang_up()
            raise OSError(error.strerror) from None  # the full text holds the URL

    def _hang_up(self) -> None:
        link, self._link = self._link, None
        if link:
            with suppress(av.FFmpegError):
                link[0].close()

    def close(self) -> None:
        self._sender.close(patience=1.0)
