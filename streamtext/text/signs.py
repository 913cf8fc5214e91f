"""Keeps a sign that stands apart, such as `&` or a dash, with the word beside it."""

from dataclasses import replace

from streamtext.text.lattice import Reading

MIN_CONFIDENCE = 0.6


def _joined(word: Reading, sign: Reading) -> Reading:
    def spelled(text: str) -> str:
        return f"{sign.text} {text}" if sign.span < word.span else f"{text} {sign.text}"

    options = {key: replace(o, text=spelled(o.text)) for key, o in word.options.items()}
    return replace(word, options=options)


def with_signs(readings: list[Reading]) -> list[Reading]:
    """A sign joins the word before it, or else the word after. Alone it has nothing to track."""
    words: list[Reading] = []
    for reading in readings:
        if not reading.letters and reading.confidence < MIN_CONFIDENCE:
            continue
        if words and not words[-1].letters:
            words[-1] = _joined(reading, words[-1])
        elif words and not reading.letters:
            words[-1] = _joined(words[-1], reading)
        else:
            words.append(reading)
    return words
