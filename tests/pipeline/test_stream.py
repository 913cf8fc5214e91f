import random
import time
from dataclasses import replace
from itertools import repeat

import pytest

import streamtext
from streamtext import api
from streamtext.pipeline.area import Area
from streamtext.pipeline.key_frames import KeyFramePicker
from streamtext.sources.pictures import picture_frame
from tests.support import SAMPLES, our_threads, picture, texts, wait_until


def with_finder(monkeypatch, before):
    build = api.build_stages

    def finder(*settings):
        find, read = build(*settings)
        return lambda *given: (before(), find(*given))[1], read

    monkeypatch.setattr(api, "build_stages", finder)


def test_one_worker_and_three_give_the_same_results_whatever_their_delays(monkeypatch):
    alone = list(streamtext.stream(SAMPLES / "street.mp4", workers=1, end=2))
    with_finder(monkeypatch, lambda: time.sleep(random.random() / 4))
    assert list(streamtext.stream(SAMPLES / "street.mp4", workers=3, end=2)) == alone
    assert [result.frame for result in alone] == list(range(60))
    assert {"Market", "CORNER", "BOOKS"} <= {
        text for result in alone for text in texts(result.words)
    }


def test_every_way_out_leaves_no_thread(clip):
    endless = repeat(picture("EXIT"))
    list(streamtext.stream(clip))
    for _ in streamtext.stream(endless):
        break
    wait_until(lambda: not our_threads(), 5)
    for error in (ValueError, KeyboardInterrupt):
        with pytest.raises(error), streamtext.stream(endless) as results:
            for _ in results:
                raise error
    streamtext.stream(clip)  # dropped without being read
    with pytest.raises(streamtext.SourceError):
        streamtext.stream("absent.mp4")
    wait_until(lambda: not our_threads(), 5)


@pytest.mark.parametrize("realtime", [False, True])
def test_a_worker_s_error_reaches_the_caller(clip, monkeypatch, realtime):
    with_finder(monkeypatch, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        list(streamtext.stream(clip, realtime=realtime))
    wait_until(lambda: not our_threads(), 5)


def test_tracks_that_are_open_at_a_break_can_be_collected(clip):
    with streamtext.stream(clip) as results:
        for result in results:
            if result.frame == 5:
                break
    assert [(t.text, t.last_frame) for t in results.unfinished()] == [("EXIT", 5)]


def test_two_streams_count_their_own_ids(clip):
    for one, other in zip(streamtext.stream(clip), streamtext.stream(clip), strict=True):
        assert one == other
        assert one.words[0].track == 1


def test_key_frames_follow_change_and_age():
    def keys(images, area=None):
        picker = KeyFramePicker(area or Area())
        return [
            i for i, image in enumerate(images) if picker.pick(picture_frame(image, i, 1 / 30)).key
        ]

    moving = [picture(("EXIT", 60 + 2 * i, 96)) for i in range(20)]
    assert keys([picture()] * 140) == [0, 40]
    assert keys([picture()] * 50 + [picture("faint", ink=(223, 223, 223))] * 90) == [0, 40, 130]
    assert keys([picture()] * 20 + [picture(("a", 30, 30), height=12)] * 20) == [0, 20]
    assert keys(moving) == [0, 9, 18]
    assert keys(moving, Area(regions=((0, 0, 1, 0.2),))) == [0]


def test_each_frame_of_a_slow_camera_has_its_own_words():
    names = ["ONE", "TWO", "THREE"]
    shown = []

    def snapshots():
        for count, name in enumerate(names, 1):
            yield picture(name)
            wait_until(lambda count=count: len(shown) == count)
            time.sleep(0.25)

    for result in streamtext.stream(snapshots(), realtime=True):
        shown.append([track.text for track in result.ended] if result.lost else result.lines)
    assert shown == [[name] for name in (*names, names[-1])]  # the last only ends what was open


def test_a_new_connection_starts_with_a_key_frame_and_a_cut():
    picker, before = KeyFramePicker(Area()), picture_frame(picture("EXIT"), 0, 0.04)
    after = replace(before, index=1, time=5.0, connection=1)
    assert [picker.pick(frame)[:2] for frame in (before, after)] == [(True, 0), (True, 1)]
