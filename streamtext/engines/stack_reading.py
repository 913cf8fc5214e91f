"""Reads upright letters that stand one below another, by pasting them side by side."""

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.layouts import READER_HEIGHT, READER_MARGINS, READER_STRETCH
from streamtext.protocols import WordReader
from streamtext.text.lattice import Option, Paths, Reading, joint_confidence

LETTER_MARGIN = 0.08  # text heights, on the left and the right of each letter


def side_by_side(image: Array, letters: Array) -> Array:
    """A crop for the reader, with its margins, in which the letters form a level word."""
    cells = [geometry.grow(letter, LETTER_MARGIN, READER_MARGINS[1]) for letter in letters]
    row = np.hstack([geometry.upright(image, cell, READER_HEIGHT) for cell in cells])
    end = round((READER_MARGINS[0] - LETTER_MARGIN) * READER_HEIGHT)
    return np.pad(row, ((0, 0), (end, end), (0, 0)), "edge")


def read_stack(reader: WordReader, image: Array, letters: Array) -> list[Reading]:
    """Up to two readings of the stack as one word: at its own width, and stretched."""
    row = side_by_side(image, letters)
    whole = geometry.box(0, 0, *row.shape[1::-1])[None]
    looks = (reader.read_words(row, whole, False, stretch)[0] for stretch in (1, READER_STRETCH))
    return [_as_one_word(words) for words in looks if any(word.letters for word in words)]


def _as_one_word(words: list[Reading]) -> Reading:
    """Pasted letters are evenly spaced, so a space that the reader sees is not real."""
    if len(words) == 1:
        return words[0]
    letters, confidence = "".join(word.letters for word in words), joint_confidence(words)
    option = Option("".join(word.text for word in words), 0.0)
    return Reading(Paths({letters: confidence}), {letters: option}, confidence)
