"""Random lines of text: speech, headings and forms, with their punctuation and lone signs."""

from random import Random

from streamtext.nets.alphabet import CURRENCIES
from streamtext.train.synth import phrases
from streamtext.train.synth.languages import (
    LETTERS,
    accented_word,
    capitalised,
    common_word,
    upper,
)
from streamtext.train.synth.typography import SEPARATORS

ENGLISH_SHARE = 0.5
# In sans-serif faces I and l look alike, so only the word tells them apart.
WITH_CAPITAL_I = (
    *("I", "I", "I", "I'm", "I'll", "I've", "I'd", "It", "It's", "Is", "If", "In", "Isn't"),
    *("II", "III", "IV", "VI", "VII", "VIII", "IX", "XI", "XII", "XIII", "AI", "ID", "FBI"),
)
WITH_SMALL_L = ("ill", "all", "will", "still", "we'll", "he'll", "it'll", "lie", "let", "little")
LONE_SIGNS = (*"&&&&----+=/|*:>#@~<%",)
STOPS = (*".....,,??!!", "...", "...", "?!", ":", ";", "--")
BRACKETS = ("()", "()", "[]", '""', '""', "''", "«»", "**")
NOTES = "♪♪♪♫"


def _word(rng: Random, language: str) -> str:
    roll = rng.random()
    if language != "en":
        return accented_word(rng, language) if roll < 0.45 else common_word(rng, language)
    if roll < 0.08:
        return rng.choice(WITH_CAPITAL_I)
    if roll < 0.11:
        return rng.choice(WITH_SMALL_L)
    if roll < 0.14:
        return phrases.word_beginning(rng, rng.choice("iil"))
    word = phrases.any_word(rng, "en") if roll < 0.3 else common_word(rng, "en")
    return word.capitalize() if word.partition("'")[0] == "i" else word


def _figure(rng: Random) -> str:
    if rng.random() < 0.15:
        amount, sign = phrases.decimal(rng), rng.choice(CURRENCIES + "$€")
        return rng.choice((sign + amount, amount + sign, f"{amount} {sign}", f"{sign} {amount}"))
    return phrases.figure(rng)


def _words(rng: Random, language: str, length: int) -> list[str]:
    """Words of about `length` characters in all, with the signs among them."""
    figures = rng.choice((0.02, 0.02, 0.1, 0.45))
    capitals = rng.choice((0.08, 0.08, 0.08, 0.3, 1))
    words: list[str] = []
    starts = rng.random() < 0.7
    while sum(map(len, words)) + len(words) < length:
        word = _figure(rng) if rng.random() < figures else _word(rng, language)
        if starts or rng.random() < capitals:
            word = capitalised(word, language)
        roll = rng.random()
        if roll < 0.12:
            word += rng.choice((*",,,,,", *STOPS))
        elif roll < 0.15:
            word = word.join(rng.choice(BRACKETS))
        elif roll < 0.17:
            word += rng.choice("--/") + _word(rng, language)
        elif roll < 0.18:
            word = upper(word, language)
        starts = word[-1] in ".?!"
        if words and rng.random() < 0.05:
            words.append(rng.choice(LONE_SIGNS))
        words.append(word)
    return words


def _as_speech(rng: Random, text: str, language: str) -> str:
    if text[-1].isalnum() and rng.random() < 0.65:
        stop = rng.choice(STOPS)
        if language == "es" and stop in "?!":
            text = ("¿" if stop == "?" else "¡") + text
        text += " " * (language == "fr" and stop in "?!:;") + stop
    roll = rng.random()
    if roll < 0.12:
        return rng.choice(("- ", "- ", "- ", "-", "...", ">> ", "* ")) + text
    if roll < 0.18:
        name = upper(common_word(rng, language), language)
        return rng.choice(("{}: ", "({}) ", "[{}] ")).format(name) + text
    if roll < 0.24:
        form = rng.choice(("{0} {1} {0}", "{0} {1} {0}", "{0} {1}", "{1} {0}", "{0}{1}{0}"))
        return form.format(rng.choice(NOTES), text)
    return text.join(rng.choice(BRACKETS)) if roll < 0.29 else text


def sentence(rng: Random, length: int, separators: bool = True) -> str:
    """A line of about `length` characters. With `separators`, it may hold some of `SEPARATORS`."""
    language = "en" if rng.random() < ENGLISH_SHARE else rng.choice(list(LETTERS))
    words = _words(rng, language, length)
    if separators and rng.random() < 0.08:
        words.insert(rng.choice((0, rng.randint(0, len(words)))), rng.choice(SEPARATORS))
        text = " ".join(words)
    else:
        text = _as_speech(rng, " ".join(words), language)
    if rng.random() < 0.2:
        return upper(text.replace("ß", "ẞ") if rng.random() < 0.5 else text, language)
    return text
