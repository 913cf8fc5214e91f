"""A field as the user states it: a named box, and the kind of value in it."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from streamtext.errors import SettingsError

KINDS = ("text", "number", "time")
MAX_DECIMALS = 9

Box = tuple[float, float, float, float]  # x, y, width, height: fractions if none is above 1


@dataclass(frozen=True)
class FieldSpec:
    name: str
    box: Box
    kind: str = KINDS[0]
    range: tuple[float, float] | None = None  # of a number, with both ends
    decimals: int | None = None
    unit: str | None = None  # of a number, for Home Assistant

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w-]*", self.name):
            raise SettingsError("a name is letters, digits, _ and -")
        if self.kind not in KINDS:
            raise SettingsError(f"unknown kind {self.kind!r}; choose from {', '.join(KINDS)}")
        if self.kind != "number" and (self.range, self.decimals, self.unit) != (None,) * 3:
            raise SettingsError('range, decimals and unit are for the kind "number"')
        if self.decimals is not None and not (
            type(self.decimals) is int and 0 <= self.decimals <= MAX_DECIMALS
        ):
            raise SettingsError(f"decimals is from 0 to {MAX_DECIMALS}, not {self.decimals!r}")
        if not isinstance(self.unit, str | None):
            raise SettingsError(f"a unit is a string, not {self.unit!r}")


def _range(value: Any) -> tuple[float, float]:
    match value:
        case [int() | float() as low, int() | float() as high] if low <= high:
            return low, high
    raise SettingsError(f"a range is [MIN, MAX], not {value!r}")


def _split(text: str) -> tuple[str, str]:
    name, equals, rest = text.partition("=")
    if not equals:
        raise SettingsError(f"a field is NAME=X,Y,W,H[:number|time], not {text!r}")
    return name.strip(), rest


def _spec(name: str, given: Any, parse_box: Callable[[Any], Box]) -> FieldSpec:
    if isinstance(given, str):
        box, colon, kind = given.partition(":")
        given = {"box": box} | ({"kind": kind} if colon else {})
    table: dict[str, Any] = dict(given) if isinstance(given, Mapping) else {"box": given}
    if unknown := table.keys() - {part.name for part in fields(FieldSpec)[1:]}:
        raise SettingsError(f"unknown setting {min(unknown)!r}")
    if "box" not in table:
        raise SettingsError("it needs a box")
    if "range" in table:
        table["range"] = _range(table["range"])
    return FieldSpec(name, parse_box(table.pop("box")), **table)


def parse_fields(value: Any, parse_box: Callable[[Any], Box]) -> tuple[FieldSpec, ...]:
    """From `NAME=X,Y,W,H[:KIND]`, several of those, or a mapping from names to boxes or tables."""
    if isinstance(value, Mapping):
        pairs = list(value.items())
    else:
        pairs = list(map(_split, [value] if isinstance(value, str) else value))
    specs = []
    for name, given in pairs:
        try:
            specs.append(_spec(name, given, parse_box))
        except SettingsError as error:
            raise SettingsError(f"field {name!r}: {error}") from None
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise SettingsError(f"field {name!r} is named twice")
    return tuple(specs)
