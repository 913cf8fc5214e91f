"""Keeps a sign that stands apart, such as `&` or a dash, with the word beside it."""

import re
from dataclasses import replace

from streamtext.text.lattice import Reading

OPENING = re.compile("[-\u2013—«$€£&]")
CLOSING = re.compile(r"[-\u2013—…»$€£&:;%+=/|@]|[?!]{1,3}|\.{3}")
LEAST_CONFIDENCE = 0.9


def _joined(word: Reading, sign: Reading) -> Reading:
    def spelled(text: str) -> str:
        return f"{sign.text} {text}" if sign.span < word.span else f"{text} {sign.text}"

    options = {key: replace(o, text=spelled(o.text)) for key, o in word.options.items()}
    ends = (*word.span, *sign.span)
    return replace(word, options=options, span=(min(ends), max(ends)))


def _is_among(signs: re.Pattern[str], reading: Reading) -> bool:
    return bool(signs.fullmatch(reading.text)) and reading.confidence > LEAST_CONFIDENCE


def with_signs(readings: list[Reading]) -> list[Reading]:
    """A sign joins the word before it, or else the word after. Alone it has nothing to track."""
    words = readings[:1]
    for reading in readings[1:]:
        if words[-1].letters and _is_among(CLOSING, reading):
            words[-1] = _joined(words[-1], reading)
        elif reading.letters and _is_among(OPENING, words[-1]):
            words[-1] = _joined(reading, words[-1])
        else:
            words.append(reading)
    return words
