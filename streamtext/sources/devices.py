"""Webcams and the screen, through each platform's FFmpeg input device."""

import errno
import os
import struct
import sys
from dataclasses import dataclass
from pathlib import Path
lazy import fcntl

import av

from streamtext.errors import SourceError
from streamtext.settings import Settings
from streamtext.sources.container import Address, Container, OpenError
from streamtext.sources.source import USUAL_RATE

USUAL_SIZE = (1280, 720)
SCREEN_RATE = 15.0
# FFmpeg's camera input for a platform, and the option that asks it for its fastest format.
# DirectShow has none that PyAV can set. It takes the first format that has the size and rate,
# which is a compressed one wherever raw is too slow.
DRIVERS = {
    "linux": ("v4l2", {"input_format": "mjpeg"}),
    "win32": ("dshow", {}),
    "darwin": ("avfoundation", {"pixel_format": "nv12"}),
}
# AVFMT_FLAG_NONBLOCK, which has no name as an option. A read that blocked on a stalled camera
# would keep it busy, so that it could never be reopened.
NON_BLOCKING = {"fflags": "+4"}
MACOS_SCREEN = "Capture screen"  # AVFoundation lists screens as cameras of this name
VIDIOC_QUERYCAP = 0x80685600  # linux/videodev2.h
V4L2_CAPABILITY = struct.Struct("88xI12x")  # the structure that it fills; this reads device_caps
V4L2_CAP_VIDEO_CAPTURE = 0x1 | 0x1000  # with one plane or several
CAUSES = {
    errno.ENOENT: "there is no such camera; `streamtext cameras` lists them",
    errno.ENODEV: "there is no such camera; `streamtext cameras` lists them",
    errno.EBUSY: "it is busy; another program is using it",
    errno.EACCES: "access is forbidden; join the video group, or allow it in the privacy settings",
    errno.EPERM: "access is forbidden; allow it in the privacy settings",
}


@dataclass(frozen=True)
class Camera:
    number: int
    description: str
    target: str


def _driver() -> tuple[str, dict[str, str]]:
    return DRIVERS.get(sys.platform, DRIVERS["linux"])


def _captures_video(path: str) -> bool:
    """A USB webcam has a second node for its metadata, which FFmpeg lists as a camera too."""
    try:
        with open(path, "rb", buffering=0) as node:
            answer = fcntl.ioctl(node, VIDIOC_QUERYCAP, bytes(V4L2_CAPABILITY.size))
    except OSError:
        return False
    return bool(V4L2_CAPABILITY.unpack(answer)[0] & V4L2_CAP_VIDEO_CAPTURE)


def list_cameras() -> list[Camera]:
    driver, _ = _driver()
    try:
        devices = av.enumerate_input_devices(driver)
    except av.FFmpegError:  # how FFmpeg reports that there are none
        return []
    if driver == "v4l2":
        numbers = (
            (Path(d.name).name.removeprefix("video"), d) for d in devices if _captures_video(d.name)
        )
        found = [Camera(int(n), d.description, d.name) for n, d in numbers if n.isdigit()]
        return sorted(found, key=lambda camera: camera.number)
    form = "video={}" if driver == "dshow" else "{}:none"
    videos = [
        d
        for d in devices
        if "video" in d.media_types and not d.description.startswith(MACOS_SCREEN)
    ]
    return [Camera(n, d.description, form.format(d.name)) for n, d in enumerate(videos)]


def camera_modes(settings: Settings) -> list[dict[str, str]]:
    """The options to try in turn. Compressed comes first: raw 1080p fills USB 2 at 5 fps."""
    width, height = settings.size or USUAL_SIZE
    size, rate = (
        {"video_size": f"{width}x{height}"},
        {"framerate": f"{settings.rate or USUAL_RATE:g}"},
    )
    asked = (size if settings.size else {}) | (rate if settings.rate else {})
    modes = [size | rate | _driver()[1], size | rate, rate | asked, asked]
    return [mode for i, mode in enumerate(modes) if mode not in modes[:i]]


def open_camera(number: int, settings: Settings) -> Container:
    name, (driver, _) = f"camera {number}", _driver()
    target = f"/dev/video{number}"
    if driver != "v4l2":
        cameras = list_cameras()
        if number >= len(cameras):
            raise SourceError(f"{name}: {CAUSES[errno.ENOENT]}")
        target = cameras[number].target
    for mode in camera_modes(settings):
        try:
            return Container(Address(name, target, driver, mode | NON_BLOCKING, device=True))
        except OpenError as error:
            if error.code == errno.ETIMEDOUT:  # it took the mode, and then sent nothing
                raise
            if error.code in CAUSES:
                raise SourceError(f"{name}: {CAUSES[error.code]}") from None
            refusal = error
    raise SourceError(f"{refusal}; it may be in use, forbidden, or lack that size and rate")


def open_screen(settings: Settings) -> Container:
    driver, target = {
        "win32": ("gdigrab", "desktop"),
        "darwin": ("avfoundation", f"{MACOS_SCREEN} 0:none"),
    }.get(sys.platform, ("x11grab", os.environ.get("DISPLAY", "")))
    if not target:
        raise SourceError("screen: there is no X11 display to capture (DISPLAY is not set)")
    options = {"framerate": f"{settings.rate or SCREEN_RATE:g}"}
    # As an option, the size would pick out a corner of the screen.
    return Container(
        Address("screen", target, driver, options, device=True, max_size=settings.size)
    )
