import subprocess
import sys
from itertools import islice

import streamtext
from tests.support import cli, picture, wait_until, write_video

PAINT_ONCE = """
import cv2, av, numpy
from streamtext.records import FrameResult, SourceInfo
from streamtext.viewers.monitor import Monitor
from streamtext.viewers.window import Window, pygame
image, painted, monitor = numpy.zeros((48, 64, 3), "uint8"), [], Monitor()
monitor.begin(SourceInfo("a"))
monitor.write(FrameResult("a", 0, 0, 1, 64, 48, (), (), None, False, image.copy))
window = Window(monitor, lambda view, _: painted.append(view) or image)
pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_v))
while not painted:
    window.refresh()
for _ in range(4):
    window.refresh()
window.close()
assert painted == ["map"], painted
"""


def press(*keys):
    subprocess.run(["xdotool", "mousemove", "400", "300", "key", *keys], check=True)


def screen_shows(text, region):
    with streamtext.stream("screen", rate=5, region=region) as results:
        return any(text in line for result in islice(results, 150) for line in result.lines)


def test_the_window_takes_its_keys_and_the_screen_is_a_source(display, tmp_path):
    video = write_video(tmp_path / "a.mp4", [picture("Harbour", height=20)] * 200, rate=2)
    command = [sys.executable, "-c", "import av, streamtext.__main__", "run", video, "--show"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        try:
            assert screen_shows("Harbour", (0.3, 0.35, 0.4, 0.3))
            press("space", "v", "v", "s")
            wait_until(lambda: list(tmp_path.glob("streamtext-*.png")))
            press("f")
            assert screen_shows("paused", (0, 0.9, 1, 0.1))
            press("q")
            assert run.wait(20) == 0
        finally:
            run.kill()


def test_a_frame_is_painted_once_in_a_window_opened_after_opencv_and_pyav(display):
    """The test above loads them in the other order. Either has made other windows hang."""
    subprocess.run([sys.executable, "-c", PAINT_ONCE], check=True, timeout=60)


def test_without_a_display_the_message_points_to_the_web_page(clip, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    run = cli("run", clip, "--show")
    assert run.exit_code == 1 and "--web" in run.stderr
