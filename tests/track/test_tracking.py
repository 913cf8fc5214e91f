import cv2
import numpy as np
import pytest

import streamtext
from streamtext import geometry
from streamtext.geometry import EVERYWHERE, NOWHERE
from streamtext.protocols import Detection
from streamtext.sources.pictures import picture_frame
from streamtext.text.lattice import Option
from streamtext.track.fusion import Fusion
from streamtext.track.tracker import Tracker
from tests.support import picture, reading, spans, tracks, write_video


def sliding(i):
    return picture(("EXIT", 80 + 3 * i, 96))


def seen(i, confidence=0.9, text="EXIT", doubt=None):
    return Detection(
        geometry.box(45 + 3 * i, 83, 115 + 3 * i, 109), reading(text, doubt), confidence
    )


def follow(frames, detections, keep=0):
    tracker, given = Tracker(0.5), []
    for i, image in enumerate(frames):
        tracker.advance(picture_frame(image, i, 0.04))
        if i in detections:
            tracker.observe(detections[i])
        given += tracker.release(keep)
    return [tracked.words for tracked in (*given, *tracker.release(0))]


def test_a_box_is_carried_between_key_frames_l10():
    for i, (word,) in enumerate(follow(map(sliding, range(20)), {0: [seen(0)]})):
        assert word.track == 1
        assert np.array(word.quad) == pytest.approx(seen(i).quad, abs=0.7)


def test_a_late_detection_is_carried_to_the_current_frame():
    tracker, frames = Tracker(0.5), [picture_frame(sliding(i), i, 0.04) for i in range(8)]
    for frame in frames[:-1]:
        tracker.advance(frame)
        list(tracker.release(0, awaited=1))
    tracker.advance(frames[-1])
    tracker.observe_late([seen(1)], frames[1], shot=0)
    ((word,),) = (tracked.words for tracked in tracker.release(0))
    assert np.array(word.quad) == pytest.approx(seen(7).quad, abs=0.7)


def test_a_doubtful_word_has_no_id_until_it_is_seen_again():
    detections = {i: [seen(i, confidence=0.42)] for i in (0, 5, 10)}
    counts = [len(words) for words in follow(map(sliding, range(12)), detections)]
    assert (counts[0], counts[-1]) == (0, 1)
    assert all(follow(map(sliding, range(12)), detections, keep=12))


def test_views_that_are_each_wrong_fuse_into_the_right_word():
    fusion = Fusion()
    fusion.add(seen(0, 0.6, "FXIT", doubt=(0, "E", 0.4)))
    fusion.add(seen(0, 0.6, "EXII", doubt=(3, "T", 0.4)))
    assert fusion.text == "EXIT"


def test_a_word_keeps_its_id_behind_a_passing_bar():
    frames = [
        cv2.rectangle(picture("Harbour"), (9 * i - 90, 0), (9 * i - 50, 192), (70, 60, 50), -1)
        for i in range(45)
    ]
    assert spans(frames) == [("Harbour", 0, 44)]


def test_a_cut_ends_a_track():
    def shot(top):
        image = picture("EXIT")
        image[:60], image[130:] = top, 255 - top
        return [image] * 10

    assert spans(shot(0) + shot(255)) == [("EXIT", 0, 9), ("EXIT", 10, 19)]


def test_times_are_exact_and_the_last_frame_counts_f3(tmp_path):
    frames = [picture(*["Hello"] * (50 <= i < 100), *["End"] * (i == 109)) for i in range(110)]
    hello, end = tracks(write_video(tmp_path / "a.mp4", frames))
    assert (hello.text, hello.start, hello.end) == ("Hello", pytest.approx(2), pytest.approx(4))
    assert (end.text, end.first_frame, end.end) == ("End", 109, pytest.approx(4.4))


def test_a_blink_does_not_split_a_track_f4():
    assert spans([picture(*["Hello"] * (not 12 <= i < 15)) for i in range(30)]) == [
        ("Hello", 0, 29)
    ]


def test_nearly_equal_texts_are_separate_tracks_f5(tmp_path):
    frames = [
        picture(("gate", 110, 96), (number, 175, 96)) for number in ("12", "13") for _ in range(17)
    ]
    assert spans(write_video(tmp_path / "a.mp4", frames)) == [
        ("12", 0, 16),
        ("13", 17, 33),
        ("gate", 0, 33),
    ]


