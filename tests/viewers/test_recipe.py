import shlex
from dataclasses import replace

import pytest

from streamtext.cli import jobs
from streamtext.cli.run import run
from streamtext.settings import Settings
from streamtext.viewers.web import recipe
from streamtext.viewers.web.recipe import Camera

SETTINGS = Settings.of(
    region=[(0, 0.5, 1, 0.5), (10, 10, 200, 100)],
    exclude=(0.1, 0.6, 0.2, 0.1),
    field=["volts=0.1,0.2,0.3,0.1:number", "größe=5,5,50,20"],
    match="^\"it's \\d+ 🙂$",
    size="640x480",
    wait=True,
    mirror=True,
    min_confidence=0.6,
    workers=2,
    by="word",
)


def camera(spec, settings=SETTINGS):
    return Camera(spec, settings, print)


def test_the_command_gives_the_same_settings():
    _, _, *arguments = shlex.split(recipe.command(camera("0"), "9000")["text"])
    given = run.make_context("run", arguments).params
    assert (given["sources"], given["web"]) == (("0",), "9000")
    options = Settings.__dataclass_fields__.keys() & given.keys()
    assert Settings.of(**{name: given[name] for name in options}) == SETTINGS


def test_the_camera_file_gives_the_same_cameras(tmp_path):
    meter = {"box": (1, 2, 30, 40), "kind": "number", "range": (0, 9.5), "decimals": 0, "unit": "V"}
    cameras = {
        'the "desk"': camera("0"),
        "gate": camera(
            "rtsp://cam/live", Settings.of(field={"v": meter}, words=["Zoë"], workers=2, by="word")
        ),
    }
    text = recipe.camera_file(cameras, "9000", jobs.SHARED_SETTINGS)
    (tmp_path / "cameras.toml").write_text(text, encoding="utf-8")
    read = jobs.camera_file(str(tmp_path / "cameras.toml"), {"workers": 2, "by": "word"})
    assert text.startswith("# streamtext run cameras.toml --by word --workers 2 --web 9000\n")
    assert {job.name: replace(camera(job.spec), settings=job.settings) for job in read} == cameras
    assert len(recipe.command(cameras["gate"], "9000")["notes"]) == 2


@pytest.mark.parametrize(
    "source",
    [
        "rtsp://admin:hunter22@cam/live",
        "admin:hunter22@cam/live",
        "rtmp://cam/live/hunter22",
        "https://cam/video?token=hunter22",
    ],
)
def test_neither_holds_a_password_or_a_key_and_both_say_so(source):
    command = recipe.command(camera(source), "9000")
    file = recipe.camera_file({"gate": camera(source)}, "9000", jobs.SHARED_SETTINGS)
    assert "hunter22" not in f"{command} {file}"
    assert recipe.HIDDEN_NOTE in command["notes"] and recipe.HIDDEN_NOTE in file
