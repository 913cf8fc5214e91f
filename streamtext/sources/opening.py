"""From what a user names to an open source."""

import logging
import os
import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from threading import Event

from streamtext import urls
from streamtext.errors import SettingsError, SourceError
from streamtext.settings import Settings
from streamtext.sources import devices, network, pictures
from streamtext.sources.container import Address, Container
from streamtext.sources.folders import media_in as media_in
from streamtext.sources.live import LiveSource, RealTime, keep_trying
from streamtext.sources.recording import Recording
from streamtext.sources.sequence import SequenceSource
from streamtext.sources.source import Source, reading
from streamtext.sources.turning import Turned

SourceSpec = str | int | os.PathLike[str] | Iterable[pictures.Picture]

log = logging.getLogger(__name__)


def _camera_number(spec: str) -> int | None:
    found = re.fullmatch(r"(?:/dev/video)?([0-9]{1,3})", spec)
    return int(found[1]) if found else None


def is_device(spec: str) -> bool:
    return spec == "screen" or _camera_number(spec) is not None


def is_file(spec: str) -> bool:
    return not (urls.scheme(spec) or is_device(spec))


def display_name(spec: str) -> str:
    """The source's name in records and messages."""
    if (number := _camera_number(spec)) is not None:
        return f"camera {number}"
    return spec if is_file(spec) and os.path.lexists(spec) else urls.shown(spec)


def open_source(
    spec: SourceSpec, settings: Settings, stop: Event, name: str | None = None
) -> Source:
    """Opening may block for seconds. Once `stop` is set, the source's frames come to an end.

    `name` is the user's own for a camera, which messages about its URL then give too.
    """
    source = _open(spec, settings, stop, name)
    return Turned(source, settings) if settings.rotate or settings.mirror else source


def _open(spec: SourceSpec, settings: Settings, stop: Event, name: str | None) -> Source:
    if pictures.is_one_picture(spec):
        spec = [spec]  # type: ignore[list-item]
    if not isinstance(spec, str | int | os.PathLike):
        if settings.size:
            raise SettingsError("size is for a webcam or the screen, not for a program's frames")
        frames = SequenceSource(spec, settings)
        return RealTime(frames, stop) if settings.realtime else frames
    text = str(spec) if isinstance(spec, int) else os.fspath(spec)
    local = isinstance(spec, os.PathLike) or is_file(text)
    if (settings.size or settings.rate) and (local or not is_device(text)):
        raise SettingsError(f"{display_name(text)}: size and rate are for a webcam or the screen")
    if local:
        with reading(display_name(text)):
            return _open_file(text, settings, stop)
    if (number := _camera_number(text)) is not None:
        connect: Callable[[], Container] = partial(devices.open_camera, number, settings)
    elif text == "screen":
        connect = partial(devices.open_screen, settings)
    else:
        name = network.checked_name(text, name)
        connect = partial(network.open_url, text, name, settings.ca_file)
    container = _connect(connect, settings, stop)
    if container.duration and not is_device(text):
        return _recording(container, settings, stop)
    return LiveSource(container, connect, settings, stop)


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
    pictures.check_readable(path)
    if still := pictures.open_still(path):
        return pictures.PictureFile(still, path, settings)
    # The prefix keeps FFmpeg from taking a name with a colon for a protocol.
    address = Address(path, f"file:{path}", local=True)
    return _recording(Container(address), settings, stop)


def _recording(container: Container, settings: Settings, stop: Event) -> Source:
    with ExitStack() as on_error:
        on_error.callback(container.close)
        recording = Recording(container, settings, stop)
        on_error.pop_all()
    return RealTime(recording, stop) if settings.realtime else recording
