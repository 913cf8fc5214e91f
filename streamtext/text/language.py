"""Letter-pair costs and word frequencies: a soft prior over readings."""

import math
import zlib
from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from streamtext.geometry import Array
from streamtext.nets.alphabet import letters_of
from streamtext.text.lattice import Option

PAIR_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"  # rows 1 to 26 of the pair table; 0 is a boundary
_OTHER = 2 * len(PAIR_LETTERS) + 1
PAIR_WEIGHT = 0.2
CASE_CHANGE_COST = 1.0  # for a capital after a small letter
# A speck or a neighbouring line looks like an accent, so one needs more than even odds.
ACCENT_COST = 0.5
MISSPELLING_COST = 1.5  # nats, for accents with which no known word is written
# A known word gains at most MAX_PRIOR nats, so it cannot displace a reading that is some
# 30 times likelier: a clearly written code, number or name stays as written.
KNOWN_PRIOR = 1.5
PRIOR_PER_ZIPF = 0.5
MAX_PRIOR = 3.5
NUMBER_PRIOR = 1.5  # a number is as ordinary as a word, and must not lose to one by default
ONE_LETTER_WORDS = frozenset("AEIOY")
LISTED_PRIOR = 5.0  # for the user's own words
LISTED_ZIPF = 5.0
UNKNOWN_COST, LETTER_COST = 8.0, 2.3  # nats, for a string that is no word
MIN_SUGGESTION_LENGTH = 4  # letters


def word_hash(letters: str) -> int:
    return zlib.crc32(letters.encode())


def spelling_hash(text: str) -> int:
    """Of a word's letters with their accents, in any case. A dotless i has the same capital."""
    return word_hash("".join(filter(str.isalnum, text.casefold())).replace("\u0131", "i"))


def _index(hashes: Array, code: int) -> int | None:
    at = int(hashes.searchsorted(np.uint32(code)))
    return at if at < len(hashes) and hashes[at] == code else None


def _with_one_dropped(letters: str) -> list[str]:
    return [letters[:k] + letters[k + 1 :] for k in range(len(letters) + 1)]


class Language:
    def __init__(self, tables: bytes, vocabulary: Sequence[str] = ()) -> None:
        self._listed = {letters_of(word): word for word in vocabulary if letters_of(word)}
        self._near: dict[str, list[str]] = {}
        for letters in self._listed:
            if len(letters) >= MIN_SUGGESTION_LENGTH:
                for variant in _with_one_dropped(letters):
                    self._near.setdefault(variant, []).append(letters)
        arrays = safetensors.numpy.load(tables)
        self._hashes, self._zipfs = arrays["hashes"], arrays["zipfs"] / 10
        self._spellings = arrays.get("spellings", self._hashes[:0])  # version 0.1 has none
        self._pair_costs = _pair_costs(arrays["pair_surprise"])

    def prior(self, letters: str) -> float:
        """In nats, relative to an unknown string."""
        if letters in self._listed:
            return LISTED_PRIOR
        if letters.isdigit():
            return NUMBER_PRIOR
        if len(letters) == 1:  # an upright stroke is an I far more often than an l
            return NUMBER_PRIOR * (letters in ONE_LETTER_WORDS)
        if (zipf := self._zipf(letters)) is None:
            return 0.0
        # Nearly every string of two or three letters is some word, which tells little.
        telling = min(len(letters) / 4, 1)
        return min(KNOWN_PRIOR + PRIOR_PER_ZIPF * zipf, MAX_PRIOR) * telling

    def log_frequency(self, text: str) -> float:
        """Of a text as one word of a sentence, in nats."""
        letters = letters_of(text)
        zipf = LISTED_ZIPF if letters in self._listed else self._zipf(letters)
        if len(letters) == 1 and letters not in ONE_LETTER_WORDS:  # mostly a stray letter
            zipf = None
        unknown = -UNKNOWN_COST * (not letters.isdigit()) - LETTER_COST * (len(letters) + 1)
        return max(unknown, -math.inf if zipf is None else (zipf - 9) * math.log(10))

    def _zipf(self, letters: str) -> float | None:
        at = _index(self._hashes, word_hash(letters))
        return None if at is None else float(self._zipfs[at])

    def spelling_cost(self, text: str) -> float:
        """A penalty unless some known word is written with exactly these accents."""
        return MISSPELLING_COST * (_index(self._spellings, spelling_hash(text)) is None)

    def options(self, texts: list[str]) -> dict[str, Option]:
        """An option for each distinct string of letters. `texts` has the likeliest first."""
        options: dict[str, Option] = {}
        for text in texts + self.suggestions(texts[0]):
            if (letters := letters_of(text)) not in options:
                options[letters] = Option(text, self.prior(letters))
        return options

    def suggestions(self, text: str) -> list[str]:
        """The user's words within about one edit of a text, in that text's letter case."""
        variants = _with_one_dropped(letters_of(text)) if self._near else []
        found = sorted({letters for variant in variants for letters in self._near.get(variant, ())})
        case = str.upper if text.isupper() else str.lower if text.islower() else str.capitalize
        return [case(self._listed[letters]) for letters in found]

    @staticmethod
    def kinds(characters: Sequence[str]) -> Array:
        """Each character's row in the table of pair costs. '' is a word's boundary."""

        def kind(character: str) -> int:
            letter = PAIR_LETTERS.find(letters_of(character) or "?") + 1
            if not letter:
                return _OTHER if character else 0
            return letter + len(PAIR_LETTERS) * character.islower()

        return np.array([kind(character) for character in characters])

    @staticmethod
    def accent_costs(characters: Sequence[str]) -> Array:
        accented = [not c.isascii() and "A" <= letters_of(c) <= "Z" for c in characters]
        return ACCENT_COST * np.array(accented)

    def pair_costs(self, kinds: Array) -> Array:
        return self._pair_costs[kinds[:, None], kinds]


def _pair_costs(surprise: Array) -> Array:
    """Rows: the boundary, the capitals, the small letters, and any other, which pairs freely."""
    letters = np.arange(1, len(PAIR_LETTERS) + 1)
    rows = np.concatenate([[0], letters, letters])
    costs = np.zeros((_OTHER + 1,) * 2)
    costs[:-1, :-1] = PAIR_WEIGHT * surprise[rows[:, None], rows]
    costs[letters[:, None] + len(PAIR_LETTERS), letters] += CASE_CHANGE_COST
    return costs