def test_each_second_of_a_clock_is_a_track_f5(tmp_path):
    rng, clock = np.random.default_rng(0), [f"13:25:{second}" for second in (55, 56, 57, 58, 59)]
    frames = [
        picture(t, height=18) + rng.integers(0, 12, (192, 320, 1), np.uint8)
        for t in clock
        for _ in range(12)
    ]
    video = write_video(tmp_path / "a.mp4", frames, rate=12)
    assert spans(video) == [(text, 12 * i, 12 * i + 11) for i, text in enumerate(clock)]


def test_a_short_small_word_in_a_still_1080p_picture_is_found_f6():
    blank, flash = (
        picture(*text, size=(1920, 1080), height=24) for text in ([], [("OK", 1500, 300)])
    )
    assert spans([blank] * 2 + [flash] * 9 + [blank] * 3) == [("OK", 2, 10)]


def test_a_caption_stays_put_over_a_moving_scene():
    scene = cv2.resize(np.random.default_rng(0).integers(0, 110, (12, 40, 3), np.uint8), (640, 192))
    caption = picture("Caption", paper=(0, 0, 0), ink=(255, 255, 255))
    results = list(
        streamtext.stream(np.maximum(scene[:, 4 * i : 4 * i + 320], caption) for i in range(25))
    )
    assert {(word.text, word.track) for r in results for word in r.words} == {("Caption", 1)}
    assert np.ptp([r.words[0].quad[0] for r in results], axis=0).max() < 4


def test_a_new_line_of_like_words_starts_on_its_own_first_frame():
    lines = ("be there the leaves", "traffic be holds", "from gate there")
    frames = [picture(line, height=26) for line in lines for _ in range(20)]
    shown = [result.lines for result in streamtext.stream(frames, rate=10)]
    assert shown == [[line] for line in lines for _ in range(20)]


def test_a_doubtful_reading_of_a_changed_digit_does_not_keep_the_old_text():
    frames = [picture("10:56" if i < 4 else "10:57") for i in range(12)]
    views = {0: ("10:56", 0.9), 4: ("410:57", 0.2), 8: ("10:57", 0.7)}
    quad = geometry.box(116, 83, 204, 109)
    given = follow(frames, {i: [Detection(quad, reading(t), c)] for i, (t, c) in views.items()}, 12)
    assert [word.text for (word,) in given] == ["10:56"] * 4 + ["10:57"] * 8


@pytest.mark.parametrize(("rest", "final"), [([], "5550142"), (["1"], "15550142")])
def test_views_one_letter_shorter_correct_a_track_unless_they_only_split_it(rest, final):
    first = Detection(geometry.box(80, 83, 240, 109), reading("15550142"), 0.8)
    later = [Detection(geometry.box(100, 83, 240, 109), reading("5550142"), 0.9)]
    later += [Detection(geometry.box(80, 83, 98, 109), reading(text), 0.9) for text in rest]
    given = follow([picture("15550142")] * 4, {0: [first], 1: later, 2: later, 3: later}, keep=4)
    assert [(word.track, word.text) for word in given[-1]] == [(1, final)]


def test_a_word_found_after_a_glimpse_keeps_that_view_on_still_frames():
    covered = cv2.rectangle(picture("Harbour"), (170, 0), (260, 192), (70, 60, 50), -1)
    found = [Detection(geometry.box(98, 83, 222, 109), reading("Harbour"), 0.9)]
    tracker = Tracker(0.5)
    for i, image in enumerate([picture("Harbour"), covered, covered, covered]):
        tracker.advance(picture_frame(image, i, 0.04), changes=EVERYWHERE if i < 2 else NOWHERE)
        if i < 2:
            tracker.observe(found)
    assert not any(held.glimpses for held in tracker._held)
    assert [len(tracked.words) for tracked in tracker.release(0)] == [1] * 4


