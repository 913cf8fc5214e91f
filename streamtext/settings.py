"""Everything that a user can choose, with its default."""

import dataclasses
import math
import operator
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, TypedDict
lazy import ssl

from streamtext.errors import SettingsError
from streamtext.field_spec import Box, FieldSpec, parse_fields
lazy from streamtext.protocols import Detector, LineDetector, Reader, WordReader

DETECTORS = ("guided", "clustering", "hog", "ppocr")
READERS = ("ctc", "graph", "ppocr")
CHANNELS = ("Y", "Cr", "Cb", "a", "b")
AS_PUBLISHED = "published"
DEVICES = ("auto", "cpu", "cuda")
UNITS = ("line", "word")
ROTATIONS = (0, 90, 180, 270)
MAX_DEFAULT_WORKERS = 4  # further cores speed up each worker's networks instead

WEB_HOST = "127.0.0.1"
WEB_PORT = 8420


_cpu_limit: int | None = None


def limit_cpus(count: int) -> None:
    """For a process that shares the machine with others of the same run."""
    global _cpu_limit
    _cpu_limit = count


def usable_cpus() -> int:
    return min(_cpu_limit, _granted_cpus()) if _cpu_limit else _granted_cpus()


@cache
def _granted_cpus() -> int:
    """The CPUs that this process may use, which in a container are fewer than the host's."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(count or 1, math.ceil(int(quota) / int(period)))
    except OSError, ValueError:  # no cgroup, or a quota of "max"
        return count or 1


def _box(value: str | Sequence[float]) -> Box:
    try:
        x, y, width, height = map(float, value.split(",") if isinstance(value, str) else value)
    except TypeError, ValueError:
        raise SettingsError(f"a box is four numbers, X,Y,W,H, not {value!r}") from None
    if not (min(x, y) >= 0 and min(width, height) > 0 and math.isfinite(x + y + width + height)):
        raise SettingsError(f"the box {value!r} needs X and Y of 0 or more, and W and H above 0")
    return x, y, width, height


def _boxes(value: Any) -> tuple[Box, ...]:
    """One box, or several."""
    single = isinstance(value, str) or (len(value) > 0 and isinstance(value[0], Real))
    return tuple(map(_box, [value] if single else value))


def seconds(value: str | float) -> float:
    """A time given as seconds, MM:SS or HH:MM:SS, with any decimals."""
    text = value.strip() if isinstance(value, str) else f"{value:f}"
    if text.count(":") == 2:  # as in a .srt file; elsewhere a comma may separate thousands
        text = text.replace(",", ".")
    found = re.fullmatch(r"(?:(?:(\d{1,6}):)?(\d{1,6}):)?(\d{1,9}(?:\.\d*)?|\.\d+)", text)
    if not found:
        raise SettingsError(f"a time is seconds, MM:SS or HH:MM:SS, not {value!r}")
    hours, minutes, rest = (float(part or 0) for part in found.groups())
    return 3600 * hours + 60 * minutes + rest


def _size(value: str | Sequence[int]) -> tuple[int, int]:
    try:
        width, height = map(int, value.lower().split("x") if isinstance(value, str) else value)
    except TypeError, ValueError:
        width = height = 0
    if min(width, height) < 1:
        raise SettingsError(f"a size is WIDTHxHEIGHT, such as 1280x720, not {value!r}")
    return width, height


def _word_list(value: Any) -> tuple[str, ...]:
    """A file of words, or the words themselves."""
    if not isinstance(value, str | os.PathLike):
        return tuple(word for entry in value for word in entry.split())
    try:
        text = Path(value).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"{value}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:  # also UTF-16 without a byte-order mark
        raise SettingsError(f"{value}: not UTF-8 text; save it as UTF-8")
    # A CSV file's quotes only separate words too, since every cell is split at its spaces.
    return tuple(re.findall(r'[^\s,;"]+', unicodedata.normalize("NFC", text)))


def _certificates(value: str | os.PathLike[str]) -> Path:
    try:
        ssl.create_default_context(cafile=(path := Path(value)))
    except ssl.SSLError:
        raise SettingsError(f"{value}: it holds no certificate in PEM form") from None
    except OSError as error:
        raise SettingsError(f"{value}: {error.strerror}") from None
    return path


# An alias is evaluated late, so naming these protocols does not load numpy for --help or search.
type OwnDetector = Detector | LineDetector
type OwnReader = Reader | WordReader
type PathLike = str | os.PathLike[str]
type Boxes = str | Sequence[float] | Sequence[str | Sequence[float]]


class Options(TypedDict, total=False):
    """The keywords of `spot`, `stream` and `read_crop`: the settings, in users' forms."""

    detector: str | OwnDetector | None
    reader: str | OwnReader | None
    device: str | None
    workers: int | None
    models: PathLike | None
    min_confidence: float | None
    region: Boxes | None
    exclude: Boxes | None
    chars: str | None
    words: PathLike | Iterable[str] | None
    match: str | None
    pattern: str | None
    field: str | Sequence[str] | Mapping[str, Any] | None
    mirror: bool | None
    rotate: int | None
    start: str | float | None
    end: str | float | None
    size: str | Sequence[int] | None
    rate: float | None
    realtime: bool | None
    wait: bool | None
    ca_file: PathLike | None


