"""Limits decoding to a set of characters."""

import re
from collections.abc import Sequence

import numpy as np

from streamtext.errors import SettingsError
from streamtext.geometry import Array
from streamtext.nets.alphabet import letters_of

LOOK_ALIKES = ("0Oo", "1Il|", "2Zz", "5Ss", "8B")


def expand(chars: str) -> set[str]:
    """`A-Z0-9` and the like are ranges; any other hyphen stands for itself."""

    def spelled_out(found: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(found[0][0]), ord(found[0][2]) + 1))) or found[0]

    return set(re.sub(r"[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]", spelled_out, chars))


class Constraint:
    """Hands a forbidden character's probability to the allowed one that looks like it.

    Forbidden punctuation becomes a blank. Any other probability is lost, so that a word made of
    other characters has a low confidence instead of a forced reading.
    """

    def __init__(self, characters: Sequence[str], chars: str) -> None:
        allowed = expand(chars) & set(characters)
        if not any(map(letters_of, allowed)):
            raise SettingsError(f"the reader knows no letter or digit among {chars!r}")
        index = {character: i + 1 for i, character in enumerate(characters)}
        self._kept = np.array([True, *(character in allowed for character in characters)])
        moves = []
        for c in characters:
            if c not in allowed:
                alike = "".join(group for group in LOOK_ALIKES if c in group)
                stand_ins = (
                    c.swapcase(),
                    letters_of(c).lower() * c.islower(),
                    letters_of(c),
                    *alike,
                )
                target = next((index[other] for other in stand_ins if other in allowed), None)
                if target or not letters_of(c):
                    moves.append((index[c], target or 0))
        self._sources, self._targets = np.array(moves, np.int64).reshape(-1, 2).T

    def apply(self, probabilities: Array) -> Array:
        limited = probabilities * self._kept
        np.add.at(limited.T, self._targets, probabilities.T[self._sources])
        return limited
