"""The characters that a reader is trained on. Class 0 is the CTC blank.

Trained weights carry their own alphabet, which may be an older one: see `alphabet_of`.
"""

import string
import unicodedata
from functools import cache, lru_cache

from streamtext.errors import ModelError
from streamtext.nets.store import MANIFEST, ModelStore

# The small letters beyond ASCII of the European languages that are written in Latin script.
ACCENTED = (
    "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿāăąćĉċčďđēėęěəĝğġģĥħīįĵķĺļľłńņňŋőœŕřśŝşšșťŧțūŭůűųŵẁẃẅŷỳźżž"
)
CURRENCIES = "¢£¥€₴₹₺₽"
SYMBOLS = "¡¿°«»ªº·♪" + CURRENCIES
CHARACTERS = (
    " "
    + string.digits
    + string.ascii_letters
    + string.punctuation
    + ACCENTED
    + ACCENTED.upper()
    + "ßẞıİ"
    + SYMBOLS
)
BLANK = 0
CLASSES = len(CHARACTERS) + 1
INDEX = {character: i + 1 for i, character in enumerate(CHARACTERS)}

# The manifests of version 0.1 name no alphabet. This is the one that their readers have.
_ACCENTED_0_1 = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýăąćčďęěğłńňőœřśşšșťțůűźżž"
ALPHABET_0_1 = (
    " "
    + string.digits
    + string.ascii_letters
    + string.punctuation.replace("`", "")
    + _ACCENTED_0_1
    + _ACCENTED_0_1.upper()
    + "ßıİ¡¿€£¥°«»ªº"
)

# Unicode does not decompose a letter with a stroke. Ð goes with Đ, which looks the same.
_BASES = dict(zip("đĐðÐħĦłŁøØŧŦẞ", "dDdDhHlLoOtTß", strict=True))


@lru_cache(maxsize=4096)
def letters_of(text: str) -> str:
    """A text without case, accents and punctuation: what its views must agree on."""
    return "".join(map(plain, text))


def alphabet_of(store: ModelStore) -> str:
    """The classes after the blank of the reader in a folder of weights."""
    alphabet = store.manifest().get("reader", {}).get("alphabet", ALPHABET_0_1)
    if not isinstance(alphabet, str):
        raise ModelError(f"{store.folder / MANIFEST}: damaged, the reader's alphabet is no string")
    return alphabet


def unaccented(character: str) -> str:
    """A Latin letter without its accent or stroke, in the same case. Others stay as they are."""
    base = unicodedata.normalize("NFD", character)[0]
    return base if base.isascii() else _BASES.get(character, character)


@cache
def plain(character: str) -> str:
    """A letter as a capital, without its accent if it is Latin; '' for a sign or a space.

    One class of a lattice must give one letter, so ß, æ, œ and þ are not spelled out.
    """
    base = unaccented(character)
    if base in SYMBOLS:
        return ""
    if not (base.isalnum() or unicodedata.category(base).startswith("M")):  # a vowel sign
        return ""
    return base.upper() if len(base.upper()) == 1 else base
