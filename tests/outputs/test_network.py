import base64
import json
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler
from itertools import count, islice, pairwise, takewhile

import cv2
import numpy as np
import pytest

import streamtext
from streamtext.cli.session import Session
from streamtext.errors import SettingsError
from streamtext.outputs.network import broadcast, sender, webhook
from streamtext.outputs.output import Ending
from streamtext.outputs.targets import Target
from streamtext.records import Field
from tests import servers
from tests.outputs.scripted import begin, line, routed, router_for
from tests.support import (
    cli,
    picture,
    records,
    result,
    wait_until,
    word,
    write_picture,
    write_video,
)

FIRST_DELAY = 0.004
WORDS = [f"word{number}" for number in range(9)]


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_DELAY", FIRST_DELAY)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return servers.Certificates(tmp_path_factory.mktemp("certificates"))


@contextmanager
def receiver(answer, certificate=None):
    """`answer` takes a post's text and gives a status, or a status and a Retry-After.

    Yields the URL and the texts that were accepted.
    """
    accepted = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"]
            status, wait = given if isinstance(given := answer(text), tuple) else (given, None)
            accepted.extend([text] * (status < 300))
            self.send_response(status)
            if wait:
                self.send_header("Retry-After", wait)
            self.end_headers()

    with servers.http_server(Receiver, certificate) as url:
        yield url, accepted


