"""Builds the language tables from the `wordfreq` package (Robyn Speer, CC BY-SA 4.0)."""

import math
from itertools import pairwise

import numpy as np
import safetensors.numpy
from wordfreq import get_frequency_dict

from streamtext.nets.alphabet import letters_of
from streamtext.nets.store import ModelStore
from streamtext.text.language import PAIR_LETTERS, spelling_hash, word_hash
from streamtext.train.synth.languages import LANGUAGES, vocabulary


def build(store: ModelStore) -> None:
    frequencies: dict[str, float] = {}
    total = sum(LANGUAGES.values())
    for language, share in LANGUAGES.items():
        table = get_frequency_dict(language)
        for word in vocabulary(language):
            if (letters := letters_of(word)).isalpha():
                frequencies[letters] = frequencies.get(letters, 0) + table[word] * share / total

    # `wordfreq` spells ß as ss, and does not say where.
    for word in vocabulary("de"):
        if "ss" in word and (frequency := frequencies.get(letters_of(word))):
            frequencies[letters_of(word.replace("ss", "ß", 1))] = frequency

    counts = np.ones((len(PAIR_LETTERS) + 1,) * 2)
    for letters, frequency in frequencies.items():
        if letters.isascii():
            for pair in pairwise([0, *(PAIR_LETTERS.index(c) + 1 for c in letters), 0]):
                counts[pair] += 1e3 * math.sqrt(frequency)  # signs favour rare words
    # Against chance, so that a longer word costs no more on average.
    surprise = -np.log(counts * counts.sum() / np.outer(counts.sum(1), counts.sum(0)))

    zipfs = {word_hash(w): max(math.log10(f) + 9, 0) for w, f in frequencies.items()}
    hashes = sorted(zipfs)
    spellings = {spelling_hash(word) for language in LANGUAGES for word in vocabulary(language)}
    tables: dict[str, np.ndarray] = {
        "hashes": np.array(hashes, np.uint32),
        "zipfs": np.array([round(10 * zipfs[code]) for code in hashes], np.uint8),
        "spellings": np.array(sorted(spellings), np.uint32),
        "pair_surprise": surprise.clip(-2, 4).astype(np.float32),
    }
    store.write("language", {".safetensors": safetensors.numpy.save(tables)}, words=len(hashes))
