"""Tells whether a source is the one that an earlier run read, and was read in the same way."""

import hashlib
import os
import re
import stat
from contextlib import suppress
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import NamedTuple

from streamtext import urls
from streamtext.errors import ModelError
from streamtext.nets.store import MANIFEST, ModelStore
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


def _weights(folder: Path) -> list[str]:
    try:
        models = ModelStore(folder).manifest().values()
    except ModelError:  # which loading them reports
        return []
    return sorted(str(digest) for model in models for digest in model["sha256"].values())


def _settings_digest(settings: Settings) -> str:
    version = file_version(str(settings.models / MANIFEST)) if settings.models else None
    return _choices_digest(settings, version)


@cache
def _choices_digest(settings: Settings, manifest_version: str | None) -> str:
    """Of the settings that differ from their defaults, with `models` standing for its weights.

    So a new release's settings and bundled weights change nothing, and an upgrade does not have a
    whole archive read again. `manifest_version` only keeps the cache fresh.
    """
    chosen = {
        field.name: getattr(settings, field.name)
        for field in fields(settings)
        if field.name not in NEUTRAL_SETTINGS and getattr(settings, field.name) != field.default
    }
    if settings.models:
        chosen["models"] = _weights(settings.models)
    return _digest(repr(sorted(chosen.items())))


def stamp(spec: str, settings: Settings) -> Stamp:
    if urls.scheme(spec):  # without its login, so that a new password makes no new source
        place = _digest(re.sub(r"^([^/]*//)[^/?#]*@", r"\1", urls.encoded(spec)))
    elif os.path.exists(spec):
        return Stamp(real_path(spec), file_version(spec), _settings_digest(settings))
    else:  # a pattern of numbered pictures, a device or a mistake
        place = _digest(real_path(urls.shown(spec)))
    return Stamp(place, None, _settings_digest(settings))