def test_a_reading_that_a_word_at_rest_keeps_replaces_the_old_one():
    quad = geometry.box(100, 83, 220, 109)
    views = {i: [Detection(quad, reading("importl"), 0.95)] for i in range(9)}
    views |= {i: [Detection(quad, reading("import"), 0.85)] for i in (10, 44)}
    given = follow([picture("import")] * 46, views)
    assert [[word.text for word in given[i]] for i in (9, 45)] == [["importl"], ["import"]]


@pytest.mark.parametrize("texts", [("No!", "No?"), ("2.50", "25.0")])
def test_punctuation_that_changes_the_meaning_starts_a_new_track(texts):
    frames = [picture(text) for text in texts for _ in range(15)]
    assert spans(frames) == [(texts[0], 0, 14), (texts[1], 15, 29)]


def test_a_word_that_comes_back_with_other_punctuation_is_a_new_track():
    quad = geometry.box(130, 83, 190, 109)
    views = {0: [Detection(quad, reading("No."), 0.9)], 8: [Detection(quad, reading("No!"), 0.6)]}
    given = follow([picture("No.")] * 3 + [picture()] * 5 + [picture(("No!", 168, 96))], views)
    assert [(word.track, word.text) for word in given[8]] == [(2, "No!")]


def test_a_narrow_word_keeps_its_track_however_wide_its_box():
    boxes = {0: geometry.box(158, 83, 162, 109), 2: geometry.box(150, 81, 168, 111)}
    views = {i: [Detection(quad, reading("I"), 0.8 + i / 20)] for i, quad in boxes.items()}
    assert [word.track for (word,) in follow([picture("I")] * 3, views)] == [1, 1, 1]


def test_a_sure_word_is_not_taken_for_what_shows_of_the_one_before():
    old, new = geometry.box(98, 83, 222, 109), geometry.box(98, 83, 195, 109)
    views = {
        0: [Detection(old, reading("Harbour"), 0.9)],
        3: [Detection(new, reading("Hardy"), 0.95)],
    }
    covered = cv2.rectangle(picture("Harbour"), (170, 0), (260, 192), (70, 60, 50), -1)
    assert [word.text for word in follow([picture("Harbour")] + [covered] * 3, views)[3]] == [
        "Hardy"
    ]


def test_a_doubtful_longer_reading_does_not_undo_a_word_at_the_picture_s_edge():
    views = {
        i: [Detection(geometry.box(5, 83, right, 109), reading(text), confidence)]
        for i, (right, text, confidence) in enumerate([(90, "2024", 0.9), (150, "2024Mon", 0.2)])
    }
    given = follow([picture(("2024 Mon", 80, 96))] * 2, views)
    assert [(word.track, word.text) for word in given[1]] == [(1, "2024")]


def test_a_mark_outside_the_old_box_starts_a_new_track():
    first = Detection(geometry.box(130, 83, 172, 109), reading("No!"), 0.9)
    second = Detection(geometry.box(130, 83, 190, 109), reading("No?"), 0.9)
    given = follow([picture("No!")] * 2, {0: [first], 1: [second]})
    assert [(word.track, word.text) for word in given[1]] == [(2, "No?")]


def test_a_pointer_on_a_letter_does_not_make_a_new_word():
    quad = geometry.box(80, 83, 240, 109)
    known = reading("eigenvalue")
    known.options[known.letters] = Option("eigenvalue", 2.0)
    frames = [picture("eigenvalue") for _ in range(9)]
    for frame in frames[3:6]:
        cv2.line(frame, (200, 86), (206, 106), (0, 0, 0), 2)
    views = {0: known, 4: reading("eigenvaNue"), 8: known}
    given = follow(frames, {i: [Detection(quad, r, 0.9)] for i, r in views.items()}, keep=9)
    assert {(word.track, word.text) for words in given for word in words} == {(1, "eigenvalue")}


@pytest.mark.parametrize(
    "lines",
    [
        ("will noon there be we", "gate to the train be"),
        ("holds leaves train from the", "we leaves from noon be"),
    ],
)
def test_no_word_of_a_subtitle_lingers_in_the_next(lines):
    frames = [picture(line, size=(640, 360), height=26) for line in lines for _ in range(18)]
    shown = [result.lines for result in streamtext.stream(frames, rate=10)]
    assert shown == [[line] for line in lines for _ in range(18)]
