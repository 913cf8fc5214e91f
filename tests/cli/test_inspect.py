import cv2

from tests.support import cli, write_picture

STAGES = {
    *("points-Y", "layers-Y", "filters", "components", "groups", "verification", "clustering"),
    *("characters", "votes", "graph-1", "hog", "map", "strips", "guided"),
}


def test_every_stage_is_drawn_and_on_the_page(tmp_path, page):
    source = write_picture(tmp_path / "<b>{x}.png", "Harbour")
    assert cli("inspect", source, "-o", tmp_path / "out").exit_code == 0
    assert {path.stem for path in (tmp_path / "out").glob("*.png")} >= STAGES
    assert all(cv2.imread(str(path)).std() > 5 for path in (tmp_path / "out").glob("*.png"))
    page.goto((tmp_path / "out" / "index.html").as_uri())
    widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
    assert len(widths) >= len(STAGES) and all(widths)
    assert page.inner_text("header b") == source.name
    assert "--force" in cli("inspect", source, "-o", tmp_path / "out").stderr


def test_a_blank_pixel_is_inspected_but_never_overwritten(tmp_path):
    source = write_picture(tmp_path / "map.png", size=(1, 1))
    run = cli("inspect", source, "-o", tmp_path, "--force")
    assert "a source is never overwritten" in run.stderr
    assert list(tmp_path.iterdir()) == [source]