@contextmanager
def closed_port():
    """It stays bound, so that nothing else can come to listen on it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def announce(route, texts=WORDS):
    for text in texts:
        route.write(replace(result(0), announced=(line(text),)))


@pytest.mark.parametrize(("by", "texts"), [("line", ["Fire exit"]), ("word", ["Fire", "exit"])])
def test_a_webhook_gets_each_match_once_even_after_a_failure(tmp_path, by, texts):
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
        cli("run", video, "--match", "Fire exit", "--by", by, "-o", url.replace("//", "//me:p@ss@"))
    assert [(post["type"], post["text"]) for post in posts] == [(by, text) for text in texts]
    assert by == "line" or posts[0]["line_text"] == "Fire exit"
    assert posts[0]["login"] == "Basic " + base64.b64encode(b"me:p@ss").decode()
    crop = np.frombuffer(base64.b64decode(posts[0]["crop"].partition(",")[2]), np.uint8)
    assert streamtext.read_crop(cv2.imdecode(crop, cv2.IMREAD_COLOR)).text == texts[0]


def test_a_login_without_a_password_is_sent_with_its_colon():
    logins = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            logins.append(self.headers["Authorization"])
            self.send_response(204)
            self.end_headers()

    with servers.http_server(Receiver) as url, routed(url.replace("//", "//token@")) as route:
        announce(route, ["EXIT"])
    assert logins == ["Basic " + base64.b64encode(b"token:").decode()]


def test_a_line_that_had_not_settled_when_the_run_stopped_is_posted():
    with receiver(lambda _: 204) as (url, accepted):
        route = begin(router := router_for(url))
        route.write(result(0))
        route.end(Ending("stopped", announced=(line("EXIT"),)))
        router.close()
    assert accepted == ["EXIT"]


def test_a_webhook_gets_each_change_of_a_field():
    with receiver(lambda _: 204) as (url, accepted), routed(url) as route:
        for text in ("1", "1", None, "2"):
            field = Field("a", "text", text, text, 0.9, word("").quad)
            route.write(replace(result(0), fields=frozendict(a=field)))
    assert accepted == ["1", None, "2"]


def test_a_silent_receiver_stalls_nothing_and_its_path_stays_secret(clip, monkeypatch):
    monkeypatch.setattr(webhook, "TIMEOUT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        run = cli("run", clip, "-o", f"http://127.0.0.1:{silent.getsockname()[1]}/MARK", "-o", "-")
    assert len(records(run.stdout, "frame")) == 50
    assert "not confirmed" in run.stderr and "MARK" not in run.stderr


def test_a_busy_receiver_gets_every_post_in_order_after_growing_pauses():
    answers, times = [204] * 4 + [429] * 5, []

    def answer(_):
        times.append(time.monotonic())
        return answers.pop(0) if answers else 204

    with receiver(answer) as (url, accepted), routed(url) as route:
        announce(route)
    assert accepted == WORDS
    assert all(b - a >= FIRST_DELAY * 2**i for i, (a, b) in enumerate(pairwise(times[4:10])))


@pytest.mark.parametrize("form", ["seconds", "date", "nonsense"])
def test_retry_after_is_honoured(form, monkeypatch):
    monkeypatch.setattr(sender, "MAX_RETRY_AFTER", 0.1)
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    header, times = {"seconds": "3600", "date": date, "nonsense": "soon"}[form], []

    def answer(_):
        times.append(time.monotonic())
        return (429, header) if len(times) == 1 else 204

    with receiver(answer) as (url, accepted), routed(url) as route:
        announce(route, ["EXIT"])
    assert accepted == ["EXIT"] and times[1] - times[0] >= (
        FIRST_DELAY if form == "nonsense" else 0.1
    )


@pytest.mark.parametrize("status", [400, 500, 503])
def test_a_post_that_is_always_refused_holds_up_no_other_and_is_counted(status, caplog):
    with receiver(lambda text: status if text == WORDS[0] else 204) as (url, accepted):
        with routed(url) as route:
            announce(route)
            wait_until(lambda: len(accepted) == 8)
        assert accepted == WORDS[1:]
    assert caplog.messages[-1] == f"{url}: 1 of 9 posts not confirmed as delivered"


def test_no_post_is_lost_while_a_receiver_fails_on_all_of_them(monkeypatch):
    monkeypatch.setattr(webhook, "POLICY", replace(webhook.POLICY, max_delay=0.001))
    failures = [500] * 30  # enough to set each post aside
    with (
        receiver(lambda _: failures.pop() if failures else 204) as (url, accepted),
        routed(url) as route,
    ):
        announce(route)
    assert sorted(accepted) == WORDS


def test_a_full_backlog_drops_its_oldest_posts_and_counts_them(monkeypatch, caplog):
    monkeypatch.setattr(webhook, "POLICY", replace(webhook.POLICY, backlog=3))
    back = threading.Event()
    with receiver(lambda _: 204 if back.is_set() else 429) as (url, accepted), routed(url) as route:
        announce(route)
        wait_until(lambda: caplog.messages)
        back.set()
    assert accepted[-3:] == WORDS[-3:] and len(accepted) <= 4  # one may have been under way
    assert f"{9 - len(accepted)} of 9 posts" in caplog.messages[-1]


def test_posts_to_a_closed_port_are_counted(monkeypatch, caplog):
    monkeypatch.setattr(webhook, "POLICY", replace(webhook.POLICY, close_timeout=0.1))
    with closed_port() as port, routed(f"http://127.0.0.1:{port}/MARK") as route:
        announce(route)
        wait_until(lambda: "refused" in caplog.text)
    assert "9 of 9 posts" in caplog.messages[-1] and "MARK" not in caplog.text


def test_breaking_off_the_wait_counts_the_posts_that_were_waiting(caplog):
    with receiver(lambda _: (429, "60")) as (url, _):
        router = router_for(url)
        announce(begin(router))
        closing = threading.Thread(target=router.close)
        closing.start()
        router.abort()
        closing.join(30)
    assert not closing.is_alive() and "9 of 9 posts" in caplog.messages[-1]


def test_sigterm_does_not_break_off_the_posts_that_are_waiting(tmp_path, monkeypatch):
    monkeypatch.setattr(sender, "NOTICE_DELAY", 0.1)
    source = write_picture(tmp_path / "a.png", ("Fire exit", 160, 50), ("Shop", 160, 140))

    def answer(text):
        if text == "Fire exit":
            wait_until(lambda: b"waiting; 2 of 2 posts" in sys.stderr.buffer.getvalue())
            signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
            time.sleep(0.1)  # in which a run that gave up would say so
        return 204

    with receiver(answer) as (url, accepted):
        run = cli("run", source, "-o", url)
    assert (accepted, run.exit_code) == (["Fire exit", "Shop"], 130)
    assert run.stderr.count("streamtext:") == 1


@pytest.mark.parametrize("scheme", ["rtsp", "rtmp"])
def test_publishing_to_a_closed_port_never_claims_success(scheme, monkeypatch, caplog):
    monkeypatch.setattr(broadcast, "POLICY", replace(broadcast.POLICY, close_timeout=0.1))
    with closed_port() as port, routed(f"{scheme}://127.0.0.1:{port}/live/MARK") as route:
        for index in range(20):
            route.write(result(index))
        wait_until(lambda: "refused" in caplog.text)
    assert "again" not in caplog.text and "MARK" not in caplog.text
    assert "20 of 20 frames" in caplog.messages[-1]


@pytest.mark.parametrize("url", [" https://", "'https://", "https//", "rtsp:\\\\"])
def test_a_mistyped_url_is_not_taken_for_a_file(url):
    with pytest.raises(SettingsError, match="neither a file nor a URL") as raised:
        Target(f"{url}me:MARK@127.0.0.1/MARK.html")
    assert "MARK" not in str(raised.value)


def test_a_webhook_with_a_trusted_certificate_gets_its_posts(certificates, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))
    with receiver(lambda _: 204, certificates.signed) as (url, accepted), routed(url) as route:
        announce(route)
    assert accepted == WORDS


@pytest.mark.parametrize("certificate", ["own", "misnamed"])
def test_no_receiver_gets_anything_without_a_trusted_certificate(
    certificate, certificates, rtsp, monkeypatch, caplog
):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))
    for module in (webhook, broadcast):
        monkeypatch.setattr(module, "POLICY", replace(module.POLICY, close_timeout=0))
    offered = getattr(certificates, certificate)
    streams = rtsp(certificate=offered).secure_urls("live/MARK")
    with receiver(lambda _: 204, offered) as (url, accepted), routed(url, *streams) as route:
        announce(route, ["EXIT"])
        wait_until(lambda: caplog.text.count("its certificate is not trusted") == 3)
    assert not accepted and caplog.text.count("1 of 1") == 3 and "MARK" not in caplog.text


def is_on_air(server, path):
    with socket.create_connection(("127.0.0.1", server.port)) as link:
        link.sendall(f"DESCRIBE {server.url(path)} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
        return link.recv(4096).startswith(b"RTSP/1.0 200")


@contextmanager
def publishing(url):
    """A live source's frames, at five times their speed."""
    done = threading.Event()

    def publish():
        with routed(url, live=True) as route:
            for index in takewhile(lambda _: not done.wait(0.008), count()):
                route.write(result(index, word("EXIT")))

    with ThreadPoolExecutor() as threads:
        published = threads.submit(publish)
        try:
            yield
        finally:
            done.set()
        published.result()


