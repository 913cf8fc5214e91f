"""Tells whether a source is the one that an earlier run read, and was read in the same way."""

import hashlib
import os
import re
import stat
from contextlib import suppress
from dataclasses import fields
from functools import cache
from typing import NamedTuple

from streamtext import urls
from streamtext.settings import Settings

# These do not change what is read.
NEUTRAL_SETTINGS = {"workers", "device", "wait", "ca_file", "run_fields"}


class Stamp(NamedTuple):
    place: str  # a file's real path, or a digest of any other source's address
    version: str | None  # a file's size and time of change; None where that cannot be known
    settings: str  # a digest

    def is_unchanged_since(self, earlier: Stamp) -> bool:
        return self.version is not None and self[1:] == earlier[1:]


def storable(name: str) -> str:
    """A file name need not be valid text, which SQLite demands."""
    return name.encode(errors="backslashreplace").decode()


def real_path(path: str) -> str:
    return storable(os.path.realpath(path))


def file_version(path: str) -> str | None:
    with suppress(OSError, ValueError):
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode):
            return f"{status.st_size} {status.st_mtime_ns}"
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(storable(text).encode()).hexdigest()[:16]


@cache
def _settings_digest(settings: Settings) -> str:
    """Of those that differ from their defaults, so that a new release's settings change nothing."""
    chosen = {
        field.name: getattr(settings, field.name)
        for field in fields(settings)
        if field.name not in NEUTRAL_SETTINGS and getattr(settings, field.name) != field.default
    }
    return _digest(repr(sorted(chosen.items())))


def stamp(spec: str, settings: Settings) -> Stamp:
    if urls.scheme(spec):  # without its login, so that a new password makes no new source
        place = _digest(re.sub(r"^([^/]*//)[^/?#]*@", r"\1", urls.encoded(spec)))
    elif os.path.exists(spec):
        return Stamp(real_path(spec), file_version(spec), _settings_digest(settings))
    else:  # a pattern of numbered pictures, a device or a mistake
        place = _digest(real_path(urls.shown(spec)))
    return Stamp(place, None, _settings_digest(settings))
