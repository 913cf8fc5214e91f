import cv2
import numpy as np

from streamtext import geometry
from streamtext.inspection import figures
from tests.support import cli, picture, write_picture

STAGES = {
    *("points-Y", "layers-Y", "filters", "components", "groups", "verification", "clustering"),
    *(
        "characters",
        "votes",
        "graph-1",
        "graph-2",
        "hog",
        "input",
        "map",
        "channels",
        "strips",
        "guided",
    ),
}


def test_every_stage_is_drawn_and_on_the_page(tmp_path, page):
    source = write_picture(tmp_path / "<b>{x}.png", ("Harbour", 160, 60), ("Station", 160, 130))
    assert cli("inspect", source, "-o", tmp_path / "out").exit_code == 0
    assert {path.stem for path in (tmp_path / "out").glob("*.png")} >= STAGES
    assert all(cv2.imread(str(path)).std() > 5 for path in (tmp_path / "out").glob("*.png"))
    page.goto((tmp_path / "out" / "index.html").as_uri())
    widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
    assert len(widths) >= len(STAGES) and all(widths)
    assert page.locator("figure b").all_inner_texts()[:2] == ["Input", "Text map"]
    assert page.locator("figure:not(:has(.key i))").count() == 1
    assert page.inner_text("header b") == source.name
    assert "--force" in cli("inspect", source, "-o", tmp_path / "out").stderr


def test_a_score_that_would_print_over_a_better_one_is_left_out():
    figure, ((axes,),) = figures.panels((100, 400))
    figures.show(axes, picture(size=(400, 100)))
    boxes = np.array([[10, 50, 30, 70], [12, 51, 32, 71], [200, 50, 220, 70]])
    figures.outline(axes, geometry.corners(boxes), "red", ["0.9", "0.8", "0.7"])
    figures.png(figure)
    assert [text.get_text() for text in axes.texts] == ["0.9", "0.7"]


def test_a_blank_pixel_is_inspected_but_never_overwritten(tmp_path):
    source = write_picture(tmp_path / "map.png", size=(1, 1))
    run = cli("inspect", source, "-o", tmp_path, "--force")
    assert "a source is never overwritten" in run.stderr
    assert list(tmp_path.iterdir()) == [source]
