"""Servers and cameras for the tests and benchmarks. All listen on 127.0.0.1 only."""

import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from itertools import count
from pathlib import Path

import av

from tests.support import wait_until

MEDIAMTX = shutil.which("mediamtx") or shutil.which(
    Path(__file__).parent.parent / ".tools/mediamtx/bin/mediamtx"
)
CONFIGURATION = """
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: {rtmp}
rtmpAddress: 127.0.0.1:{rtmp_port}
hls: false
webrtc: false
srt: false
paths:
  all_others:
"""
LOGIN = """
authInternalUsers:
- {{user: any, permissions: [{{action: publish}}]}}
- {{user: admin, pass: '{password}', permissions: [{{action: read}}]}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class RtspServer:
    def __init__(self, folder, password=None, rtmp=False):
        self.port, self.rtmp_port = free_port(), free_port()
        self._file = Path(folder) / f"{self.port}.yml"
        text = CONFIGURATION.format(
            port=self.port, rtmp=str(rtmp).lower(), rtmp_port=self.rtmp_port
        )
        self._file.write_text(text + (LOGIN.format(password=password) if password else ""))
        self.start()

    def url(self, path="cam", login=""):
        return f"rtsp://{login}127.0.0.1:{self.port}/{path}"

    def start(self):
        self._process = subprocess.Popen(
            [MEDIAMTX, self._file], stdout=subprocess.DEVNULL, cwd=self._file.parent
        )
        wait_until(lambda: is_listening(self.port))

    def stop(self):
        self._process.kill()
        self._process.wait()


class Camera:
    """Publishes a video over and over, in real time, and reconnects as a camera does."""

    def __init__(self, video, url, speed=1.0):
        self._video, self._url, self._speed = str(video), url, speed
        self.frozen = False
        self.on_air = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        assert self.on_air.wait(20)

    def _run(self):
        with av.open(self._video) as source:
            template = source.streams.video[0]
            packets = [(bytes(p), p.is_keyframe) for p in source.demux(template) if p.size]
            while not self._stopped.wait(0.05):
                with (
                    suppress(av.FFmpegError),
                    av.open(self._url, "w", "rtsp", {"rtsp_transport": "tcp"}) as out,
                ):
                    self._send(
                        out, out.add_stream_from_template(template), packets, template.average_rate
                    )

    def _send(self, out, stream, packets, rate):
        """The video must have no B-frames."""
        began = time.monotonic()
        for index in count():
            if self._stopped.wait(began + index / rate / self._speed - time.monotonic()):
                return
            if not self.frozen:
                data, key = packets[index % len(packets)]
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = stream, 1 / rate, key
                packet.pts = packet.dts = index
                out.mux(packet)
                self.on_air.set()

    def stop(self):
        self._stopped.set()
        self._thread.join()


@contextmanager
def http_server(handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.handle_error = lambda *_: None  # clients hang up on purpose
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()
