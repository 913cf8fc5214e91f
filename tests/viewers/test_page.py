"""The live page in a real browser. Most tests drive it from scripted results."""

import csv
import re
import signal
from dataclasses import replace

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from streamtext.outputs.output import Ending
from streamtext.records import Field, SourceInfo
from streamtext.viewers.web.server import STATIC
from tests.outputs.scripted import line, play
from tests.support import picture, result, spawn, wait_until, word, write_video

MARKUP = "</script><img/src=x/onerror=boom()><!--"
TOKEN = "a-token-of-enough-letters"

expect.set_options(timeout=30_000)


def listed(page):
    return page.locator(".line:visible b")


def drag(page, start, end):
    """Between two points of the picture, in fractions."""
    x, y, width, height = page.locator(".stage").first.bounding_box().values()
    page.mouse.move(x + start[0] * width, y + start[1] * height)
    page.mouse.down()
    page.mouse.move(x + end[0] * width, y + end[1] * height)
    page.mouse.up()


def expect_grey(page, level):
    page.wait_for_function(
        "level => Math.abs(document.querySelector('canvas')?.getContext('2d').getImageData(2, 2, 1, 1).data[0] - level) < 4",
        arg=level,
    )


def test_boxes_drawn_on_a_running_camera_take_effect_and_a_suspension_shows(page, tmp_path):
    frame = picture(("Fire exit", 160, 50), ("12.5", 160, 140))
    video = write_video(tmp_path / "a.mp4", [frame] * 300, rate=5)
    link = (STATIC / "link.js").read_text().replace("SILENCE = 3000", "SILENCE = 1000")
    page.route("**/link.js", lambda route: route.fulfill(body=link, content_type="text/javascript"))
    with spawn("run", video, "absent.mp4", "--realtime", "--web", "0") as run:
        page.goto(re.search(r"http\S+", run.stderr.readline())[0])
        labels = page.locator(".overlay text")
        expect(labels).to_have_text(["Fire exit", "12.5"])
        expect(page.locator(".problem").last).to_contain_text("absent.mp4: ")
        page.click("#draw")
        drag(page, (0.1, 0.1), (0.9, 0.45))
        expect(labels).to_have_text(["Fire exit"])
        page.click("button[data-kind=field]")
        drag(page, (0.3, 0.6), (0.7, 0.88))
        page.fill("#naming input", "volts")
        page.keyboard.press("Enter")
        expect(page.locator(".reading b")).to_have_text("12.5")
        page.click(".region button")
        expect(labels).to_have_count(0)
        expect(page.locator("#recipe-parts")).to_contain_text("field.volts = { box = [0.")
        run.send_signal(signal.SIGSTOP)
        expect(page.locator(".camera .state")).to_have_text(["Not responding", "Failed"])
        expect(page.locator(".reading b")).not_to_have_text("12.5")
        run.send_signal(signal.SIGCONT)
        expect(page.locator(".reading b")).to_have_text("12.5")
        run.terminate()


def test_the_feed_is_searched_filtered_exported_and_the_same_after_a_reload(page, serve):
    site = serve("a.mp4", "b.mp4")
    site.write(*play([line(MARKUP, 0, 1, 1), line("=Café", 1, 9, 2, (10, 10, 90, 40))], 4))
    site.write(*play([line("Gate", 0, 9)], 2, source="b.mp4"))
    page.goto(site.url)
    expect(listed(page)).to_have_text(["Gate", "=Café", MARKUP])
    page.select_option("#source", "a.mp4")
    page.click("#views >> text=Channels")
    page.reload()
    expect(listed(page)).to_have_text(["=Café", MARKUP])
    expect(page.locator("#views [aria-pressed=true]")).to_have_text("Channels")
    with page.expect_download() as download:
        page.click("#download")
    _, gone, showing = csv.reader(download.value.path().read_text("utf-8-sig").splitlines())
    assert gone == ["a.mp4", MARKUP, "0.9", "0", "0.08", "false"]
    assert showing == ["a.mp4", "'=Café", "0.9", "0.04", "", "true"]
    page.fill("#search", "cafe")
    page.click("#copy")
    page.fill("#search", "nothing like it")
    expect(page.locator("#empty")).to_contain_text("nothing like it")
    page.press("#search", "Control+a")
    page.press("#search", "Control+v")
    expect(page.locator("#search")).to_have_value("=Café")


