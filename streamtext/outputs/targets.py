"""From the names that a user gives with -o to outputs, checked before any work is done."""

import os
import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PurePath
from typing import Any, Literal

from streamtext import urls
from streamtext.errors import OutputError, SettingsError
from streamtext.outputs.files.archive import Archive
from streamtext.outputs.files.file import OutputFile, exists_error
from streamtext.outputs.files.jsonl import JsonLines, write_stdout
from streamtext.outputs.files.notes import Notes
from streamtext.outputs.files.picture import AnnotatedPicture
from streamtext.outputs.files.report import Report
from streamtext.outputs.files.subtitles import Subtitles
from streamtext.outputs.files.table import FieldTable, LineTable, WordTable
from streamtext.outputs.files.video import AnnotatedVideo
from streamtext.outputs.network import mqtt
from streamtext.outputs.network.broadcast import Broadcast
from streamtext.outputs.network.webhook import Webhook
from streamtext.outputs.output import STANDARD_OUTPUT, Output
from streamtext.settings import Settings

STDOUT = "-"

type Needs = Literal["stills", "crops", "frames"]


@dataclass(frozen=True)
class Kind[Place]:
    """A kind of output, which is opened on an `OutputFile` or on a URL."""

    open: Callable[[Place, Settings], Output]
    shared: bool  # several sources can go into one
    paced: bool = False  # someone watches it, so a file must go at its own speed
    needs: tuple[Needs, ...] = ()  # the pixels that it uses, which another process has to send
    resumable: bool = False  # a later run can add to it, and it knows what it has


def _table(file: OutputFile, settings: Settings) -> Output:
    if names := settings.run_fields or [spec.name for spec in settings.field]:
        return FieldTable(file, names)
    return LineTable(file) if settings.by == "line" else WordTable(file)


FILES: dict[str, Kind[OutputFile]] = {
    ".jsonl": Kind(lambda file, _: JsonLines(file.write), shared=True),
    ".csv": Kind(_table, shared=True),
    ".html": Kind(Report, shared=True, needs=("stills",)),
    ".md": Kind(lambda file, _: Notes(file), shared=True, needs=("stills",)),
    ".txt": Kind(lambda file, _: Notes(file), shared=True),
    ".db": Kind(lambda file, _: Archive(file), shared=True, resumable=True),
    ".mp4": Kind(lambda file, _: AnnotatedVideo(file), shared=False, needs=("frames",)),
    **dict.fromkeys(
        (".png", ".jpg", ".jpeg"),
        Kind(lambda file, _: AnnotatedPicture(file), shared=False, needs=("frames",)),
    ),
    **dict.fromkeys(
        (".srt", ".vtt"),
        Kind(lambda file, settings: Subtitles(file, choose=not settings.region), shared=False),
    ),
}
URLS: dict[str, Kind[str]] = {
    **dict.fromkeys(
        mqtt.PORTS, Kind(lambda url, settings: mqtt.Mqtt(url, settings.by), shared=True)
    ),
    **dict.fromkeys(
        ("http", "https"),
        Kind(lambda url, settings: Webhook(url, settings.by), shared=True, needs=("crops",)),
    ),
    **dict.fromkeys(
        ("rtsp", "rtsps", "rtmp", "rtmps"),
        Kind(lambda url, _: Broadcast(url), shared=False, paced=True, needs=("frames",)),
    ),
}


