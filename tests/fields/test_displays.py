"""Fields on rendered frames, with the real reader."""

import csv
from dataclasses import replace
from itertools import groupby, pairwise

import cv2
import numpy as np
import pytest

import streamtext
from streamtext import api, geometry
from streamtext.fields import watcher
from streamtext.fields.motion import BoxTracker
from streamtext.settings import Settings
from streamtext.sources.pictures import picture_frame
from tests.support import cli, picture, records, write_picture, write_video

BOX = "a=70,60,190,76"


def display(text):
    image = picture((text, 160, 96), ("VOLTS", 60, 20), height=36, paper=(170, 190, 175))
    return cv2.rectangle(image, (60, 50), (270, 146), (40, 40, 40), 3)


def shown(frames, kind=":number"):
    """Each text, with the frame on which it came."""
    texts = [r.fields["a"].text for r in streamtext.stream(frames, rate=25, field=BOX + kind)]
    return [(next(run), text) for text, run in groupby(range(len(texts)), texts.__getitem__)]


def test_a_lone_zero_in_a_loose_box_is_read_without_detection(monkeypatch):
    monkeypatch.delattr(api, "build_stages")
    (result,) = streamtext.stream(display("0"), field=BOX + ":number")
    assert (result.fields["a"].value, result.words, result.last) == (0, (), True)


def test_a_field_that_never_reads_is_named_once(caplog):
    list(streamtext.stream([display("12.5")] * 30, rate=2, field=[BOX, "b=200,0,100,40"]))
    (warning,) = caplog.messages
    assert "nothing read in the field b" in warning


def test_a_still_display_is_not_read_again(monkeypatch):
    readings, read_band = [], watcher.read_band
    monkeypatch.setattr(watcher, "read_band", lambda *a: readings.append(1) or read_band(*a))
    assert shown([display("12.5")] * 50) == [(0, "12.5")]
    assert len(readings) <= 2


def test_a_value_that_changes_on_every_frame_is_right_on_each():
    texts = [f"{12.34 + 17.31 * i:.2f}" for i in range(5)]
    assert shown(map(display, texts)) == list(enumerate(texts))


def test_a_blend_among_fast_values_gives_no_other_value():
    frames = list(map(display, ("172", "135", "164", "109", "157")))
    frames.insert(2, np.minimum(frames[1], frames[2]))
    assert [text for _, text in shown(frames)] == ["172", "135", None, "164", "109", "157"]


def test_a_half_switched_or_dark_digit_gives_no_other_value():
    before, after = display("135"), display("164")
    dark = before.copy()
    dark[70:125, 120:146] = before[60, 80]
    frames = [before] * 8 + [dark] * 2 + [before] * 8 + [np.minimum(before, after)] + [after] * 8
    assert [entry for entry in shown(frames) if entry[1]] == [(0, "135"), (19, "164")]
    assert len(shown(frames)) <= 3  # the dark digit is not even a gap


def test_a_dark_sign_is_not_confirmed_by_the_same_value_coming_later():
    negative, positive = display("-16"), display("-16")
    positive[70:125, 120:146] = positive[60, 80]
    frames = [negative] * 8 + [positive] + [negative] * 5 + [positive] * 10
    assert shown(frames) == [(0, "-16"), (14, "16")]


@pytest.mark.parametrize("colour", [(100, 130, 190), (255, 255, 255)], ids=["hand", "glare"])
def test_a_covered_digit_gives_null_for_as_long_as_it_is_covered(colour):
    clear = display("234.5")
    covered = cv2.rectangle(clear.copy(), (90, 66), (130, 192), colour, cv2.FILLED)
    frames = [clear] * 8 + [covered] * 25 + [clear] * 8
    assert shown(frames) == [(0, "234.5"), (8, None), (33, "234.5")]


def test_the_box_follows_a_camera_that_shakes_and_is_nudged():
    def moved(text, x, y):
        return np.roll(display(text), (y, x), (0, 1))

    frames = [moved("-1.52", i % 3, i % 2) for i in range(8)]
    frames += [moved("48.07", 40 + i % 3, 35 - i % 2) for i in range(8)]
    assert shown(frames) == [(0, "-1.52"), (8, "48.07")]


def test_a_new_value_on_a_plain_ground_is_not_taken_for_a_nudge():
    def plain(digits):
        return picture(*((digit, 120 + 30 * i, 96) for i, digit in enumerate(digits)), height=36)

    first, *later = (picture_frame(plain(d), 0, 0.04) for d in (" 523", "8 0 ", "5237"))
    tracker = BoxTracker(geometry.box(100, 70, 230, 122), first)
    for before, frame in pairwise([first, *later]):
        tracker.remember(before, tracker.box)
        assert not tracker.follow(frame)


