"""Outputs with {date} in their names."""

import csv
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import av
import pytest

from streamtext.archive.search import search
from streamtext.outputs.output import Ending
from tests.outputs.scripted import begin, line, play, routed, router_for
from tests.support import records, result


def clock(days):
    return datetime.now(UTC) + timedelta(days)


def spans(path, kind):
    tracks = records(path.read_text(), kind)
    return [(t["text"], t["first_frame"], t["last_frame"], t["start"], t["end"]) for t in tracks]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Midnight is at frame 25. OPEN shows across it, and SALE goes just before it."""
    folder = tmp_path_factory.mktemp("days")
    daily = [folder / f"{{date}}.{suffix}" for suffix in ("jsonl", "csv", "html", "srt", "mp4")]
    lines = line("SALE", 0, 23, 2, (10, 10, 90, 40)), line("OPEN", 5, 39)
    with routed(*daily, folder / "whole.jsonl", live=True) as route:
        results = list(play(lines, 50))
        # SALE is not known to have gone until after midnight.
        late = {"ended": results[24].ended, "ended_lines": results[24].ended_lines}
        results[24] = replace(results[24], ended=(), ended_lines=())
        results[27] = replace(results[27], **late)
        for each in results:
            route.write(replace(each, clock=clock(each.frame // 25)))
    return folder


@pytest.mark.parametrize("kind", ["track", "line"])
def test_each_day_s_log_has_its_own_part_of_each_track_and_line(folder, kind):
    first, second, whole = sorted(folder.glob("*.jsonl"))
    assert spans(first, kind) == [("SALE", 0, 23, 0, 0.96), ("OPEN", 5, 24, 0.2, 1)]
    assert spans(second, kind) == [("OPEN", 25, 39, 1, 1.6)]
    assert spans(whole, kind) == [("SALE", 0, 23, 0, 0.96), ("OPEN", 5, 39, 0.2, 1.6)]
    for text in (first.read_text(), second.read_text()):
        assert [len(records(text, kind)) for kind in ("source", "frame", "end")] == [1, 25, 1]


def test_a_sign_in_view_across_midnight_is_in_both_days_tables_and_reports(folder):
    tables = [path.read_text("utf-8-sig").splitlines() for path in sorted(folder.glob("*.csv"))]
    assert [[row["text"] for row in csv.DictReader(lines)] for lines in tables] == [
        ["SALE", "OPEN"],
        ["OPEN"],
    ]
    assert [path.read_text().count('"text":"OPEN"') for path in folder.glob("*.html")] == [1, 1]


def test_each_day_s_subtitles_line_up_with_its_video(folder):
    assert [path.read_text().split("\n")[1] for path in sorted(folder.glob("*.srt"))] == [
        "00:00:00,200 --> 00:00:01,000",
        "00:00:00,000 --> 00:00:00,600",
    ]
    with av.open(max(folder.glob("*.mp4"))) as video:
        times = [frame.time for frame in video.decode(video=0)]
    assert times == pytest.approx([i / 25 for i in range(25)])


def test_a_piece_that_was_merged_into_another_line_is_not_written_at_midnight(tmp_path):
    with routed(tmp_path / "{date}.jsonl", live=True) as route:
        route.write(replace(result(0, clock=clock(0)), in_view=(line("OP", 0, 0, 2),)))
        whole = (line("OPEN", 200, 200),)
        route.write(replace(result(200, clock=clock(0)), in_view=whole))
        route.write(result(201, clock=clock(1)))
    assert [span[0] for span in spans(min(tmp_path.iterdir()), "line")] == ["OPEN"]


def test_a_sign_that_stays_across_midnight_is_found_in_the_new_day_s_archive_at_once(tmp_path):
    route = begin(router := router_for(tmp_path / "{date}.db"), live=True)
    for each in play([line("OPEN", 0, 99)], 10):
        route.write(replace(each, clock=clock(each.frame // 5)))
    router.flush()
    days = sorted(tmp_path.glob("*.db"))
    assert [[source.hits for source in search(day, "open")] for day in days] == [
        [[(0, "OPEN")]],
        [[(0.2, "OPEN")]],
    ]
    router.close()


def test_cameras_that_pass_midnight_at_different_times_share_the_day_s_file(tmp_path):
    router = router_for(tmp_path / "{date}-{time}.jsonl")
    routes = {name: begin(router, name, live=True) for name in ("door", "gate")}
    for index, days in enumerate((0, 1)):
        for late, (name, route) in enumerate(routes.items()):
            route.write(result(index, clock=clock(days) + timedelta(seconds=late), source=name))
    for route in routes.values():
        route.end(Ending("stopped"))
    router.close()
    ends = [records(path.read_text(), "end") for path in sorted(tmp_path.iterdir())]
    assert [[end["status"] for end in day] for day in ends] == [["complete"] * 2, ["stopped"] * 2]


def test_a_camera_that_first_connects_after_midnight_leaves_yesterday_s_file_alone(tmp_path):
    yesterday = datetime.now() - timedelta(1)
    old = tmp_path / f"{yesterday:%Y-%m-%d}.jsonl"
    old.write_text("kept")
    with routed(tmp_path / "{date}.jsonl", live=True, began=yesterday) as route:
        route.write(result(0, clock=clock(0)))
    assert old.read_text() == "kept"
    assert len(list(tmp_path.iterdir())) == 2
