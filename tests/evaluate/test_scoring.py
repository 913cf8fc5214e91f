import json

import pytest

from streamtext.errors import DataError
from streamtext.evaluate import labels
from streamtext.evaluate.folders import clip_tallies
from streamtext.evaluate.labels import Label
from streamtext.evaluate.metrics import Comparison, Tally
from streamtext.geometry import box
from tests.support import cli, picture, word, write_picture, write_video


def test_words_match_one_to_one_and_unscored_regions_excuse():
    truth = [
        Label(box(0, 0, 100, 20), "Exit!"),
        Label(box(0, 50, 100, 70), "###"),
        Label(box(0, 90, 20, 110), "&"),
    ]
    words = [
        word("EXIT", (0, 0, 100, 20)),
        word("exit", (40, 0, 60, 20)),
        word("x", (0, 52, 40, 72)),
        word("-", (0, 90, 20, 110)),
    ]
    assert Comparison(truth, words, read=True).tally == Tally(1, 1, 2)
    assert Comparison(truth, words, read=False).tally == Tally(2, 2, 3)


def test_idf1_punishes_a_change_of_id_and_uses_the_final_text():
    truth = {i: [Label(box(10, 10, 90, 40), "EXIT", track=7)] for i in range(4)}
    words = {0: [word("EXII")], 1: [word("EXIT")], 2: [word("EXIT")], 3: [word("EXIT", track=2)]}
    tallies = clip_tallies(truth, words, {1: "EXIT", 2: "EXIT"})
    assert tallies["read F"] == tallies["IDF1"] == Tally(3, 4, 4)
    assert tallies["box F"].f == 1


def test_label_files_as_they_are_published(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbf1,2,3,2,3,4,1,4,a,b\r\n\r\n")
    assert [label.text for label in labels.photo_labels(tmp_path / "a.txt")] == ["a,b"]
    (tmp_path / "a.txt").write_text("1,2,3,2,3,4,1,4,a\n1,2,oops\n")
    with pytest.raises(DataError, match="line 2"):
        labels.photo_labels(tmp_path / "a.txt")


@pytest.mark.parametrize(
    "content",
    [
        "1,2,3,2,3,4,1,4,Cafe\u0301\n,,,,\n1,2,3,2,3,4,1,4,###,\n",
        "1;2;3;2;3;4;1;4;Café\n1\t2\t3\t2\t3\t4\t1\t4\t###\n",
        '"1","2","3","2","3","4","1","4","Café"\n1,2,3,2,3,4,1,4,"###"',
        '1,2,3,4," ""Café"""\n1.0, 2.0, 3.0, 4.0, "###",\n',
        "1,2,3,4,Café\n1 2 3 4 ###\n",
    ],
)
def test_photo_labels_as_a_spreadsheet_saves_them(tmp_path, content):
    (tmp_path / "a.txt").write_text(content, "utf-8")
    first, second = labels.photo_labels(tmp_path / "a.txt")
    assert (first.text, first.outline.tolist()) == ("Café", box(1, 2, 3, 4).tolist())
    assert not second.scored


@pytest.mark.parametrize("line", ["1,2,3,2,3,4,1,EXIT", "1,2,3,2,3,4,1,4", "1 2 3 2 3 4 1 4 EXIT"])
def test_a_damaged_quad_is_not_taken_for_a_box(tmp_path, line):
    (tmp_path / "a.txt").write_text(line)
    with pytest.raises(DataError, match=f"line 1: .*{line}"):
        labels.photo_labels(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ('a.jpg, ""GREEN""', '"GREEN"'),
        ('a.jpg," ""1,5"""', "1,5"),
        ('"a.jpg","23"""', '23"'),
        ('a.jpg;"EXIT";', "EXIT"),
        ("a.jpg\tFire exit", "Fire exit"),
    ],
)
def test_crop_labels_as_published_and_as_a_spreadsheet_saves_them(tmp_path, line, text):
    (tmp_path / "gt.txt").write_text(line)
    assert labels.crop_labels(tmp_path / "gt.txt") == {tmp_path / "a.jpg": text}


def test_xml_without_frames_is_refused(tmp_path):
    (tmp_path / "a.xml").write_text("<annotations><track/></annotations>")
    with pytest.raises(DataError, match="no <frame>"):
        labels.video_labels(tmp_path / "a.xml")


def test_eval_scores_each_kind_of_folder(tmp_path):
    for name in ("photos", "crops", "clips"):
        (tmp_path / name).mkdir()
    write_picture(tmp_path / "photos/a.png", "EXIT")
    (tmp_path / "photos/gt_a.txt").write_text(
        "125,83,195,83,195,109,125,109,EXIT\n0,0,9,0,9,9,0,9,missed\n"
    )
    write_picture(tmp_path / "crops/a.png", "EXIT", size=(84, 36))
    (tmp_path / "crops/gt.txt").write_text('a.png, "Exit"\nblurred.png, "###"\n')
    write_video(tmp_path / "clips/a.mp4", [picture("EXIT"), picture()])
    points = "".join(f'<Point x="{x}" y="{y}"/>' for x, y in box(125, 83, 195, 109))
    (tmp_path / "clips/a_GT.xml").write_text(
        f'<Frames><frame ID="1"><object ID="1" Transcription="EXIT">{points}</object></frame><frame ID="2"/></Frames>'
    )

    def score(name):
        return json.loads(cli("eval", tmp_path / name, "--json").stdout)

    assert score("photos")["read F"] == score("photos")["box F"] == pytest.approx(2 / 3, abs=1e-3)
    assert score("crops")["accuracy"] == score("clips")["IDF1"] == 1
    for name in ("photos", "crops", "clips"):
        assert cli("eval", tmp_path / name, "--plot", tmp_path / f"{name}.svg").exit_code == 0
    assert "DetEval F 0.667" in (tmp_path / "photos.svg").read_text()
    assert "--force" in cli("eval", tmp_path / "photos", "--plot", tmp_path / "photos.svg").stderr
    (tmp_path / "crops/gt.txt").unlink()
    assert "no labels" in cli("eval", tmp_path / "crops").stderr
