"""Webcams and the screen, through each platform's FFmpeg input device."""

import errno
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import av

from streamtext.errors import SourceError
from streamtext.settings import Settings
from streamtext.sources.container import Address, Container, OpenError
from streamtext.sources.source import USUAL_RATE

USUAL_SIZE = (1280, 720)
SCREEN_RATE = 15.0
# FFmpeg's camera input for a platform, and the option that asks it for a compressed mode.
DRIVERS = {
    "linux": ("v4l2", {"input_format": "mjpeg"}),
    "win32": ("dshow", {"vcodec": "mjpeg"}),
    "darwin": ("avfoundation", {"pixel_format": "nv12"}),
}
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


def list_cameras() -> list[Camera]:
    driver, _ = _driver()
    try:
        devices = av.enumerate_input_devices(driver)
    except av.FFmpegError:  # how FFmpeg reports that there are none
        return []
    if driver == "v4l2":
        numbers = ((Path(d.name).name.removeprefix("video"), d) for d in devices)
        found = [Camera(int(n), d.description, d.name) for n, d in numbers if n.isdigit()]
        return sorted(found, key=lambda camera: camera.number)
    form = "video={}" if driver == "dshow" else "{}:none"
    videos = [device for device in devices if "video" in device.media_types]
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
            return Container(Address(name, target, driver, mode))
        except OpenError as error:
            if error.code in CAUSES:
                raise SourceError(f"{name}: {CAUSES[error.code]}") from None
            refusal = error
    raise SourceError(f"{refusal}; it may be in use, forbidden, or lack that size and rate")


def open_screen(settings: Settings) -> Container:
    driver, target = {
        "win32": ("gdigrab", "desktop"),
        "darwin": ("avfoundation", "Capture screen 0:none"),
    }.get(sys.platform, ("x11grab", os.environ.get("DISPLAY", "")))
    if not target:
        raise SourceError("screen: there is no X11 display to capture (DISPLAY is not set)")
    options = {"framerate": f"{settings.rate or SCREEN_RATE:g}"}
    if settings.size:
        options["video_size"] = "{}x{}".format(*settings.size)
    return Container(Address("screen", target, driver, options))
