"""The command and the camera file that start sources as they now run. Neither holds a secret."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from streamtext.field_spec import FieldSpec
from streamtext.settings import Options, Settings
from streamtext.sources.opening import display_name, is_device, is_file

CAMERA_FILE = "cameras.toml"
HIDDEN_NOTE = "Logins and keys are left out: put the source's full address back."


@dataclass(frozen=True)
class Camera:
    spec: str = field(repr=False)  # it may hold a password
    settings: Settings
    apply: Callable[[Settings, tuple[int, int]], None]  # new boxes, given the picture's size
    word_file: str | None = None  # where `settings.words` are from, if that is known

    @property
    def source(self) -> str:
        return self.spec if is_device(self.spec) else display_name(self.spec)

    @property
    def hides_secret(self) -> bool:
        return self.source != self.spec


def _plain(value: Any) -> Any:
    """In the types that JSON and TOML share."""
    match value:
        case tuple():
            return [_plain(part) for part in value]
        case Path():
            return os.path.abspath(value)
        case float() if value.is_integer():
            return int(value)
    return value


def details(spec: FieldSpec) -> dict[str, Any]:
    """What a field states besides its name and its box."""
    stated = (f.name for f in fields(spec)[2:] if getattr(spec, f.name) != f.default)
    return {name: _plain(getattr(spec, name)) for name in stated}


def _chosen(camera: Camera) -> dict[str, Any]:
    """The settings that differ from their defaults."""
    settings, defaults = camera.settings, Settings()
    names = [f.name for f in fields(Settings) if f.name in {*Options.__annotations__, "by"}]
    values = {
        n: getattr(settings, n) for n in names if getattr(settings, n) != getattr(defaults, n)
    }
    if "words" in values and camera.word_file:
        values["words"] = Path(camera.word_file)
    if "field" in values:
        values["field"] = {s.name: {"box": _plain(s.box)} | details(s) for s in settings.field}
    if "size" in values:
        values["size"] = "{}x{}".format(*values["size"])
    return {name: _plain(value) for name, value in values.items()}


def _options(name: str, value: Any) -> list[str]:
    flag = f"--{name.replace('_', '-')}"
    match value:
        case True:
            return [flag]
        case dict():
            texts = [
                f"{key}={_commas(table['box'])}" + (f":{table['kind']}" if "kind" in table else "")
                for key, table in value.items()
            ]
        case list():
            texts = [*map(_commas, value)]
        case _:
            texts = [str(value)]
    return [part for text in texts for part in (flag, text)]


def _commas(box: list[float]) -> str:
    return ",".join(map(str, box))


def _command(source: str, values: Mapping[str, Any], web: str) -> str:
    options = [part for name, value in values.items() for part in _options(name, value)]
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["streamtext", "run", source, *options, "--web", web])


def command(camera: Camera, web: str) -> dict[str, Any]:
    """With notes on what it leaves out. `web` is the page's address."""
    values, notes = _chosen(camera), [HIDDEN_NOTE] * camera.hides_secret
    if isinstance(values.get("words"), list):
        del values["words"]
        notes.append("Only the camera file has the list of words.")
    if any(details(spec).keys() - {"kind"} for spec in camera.settings.field):
        notes.append("Only the camera file has a number's range, decimals and unit.")
    return {"text": _command(camera.source, values, web), "notes": notes}


def _toml(value: Any) -> str:
    """TOML takes JSON's strings, numbers and lists."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(part)}" for key, part in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _toml(name)


def camera_file(cameras: Mapping[str, Camera], web: str, shared_names: Set[str]) -> str:
    """The settings in `shared_names` go on the command line, which its first row gives."""
    tables, shared = [], {}
    for name, camera in cameras.items():
        values = _chosen(camera)
        shared = {key: values.pop(key) for key in sorted(shared_names & values.keys())}
        values |= {f"field.{_key(key)}": own for key, own in values.pop("field", {}).items()}
        local = is_file(camera.spec) and not camera.hides_secret
        source = os.path.abspath(camera.source) if local else camera.source
        rows = [f"[cameras.{_key(name)}]", *[f"# {HIDDEN_NOTE}"] * camera.hides_secret]
        rows += (f"{key} = {_toml(value)}" for key, value in ({"source": source} | values).items())
        tables.append("\n".join(rows))
    return "\n\n".join([f"# {_command(CAMERA_FILE, shared, web)}", *tables]) + "\n"
