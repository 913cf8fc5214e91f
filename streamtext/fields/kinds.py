"""What a reading means as a number, a time or a text."""

import re
from functools import lru_cache
from typing import NamedTuple

from streamtext.field_spec import FieldSpec

AS_DIGITS = str.maketrans("OoIl|,\u2212\u2013", "00111.--")
# A label or a unit may stand beside the number. A letter within it is a misread digit.
NUMBER = re.compile(
    r"(?:[^\W\d]{2,}[ :=]+|[^\W\d][:=] ?)?([-+]?) ?[$€£¥]? ?(?P<digits>[\d., ]*\d)\.?"
    r"(?: ?(?:[%°º]|[^\W\d]{2}|[ACFVWgm]\b)[^\d]*|\ [^\W\d]| ?m[23])?"
)
THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
CLOCK = re.compile(r"(?<!\d)(?<!\d[:.])-?(\d{1,3}):([0-5]\d)(?::([0-5]\d))?(\.\d{1,3})?(?![:.]?\d)")
LAST_SECONDS = re.compile(r"[0-5]?\d\.\d\d?")  # as a game's clock shows its last minute
MAX_DIGITS = 15  # that a float holds exactly


class Value(NamedTuple):
    text: str
    value: float | str
    shape: str  # the text with 0 for each digit; empty for the kind "text"


def _shaped(text: str, value: float) -> Value:
    return Value(text, value, re.sub(r"\d", "0", text))


def _with_digits(text: str) -> str:
    """Turns O and l into digits, except in a word such as a unit."""
    return re.sub(
        r"[^\W\d]*[^\W\dOoIl][^\W\d]*|([OoIl|\u2212\u2013])",
        lambda found: found[0].translate(AS_DIGITS) if found[1] else found[0],
        text,
    )


def _number(text: str, spec: FieldSpec) -> Value | None:
    if not (found := NUMBER.fullmatch(_with_digits(text))):
        return None
    digits = found["digits"].replace(" ", "")
    grouped = THOUSANDS.fullmatch(digits)
    # 1,234 could be either. It counts as thousands unless the field has three decimals.
    if grouped and (len(re.findall("[.,]", digits)) > 1 or ("," in digits and spec.decimals != 3)):
        digits = digits.replace(grouped[1], "")
    whole, point, fraction = digits.replace(",", ".").partition(".")
    if spec.decimals and not point and len(whole) > spec.decimals:  # it is painted on, or faint
        whole, point, fraction = whole[: -spec.decimals], ".", whole[-spec.decimals :]
    if "." in fraction or spec.decimals not in (None, len(fraction)) or len(digits) > MAX_DIGITS:
        return None
    shown = found[1].strip("+") + whole + point + fraction
    value = float(shown) if point else int(shown)
    return (
        _shaped(shown, value) if not spec.range or spec.range[0] <= value <= spec.range[1] else None
    )


def _time(text: str) -> Value | None:
    """A date or a word may stand beside it."""
    # A segment display leaves a gap before each 1, and may blink its colon.
    text = re.sub(r" ?([:.]) ?", r"\1", _with_digits(text))
    text = re.sub(r"(?<=:\d) (?=\d)|(?<=^\d) (?=\d\b)", "", text)
    text = re.sub(r"^(\d\d?) (\d\d)$", r"\1:\2", text)
    if LAST_SECONDS.fullmatch(text):
        return _shaped(text, float(text))
    if len(clocks := list(CLOCK.finditer(text))) != 1:
        return None
    *parts, fraction = clocks[0].groups()
    seconds: float = 0
    for part in filter(None, parts):
        seconds = 60 * seconds + int(part)
    seconds += float(fraction) if fraction else 0
    return _shaped(clocks[0][0], -seconds if clocks[0][0].startswith("-") else seconds)


@lru_cache(maxsize=4096)
def value_of(text: str, spec: FieldSpec) -> Value | None:
    """None if the text is not of the field's kind."""
    text = " ".join(text.split())
    if spec.kind == "number":
        return _number(text, spec)
    if spec.kind == "time":
        return _time(text)
    return Value(text, text, "") if text else None