def shows_the_overlay(url):
    with streamtext.stream(url) as results:
        return np.ptp(list(islice(results, 3))[-1].image, axis=2).max() > 100


@pytest.mark.parametrize("which", [0, 1], ids=["rtsps", "rtmps"])
def test_the_stream_is_published_to_a_server_with_a_trusted_certificate(
    which, certificates, rtsp, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))
    server = rtsp(certificate=certificates.signed)
    with publishing(server.secure_urls("live/a")[which]):
        wait_until(lambda: is_on_air(server, "live/a"))


def test_the_annotated_stream_is_republished_over_rtmp(rtsp, recwarn):
    server = rtsp(rtmp=True)
    with publishing(url := f"rtmp://127.0.0.1:{server.rtmp_port}/live/a"):
        wait_until(lambda: is_on_air(server, "live/a"))
        assert shows_the_overlay(url)
    assert not [warning for warning in recwarn if "options" in str(warning.message)]


def test_a_file_is_republished_over_rtsp_at_its_own_speed(rtsp, tmp_path, monkeypatch):
    monkeypatch.setattr("streamtext.outputs.files.video.KEY_INTERVAL", 0.1)
    server, sessions, start = rtsp(), [], Session.start
    monkeypatch.setattr(Session, "start", lambda self: (sessions.append(self), start(self)))
    video = write_video(tmp_path / "a.mp4", [picture("EXIT")] * 500)

    def watch():
        try:
            wait_until(lambda: is_on_air(server, "live/a"))
            return shows_the_overlay(server.url("live/a"))
        finally:
            sessions[0].stop()

    with ThreadPoolExecutor() as threads:
        began, watched = time.monotonic(), threads.submit(watch)
        run = cli("run", video, "-o", server.url("live/a"), "-o", "-")
    assert watched.result()
    assert records(run.stdout, "frame")[-1]["time"] < time.monotonic() - began
