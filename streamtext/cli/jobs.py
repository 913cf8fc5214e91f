"""From a command line's sources, folders and camera files to a list of jobs."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from streamtext.errors import SettingsError, SourceError
from streamtext.settings import Settings
from streamtext.sources.opening import MEDIA_SUFFIXES, display_name, is_device, is_file, media_in

SHARED_SETTINGS = {"workers", "device"}  # all cameras share one pool


@dataclass(frozen=True)
class Job:
    spec: str = field(repr=False)  # it may hold a password
    name: str
    settings: Settings

    @property
    def endless(self) -> bool:
        """Whether it may never end, and so cannot wait its turn."""
        return not is_file(self.spec) or self.settings.realtime


def expand(
    sources: Sequence[str], suffixes: set[str] = MEDIA_SUFFIXES
) -> tuple[list[str], list[SourceError]]:
    """Replaces each folder by its pictures and videos."""
    specs: list[str] = []
    failures = []
    for source in sources:
        if is_file(source) and os.path.isdir(source):
            if not (found := media_in(Path(source), suffixes)):
                failures.append(SourceError(f"{source}: no pictures or videos in this folder"))
            specs += map(str, found)
        else:
            specs.append(source)
    return list(dict.fromkeys(specs)), failures


def _is_path(source: str) -> bool:
    """Not a URL that lacks its scheme either, whose password a folder in front would expose."""
    return is_file(source) and display_name(source) == source


def camera_file(path: str, given: dict[str, Any]) -> list[Job]:
    """A table for each camera. Its settings beat the command line's, which beat the file's top."""
    try:
        document = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: {error}") from None
    tables = document.pop("cameras", None)
    if not (
        tables and isinstance(tables, dict) and all(isinstance(t, dict) for t in tables.values())
    ):
        raise SettingsError(f"{path}: it needs a [cameras.NAME] table for each camera")

    def beside_file(table: dict[str, Any]) -> dict[str, Any]:
        paths = (key for key in ("words", "models", "source") if isinstance(table.get(key), str))
        return table | {
            k: os.path.join(os.path.dirname(path), table[k])
            for k in paths
            if k != "source" or _is_path(table[k])
        }

    jobs = []
    for name, table in tables.items():
        own = beside_file(table)
        try:
            if not isinstance(source := own.pop("source", None), str | int):
                raise SettingsError("it needs a source")
            if shared := SHARED_SETTINGS & (own | document).keys():
                raise SettingsError(
                    f"{min(shared)} is for all cameras; give it on the command line"
                )
            jobs.append(Job(str(source), name, Settings.of(**beside_file(document) | given | own)))
        except SettingsError as error:
            raise SettingsError(f"{path}, camera {name}: {error}") from None
    return jobs


def plan(sources: Sequence[str], given: dict[str, Any]) -> tuple[list[Job], list[SourceError]]:
    given = {name: value for name, value in given.items() if value not in (None, ())}
    settings = Settings.of(**given)
    specs, failures = expand(sources)
    jobs = []
    for spec in specs:
        is_list = is_file(spec) and spec.lower().endswith(".toml")
        jobs += camera_file(spec, given) if is_list else [Job(spec, display_name(spec), settings)]
    if (settings.size or settings.rate) and not any(is_device(job.spec) for job in jobs):
        raise SettingsError("--size and --rate are for a webcam or the screen; there is none here")
    # URLs may differ only in what is hidden.
    seen: set[str] = set()
    for i, job in enumerate(jobs):
        if job.name in seen:
            jobs[i] = Job(job.spec, f"{job.name} ({i + 1})", job.settings)
        seen.add(job.name)
    return jobs, failures
