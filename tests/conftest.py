import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from streamtext.overlay.lettering import BUNDLED
from streamtext.sources import network
from tests import servers
from tests.support import picture, write_video

TOOLS = Path(__file__).parent.parent / ".tools"


@pytest.fixture(autouse=True, scope="session")
def own_state(tmp_path_factory):
    """Keeps the journal of outputs out of the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Two seconds of EXIT sliding right, a pixel a frame."""
    frames = [picture(("EXIT", 100 + i, 96)) for i in range(50)]
    return write_video(tmp_path_factory.mktemp("clip") / "exit.mp4", frames, movflags="faststart")


@pytest.fixture(scope="session")
def live_clip(tmp_path_factory):
    """The same with a key frame every 0.08 s, so that a viewer who joins has little to wait."""
    frames = [picture(("EXIT", 100 + i, 96)) for i in range(50)]
    return write_video(tmp_path_factory.mktemp("clip") / "exit.mp4", frames, gop=2)


@pytest.fixture
def rtsp(tmp_path, monkeypatch):
    """Starts servers: rtsp(video) has a camera publishing to it, and rtsp() has none."""
    if not servers.MEDIAMTX:
        pytest.skip("MediaMTX is not installed; .ci/run fetches it from conda-forge")
    monkeypatch.setitem(network.OPTIONS, "analyzeduration", "80000")  # each connection waits it out
    running = []

    def start(video=None, **options):
        server = servers.RtspServer(tmp_path, **options)
        running.append(server)
        if video:
            server.camera = servers.Camera(video, server.url())
            running.append(server.camera)
        return server

    yield start
    for part in reversed(running):
        part.stop()


@pytest.fixture
def display(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb and xdotool are not installed")
    command = shlex.split("Xvfb -displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        yield os.environ["DISPLAY"]
        server.terminate()


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture(scope="session")
def browser_context(browser):
    """Shared, since a new one is a new window. A test that sets its clock needs its own."""
    context = browser.new_context()
    context.new_page()  # keeps the window open
    return context


@pytest.fixture
def page(browser_context):
    tab, errors = browser_context.new_page(), []
    tab.on("pageerror", lambda error: errors.append(error))
    yield tab
    tab.close()
    assert not errors


@pytest.fixture(scope="session")
def ppocr():
    folder = TOOLS / "rapidocr" / "rapidocr" / "models"
    if not folder.is_dir():
        pytest.skip("the PP-OCR test models are not unpacked; .ci/run does that")
    return {role: folder / f"PP-OCRv6_{role}_small.onnx" for role in ("det", "rec")}


@pytest.fixture(scope="session")
def fonts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fonts")
    for family in ("inter", "held-out-3"):
        (folder / family).mkdir()
        shutil.copy(BUNDLED, folder / family)
    return folder