def test_after_a_restart_with_a_token_new_lines_are_on_top(page, serve, monkeypatch):
    monkeypatch.setenv("STREAMTEXT_TOKEN", TOKEN)
    first = serve()
    first.write(*play([line("Before")], 1))
    page.goto(first.url)
    expect(listed(page)).to_have_text(["Before"])
    first.server.close()
    expect(page.locator(".camera .state")).to_have_text("Disconnected")
    serve(address=first.address).write(*play([line("After")], 1))
    expect(listed(page)).to_have_text(["After", "Before"])
    expect(page.locator(".line .state:visible")).to_have_count(1)


def test_a_pause_keeps_one_frame_for_every_view(page, serve):
    def grey(index, level):
        return replace(result(index), _render=lambda: picture(paper=(level,) * 3))

    site = serve()
    site.write(grey(0, 200))
    page.goto(site.url)
    expect_grey(page, 200)
    page.click("#pause")
    page.click("#views >> text=Components")
    expect_grey(page, 100)
    site.write(grey(1, 40))
    page.click("#views >> text=Lines")
    expect_grey(page, 200)
    page.click("#pause")
    expect_grey(page, 40)


def test_a_box_is_moved_and_one_that_cannot_work_is_refused(page, serve):
    site = serve(exclude="32,48,64,48")
    site.write(result(0))
    page.goto(site.url)
    expect(page.locator(".box")).to_be_visible()
    page.click("#draw")
    page.click("button[data-kind=exclude]")
    drag(page, (0.2, 0.4), (0.7, 0.4))
    (moved,) = wait_until(lambda: site.applied)[-1].exclude
    assert moved == pytest.approx((0.6, 0.25, 0.2, 0.25), abs=0.01)
    page.click("button[data-kind=region]")
    drag(page, (0.65, 0.32), (0.75, 0.45))
    expect(page.locator("#hint")).to_contain_text("leave nothing")
    expect(page.locator(".box")).to_have_count(1)


def test_two_cameras_fit_a_laptop_and_labels_are_legible_on_a_phone(page, serve):
    site = serve("a.mp4", "b.mp4")
    for source in ("a.mp4", "b.mp4"):
        wide = result(0, word("Small", (600, 300, 700, 320)), source=source)
        site.write(replace(wide, width=1280, height=720, _render=lambda: picture(size=(1280, 720))))
    site.monitor.end(SourceInfo("a.mp4"), Ending("complete"))  # or its overlay would go stale
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(site.url)
    expect(page.locator(".camera").last).to_be_in_viewport(ratio=1)
    expect(page.locator(".camera .state").first).to_have_text("Ended")
    page.set_viewport_size({"width": 390, "height": 844})
    page.wait_for_function(
        "() => document.querySelector('.overlay text')?.getAttribute('font-size') * document.querySelector('.stage').clientWidth / 1280 >= 12"
    )
    assert page.locator("header").bounding_box()["height"] < 60
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_pages_for_obs_are_transparent_and_name_what_is_missing(page, serve):
    page.set_viewport_size({"width": 640, "height": 384})
    site = serve()
    volts = Field("volts", "number", "-1.5", -1.5, 0.99, word("").quad, "V")
    site.write(replace(result(0, word("Exit")), duration=120, fields=frozendict(volts=volts)))
    for path, part, text in (("overlay", "text", "Exit"), ("field?name=volts", "#value", "-1.5 V")):
        page.goto(site.url + path)
        expect(page.locator(part)).to_have_text(text)
        shot = np.frombuffer(page.screenshot(omit_background=True), np.uint8)
        assert 0.001 < (cv2.imdecode(shot, cv2.IMREAD_UNCHANGED)[..., 3] > 0).mean() < 0.5
    for path, known in (("overlay?camera=nope", "a.mp4"), ("field?name=nope", "volts")):
        page.goto(site.url + path)
        expect(page.locator("#message")).to_contain_text(re.compile(f"nope.*{known}"))
