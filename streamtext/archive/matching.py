"""What counts as a hit. outputs/pages/matching.js follows the same rules, for the report."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

# Letters that Unicode does not take apart into a plain letter and an accent.
PLAIN_LETTERS = {
    **dict(zip("łøđðħŧıς", "loddhtiσ", strict=True)),  # noqa: RUF001
    **{"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ʼ": " "},  # noqa: RUF001
}
SPACED = "[0-9a-z\u00c0-\u0dff]"  # letters of the scripts that put spaces between words
MIN_FUZZY_LETTERS = 4  # with a letter wrong, a shorter query would match almost anything
ANY = "."  # in a spelling, any one letter


@cache
def _plain(character: str) -> str:
    if unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf"):
        return ""
    return PLAIN_LETTERS.get(character, character if character.isalnum() else " ")


def fold(text: str) -> str:
    """Words of plain lower-case letters and digits, with one space between them."""
    return " ".join("".join(map(_plain, unicodedata.normalize("NFKD", text).lower())).split())


def letters(text: str) -> str:
    return fold(text).replace(" ", "")


def spellings(query: str, fuzzy: bool) -> Iterator[str]:
    """The query's letters and, if `fuzzy`, the same with one wrong, added or missing."""
    wanted = letters(query)
    yield wanted
    if fuzzy and len(wanted) >= MIN_FUZZY_LETTERS:
        for i in range(len(wanted)):
            before, after = wanted[:i], wanted[i + 1 :]
            yield from (before + ANY + after, before + after)
            if i:
                yield before + ANY + wanted[i:]


def pattern(query: str, fuzzy: bool) -> re.Pattern[str]:
    """Finds the query in folded lines that are joined by line breaks.

    As it was typed, it may be part of a word. With other spacing or spelling it must be whole
    words, or `there` would find `the result`.
    """
    # Each branch begins with a letter, and looks behind only then, since `re` skips to a letter
    # several times faster than it tries each position.
    wanted, typed = letters(query), fold(query).replace(" ", r"\s")
    forms = dict.fromkeys(spellings(query, fuzzy))
    tails = "|".join(_any_spacing(form)[1:] for form in forms if form[0] == wanted[0])
    branches = [f"{typed[0]}(?:{typed[1:]}|(?<!{SPACED}.)(?:{tails})(?!{SPACED}))"]
    if len(forms) > 1:  # the first letter is wrong or missing, so at most one precedes the second
        rest = _any_spacing(wanted[1:])
        branches.append(f"{rest[0]}(?<!{SPACED}{SPACED}.){rest[1:]}(?!{SPACED})")
    return re.compile("|".join(branches))


def _any_spacing(spelling: str) -> str:
    return r"\s?".join(spelling).replace(ANY, r"\S")
