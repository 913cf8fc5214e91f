"""Which lines become cues, and how they are put together."""

import re
from dataclasses import replace

import pytest

from tests.outputs.scripted import begin, line, play, routed, router_for
from tests.support import word

TOP, MIDDLE, UPPER, LOWER = ((110, y, 210, y + 16) for y in (8, 90, 146, 166))


def cues(path, results, **settings):
    """Each as its first frame, the first frame without it, and its text."""
    with routed(path, settings=settings) as route:
        for each in results:
            route.write(each)
    found = re.findall(r"(?s)00:00:(\S+) --> 00:00:(\S+)\n(.*?)\n\n", path.read_text("utf-8"))
    return [
        (*(round(float(t.replace(",", ".")) * 25) for t in times), text) for *times, text in found
    ]


@pytest.fixture
def srt(tmp_path):
    return tmp_path / "a.srt"


def test_lines_that_fade_a_frame_or_two_apart_are_one_cue(srt):
    lines = line("Second", 10, 41, 1, LOWER), line("First", 12, 39, 2, UPPER)
    assert cues(srt, play(lines, 50)) == [(10, 40, "First\nSecond")]


def test_a_line_that_stays_while_the_other_changes_is_in_both_cues(srt):
    lines = line("Gate", 0, 39, 1, UPPER), line("12", 0, 19, 2, LOWER), line("13", 20, 39, 3, LOWER)
    assert cues(srt, play(lines, 50)) == [(0, 20, "Gate\n12"), (20, 40, "Gate\n13")]


def test_a_text_that_jumps_a_little_stays_one_cue(srt):
    lines = line("Hello", 0, 19, 1, LOWER), line("Hello", 20, 39, 2, (110, 170, 210, 186))
    assert cues(srt, play(lines, 50)) == [(0, 40, "Hello")]


def test_cues_at_the_top_and_the_bottom_overlap_in_the_order_of_their_starts(srt):
    lines = line("One", 0, 19, 1, LOWER), line("Two", 10, 59, 2, TOP), line("Six", 25, 39, 3, LOWER)
    assert cues(srt, play(lines, 70)) == [(0, 20, "One"), (10, 60, "Two"), (25, 40, "Six")]


def test_a_region_takes_speakers_at_either_side(srt):
    lines = (
        line("- Go?", 0, 19, 1, (200, 146, 300, 162)),
        line("- No.", 0, 19, 2, (9, 166, 99, 182)),
    )
    assert cues(srt, play(lines, 30), region="0,0.7,1,0.3") == [(0, 20, "- Go?\n- No.")]


@pytest.mark.parametrize(("height", "expected"), [(600, [(0, 20, "Stir")]), (192, [])])
def test_only_an_upright_video_has_subtitles_in_its_middle(srt, height, expected):
    caption = line("Stir", 0, 19, box=(110, height / 2, 210, height / 2 + 16))
    assert cues(srt, (replace(each, height=height) for each in play([caption], 30))) == expected


def test_a_watermark_that_drifts_past_is_left_out(srt):
    def drifted(each):
        mark = line("mark", id_=2, box=(90 + each.frame, 146, 190 + each.frame, 162))
        lines = (replace(one, words=mark.words) if one.id == 2 else one for one in each.in_view)
        return replace(each, in_view=tuple(lines))

    lines = line("Hello", 0, 39, 1, LOWER), line("mark", 0, 39, 2, UPPER)
    assert cues(srt, map(drifted, play(lines, 50))) == [(0, 40, "Hello")]


@pytest.mark.parametrize(("side", "expected"), [(60, []), (2, [(0, 20, "45:00")])])
def test_a_scoreboard_is_no_subtitle_but_corner_logos_do_no_harm(srt, side, expected):
    boxes = (side, 166, side + 40, 182), LOWER, (280 - side, 166, 320 - side, 182)
    lines = [line(text, 0, 19, i, boxes[i]) for i, text in enumerate(("HOME", "45:00", "AWAY"))]
    assert cues(srt, play(lines, 30)) == expected


def test_the_second_row_of_a_scoreboard_is_no_subtitle_either(srt):
    boxes = (60, 146, 100, 162), UPPER, (220, 146, 260, 162), LOWER
    texts = "HOME", "45:00", "AWAY", "Second half"
    lines = [line(text, 0, 19, i, boxes[i]) for i, text in enumerate(texts)]
    assert cues(srt, play(lines, 30)) == []


def test_lines_that_are_left_out_but_may_be_subtitles_are_mentioned(srt, caplog):
    aside = replace(line("Who is it?", 0, 19, 2, MIDDLE), words=(word("Who"), word("is")))
    assert cues(srt, play([aside, line("Me.", 0, 19)], 30)) == [(0, 20, "Me.")]
    assert '1 line that may be subtitles, such as "Who is it?"' in caplog.text


def test_a_piece_that_is_never_ended_does_not_keep_a_cue_off_the_disk(srt):
    route = begin(router := router_for(srt))
    for each in play([line("Hello", 0, 19, 1, LOWER)], 150):
        piece = (line("He", 0, each.frame, 2, LOWER),) if each.frame < 10 else ()
        route.write(replace(each, in_view=each.in_view + piece))
    router.flush()
    assert srt.read_text() == "1\n00:00:00,000 --> 00:00:00,800\nHello\n\n"
    router.close()


@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
def test_markup_stays_text_in_subtitles(tmp_path, name):
    ((*_, cue),) = cues(tmp_path / name, play([line("<b>a-->b")], 30))
    assert "<b>" not in cue and "-->" not in cue
    assert cue.replace("\u2060", "").replace("&lt;", "<").replace("&gt;", ">") == "<b>a-->b"
