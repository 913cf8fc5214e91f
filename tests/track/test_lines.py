"""One entry for each text, through the whole pipeline."""

import pickle

import cv2
import numpy as np
import pytest

import streamtext
from streamtext import api, geometry
from streamtext.engines.grouping import whole_lines
from streamtext.geometry import EVERYWHERE
from streamtext.protocols import WordView
from streamtext.settings import Settings
from streamtext.sources.pictures import picture_frame
from streamtext.text.reading_order import reading_order
from streamtext.track.fusion import WordEvidence, best_sequence
from streamtext.track.pending import Pending
from streamtext.track.tracker import Tracker
from tests.support import picture, reading


def lines(frames, **settings):
    ended = [
        line for result in streamtext.stream(frames, **settings) for line in result.ended_lines
    ]
    return sorted(ended, key=lambda line: line.id)


def spans(frames, **settings):
    return [(line.text, line.first_frame, line.last_frame) for line in lines(frames, **settings)]


def test_a_sign_that_someone_walks_past_is_one_line_announced_once():
    sign = picture("SHOE REPAIRS", height=30)
    frames = [
        cv2.rectangle(sign.copy(), (7 * i - 120, 0), (7 * i - 50, 192), (70, 60, 50), -1)
        for i in range(70)
    ]
    results = list(streamtext.stream(frames))
    assert [line.text for r in results for line in r.announced] == ["SHOE REPAIRS"]
    (line,) = (line for r in results for line in r.ended_lines)
    assert (line.text, line.first_frame, line.last_frame) == ("SHOE REPAIRS", 0, 69)
    assert sorted(t.id for r in results for t in r.ended) == sorted(line.tracks) == [1, 2]
    assert line.crop.shape[1] > 4 * len(line.crop)


def test_a_thin_pole_that_passes_a_number_changes_nothing():
    sign = picture("Tel 555-0142", height=26)
    frames = [
        cv2.line(sign.copy(), (40 + 4 * i, 0), (40 + 4 * i, 192), (60, 60, 60), 5)
        for i in range(65)
    ]
    assert spans(frames) == [("Tel 555-0142", 0, 64)]


def test_a_ticker_that_never_fits_the_picture_gives_its_whole_line():
    text = "Harbour bridge opens after repairs"
    (line,) = lines(picture((text, 520 - 9 * i, 96), height=28) for i in range(80))
    assert line.text == text


def test_typed_text_is_one_line():
    text = "Take the lantern"
    whole = picture(text, height=28)
    frames = [
        cv2.rectangle(whole.copy(), (50 + 8 * i, 0), (320, 192), (235,) * 3, -1) for i in range(45)
    ]
    assert [line.text for line in lines(frames)] == [text]


@pytest.mark.parametrize(
    "texts",
    [
        ("we nine if to from", "holds gate at traffic train"),  # much of the ink matches by chance
        ("from holds if we traffic", "at the we if traffic"),  # most of the letters are shared
        ("to there traffic leaves nine", "there traffic if gate to"),  # some words only move
        ("holds the will leaves", "holds nine will leaves"),  # `he` and `ne` look alike
        ("we from from the", "from from the at"),
        ("Not go to that.", "What go to that?"),
        ("Again the here this!", "Again the here I?"),
    ],
)
def test_centred_sentences_that_follow_without_a_gap_stay_apart(texts):
    frames = [picture(text, size=(480, 96), height=26) for text in texts for _ in range(20)]
    assert spans(frames) == [(texts[0], 0, 19), (texts[1], 20, 39)]


def test_a_changed_symbol_starts_a_line_and_the_other_word_keeps_its_track():
    first, second = lines(
        picture(("Total", 105, 96), (price, 195, 96)) for price in ("$50", "€50") for _ in range(15)
    )
    assert (first.text, first.last_frame) == ("Total $50", 14)
    assert (second.text, second.first_frame) == ("Total €50", 15)
    assert first.tracks[0] == second.tracks[0] and first.tracks[1] != second.tracks[1]


def test_a_changed_letter_starts_a_line():
    frames = [picture(("Door", 120, 96), (c, 190, 96)) for c in "AB" for _ in range(15)]
    assert spans(frames) == [("Door A", 0, 14), ("Door B", 15, 29)]


def test_a_value_that_changes_on_every_frame_is_right_on_each():
    values = [f"08:{minute:02}:00" for minute in range(20, 36)]
    assert [r.lines for r in streamtext.stream(map(picture, values))] == [[v] for v in values]


def test_a_line_is_not_shown_while_it_is_faded_out():
    strengths = [0] * 8 + [*np.linspace(0, 1, 8)] + [1] * 10 + [*np.linspace(1, 0, 8)] + [0] * 20
    ((text, first, last),) = spans(
        picture("Winter", ink=(round(235 - 215 * s),) * 3) for s in strengths
    )
    assert text == "Winter" and 8 < first < 13 and 29 < last < 33


def test_a_dissolve_mixes_no_lines():
    old, new = picture("Part two", height=28), picture("Spring tides", height=28)
    shares = [0] * 12 + [*np.linspace(0, 1, 18)] + [1] * 20
    frames = [cv2.addWeighted(old, 1 - share, new, share, 0) for share in shares]
    assert [line.text for line in lines(frames)] == ["Part two", "Spring tides"]


