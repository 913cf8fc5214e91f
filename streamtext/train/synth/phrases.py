"""Random words, numbers and codes of the kinds that cameras are pointed at."""

import string
from collections.abc import Callable
from functools import cache
from random import Random

from streamtext.nets.alphabet import ACCENTED, CHARACTERS, INDEX
from streamtext.train.synth.fonts import Font
from streamtext.train.synth.languages import LANGUAGES, vocabulary

MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
LONE_WORDS = (*"IIIIaaaAy&", *"2357", "I'm", "I'll", "it's", "don't", "if", "it", "is")
WRAPPERS = (
    *("{}.", "{},") * 5,
    *("{}!", "{}?", "{}:", "{}'s") * 2,
    *("{};", "{}...", "({})", "({}", "{})", '"{}"', '"{}', '{}"', "'{}'", "¡{}", "¿{}", "¡{}!"),
    *("¿{}?", "#{}", "@{}", "[{}]", "«{}»", "{}*", "-{}", "{}-", "<{}>", "{}+"),
)


def any_word(rng: Random, language: str = "") -> str:
    language = language or rng.choices(list(LANGUAGES), list(LANGUAGES.values()))[0]
    words = vocabulary(language)
    # Between uniform and Zipf: short, common words appear without crowding out the rest.
    return words[int(len(words) * rng.random() ** rng.choice((1, 2, 3, 8)))]


@cache
def _words_beginning(letter: str) -> list[str]:
    return [word for word in vocabulary("en")[:20_000] if word.startswith(letter)]


def word_beginning(rng: Random, letter: str) -> str:
    """An English word. It has a capital if that is an I."""
    word = rng.choice(_words_beginning(letter))
    return word.capitalize() if letter == "i" else word


def _spoken(rng: Random) -> str:
    """As often as it is said, so that short words stand side by side."""
    word = vocabulary("en")[int(3000 ** rng.random()) - 1]
    word = rng.choice(LONE_WORDS) if rng.random() < 0.12 else word
    return word.capitalize() if word.partition("'")[0] == "i" or rng.random() < 0.1 else word


def _digits(rng: Random, least: int, most: int) -> str:
    return "".join(rng.choices(string.digits, k=rng.randint(least, most)))


def clock(rng: Random) -> str:
    hour = rng.choice(("{}", "{:02}")).format(rng.randrange(24))
    return hour + "".join(f":{rng.randrange(60):02}" for _ in range(rng.randint(1, 2)))


def _date(rng: Random) -> str:
    form = rng.choice(("{}", "{:02}", "{:02}"))
    day, month = form.format(rng.randint(1, 31)), form.format(rng.randint(1, 12))
    year = str(rng.randint(1950, 2050))[rng.choice((0, 0, 2)) :]
    orders = [(day, month, year), (month, day, year), (year, month, day)]
    return rng.choice("/-.").join(rng.choice([*orders, (day, rng.choice(MONTHS), year)]))


def decimal(rng: Random) -> str:
    return _digits(rng, 1, 3) + rng.choice(("", "", rng.choice("..,") + _digits(rng, 1, 3)))


def _amount(rng: Random) -> str:
    number = decimal(rng)
    if rng.random() < 0.5:
        return rng.choice("$$€£¥#+-") + number
    return number + rng.choice(("", "%", "%", "€", "°", "°C", "kg", "g", "ml", "km", "m", "th"))


def _ordinal(rng: Random) -> str:
    return rng.choice((_digits(rng, 1, 2),) * 3 + ("N", "n")) + rng.choice(("ª", ".ª", "º", ".º"))


def _code(rng: Random) -> str:
    def run() -> str:
        pool = rng.choice((string.digits, string.ascii_uppercase))
        return "".join(rng.choices(pool, k=rng.randint(1, 4)))

    return rng.choice(("", "", "", "-", "-", "/", ".")).join(
        run() for _ in range(rng.randint(2, 3))
    )


def _address(rng: Random) -> str:
    host = any_word(rng, "en") + rng.choice(
        (".com", ".com", ".org", ".net", ".co.uk", ".de", ".io")
    )
    return rng.choice(("", "www.", "www.", "http://", any_word(rng, "en")[:6] + "@")) + host


def _jumble(rng: Random) -> str:
    letters = string.ascii_lowercase
    pool = rng.choice((CHARACTERS[1:], string.ascii_letters, letters, letters + ACCENTED))
    return "".join(rng.choices(pool, k=rng.randint(1, 8)))


def _number(rng: Random) -> str:
    return _digits(rng, 1, rng.choice((2, 4, 8)))


def _compound(rng: Random) -> str:
    first, second = any_word(rng)[:7].title(), any_word(rng)[:7].title()
    return first + rng.choice(("-", "-", "/", "&", "_", "'", "", ".")) + second


KINDS: dict[Callable[[Random], str], float] = {
    any_word: 68,
    _jumble: 8,
    _number: 6,
    _code: 5,
    _amount: 4,
    _compound: 2.5,
    clock: 2.5,
    _date: 2.5,
    _address: 1.5,
    _ordinal: 0.5,
}
CASES: tuple[Callable[[str], str], ...] = (*(str.upper,) * 4, *(str.title,) * 2, *(str,) * 3)


def figure(rng: Random) -> str:
    """Anything in a line that is not a plain word."""
    kinds = (_number, _number, _amount, _amount, decimal, _code, clock, _date, _address, _jumble)
    return rng.choice(kinds)(rng)


def phrase(rng: Random, font: Font, count: int, spoken: bool = False) -> list[str]:
    """`count` words in one letter case, all of which the font can draw."""
    lettered = "a" in font.characters
    case = str.upper if not lettered or font.capitals_only else rng.choice(CASES)
    if spoken and case is not str.upper:
        case = str
    words: list[str] = []
    while len(words) < count:
        kind = _spoken if spoken and lettered else rng.choices(list(KINDS), list(KINDS.values()))[0]
        word = kind(rng)
        word = word[:1].upper() + word[1:] if case is str.title else case(word)
        if rng.random() < 0.13:
            word = rng.choice(WRAPPERS).format(word)
        if lettered and font.capitals_only:
            word = word.upper()
        if all(c in font.characters and c in INDEX for c in word):
            words.append(word)
    return words


def stamp_words(rng: Random) -> list[str]:
    """A date and a time, as a camera writes them."""
    day = rng.choice((rng.choice(DAYS), rng.choice(DAYS), any_word(rng)[:3].title()))
    after = rng.choice(("AM", "PM", _code(rng), any_word(rng).title()))
    return [_date(rng), *[day] * rng.randint(0, 1), clock(rng), *[after] * (rng.random() < 0.3)]
