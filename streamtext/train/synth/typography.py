"""What print has and a list of words lacks: signs that stand apart, and typographers' marks."""

import re
from random import Random

from streamtext.train.synth.fonts import Font

SIGN_SHARE = 0.05  # of the words; twice that in speech
OPENING_SHARE = 0.04  # of the lines; four times that in speech
AFTER = (*"&&&&----??!!::;+=/|»",)
AFTER_NUMBERS = (*"%%€€$-+=/",)
OPENING = (*"------«",)
SEPARATORS = "••·■◆●▪★►"  # of bullets and tickers: drawn but not labelled
LONE_SEPARATOR = re.compile(rf"(?<!\S)[{SEPARATORS}](?!\S)")
TYPED = str.maketrans(
    {"\u2019": "'", "\u2018": "'", "“": '"', "”": '"', "„": '"', "\u2013": "-", "—": "-"}
    | {"…": "...", "♫": "♪"}
)


def _printed(rng: Random, word: str) -> str:
    word = word.replace("- ", rng.choice("\u2013—") + " ").replace(
        " -", " " + rng.choice("\u2013—")
    )
    word = {"'": "\u2018", '"': "“"}.get(word[0], word[0]) + word[1:]
    return word.replace("'", "\u2019").replace('"', "”")


def set_in_print(rng: Random, font: Font, words: list[str], spoken: bool = False) -> list[str]:
    """A line's words, some with a sign that stands apart, and some with curled quotes."""
    printed, curls = [], rng.random() < 0.35
    for index, plain in enumerate(words):
        word = plain
        if word[-1].isalnum() and rng.random() < SIGN_SHARE * (1 + spoken):
            word += " " + rng.choice(AFTER_NUMBERS if word.isdigit() else AFTER)
        if index == 0 and rng.random() < OPENING_SHARE * (1 + 3 * spoken):
            word = f"{rng.choice(OPENING)} {word}"
        word = _printed(rng, word) if curls else word
        printed.append(word if font.characters.issuperset(word) else plain)
    return printed


def curled(rng: Random, line: str) -> str:
    """A line with a typographer's quotes, dashes and ellipses."""
    line = re.sub(r"(?<!\S)-(?= )", rng.choice("\u2013—"), line)
    line = re.sub(r'(?<!\S)"', rng.choice("““„"), re.sub(r"(?<!\S)'", "\u2018", line))
    return line.replace("'", "\u2019").replace('"', "”").replace("...", rng.choice(("…", "...")))


def typed(text: str) -> str:
    """As the reader is to give it."""
    return text.translate(TYPED)


def label_of(line: str) -> str:
    """A line as the reader is to give it: typed, with single spaces and without separators."""
    return typed(" ".join(LONE_SEPARATOR.sub("", line).split()))
