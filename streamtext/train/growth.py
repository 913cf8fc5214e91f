"""Gives a trained reader the present alphabet, so that training can go on from it."""

import torch

from streamtext.nets.alphabet import BLANK, CHARACTERS, unaccented
from streamtext.nets.networks import Reader

NEW_CLASS_HANDICAP = 7.0  # nats below the class that it is copied from


def with_present_alphabet(reader: Reader, alphabet: str) -> Reader:
    """A reader that reads as before. `alphabet` is the one that it was trained on.

    A new letter starts as an unlikely copy of its base letter, and a new sign as one of `*`.
    """
    known = {character: i + 1 for i, character in enumerate(alphabet)}
    sources = [known.get(c) or known.get(unaccented(c)) or known["*"] for c in CHARACTERS]
    is_new = torch.tensor([False, *(character not in known for character in CHARACTERS)])
    state = reader.state_dict()
    state["head.weight"] = state["head.weight"][[BLANK, *sources]]
    state["head.bias"] = state["head.bias"][[BLANK, *sources]] - NEW_CLASS_HANDICAP * is_new
    grown = Reader()
    grown.load_state_dict(state)
    return grown.eval()
