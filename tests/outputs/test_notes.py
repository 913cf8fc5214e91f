import re
from datetime import UTC, datetime
from html import escape
from urllib.parse import unquote

import cv2
import pytest
from markdown_it import MarkdownIt

from streamtext.outputs.document.builder import PageBuilder
from streamtext.outputs.document.stills import Stills, StoredResult
from streamtext.outputs.output import Ending
from tests.outputs.screenplay import LECTURE, Cue, paragraph, perform, write
from tests.outputs.scripted import begin, router_for


@pytest.fixture
def notes(tmp_path):
    def text(cues):
        write([tmp_path / "a.txt"], {"a.mp4": cues})
        return (tmp_path / "a.txt").read_text().removeprefix("a.mp4\n=====\n\n").split("\n\n")[:-1]

    return text


def test_a_slide_comes_once_in_full_and_a_footer_only_with_the_first(notes):
    assert notes(LECTURE) == [
        "[00:00:00]\nCell theory",
        "Cells are the unit of life\nEach comes from another",
        "Northfield College",
        "[00:00:06]\nMitochondria",
        "They use sugar to produce energy for the cell.",
    ]


def test_a_clock_does_not_break_up_a_slide(notes):
    ticks = [Cue(f"10:0{i}", i, i + 1, x=500, y=300) for i in range(6)]
    assert "Cells are the unit of life\nEach comes from another" in notes(LECTURE[1:4] + ticks)


def test_columns_come_one_after_another(notes):
    left = paragraph("The old mill stands at the", "foot of the valley.")
    right = paragraph("Guided walks leave from", "the yard.", x=350)
    assert notes(left + right) == [
        "[00:00:00]\nThe old mill stands at the foot of the valley.",
        "Guided walks leave from the yard.",
    ]


def test_a_slide_that_is_shown_again_is_given_in_its_fullest_state(notes):
    items = "First of the three points", "Second point", "Third point"
    showings = [paragraph(*items[:n], start=t, end=t + 2) for n, t in ((2, 0), (3, 4), (3, 8))]
    between = [Cue("Yes.", 2, 4), Cue("Yes.", 6, 8)]
    assert notes([*between, *(cue for cues in showings for cue in cues)]) == [
        "[00:00:02]\nYes.",
        "[00:00:04]\n" + "\n".join(items),
        "[00:00:06]\nYes.",
    ]


def test_a_logo_that_blinks_at_cuts_is_given_once(notes):
    assert notes([Cue("NEWS", t, t + 2) for t in (0, 3, 6)]) == ["[00:00:00]\nNEWS"]


def test_a_ticker_gives_each_headline_once(notes):
    headlines = ["Harbour bridge reopens today", "Frost expected inland tonight"]
    cues = [
        Cue(h, 3 * i, 3 * i + 5, 640, 320, speed=(-180, 0)) for i, h in enumerate(headlines * 2)
    ]
    assert notes(cues) == [f"[00:00:00]\n{headlines[0]}", f"[00:00:03]\n{headlines[1]}"]


def test_rolling_credits_give_their_list(notes):
    starts = {"Direction": 0, "Carl": 0.4, "Cian": 0.8, "Editing": 2, "Mary": 2.4}
    cues = [Cue(text, t, t + 4.5, y=340, speed=(0, -75)) for text, t in starts.items()]
    assert notes(cues) == ["[00:00:00]\nDirection\nCarl\nCian", "[00:00:02]\nEditing\nMary"]


def test_markdown_shows_each_slide_from_the_middle_of_its_fullest_state(tmp_path):
    write([tmp_path / "my notes.md"], {"a.mp4": LECTURE})
    text = (tmp_path / "my notes.md").read_text()
    assert re.findall(r"(?m)^## .*", text) == [
        "## 00:00:00 Cell theory",
        "## 00:00:06 Mitochondria",
    ]
    pictures = [tmp_path / unquote(path) for path in re.findall(r"!\[.*]\((.*)\)", text)]
    first, second = (cv2.imread(path).mean() for path in pictures)
    assert 35 < first < 55 and 70 < second < 110
    assert set(pictures) == set((tmp_path / "my notes-pictures").iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x> &amp; `a`",
        "![a](b) *c* _d_ \\",
        "# a #",
        "1. a",
        "- a",
        "> a",
        "===",
        "a | ~~b~~",
    ],
)
def test_markup_stays_text_in_markdown(tmp_path, text):
    write([tmp_path / "a.md"], {text: paragraph("A", text)})
    html = MarkdownIt().enable(["table", "strikethrough"]).render((tmp_path / "a.md").read_text())
    assert f"<h1>{escape(text)}</h1>" in html and f"<p>A<br />\n{escape(text)}</p>" in html


def test_cameras_pages_reach_the_disk_as_they_end_and_are_sorted_at_last(tmp_path):
    path, epoch = tmp_path / "a.txt", datetime.now(UTC)
    router = router_for(path)
    routes = {name: begin(router, name, live=True) for name in ("door", "gate")}
    for name, route in routes.items():
        for result in perform(LECTURE, name, epoch, seconds=8):
            route.write(result)
        router.flush()
    assert path.read_text().count("Cell theory") == 2 and "Mitochondria" not in path.read_text()
    for route in routes.values():
        route.end(Ending("stopped", lines=result.in_view))
    router.close()
    order = re.findall("door|gate|theory|College|Mito|stopped", path.read_text())
    assert order == [w for name in routes for w in (name, "theory", "College", "Mito", "stopped")]
    assert f"[{epoch.astimezone():%Y-%m-%d %H:%M:%S}]" in path.read_text()


def test_the_text_of_a_lost_worker_is_kept_without_the_picture_that_it_never_sent(tmp_path):
    route = begin(router := router_for(tmp_path / "a.md"))
    for result in perform([Cue("Cell theory", 0, 1)]):
        route.write(StoredResult(**vars(result)))
    route.end(Ending("failed"))
    router.close()
    text = (tmp_path / "a.md").read_text()
    assert "Cell theory" in text and "![" not in text


def test_a_value_that_keeps_changing_gets_close_ups_once_the_budget_is_spent():
    builder = PageBuilder(Stills())
    cues = [Cue(str(i), i / 5, (i + 1) / 5) for i in range(60)]
    pages = [page for result in perform(cues) for page in builder.add(result)] + builder.finish([])
    entries = [entry for page in pages for entry in page.entries]
    assert [entry.line.text for entry in entries] == [cue.text for cue in cues]
    assert 30 <= sum(entry.still.whole for entry in entries) <= 35
