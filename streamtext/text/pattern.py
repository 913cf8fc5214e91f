"""Chooses the likeliest reading of a line that has the form of a regular expression."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

lazy import regex

from streamtext.errors import SettingsError
from streamtext.nets.alphabet import letters_of
from streamtext.text.candidates import word_texts
from streamtext.text.lattice import Option, Paths, Reading

MATCH_TIMEOUT = 1.0  # seconds
# How likely each of a group is to be read as another. Many fonts have one shape for O and 0.
LOOK_ALIKES = {"0Oo": 0.8, "1Il": 0.8, "5S": 0.15, "2Z": 0.15, "8B": 0.15}
SEPARATORS = " -.·:"  # between a plate's groups. The form may do without them
MIN_CHANCE = 0.05  # a line is not given a form that is less likely than this
MAX_SPELLINGS = 32  # the width of the beam search over a text's characters


def too_slow(pattern: str) -> SettingsError:
    return SettingsError(
        f"{pattern!r} takes too long to match a line; avoid repeats within repeats"
    )


@lru_cache(maxsize=16384)
def has_form(pattern: str, text: str, partial: bool = False) -> bool:
    """With `partial`, a prefix of a matching text is enough."""
    try:
        return bool(regex.fullmatch(pattern, text, partial=partial, timeout=MATCH_TIMEOUT))
    except TimeoutError:
        raise too_slow(pattern) from None


def _stand_ins(character: str) -> dict[str, float]:
    if character in SEPARATORS:
        return {"": 0.9, " ": 0.8, "-": 0.8} | {character: 1.0}
    alike = {c: p for group, p in LOOK_ALIKES.items() if character in group for c in group}
    return alike | {character.swapcase(): 0.9, character: 1.0}


def _spelled(pattern: str, text: str) -> tuple[str, float] | None:
    """The nearest spelling of a text that has the form, and how likely it is to be meant."""
    starts = [("", 1.0)]
    for character in text:
        longer = [(a + b, p * q) for a, p in starts for b, q in _stand_ins(character).items()]
        starts = [(a, p) for a, p in longer if p >= MIN_CHANCE and has_form(pattern, a, True)]
        starts = sorted(starts, key=lambda start: -start[1])[:MAX_SPELLINGS]
    return next((start for start in starts if has_form(pattern, start[0])), None)


def conforming(pattern: str, words: Sequence[Reading]) -> Reading | None:
    """A line's words as one reading, all of whose options have the form."""
    texts = word_texts(words)
    chances: dict[str, float] = defaultdict(float)
    options: dict[str, Option] = {}
    for text, chance in texts.items():
        if (found := _spelled(pattern, text)) and (letters := letters_of(found[0])):
            chances[letters] += chance * found[1]
            options.setdefault(letters, Option(found[0], 0.0))
    if max(chances.values(), default=0) < MIN_CHANCE:
        return None
    # Renormalise over the matching readings; the others keep MIN_CHANCE of their probability.
    total = sum(chances.values())
    paths = Paths(
        {letters: p / (total + MIN_CHANCE * (1 - total)) for letters, p in chances.items()}
    )
    return Reading.of(paths, options, (0.0, 1.0))