def test_a_banner_outlives_a_cut():
    def shot(top):
        image = picture("EXIT")
        image[:60], image[130:] = top, 255 - top
        return [image] * 10

    assert spans(shot(0) + shot(255)) == [("EXIT", 0, 19)]


def test_text_that_differs_only_in_colour_is_found_and_ends_when_it_goes():
    green, red = (60, 130, 30), (70, 30, 222)
    blank, sign = picture(paper=green), picture("EXIT", paper=green, ink=red, height=48)
    assert np.ptp(cv2.cvtColor(sign, cv2.COLOR_BGR2GRAY)) < 3
    assert spans([blank] * 20 + [sign] * 20 + [blank] * 30) == [("EXIT", 20, 39)]


def test_the_first_frame_is_right_when_large_frames_come_fast():
    blank, sign = (picture(*text, size=(3840, 2160), height=120) for text in ([], ["Harbour"]))
    assert spans([blank] * 2 + [sign] * 20, rate=60, region=(0.4, 0.4, 0.2, 0.2)) == [
        ("Harbour", 2, 21)
    ]


def test_results_pickle_with_their_picture():
    (result,) = streamtext.stream([picture("EXIT")])
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result and (copy.image == result.image).all()


def test_columns_are_read_one_after_another_below_their_title():
    boxes = [(0, 0, 500, 20), *((x, y, x + 200, y + 20) for y in (50, 80, 110) for x in (0, 300))]
    assert reading_order(geometry.corners(np.array(boxes))) == [0, 1, 3, 5, 2, 4, 6]


def evidence(text, start, end, confidence, doubt=None):
    view = WordView(geometry.box(start, -0.5, end, 0.5), reading(text, doubt), confidence)
    return WordEvidence(view, 0.0), view


def test_views_that_are_each_wrong_fuse_into_the_right_word():
    word, _ = evidence("FXIT", 0, 3, 0.6, doubt=(0, "E", 0.4))
    word.add(evidence("EXII", 0, 3, 0.6, doubt=(3, "T", 0.4))[1])
    assert word.text == "EXIT"


def test_a_whole_word_beats_its_surer_pieces():
    rivals = [
        ("TROPHIES", 0, 8, 0.9),
        ("OPHIES", 2, 8, 0.99),
        ("TR", 0, 2, 0.6),
        ("SOLD", 9, 13, 0.9),
    ]
    assert [w.text for w in best_sequence([evidence(*r)[0] for r in rivals])] == [
        "TROPHIES",
        "SOLD",
    ]


class Scripted:
    """A tracker whose reader gives one text at one confidence."""

    def __init__(self, text, confidence):
        self.text, self.confidence, self.readings = text, confidence, 0
        self.tracker = Tracker(self.read, 0.4)

    def read(self, _, found):
        self.readings += len(found)
        return [[WordView(line.boxes[0], reading(self.text), self.confidence)] for line in found]

    def step(self, image, index, boxes=None, limit=None):
        self.tracker.advance(picture_frame(image, index, 0.04))
        found = whole_lines(geometry.as_quads(boxes or []), np.ones(len(boxes or [])))
        self.tracker.observe(found, None if boxes is None else EVERYWHERE, limit)
        (tracked,) = self.tracker.release(0)
        return tracked.lines


BOX = geometry.box(125, 83, 195, 109)


def test_a_line_is_carried_and_is_not_read_again_once_it_is_sure():
    script = Scripted("EXIT", 0.95)
    for i in range(20):
        box = BOX + np.float32([3 * i, 0])
        (line,) = script.step(picture(("EXIT", 160 + 3 * i, 96)), i, None if i % 4 else [box])
        assert line.id == 1 and np.array(line.quad) == pytest.approx(box, abs=0.7)
    assert script.readings == 2


def test_a_false_alarm_fades_away():
    script = Scripted("EXIT", 0.66)
    shown = [bool(script.step(picture("EXIT"), i, [] if i else [BOX])) for i in range(6)]
    assert shown[0] and not shown[-1]


def test_a_changed_value_is_withdrawn_when_there_is_no_time_to_read_it():
    script, box = Scripted("10:56", 0.95), geometry.box(116, 83, 204, 109)
    assert script.step(picture("10:56"), 0, [box]) and script.step(picture("10:56"), 1)
    assert not script.step(picture("10:58"), 2, limit=0)
    script.text = "10:58"
    assert [line.text for line in script.step(picture("10:58"), 3)] == ["10:58"]


def test_a_late_detection_has_room_for_a_longer_text_in_its_place():
    find, read = api.build_stages(Settings())
    before, image = picture("EXIT"), picture("WELCOME")
    pending = Pending(picture_frame(before, 0, 0.04), find(before))
    pending.carry_to(picture_frame(image, 1, 0.04))
    assert [view.reading.text for view in read(image, pending.detections)[0]] == ["WELCOME"]


def test_a_late_detection_is_carried_to_the_current_frame():
    frames = [picture_frame(picture(("EXIT", 160 + 3 * i, 96)), i, 0.04) for i in range(8)]
    pending = Pending(frames[0], whole_lines(BOX[None], np.ones(1)))
    for frame in frames[1:]:
        pending.carry_to(frame)
    assert pending.detections[0].quad == pytest.approx(BOX + np.float32([21, 0]), abs=0.7)
