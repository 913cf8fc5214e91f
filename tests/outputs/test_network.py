import base64
import json
import socket
from http.server import BaseHTTPRequestHandler
from itertools import islice

import cv2
import numpy as np
import pytest

import streamtext
from streamtext.outputs.network import sender, webhook
from tests import servers
from tests.support import cli, picture, records, spawn, write_video


def test_a_webhook_gets_each_matching_word_once_even_after_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(sender, "RETRY_DELAY", 0.01)
    video = write_video(
        tmp_path / "a.mp4", [picture(("Fire exit", 160, 50), ("Shop", 160, 140))] * 25
    )
    answers, posts = [503], []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            posts.extend([] if answers else [body | {"login": self.headers["Authorization"]}])
            self.send_response(answers.pop() if answers else 204)
            self.end_headers()

    with servers.http_server(Receiver) as url:
        cli("run", video, "--match", "Fire exit", "-o", url.replace("//", "//me:p@ss@"))
    assert [(post["text"], post["line_text"]) for post in posts] == [
        ("Fire", "Fire exit"),
        ("exit", "Fire exit"),
    ]
    assert posts[0]["login"] == "Basic " + base64.b64encode(b"me:p@ss").decode()
    crop = np.frombuffer(base64.b64decode(posts[0]["crop"].partition(",")[2]), np.uint8)
    assert streamtext.read_crop(cv2.imdecode(crop, cv2.IMREAD_COLOR)).text == "Fire"


def test_a_silent_receiver_stalls_nothing_and_its_path_stays_secret(clip, monkeypatch):
    monkeypatch.setattr(webhook, "TIMEOUT", 1.0)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        run = cli("run", clip, "-o", f"http://127.0.0.1:{silent.getsockname()[1]}/MARK", "-o", "-")
    assert len(records(run.stdout, "frame")) == 50
    assert "not confirmed" in run.stderr and "MARK" not in run.stderr


@pytest.mark.parametrize("scheme", ["rtsp", "rtmp"])
def test_the_annotated_stream_is_republished(rtsp, tmp_path, scheme):
    server = rtsp(rtmp=scheme == "rtmp")
    url = f"{scheme}://127.0.0.1:{server.port if scheme == 'rtsp' else server.rtmp_port}/live/out"
    with spawn("run", write_video(tmp_path / "a.mp4", [picture("EXIT")] * 1000), "-o", url) as run:
        with streamtext.stream(url, wait=True) as results:
            image = list(islice(results, 3))[-1].image
        run.terminate()
    assert np.ptp(image, axis=2).max() > 100  # the overlay's colour
