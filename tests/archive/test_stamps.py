"""A source replaces the lines of an earlier one that has the same place."""

from streamtext.archive.stamps import stamp
from streamtext.nets.store import ModelStore
from streamtext.settings import Settings


def place(spec):
    return stamp(spec, Settings()).place


def test_a_url_is_the_same_source_whatever_its_login():
    logins = "", "me:old@", "me:p@ss@", "me:a/b@"
    assert len({place(f"https://{one}a.invalid/talk.mp4") for one in logins}) == 1


def test_urls_that_differ_before_an_at_sign_in_the_path_are_different_sources():
    assert place("https://a.invalid/one@2x.mp4") != place("https://a.invalid/two@2x.mp4")


def test_numbered_pictures_in_different_folders_are_different_sources(tmp_path, monkeypatch):
    here = place("frames/%04d.png")
    monkeypatch.chdir(tmp_path)
    assert place("frames/%04d.png") != here


def test_a_folder_of_models_counts_by_its_weights_and_not_by_its_path(tmp_path):
    def read_with(folder):
        return stamp(__file__, Settings(models=folder))

    ModelStore(tmp_path / "a").write("reader", {".onnx": b"first"}, steps=1)
    first = read_with(tmp_path / "a")
    assert read_with((tmp_path / "a").copy(tmp_path / "b")).is_unchanged_since(first)
    ModelStore(tmp_path / "a").write("reader", {".onnx": b"second"}, steps=20)
    for other in (tmp_path / "a", tmp_path / "absent", None):
        assert not read_with(other).is_unchanged_since(first)
