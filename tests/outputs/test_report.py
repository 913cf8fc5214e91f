import threading
from dataclasses import replace
from datetime import datetime
from http.server import BaseHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from streamtext.archive.stamps import stamp
from streamtext.outputs.batch import Batch, Member
from streamtext.outputs.output import Ending
from streamtext.outputs.router import Router
from streamtext.outputs.targets import Target
from streamtext.records import Field, SourceInfo
from streamtext.settings import Settings
from tests import servers
from tests.outputs.screenplay import LECTURE, PHRASES, QUERIES, Cue, perform, write
from tests.outputs.scripted import begin, routed
from tests.support import cli, picture, result, word, write_video

MARKUP = "</script><img/src=x/onerror=boom()><!--"


@pytest.fixture(scope="module")
def tab(browser):
    with browser.new_page() as tab:
        yield tab


@pytest.fixture
def page(tab):
    """The tests share one tab, since a new one takes longer than most of them."""
    errors = []

    def note(error):
        errors.append(error)

    tab.set_viewport_size({"width": 1000, "height": 600})
    tab.on("pageerror", note)
    yield tab
    tab.remove_listener("pageerror", note)
    assert not errors


@pytest.fixture
def report(page, tmp_path):
    def show(sources, **settings):
        write([tmp_path / "a.html"], sources, **settings)
        page.goto((tmp_path / "a.html").as_uri())

    return show


