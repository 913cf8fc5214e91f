"""The characters that the reader network knows. Class 0 is the CTC blank."""

import string
import unicodedata
from functools import cache

ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýăąćčďęěğłńňőœřśşšșťțůűźżž"
SYMBOLS = "¡¿€£¥°«»ªº"
CHARACTERS = (
    " "
    + string.digits
    + string.ascii_letters
    + string.punctuation.replace("`", "")
    + ACCENTED
    + ACCENTED.upper()
    + "ßıİ"
    + SYMBOLS
)
BLANK = 0
CLASSES = len(CHARACTERS) + 1
INDEX = {character: i + 1 for i, character in enumerate(CHARACTERS)}


@cache
def plain(character: str) -> str:
    """A letter as a capital, without its accent if it is Latin; '' for a sign or a space."""
    base = unicodedata.normalize("NFD", character)[0]
    base = base if base.isascii() else character
    if base in SYMBOLS:
        return ""
    if not (base.isalnum() or unicodedata.category(base).startswith("M")):  # a vowel sign
        return ""
    return base.upper() if len(base.upper()) == 1 else base
