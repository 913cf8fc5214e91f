"""Opens a URL."""

import errno
from pathlib import Path

from streamtext import tls, urls
from streamtext.errors import SourceError
from streamtext.sources import container, hls
from streamtext.sources.container import Address, Container, OpenError
from streamtext.sources.source import reading

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
# A short probe, or a live stream would start with seconds of backlog.
OPTIONS = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "0"}


def checked_name(url: str, label: str | None) -> str:
    """The name for messages about a URL. Raises if the URL cannot work."""
    name = urls.shown(url)
    if label:
        name = label if name in label else f"{label}: {name}"
    if urls.scheme(url) not in SCHEMES:
        raise SourceError(f"{name}: unknown kind of URL; use {', '.join(SCHEMES)}")
    if fault := urls.fault(url):
        raise SourceError(f"{name}: {fault}")
    return name


def open_url(url: str, name: str, ca_file: Path | None) -> Container:
    with reading(name, "cannot be opened"):
        return _open(urls.encoded(url), name, ca_file)


def _open(url: str, name: str, ca_file: Path | None) -> Container:
    trust = tls.ffmpeg_options(ca_file)
    if pinned := tls.pinned_name(url, ca_file):
        trust["verifyhost"] = pinned
    if hls.is_playlist(url):
        context = tls.context(ca_file)
        context.check_hostname = not pinned
        fetcher = hls.Fetcher(url, context, trust, container.READ_TIMEOUT)
        return Container(Address(name, url, "hls", OPTIONS | hls.OPTIONS), fetcher)
    try:
        return Container(Address(name, url, options=OPTIONS | trust))
    except OpenError as error:
        if error.code == errno.EIO and (cause := tls.refusal(url, ca_file)):
            raise OpenError(f"{name}: {cause}", error.code) from None
        raise
