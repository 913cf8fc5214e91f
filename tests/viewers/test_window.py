import subprocess
import sys
from itertools import islice

import pytest

import streamtext
from tests.support import cli, picture, wait_until, write_video


def press(key):
    subprocess.run(["xdotool", "mousemove", "400", "300", "key", key], check=True)


def screen_shows(text):
    with streamtext.stream("screen", rate=5) as results:
        return any(text in line for result in islice(results, 150) for line in result.lines)


@pytest.mark.parametrize("first", ["av", "cv2"])
def test_the_window_works_whichever_is_imported_first_and_the_screen_is_a_source(
    display, tmp_path, first
):
    video = write_video(tmp_path / "a.mp4", [picture("Harbour", height=20)] * 2000)
    command = [sys.executable, "-c", f"import {first}, streamtext.__main__", "run", video, "--show"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        try:
            assert screen_shows("Harbour")
            if first == "av":
                for key in ("space", "v", "v", "s"):
                    press(key)
                wait_until(lambda: list(tmp_path.glob("streamtext-*.png")))
                press("f")
                assert screen_shows("paused")
            press("q")
            assert run.wait(20) == 0
        finally:
            run.kill()


def test_without_a_display_the_message_points_to_the_web_page(clip, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    run = cli("run", clip, "--show")
    assert run.exit_code == 1 and "--web" in run.stderr
