"""Servers and cameras for the tests and benchmarks. All listen on 127.0.0.1 only."""

import shutil
import socket
import ssl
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
ENCRYPTION = """
rtspEncryption: optional
rtspsAddress: 127.0.0.1:{rtsps_port}
rtspServerCert: {certificate}
rtspServerKey: {key}
rtmpEncryption: optional
rtmpsAddress: 127.0.0.1:{rtmps_port}
rtmpServerCert: {certificate}
rtmpServerKey: {key}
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


class Certificates:
    """PEM files, each with its private key beside it as a .key file."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self.authority = self._make("authority")
        signer = ["-CA", self.authority, "-CAkey", self.authority.with_suffix(".key")]
        signer += ["-addext", "basicConstraints=CA:FALSE"]
        self.signed = self._make("signed", *signer, "-addext", "subjectAltName=IP:127.0.0.1")
        self.misnamed = self._make("misnamed", *signer, "-addext", "subjectAltName=DNS:a.invalid")
        self.own = self._make("camera.invalid")  # self-signed, as a camera leaves the factory

    def _make(self, name, *options):
        path = self._folder / f"{name}.pem"
        command = ["openssl", "req", "-x509", "-nodes", "-subj", f"/CN={name}", *options]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-out", path, "-keyout", path.with_suffix(".key")]
        subprocess.run(command, check=True, capture_output=True)
        return path


class RtspServer:
    def __init__(self, folder, password=None, rtmp=False, certificate=None):
        self.port, self.rtmp_port = free_port(), free_port()
        self._file = Path(folder) / f"{self.port}.yml"
        text = CONFIGURATION.format(
            port=self.port, rtmp=str(rtmp or bool(certificate)).lower(), rtmp_port=self.rtmp_port
        )
        if certificate:
            self._secure = {"rtsps_port": free_port(), "rtmps_port": free_port()}
            key = certificate.with_suffix(".key")
            text += ENCRYPTION.format(certificate=certificate, key=key, **self._secure)
        self._file.write_text(text + (LOGIN.format(password=password) if password else ""))
        self.start()

    def url(self, path="cam", login=""):
        return f"rtsp://{login}127.0.0.1:{self.port}/{path}"

    def secure_urls(self, path="cam"):
        return [f"{s}://127.0.0.1:{self._secure[f'{s}_port']}/{path}" for s in ("rtsps", "rtmps")]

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
def http_server(handler, certificate=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, certificate.with_suffix(".key"))
        server.socket = context.wrap_socket(server.socket, server_side=True)
    server.handle_error = lambda *_: None  # clients hang up on purpose
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()
