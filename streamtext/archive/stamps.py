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

NEUTRAL_SETTINGS = {"workers", "device", "wait", "ca_file", "run_fields"}  # same results


class Stamp(NamedTuple):
    place: str  # a file's real path, or a digest of a URL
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
    """Only of those that were chosen, so that a release with more settings agrees."""
    chosen = {
        field.name: getattr(settings, field.name)
        for field in fields(settings)
        if field.name not in NEUTRAL_SETTINGS and getattr(settings, field.name) != field.default
    }
    return _digest(repr(sorted(chosen.items())))


def stamp(spec: str, settings: Settings) -> Stamp:
    if not urls.scheme(spec) and os.path.exists(spec):
        return Stamp(real_path(spec), file_version(spec), _settings_digest(settings))
    without_login = re.sub(r"(?<=://).*@", "", spec)
    return Stamp(_digest(without_login), None, _settings_digest(settings))