def test_a_hit_opens_the_video_at_its_moment_or_else_the_stored_picture(page, tmp_path):
    frames = [picture()] * 25 + [picture("Fire exit")] * 25
    video = write_video(tmp_path / "my #1 100%.mp4", frames)
    cli("run", video, "-o", tmp_path / "out/a.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "out/a.html").as_uri())
    page.fill("#search", "exit")
    page.click("mark")
    expect(page.locator("video")).to_be_visible()
    assert 1 < page.locator("video").evaluate("video => video.currentTime") < 2
    outline, screen = (page.locator(part).bounding_box() for part in ("polygon", "video"))
    for side, length in (("x", "width"), ("y", "height")):  # the text is centred
        middles = [box[side] + box[length] / 2 for box in (outline, screen)]
        assert abs(middles[0] - middles[1]) < 0.05 * screen[length]
    page.click("#play")
    expect(page.locator("polygon")).to_be_hidden()
    video.unlink()
    page.reload()
    expect(page.locator("#about")).to_contain_text("a stored picture")
    assert page.locator("#screen img").evaluate("image => image.naturalWidth") == 320
    expect(page.locator("polygon")).to_be_visible()
    assert all(url.startswith(("file:", "data:")) for url in requests)


def test_the_report_finds_what_the_archive_does(page, report):
    report({"a.mp4": PHRASES})
    found = page.evaluate(
        """(queries) => queries.map(([query, fuzzy]) => {
            history.replaceState(null, "", "#" + new URLSearchParams({ q: query, ...(fuzzy && { fuzzy }) }));
            dispatchEvent(new Event("popstate"));
            return [query, ...[...document.querySelectorAll("#count, .line:has(mark)")].map((node) => node.textContent)];
        })""",
        [[query, fuzzy] for query, fuzzy, _ in QUERIES],
    )
    assert found == [
        [query, "1 hit in 1 source" if lines else "0 hits in 0 sources", *lines]
        for query, _, lines in QUERIES
    ]
    page.fill("#search", "lodz and strasse")
    expect(page.locator("mark")).to_have_text("Łódź and Straße")


def test_the_document_copies_as_text_and_is_reached_by_timeline_keyboard_and_history(page, report):
    report({"a.mp4": LECTURE})
    copied = page.evaluate(
        """() => {
            getSelection().selectAllChildren(document.querySelector("article").parentNode);
            const text = getSelection().toString();
            getSelection().empty();
            return text;
        }"""
    )
    assert [*filter(None, copied.splitlines())] == [
        *("Cell theory", "Cells are the unit of life", "Each comes from another"),
        *("Northfield College", "Mitochondria", "They use sugar to produce energy for the cell."),
    ]
    timeline = page.get_by_role("slider")
    timeline.click(position={"x": 0.8 * timeline.bounding_box()["width"], "y": 5})
    expect(page.locator(".found h3")).to_have_text("Mitochondria")
    timeline.press("Home")
    timeline.press("Enter")
    expect(page.locator("article:focus h3")).to_have_text("Cell theory")
    page.keyboard.press("Enter")
    expect(page.locator("dialog h2")).to_have_text("Cell theory")
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    page.locator("#search").press_sequentially("zz")
    expect(page.locator("main")).to_contain_text("Nothing matches “zz”")
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    expect(page.locator("#count")).to_have_text("7 lines in 1 source")
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_pictures_past_the_budget_follow_the_text_and_are_shown(
    page, report, tmp_path, monkeypatch
):
    monkeypatch.setattr("streamtext.outputs.files.report.MAX_EARLY_PICTURE_BYTES", 0)
    report({"a.mp4": LECTURE})
    text = (tmp_path / "a.html").read_text()
    assert text.index('"type":"end"') < text.index('id="still-0"')
    expect(page.locator(".thumbnail img").first).to_have_js_property("naturalWidth", 640)


def test_the_first_source_is_shown_and_searched_while_the_rest_is_loading(page, tmp_path):
    write([tmp_path / "a.html"], {"a.mp4": LECTURE, "b.mp4": LECTURE[:2]})
    whole, released = (tmp_path / "a.html").read_bytes(), threading.Event()
    middle = whole.rindex(b"Cell theory")  # within a record of the second source

    class Slow(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(whole[:middle])
            released.wait(60)
            self.wfile.write(whole[middle:])

    with servers.http_server(Slow) as url:
        try:
            page.goto(f"{url}/#q=theory&at=1-0", wait_until="commit")
            expect(page.locator("mark")).to_have_text(["theory"])
            expect(page.locator("#count")).to_have_text("Loading…")
        finally:
            released.set()
        expect(page.locator("#count")).to_have_text("2 hits in 2 sources")
        expect(page.locator("mark")).to_have_count(2)
        expect(page.locator("dialog #about")).to_contain_text("b.mp4")


def test_markup_stays_text_in_the_report_by_word(page, report):
    report({MARKUP: [Cue(f"{MARKUP} twice", 0, 1)]}, by="word")
    expect(page.locator(".line")).to_have_text([MARKUP, "twice"])
    expect(page.locator("summary h2")).to_have_text(MARKUP)


def test_the_report_names_the_sources_that_were_not_read_to_their_end(page, tmp_path):
    names = ["failed", "complete", "truncated", "open", "next"]
    targets, now = [Target(str(tmp_path / "a.html"))], datetime.now()
    batch = Batch([Member(name, name, stamp(name, Settings())) for name in names], targets, now)
    router = Router(targets, [], False, now, batch)
    router.record_failure(SourceInfo("failed"), Settings())
    for name in names[1:-1]:
        route = begin(router, name)
        for frame in perform([Cue("EXIT", 0, 0.5)], name, seconds=2):
            route.write(frame)
        if name != "open":
            route.end(Ending(name))
    page.goto((tmp_path / "a.html").as_uri())  # while it is being written
    expect(page.locator("#problems p")).to_have_text(
        ["Failed: failed", "Truncated: truncated", "Unfinished: open", "Not reached: next"]
    )
    expect(page.locator(".line")).to_have_text(["EXIT"] * 3)
    router.close()


def test_a_field_is_charted_with_a_gap_where_it_cannot_be_read(page, tmp_path):
    with routed(tmp_path / "a.html") as route:
        for i in range(30):
            value = (-1.5, None, 2.5)[i // 10]
            volts = Field("volts", "number", value and str(value), value, 0.9, word("").quad)
            route.write(replace(result(i), fields=frozendict(volts=volts)))
    page.goto((tmp_path / "a.html").as_uri())
    chart = page.get_by_role("slider", name="volts")
    for shown in ("-1.5 at 00:00.0", "unreadable at 00:00.4", "2.5 at 00:00.8"):
        chart.press("ArrowRight")
        expect(page.locator("output")).to_have_text(shown)
    first, gap, last = chart.evaluate(
        """canvas => [0.2, 0.5, 0.9].map((share) => canvas.getContext("2d")
            .getImageData(share * canvas.width, 0, 1, canvas.height).data
            .findIndex((level, i) => i % 4 === 0 && level > 200))"""
    )
    assert first > last > 0 and gap == -1
