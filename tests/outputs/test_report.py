from playwright.sync_api import expect

from streamtext.outputs.output import Ending
from tests.outputs.scripted import begin, routed, router_for, track
from tests.support import cli, result, word, write_picture

MARKUP = "</script><img/src=x/onerror=boom()><!--"


def test_the_report_lists_and_searches_many_sources(page, clip, tmp_path):
    cli("run", clip, write_picture(tmp_path / "b.png", "Café open"), "-o", tmp_path / "a.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("#count")).to_have_text("3 words in 2 sources")
    expect(page.locator(".word").first).to_contain_text("00:00.0 \u2013 00:02.0")
    assert page.locator(".word img").first.evaluate("image => image.naturalHeight") == 48
    page.locator("canvas").first.click()
    expect(page.locator(".found b")).to_have_text("EXIT")
    page.fill("#search", "cafe")
    expect(page.locator(".word b")).to_have_text(["Café"])
    assert all(url.startswith(("file:", "data:")) for url in requests)


def test_markup_stays_text_in_the_report(page, tmp_path):
    with routed(tmp_path / "a.html", source=MARKUP) as route:
        route.write(result(0, word(MARKUP), ended=(track(MARKUP),), source=MARKUP))
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator(".word b")).to_have_text(MARKUP)
    expect(page.locator("h2")).to_have_text(MARKUP)


def test_the_report_names_the_sources_that_were_not_read_to_their_end(page, tmp_path):
    router = router_for(tmp_path / "a.html")
    for status in ("failed", "complete", "truncated", None):
        route = begin(router, str(status))
        if status != "failed":
            route.write(result(0, word("EXIT"), ended=(track("EXIT"),), source=str(status)))
        if status:
            route.end(Ending(status))
    page.goto((tmp_path / "a.html").as_uri())  # while it is being written
    expect(page.locator(".bar .dim")).to_have_text(
        ["0 words · failed", "1 word", "1 word · truncated", "1 word · unfinished"]
    )
    router.close()
