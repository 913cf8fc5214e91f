"""From what a user names to an open source."""

import logging
import os
import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from threading import Event

from streamtext import urls
from streamtext.errors import SourceError
from streamtext.settings import Settings
from streamtext.sources import devices, pictures
from streamtext.sources.container import Address, Container
from streamtext.sources.live import LiveSource, RealTime, keep_trying
from streamtext.sources.recording import Recording
from streamtext.sources.sequence import SequenceSource
from streamtext.sources.source import Source

SourceSpec = str | int | os.PathLike[str] | Iterable[pictures.Picture]

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
PICTURE_SUFFIXES = {
    *(".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif"),
    *(".ppm", ".pgm", ".jp2"),
}
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".ts", ".mts", ".m2ts", ".mpg"),
    *(".mpeg", ".wmv", ".3gp", ".ogv", ".gif", ".mxf", ".vob"),
}
MEDIA_SUFFIXES = PICTURE_SUFFIXES | VIDEO_SUFFIXES
# A short probe, or a live stream would start with seconds of backlog.
LIVE_OPTIONS = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "0"}

log = logging.getLogger(__name__)


def _camera_number(spec: str) -> int | None:
    found = re.fullmatch(r"(?:/dev/video)?([0-9]{1,3})", spec)
    return int(found[1]) if found else None


def is_device(spec: str) -> bool:
    return spec == "screen" or _camera_number(spec) is not None


def is_file(spec: str) -> bool:
    return not (urls.scheme(spec) or is_device(spec))


def display_name(spec: str) -> str:
    if urls.scheme(spec):
        return urls.redacted(spec)
    number = _camera_number(spec)
    if number is not None:
        return f"camera {number}"
    # A URL typed without its scheme still holds a password.
    return spec if os.path.lexists(spec) else urls.without_secrets(spec)


def media_in(folder: Path, suffixes: set[str] = MEDIA_SUFFIXES) -> list[Path]:
    """The pictures and videos in and below a folder, in natural order, but for hidden ones.

    A folder that cannot be listed is among them, so that opening it reports the cause.
    """

    def natural(path: Path) -> list[str | int]:
        parts = re.split(r"([0-9]+)", str(path).casefold())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)]

    found: list[Path] = []
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += (path for path in paths if path.suffix.lower() in suffixes)
    return sorted([*found, *(Path(error.filename) for error in errors)], key=natural)


def open_source(
    spec: SourceSpec, settings: Settings, stop: Event, name: str | None = None
) -> Source:
    """Opening may block for seconds. Once `stop` is set, the source's frames come to an end.

    `name` is the user's own for a camera, which messages about its URL then give too.
    """
    if pictures.is_one_picture(spec):
        spec = [spec]  # type: ignore[list-item]
    if not isinstance(spec, str | int | os.PathLike):
        frames = SequenceSource(spec, settings)
        return RealTime(frames, stop) if settings.realtime else frames
    text = str(spec) if isinstance(spec, int) else os.fspath(spec)
    if isinstance(spec, os.PathLike) or is_file(text):
        return _open_file(text, settings, stop)
    address = None
    if (number := _camera_number(text)) is not None:
        connect: Callable[[], Container] = partial(devices.open_camera, number, settings)
    elif text == "screen":
        connect = partial(devices.open_screen, settings)
    else:
        address = _url_address(text, name)
        connect = partial(Container, address)
    container = _connect(connect, settings, stop)
    if address and container.duration:
        return _recording(container, address, settings, stop)
    return LiveSource(container, connect, settings, stop)


def _url_address(url: str, label: str | None) -> Address:
    name, scheme = urls.redacted(url), urls.scheme(url)
    if label:
        name = label if name in label else f"{label}: {name}"
    if scheme not in SCHEMES:
        raise SourceError(f"{name}: unknown kind of URL; use {', '.join(SCHEMES)}")
    if fault := urls.fault(url):
        raise SourceError(f"{name}: {fault}")
    return Address(name, urls.encoded(url), options=LIVE_OPTIONS)


def _connect(connect: Callable[[], Container], settings: Settings, stop: Event) -> Container:
    try:
        return connect()
    except SourceError as error:
        if settings.wait:
            log.warning("%s; waiting for it", error)
            if container := keep_trying(connect, stop):
                return container
        raise


def _open_file(path: str, settings: Settings, stop: Event) -> Source:
    if (name := display_name(path)) != path and not os.path.lexists(path) and "@" in path:
        raise SourceError(f"{name}: no such file; a URL starts with its scheme, such as rtsp://")
    pictures.check_readable(path)
    if still := pictures.open_still(path):
        return pictures.PictureFile(still, path)
    # The prefix keeps FFmpeg from taking a name with a colon for a protocol.
    address = Address(path, f"file:{path}", local=True)
    return _recording(Container(address), address, settings, stop)


def _recording(container: Container, address: Address, settings: Settings, stop: Event) -> Source:
    with ExitStack() as on_error:
        on_error.callback(container.close)
        recording = Recording(container, address, settings, stop)
        on_error.pop_all()
    return RealTime(recording, stop) if settings.realtime else recording
