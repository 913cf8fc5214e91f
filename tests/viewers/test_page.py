import http.client
import re
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from streamtext.records import SourceInfo
from streamtext.viewers.monitor import Monitor
from streamtext.viewers.web.access import Access
from streamtext.viewers.web.server import WebServer
from tests.support import picture, result, spawn, word, write_video

MARKUP = "</script><img/src=x/onerror=boom()><!--"


def test_the_live_page_shows_the_picture_the_overlay_and_the_feed(page, tmp_path):
    video = write_video(tmp_path / "a.mp4", [picture("Fire exit")] * 1500)
    with spawn("run", video, "--realtime", "--web", "0") as run:
        try:
            url = re.search(r"http\S+", run.stderr.readline())[0]
            page.goto(url)
            expect(page.locator("svg text")).to_have_text(["Fire exit"], timeout=30_000)
            expect(page.locator(".state")).to_have_text("live")
            assert (
                page.locator("canvas").evaluate(
                    "c => c.getContext('2d').getImageData(2, 2, 1, 1).data[0]"
                )
                > 200
            )
            page.fill("#search", "fir")
            expect(page.locator(".word:visible b")).to_have_text(["Fire"])
            for view in ("Components", "Channels"):
                page.click(f"text={view}")
                page.wait_for_function(
                    "() => document.querySelector('canvas').getContext('2d').getImageData(2, 2, 1, 1).data[0] < "
                    + ("150" if view == "Components" else "20")
                )
            page.click("text=overlay only")
            expect(page.locator("svg text")).to_have_count(1)
            shot = cv2.imdecode(
                np.frombuffer(page.screenshot(omit_background=True), np.uint8), cv2.IMREAD_UNCHANGED
            )
            assert 0.001 < (shot[..., 3] > 0).mean() < 0.2
        finally:
            run.terminate()


@pytest.fixture
def serve():
    started = []

    def start():
        monitor = Monitor()
        started.append(WebServer("0", monitor, lambda _, image: image))
        monitor.begin(SourceInfo("a.mp4", live=True))
        return started[-1], monitor

    yield start
    for server in started:
        server.close()


def status(url, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request("GET", f"{parts.path}?{parts.query}", headers=headers)
    return connection.getresponse().status


def test_markup_stays_text_in_the_live_page(page, serve):
    server, monitor = serve()
    for output in (monitor, server.feed):
        output.write(result(0, word(MARKUP)))
    page.goto(server.url)
    expect(page.locator(".word b")).to_have_text(MARKUP)


def test_other_hosts_and_origins_are_refused(serve):
    url = serve()[0].url
    assert url.startswith("http://127.0.0.1:")
    assert status(url) == status(url, Origin=url.rstrip("/")) == 200
    assert (
        status(url, Host="other.example")
        == status(url + "live", Origin="http://other.example")
        == 403
    )


def test_any_other_address_demands_a_token(serve, monkeypatch):
    token = Access.at("0.0.0.0:80").token
    assert len(token) > 20 and Access.at("[::1]:80").token is None
    monkeypatch.setattr(Access, "at", lambda _: Access("127.0.0.1", 0, token))
    url = serve()[0].url
    bare = url.partition("?")[0]
    assert status(url) == 200
    assert (
        status(bare)
        == status(bare + "live")
        == status(bare + "overlay?token=é".replace("é", "%C3%A9"))
        == 403
    )
