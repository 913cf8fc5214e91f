"""From a command line's sources, folders and camera files to a list of jobs."""

import glob
import logging
import os
import re
import sys
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from streamtext.errors import SettingsError, SourceError
from streamtext.settings import Settings
from streamtext.sources.folders import MEDIA_SUFFIXES, list_folder
from streamtext.sources.opening import display_name, is_device, is_file

SHARED_SETTINGS = {"workers", "device", "by"}  # all cameras share one pool and the outputs
PATH_SETTINGS = ("words", "models", "ca_file")  # relative to the camera file
MAX_SUFFIXES_SHOWN = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    spec: str = field(repr=False)  # it may hold a password
    name: str
    settings: Settings

    @property
    def endless(self) -> bool:
        """Whether it may never end, and so cannot wait its turn."""
        return not is_file(self.spec) or self.settings.realtime


def _matches(source: str) -> list[str]:
    """Windows' shells leave wildcards to the program."""
    if sys.platform == "win32" and is_file(source) and not os.path.lexists(source):
        return sorted(glob.glob(os.path.expanduser(source), recursive=True)) or [source]
    return [source]


def _report_passed_over(folder: str, others: list[Path]) -> None:
    counts = Counter(path.suffix.lower() or "no suffix" for path in others)
    kinds = [suffix for suffix, _ in counts.most_common(MAX_SUFFIXES_SHOWN)]
    log.warning(
        "%s: passed over %s (%s)",
        folder,
        "1 other file" if len(others) == 1 else f"{len(others)} other files",
        ", ".join(kinds + ["..."] * (len(counts) > len(kinds))),
    )


def expand(
    sources: Sequence[str], suffixes: set[str] = MEDIA_SUFFIXES
) -> tuple[list[str], list[SourceError]]:
    """Replaces each folder by its pictures and videos."""
    specs: list[str] = []
    failures = []
    for source in [*_matches(source) for source in sources]:
        if is_file(source) and os.path.isdir(source):
            found, others = list_folder(Path(source), suffixes)
            if others:
                _report_passed_over(source, others)
            if not found:
                failures.append(SourceError(f"{source}: no pictures or videos in this folder"))
            specs += map(str, found)
        else:
            specs.append(source)
    return list(dict.fromkeys(specs)), failures


def _is_path(source: str) -> bool:
    """False for a mistyped URL too: joined to a folder, its password would not be hidden."""
    return is_file(source) and display_name(source) == source


def _resolved(folder: str, table: dict[str, Any]) -> dict[str, Any]:
    """A camera file's table, with paths taken from the file's folder, and accents composed."""
    resolved = dict(table)
    for key, value in table.items():
        if not (isinstance(value, str) and value):
            continue
        if key in PATH_SETTINGS or (key == "source" and _is_path(value)):
            resolved[key] = os.path.join(folder, os.path.expanduser(value))
        elif key in ("chars", "match", "pattern"):  # as the reader gives them
            resolved[key] = unicodedata.normalize("NFC", value)
        elif key in ("detector", "reader") and value.startswith("ppocr:"):
            model = os.path.join(folder, name := value.removeprefix("ppocr:"))
            if name and os.path.exists(model):  # or it may be a repository's name
                resolved[key] = f"ppocr:{model}"
    return resolved


def _toml_advice(line: str) -> str:
    """For a line that is not TOML. It is never quoted, since it may hold a password."""
    if re.search(r'"[^"]*\\', line):
        return "; put a path or a pattern that has a \\ in 'single quotes'"
    if re.search("[\u2018\u2019\u201c\u201d\u201e]", line):
        return '; write straight quotes, "like these"'
    if re.search(r"[^\S \t]", line):
        return "; the line has a no-break space or the like"
    if re.fullmatch(r"[^=]+=\s*[A-Za-z][^\"']*", line):
        return "; put a text in quotes, and write true and false in small letters"
    return ""


def _read_toml(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{display_name(path)}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        advice = _toml_advice(error.doc.split("\n")[error.lineno - 1])
        raise SettingsError(f"{path}: {error}{advice}") from None


def camera_file(path: str, given: dict[str, Any]) -> list[Job]:
    """A table for each camera. Its settings beat the command line's, which beat the file's top."""
    document = _read_toml(path)
    tables = document.pop("cameras", None)
    if not (
        tables and isinstance(tables, dict) and all(isinstance(t, dict) for t in tables.values())
    ):
        raise SettingsError(f"{path}: it needs a [cameras.NAME] table for each camera")
    folder, jobs = os.path.dirname(path), []
    top = _resolved(folder, document)
    for name, table in tables.items():
        own = _resolved(folder, table)
        try:
            if (source := own.pop("source", "")) == "" or type(source) not in (str, int):
                raise SettingsError("it needs a source")
            if shared := SHARED_SETTINGS & (own | document).keys():
                raise SettingsError(
                    f"{min(shared)} is for all cameras; give it on the command line"
                )
            jobs.append(Job(str(source), name, Settings.of(**top | given | own)))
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
    columns = tuple(dict.fromkeys(spec.name for job in jobs for spec in job.settings.field))
    seen: set[str] = set()  # URLs may differ only in what is hidden
    for i, job in enumerate(jobs):
        name = f"{job.name} ({i + 1})" if job.name in seen else job.name
        own = job.settings if is_device(job.spec) else replace(job.settings, size=None, rate=None)
        jobs[i] = Job(job.spec, name, replace(own, run_fields=columns))
        seen.add(job.name)
    return jobs, failures
