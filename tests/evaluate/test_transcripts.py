import json

import pytest

from streamtext.errors import DataError
from streamtext.evaluate import labels
from streamtext.evaluate.metrics import Tally
from streamtext.evaluate.transcripts import Entry, Transcript, compare_words, read_transcript
from tests.support import cli, picture, write_video


def test_repeats_and_pieces_are_false_and_a_word_that_runs_on_counts_once():
    lines = [Entry("Mon 10:01", 0, 1), Entry("Mon 10:02", 1, 2), Entry("KA 57", 0, 2)]
    texts = ("Mon", "Mon", "Mon", "10:01", "10:0", "KA57", "logo")
    log = [Entry(text, 0, 1) for text in texts] + [Entry("10:02", 5, 6)]
    comparison = compare_words(Transcript(lines, ["logo"]), log)
    assert [entry.text for entry in comparison.false] == ["Mon", "10:0", "10:02"]
    assert comparison.tally == Tally(4, 5, 7)


def test_a_line_after_the_transcript_s_end_is_not_missed():
    transcript = Transcript([Entry("EXIT", 0, 1), Entry("Stairs", 6, 7)], [], end=5)
    assert compare_words(transcript, [Entry("EXIT", 0, 1)]).tally == Tally(1, 1, 1)


def test_eval_scores_a_log_against_its_transcript(tmp_path):
    write_video(tmp_path / "a.mp4", [picture("Fire exit")] * 5)
    lines = [{"text": text, "start": 0, "end": "0:01"} for text in ("FIRE EXIT", "Stairs")]
    (tmp_path / "a.json").write_text(json.dumps({"lines": lines}), encoding="utf-8-sig")
    (tmp_path / "b.mp4").touch()
    run = cli("eval", tmp_path, "--json", "--mistakes")
    assert "no labels for 1 of 2 files, such as b.mp4" in run.stderr
    assert (json.loads(run.stdout)["log F"], json.loads(run.stdout)["line F"]) == (0.8, 0.6667)
    assert "missed  Stairs" in run.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"lines": [\n{"text": "a",}]}', "line 2"),
        ('{"lines": [{"text": "a", "start": 1}]}', "entry 1, .*'end' is missing"),
        ('{"lines": [{"text": 12, "start": 0, "end": 1}]}', "entry 1, .*a text in quotes"),
        ('{"lines": [{"text": "a", "start": 2, "end": 1}]}', "ends before"),
        ('{"lines": [], "optional": "logo"}', "a transcript is"),
        ("[]", "a transcript is"),
    ],
)
def test_a_bad_transcript_s_fault_is_named(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(DataError, match=cause):
        read_transcript(tmp_path / "a.json")


def test_icdar_2013_boxes_and_the_video_labels_unscored_mark_are_read(tmp_path):
    (tmp_path / "a.txt").write_text('38, 43, 920, 215, "Tired, 2"\n1 2 3 4 "##DONT#CARE##"\n')
    first, second = labels.photo_labels(tmp_path / "a.txt")
    assert (first.text, first.outline[2].tolist(), second.scored) == ("Tired, 2", [920, 215], False)
