"""How fields are stated, and what their readings mean."""

import pytest

from streamtext.errors import SettingsError
from streamtext.fields.kinds import value_of
from streamtext.settings import Settings


def meaning(text, **table):
    (spec,) = Settings.of(field={"a": {"box": [0, 0, 50, 20], **table}}).field
    value = value_of(text, spec)
    return value and (value.text, value.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-5.5 1", ("-5.51", -5.51)),
        ("O", ("0", 0)),
        ("0042 kWh", ("0042", 42)),
        ("21,5°C", ("21.5", 21.5)),
        ("1,234.50", ("1234.50", 1234.5)),
        ("1.234,50", ("1234.50", 1234.5)),
        ("Net: +3.1V", ("3.1", 3.1)),
        *((text, None) for text in ("", "-", "Err", "1E4", "A23", "1.2.3", "12:30", "9" * 20)),
    ],
)
def test_a_number_keeps_its_sign_and_point_and_nothing_else_becomes_one(text, expected):
    assert meaning(text, kind="number") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 0:47:2 1", ("10:47:21", 38841)),
        ("7/27/2018 4:11:07 PM", ("4:11:07", 15067)),
        ("12 05", ("12:05", 725)),
        ("1:02.5", ("1:02.5", 62.5)),
        ("45.3", ("45.3", 45.3)),
        *((text, None) for text in ("12:75", "12:3", "1:23:4", "1234", "10:00 11:00")),
    ],
)
def test_a_time_is_in_seconds(text, expected):
    assert meaning(text, kind="time") == expected


def test_a_range_and_decimals_rule_readings_out_and_supply_a_missing_point():
    table = {"kind": "number", "range": [0, 50], "decimals": 1}
    readings = "21.5", "215", "2.15", "71.5", "-1.5"
    assert [meaning(text, **table) for text in readings] == [("21.5", 21.5)] * 2 + [None] * 3


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("a=1,2,30,40:volts", "unknown kind 'volts'"),
        (["a=1,2,30,40", "a=5,6,70,80"], "named twice"),
        ("1,2,30,40", "NAME=X,Y,W,H"),
        ("a=1,2,30", "four numbers"),
        ("=1,2,30,40", "a name is"),
        ({"a": {"kind": "time"}}, "needs a box"),
        ({"a": {"box": "1,2,30,40", "decimals": 1}}, 'for the kind "number"'),
        ({"a": {"box": "1,2,30,40", "kind": "number", "range": [5, 1]}}, "a range is"),
        ({"a": {"box": "1,2,30,40", "knid": "time"}}, "unknown setting 'knid'"),
    ],
)
def test_a_bad_field_names_its_fault(field, cause):
    with pytest.raises(SettingsError, match=cause):
        Settings.of(field=field)