class Target:
    """One -o, which `{name}` and `{date}` may turn into many files."""

    def __init__(self, template: str) -> None:
        self.template = template
        self.is_file = template != STDOUT and not urls.scheme(template)
        if self.is_file and urls.scheme(meant := urls.origin(template)):
            # A mistyped URL would otherwise become folders that are named after its login.
            raise SettingsError(f"{meant}: {urls.NOT_A_FILE}")
        if template == STDOUT:
            kind: Kind[Any] | None = Kind(lambda *_: JsonLines(write_stdout), shared=True)
        elif self.is_file:
            kind = FILES.get(PurePath(template).suffix.lower())
        else:
            kind = URLS.get(urls.scheme(template))
        if kind is None:
            known = ", ".join([*FILES, *(f"{scheme}://" for scheme in URLS)])
            raise SettingsError(
                f"{urls.origin(template)}: unknown kind of output; use {known} or -"
            )
        if urls.scheme(template) and (fault := urls.fault(template)):
            raise SettingsError(f"{self.shown(template)}: {fault}")
        if self.is_file and (typo := re.search(r"\{(?!name}|date}|time})\w+}", template)):
            raise SettingsError(f"{template}: {typo[0]} is not {{name}}, {{date}} or {{time}}")
        if urls.scheme(template) in mqtt.PORTS:
            mqtt.topic_of(template)
        self.kind = kind
        self.daily = "{date}" in template
        self.per_source = "{name}" in template or not kind.shared

    def open(
        self, place: str, settings: Settings, force: bool, keep: bool = False
    ) -> tuple[Output, OutputFile | None]:
        """The caller commits and closes the file, if there is one."""
        file = OutputFile(Path(place), force, keep) if self.is_file else None
        settings = replace(settings, run_fields=()) if self.per_source else settings
        return self.kind.open(file or place, settings), file

    def place(self, name: str, began: datetime) -> str:
        values = {"{name}": name, "{date}": f"{began:%Y-%m-%d}", "{time}": f"{began:%H%M%S}"}
        return re.sub(
            "|".join(map(re.escape, values)), lambda found: values[found[0]], self.template
        )

    def shown(self, place: str) -> str:
        if place == STDOUT:
            return STANDARD_OUTPUT
        return place if self.is_file else urls.origin(place)


def short_names(sources: Sequence[tuple[str, bool]]) -> list[str]:
    """A distinct `{name}` for each source, from its shown name and whether that is a path."""

    def stem(source: str, is_path: bool) -> str:
        if urls.scheme(source):
            return re.sub(r"[^\w-]+", "-", source.partition("://")[2]).strip("-")
        return PurePath(source).stem if is_path else re.sub(r"[\s/\\]", "-", source)

    names: list[str] = []
    taken: Counter[str] = Counter()  # in one case, as some file systems ignore it
    for source in sources:
        name = base = stem(*source)
        while taken[name.casefold()]:
            taken[base.casefold()] += 1
            name = f"{base}-{taken[base.casefold()]}"
        taken[name.casefold()] += 1
        names.append(name)
    return names


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    return status.st_dev, status.st_ino


def check(
    targets: Sequence[Target],
    names: Sequence[str],
    inputs: Sequence[str],
    force: bool,
    began: datetime,
    reusable: Container[str] = (),
) -> None:
    """Refuses a run that would overwrite something or write one file twice.

    The `reusable` files are a resumed run's own.
    """
    protected = set(map(_identity, inputs))
    planned: set[str] = set()
    for target in targets:
        places = dict.fromkeys(target.place(name, began) for name in names)
        if len(places) < len(names) and not target.kind.shared:
            raise SettingsError(
                f"{target.shown(target.template)}: several sources need {{name}} in it"
            )
        for place in places:
            if (key := os.path.realpath(place) if target.is_file else place) in planned:
                raise OutputError(f"{target.shown(place)}: named twice as an output")
            planned.add(key)
            if target.is_file:
                _check_file(place, protected, force or place in reusable, target.kind.resumable)


def check_file(place: Path, inputs: Sequence[Path], force: bool) -> None:
    """The same for one file that is not a run's output."""
    _check_file(str(place), {_identity(str(path)) for path in inputs}, force)


def _check_file(
    place: str, protected: set[tuple[int, int] | None], force: bool, resumable: bool = False
) -> None:
    folder = next(filter(os.path.exists, Path(os.path.realpath(place)).parents), Path())
    if not os.path.isdir(folder):
        raise OutputError(f"{place}: {folder} is not a folder")
    if identity := _identity(place):
        if identity in protected:
            raise OutputError(f"{place}: it is a source, and a source is never overwritten")
        if os.path.isdir(place):
            raise OutputError(f"{place}: it is a folder")
        if not force:
            raise exists_error(place, resumable)
