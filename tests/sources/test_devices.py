import errno
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from threading import Event, Timer
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

import streamtext
from streamtext.settings import Settings
from streamtext.sources import container, devices
from streamtext.sources.opening import open_source
from tests.support import build_preload, picture

SHOWN = picture("EXIT", size=(320, 240), paper=(230, 200, 150))
BUFFERS, SLOT = 32, 1 << 18  # as in webcam.c


@pytest.fixture(scope="module")
def with_webcam(tmp_path_factory):
    """Calls a function in a process whose /dev/video0 is webcam.c."""
    folder = tmp_path_factory.mktemp("dev")
    driver = build_preload(Path(__file__).with_name("webcam.c"), folder)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("LD_PRELOAD", str(driver))
            patch.setenv("WEBCAM", str(folder))
            process.submit(plug_in, "MJPG").result()
        yield lambda *call: process.submit(*call).result(60)
        process.kill_workers()


def plug_in(fourcc):
    if fourcc == "MJPG":
        data = cv2.imencode(".jpg", SHOWN)[1].tobytes()
    else:
        data = cv2.cvtColor(SHOWN, cv2.COLOR_BGR2YUV_YUY2).tobytes()
    folder = Path(os.environ["WEBCAM"])
    (folder / "video0").write_bytes(data.ljust(SLOT, b"\0") * BUFFERS)
    (folder / "video1").touch()
    os.environ["WEBCAM_MODE"] = f"{fourcc} 320 240 {len(data)}"


def camera(**settings):
    return closing(open_source(0, Settings.of(**settings), Event()))


def last_picture_after_closing(fourcc, size):
    plug_in(fourcc)
    with camera(size=size) as source:
        frames = list(islice(source.frames(), 5))
    return frames[-1].render()


@pytest.mark.parametrize("fourcc", ["MJPG", "YUYV"])
@pytest.mark.parametrize("size", [None, "160x120"])
def test_a_webcam_gives_a_true_picture_at_the_size_that_it_has(with_webcam, fourcc, size):
    image = with_webcam(last_picture_after_closing, fourcc, size)
    assert image.shape == SHOWN.shape
    assert np.abs(image.astype(int) - SHOWN).mean() < 4


def test_a_webcam_s_metadata_node_is_no_camera(with_webcam):
    assert with_webcam(devices.list_cameras) == [devices.Camera(0, "Test camera", "/dev/video0")]


def open_twice():
    with camera(), camera():
        pass


def test_a_webcam_in_use_is_called_busy(with_webcam):
    with pytest.raises(streamtext.SourceError, match="camera 0: it is busy"):
        with_webcam(open_twice)


def events_around_a_stall():
    stalled, events = Path(os.environ["WEBCAM"], "stalled"), []
    with pytest.MonkeyPatch.context() as patch, camera() as source:
        patch.setattr(container, "READ_TIMEOUT", 0.4)
        source.on_lost = lambda: (events.append("lost"), Timer(0.3, stalled.unlink).start())
        frames = source.frames()
        next(frames)
        stalled.touch()
        next(frame for frame in frames if frame.connection > 1)
        return [*events, "back"]


def test_a_stalled_webcam_is_reported_lost_and_reopened(with_webcam):
    assert with_webcam(events_around_a_stall) == ["lost", "back"]


@pytest.mark.parametrize(("size", "wanted"), [("640x480", (640, 360)), ("4000x3000", (1280, 720))])
def test_the_whole_screen_is_fitted_in_the_size(display, size, wanted):
    with closing(open_source("screen", Settings.of(size=size), Event())) as source:
        frame = next(source.frames())
    assert frame.size == frame.render().shape[1::-1] == wanted


@pytest.fixture
def asked(monkeypatch, clip):
    """What `av.open` is asked for, by a camera that has only raw modes."""
    calls, real = [], av.open

    def raw_only(target, format, container_options, **_):
        calls.append((target, format, container_options))
        if "input_format" in container_options:
            raise av.ArgumentError(errno.EINVAL, "Invalid argument")
        return real(clip)

    monkeypatch.setattr(av, "open", raw_only)
    return calls


def pretend(monkeypatch, platform, *names):
    listed = [
        SimpleNamespace(name=str(i), description=name, media_types=["video"])
        for i, name in enumerate(names)
    ]
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: listed)


def test_a_webcam_is_asked_for_a_compressed_mode_first(monkeypatch, asked):
    pretend(monkeypatch, "linux")
    devices.open_camera(2, Settings(size=(1920, 1080))).close()
    assert [(*place, mode.get("input_format"), mode["video_size"]) for *place, mode in asked] == [
        ("/dev/video2", "v4l2", form, "1920x1080") for form in ("mjpeg", None)
    ]


def test_windows_is_asked_for_a_size_and_rate_that_only_a_fast_mode_has(monkeypatch, asked):
    pretend(monkeypatch, "win32", "Webcam")
    devices.open_camera(0, Settings(size=(1920, 1080))).close()
    mode = {"video_size": "1920x1080", "framerate": "30"} | devices.NON_BLOCKING
    assert asked == [("video=0", "dshow", mode)]


def test_no_camera_number_reads_a_mac_s_screen(monkeypatch, asked):
    pretend(monkeypatch, "darwin", "FaceTime HD Camera", "Capture screen 0")
    assert [found.description for found in devices.list_cameras()] == ["FaceTime HD Camera"]
    with pytest.raises(streamtext.SourceError, match="no such camera"):
        devices.open_camera(1, Settings())
    assert not asked


@pytest.mark.parametrize(
    ("code", "cause"),
    [(errno.ENOENT, "no such"), (errno.EBUSY, "busy"), (errno.EACCES, "forbidden")],
)
def test_a_camera_that_will_not_open_says_why(monkeypatch, code, cause):
    def refuse(*_, **__):
        raise av.FFmpegError(code, os.strerror(code))

    monkeypatch.setattr(av, "open", refuse)
    monkeypatch.setattr(devices.sys, "platform", "linux")
    with pytest.raises(streamtext.SourceError, match=f"camera 0: .*{cause}"):
        open_source(0, Settings(), Event())