@dataclass(frozen=True)
class Settings:
    """docs/python.md describes each field. Build it with `of`, which takes users' forms."""

    detector: str = DETECTORS[0]
    reader: str = READERS[0]
    device: str = DEVICES[0]
    workers: int | None = None  # None: one for each CPU, up to MAX_DEFAULT_WORKERS
    models: Path | None = None  # None: the bundled weights

    min_confidence: float = 0.4
    region: tuple[Box, ...] = ()
    exclude: tuple[Box, ...] = ()
    chars: str | None = None
    words: tuple[str, ...] = ()
    match: str | None = None
    pattern: str | None = None
    field: tuple[FieldSpec, ...] = ()
    run_fields: tuple[str, ...] = ()  # the names of every source's, for a table that they share
    mirror: bool = False
    rotate: int = 0  # degrees clockwise
    by: str = UNITS[0]  # what the outputs list
    start: float = 0.0
    end: float | None = None

    size: tuple[int, int] | None = None  # asked of a camera
    rate: float | None = None
    realtime: bool = False
    wait: bool = False
    ca_file: Path | None = None  # None: the system's certificates

    # A user's own stages, which take the place of the named ones. They need not be hashable.
    own_detector: OwnDetector | None = dataclasses.field(default=None, hash=False)
    own_reader: OwnReader | None = dataclasses.field(default=None, hash=False)

    @classmethod
    def of(cls, **given: Any) -> Settings:
        """A value of None leaves the default."""
        if unknown := given.keys() - _PARSERS.keys():
            raise SettingsError(f"unknown setting {min(unknown)!r}")
        values = {}
        for name, value in given.items():
            if any(hasattr(value, method) for method in _STAGE_METHODS.get(name, ())):
                values[f"own_{name}"] = value
            elif value is not None:
                try:
                    values[name] = _PARSERS[name](value)
                except SettingsError:
                    raise
                except TypeError, ValueError, AttributeError:
                    raise SettingsError(f"{name} cannot be {value!r}") from None
        return cls(**values)

    def __post_init__(self) -> None:
        for name, choices in (("detector", DETECTORS), ("reader", READERS), ("device", DEVICES)):
            value = getattr(self, name)
            kind, colon, _ = value.partition(":")
            if kind not in choices or (colon and kind not in ("ppocr", "clustering")):
                raise SettingsError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
        if unknown := set(self.clustering_options) - {*CHANNELS, AS_PUBLISHED}:
            known = ", ".join((*CHANNELS, AS_PUBLISHED))
            raise SettingsError(f"clustering knows no {min(unknown)!r}; choose from {known}")
        if self.by not in UNITS:
            raise SettingsError(f"by is {' or '.join(UNITS)}, not {self.by!r}")
        if self.workers is not None and self.workers < 1:
            raise SettingsError(f"workers must be 1 or more, not {self.workers}")
        if not 0 <= self.min_confidence <= 1:
            raise SettingsError(f"the confidence must be from 0 to 1, not {self.min_confidence}")
        if self.end is not None and self.end <= self.start:
            raise SettingsError(f"the end, {self.end:g} s, is not after the start")
        if self.rate is not None and not 0 < self.rate <= 1000:
            raise SettingsError(f"the rate must be above 0 and at most 1000, not {self.rate:g}")
        if self.rotate not in ROTATIONS:
            raise SettingsError(f"rotate is 90, 180 or 270, not {self.rotate}")
        for pattern in filter(None, (self.match, self.pattern)):
            try:
                re.compile(pattern)
            except re.error as error:
                raise SettingsError(f"{pattern!r} is not a regular expression: {error}") from None

    @property
    def finds_lines(self) -> bool:
        """With fields, only the regions are searched."""
        return bool(self.region or not self.field)

    @property
    def clustering_options(self) -> list[str]:
        """The words after the colon of `clustering:Y,Cr` and the like."""
        kind, _, options = self.detector.partition(":")
        return re.findall(r"[^\s,]+", options) if kind == "clustering" else []

    @property
    def worker_count(self) -> int:
        return self.workers or min(usable_cpus(), MAX_DEFAULT_WORKERS)


def _only(kind: type) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError
        return value

    return check


_STAGE_METHODS = {"detector": ("detect", "find_lines"), "reader": ("read", "read_words")}
_PARSERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(
        ("detector", "reader", "device", "chars", "match", "pattern", "by"), _only(str)
    ),
    **dict.fromkeys(("region", "exclude"), _boxes),
    **dict.fromkeys(("start", "end"), seconds),
    **dict.fromkeys(("min_confidence", "rate"), float),
    **dict.fromkeys(("realtime", "wait", "mirror"), _only(bool)),
    **dict.fromkeys(("workers", "rotate"), operator.index),
    "field": lambda value: parse_fields(value, _box),
    "models": Path,
    "words": _word_list,
    "size": _size,
    "ca_file": _certificates,
}