def test_fields_share_one_search_for_the_camera_s_move_and_an_overlay_stays(monkeypatch):
    def shaken(index):
        scene = np.vstack([display("12.5"), display("48.0"), display("7")])
        scene[:384] = np.roll(scene[:384], (3 * (index % 2), 4 * (index % 3)), (0, 1))
        return scene

    searches, follow = [], BoxTracker.follow
    monkeypatch.setattr(BoxTracker, "follow", lambda *a: searches.append(a[0]) or follow(*a))
    boxes = [f"{name}=70,{60 + 192 * i},190,76:number" for i, name in enumerate("abc")]
    results = list(streamtext.stream(map(shaken, range(12)), field=boxes))
    assert {tuple(f.value for f in r.fields.values()) for r in results} == {(12.5, 48, 7)}
    assert set(searches[3:]) == {searches[0]}  # on the first frame, each has its own


def test_a_blank_display_is_null_and_text_is_found_when_it_comes():
    frames = [display("")] * 10 + [display("Ready")] * 10 + [display("Door open")] * 10
    assert shown(frames, kind="") == [(0, None), (10, "Ready"), (20, "Door open")]


def test_a_live_source_s_fields_become_null_when_it_ends():
    *_, last, lost = streamtext.stream([display("7")] * 8, field=BOX + ":number", realtime=True)
    assert (last.fields["a"].value, lost.fields["a"].value, lost.lost) == (7, None, True)


def test_a_camera_that_is_slower_than_it_states_still_gives_values():
    """An MJPEG camera's frames are said to last 0.04 s, however seldom they come."""
    settings = Settings.of(field=BOX + ":number")
    panel = api.build_panel(settings, settings.field)
    for index, text in enumerate(["12.5"] * 3 + ["48.0"] * 3):
        panel.add(replace(picture_frame(display(text), index, 0.04), time=index / 2))
    panel.finish()
    assert [panel.take()["a"].text for _ in range(6)] == ["12.5"] * 3 + ["48.0"] * 3


def test_a_region_brings_lines_back_beside_the_fields():
    (result,) = streamtext.stream(display("42"), field=BOX + ":number", region="0,0,140,44")
    assert (result.lines, result.fields["a"].value) == (["VOLTS"], 42)


def test_the_terminal_the_log_and_the_table_get_each_change(tmp_path):
    video = write_video(tmp_path / "a.mp4", [display("-1.52")] * 10 + [display("3.00")] * 10)
    given = video, "--field", BOX + ":number"
    assert cli("run", *given).stdout == "00:00:00.000  a = -1.52\n00:00:00.400  a = 3.00\n"
    log = cli("run", *given, "-o", "-", "-o", tmp_path / "a.csv").stdout
    assert records(log, "field")[0] | {"confidence": 0} == {
        **{"type": "field", "source": str(video), "name": "a", "frame": 0, "time": 0},
        **{"text": "-1.52", "value": -1.52, "confidence": 0},
    }
    rows = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    assert rows == ['"source","time","clock","a"', f'"{video}",0.0,,-1.52', f'"{video}",0.4,,3.0']


def test_cameras_with_different_fields_share_a_table(tmp_path):
    write_picture(tmp_path / "scale.png", "125")
    write_picture(tmp_path / "wall.png", "10:30")
    (tmp_path / "a.toml").write_text(
        '[cameras.scale]\nsource = "scale.png"\n'
        'field.kg = { box = [70, 60, 190, 76], kind = "number", decimals = 1 }\n'
        '[cameras.wall]\nsource = "wall.png"\nfield = ["clock=70,60,190,76:time"]\n'
    )
    cli("run", tmp_path / "a.toml", "-o", tmp_path / "a.csv")
    rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert [(row["kg"], row["clock.1"]) for row in rows] == [("12.5", ""), ("", "630")]


def test_a_box_outside_the_picture_is_one_line_and_creates_nothing(tmp_path, clip):
    run = cli("run", clip, "--field", "a=300,10,100,40", "-o", tmp_path / "a.csv")
    assert run.stderr == f"streamtext: {clip}: field 'a' lies outside the 320x192 picture\n"
    assert run.exit_code == 1 and not list(tmp_path.iterdir())
