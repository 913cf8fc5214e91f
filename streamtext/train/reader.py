"""Training the reader: the mix of its samples, its batches and its loss."""

from collections.abc import Callable, Iterator
from functools import cache
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from streamtext.geometry import Array
from streamtext.nets.alphabet import BLANK, CHARACTERS, INDEX, plain
from streamtext.nets.layouts import READER_STRIDE
from streamtext.train import line_samples, panel_samples, real_samples, word_samples
from streamtext.train.augment import recoloured, warped
from streamtext.train.crops import Match, Sample
from streamtext.train.material import Material

BATCH_COLUMNS = 8192  # crops of one width fill a batch: 64 of width 128
MAX_WIDTH = 1024
FIXED_NORMS = 0.4  # see `Plan`: wide batches hold lines, and narrow ones words

Sampler = Callable[[Random, Material], Sample | None]  # None for an attempt that failed


def mix(material: Material) -> dict[Sampler, float]:
    """Each kind's share of the pixel columns, and so of the training time."""
    shares: dict[Sampler, float] = {
        word_samples.rendered_word: 33,
        word_samples.lone_character: 0.8,
        word_samples.rendered_stamp: 2,
        line_samples.rendered_line: 20,
        line_samples.rendered_accents: 3.5,
        line_samples.rendered_code: 3.5,
        panel_samples.rendered_plate: 7.5,
        panel_samples.rendered_segments: 6,
        panel_samples.rendered_dots: 1.2,
        real_samples.cropped_word: 2.5,
        real_samples.photo_word: 11,
        real_samples.no_text: 2,
        real_samples.graphic_word: 1 * bool(material.graphics),
        real_samples.receipt_line: 2.5 * bool(material.receipts),
        real_samples.subtitle_line: 4 * bool(material.subtitles),
        real_samples.screen_line: 4 * bool(material.screens),
        real_samples.real_plate: 0.8 * bool(material.plates),
        real_samples.real_meter: 0.8 * bool(material.meters),
    }
    return {sampler: share for sampler, share in shares.items() if share}


def samples(rng: Random, material: Material) -> Iterator[Sample]:
    """Always of the kind that is furthest behind its share."""
    shares = mix(material)
    served = dict.fromkeys(shares, 0.0)
    while True:
        sampler = min(served, key=served.__getitem__)
        sample = sampler(rng, material)
        # A failure counts a little, so that a kind which lacks its fonts cannot stall the others.
        served[sampler] += (sample.crop.shape[1] if sample else 8) / shares[sampler]
        if sample and sample.crop.shape[1] <= MAX_WIDTH and INDEX.keys() >= set(sample.text):
            yield sample


def _folded(character: str, match: Match) -> str:
    """The character that stands for all those that match this one; '' for the blank."""
    if match is Match.EXACT:
        return character
    if match is Match.PLATE:
        return character.strip(" -").replace("O", "0")
    if not plain(character):
        return character.strip() if match is Match.SIGNS else ""
    # Accents always count, or nothing would teach that a speck in a photo is not one.
    return character.upper() if character.upper() in INDEX else character


def encode(sample: Sample) -> list[int]:
    return [INDEX[form] for c in sample.text if (form := _folded(c, sample.match))]


def batches(rng: Random, material: Material) -> Iterator[tuple[Array, ...]]:
    """Crops of one width, their labels' classes with padding, the labels' lengths and kinds."""
    waiting: dict[int, list[Sample]] = {}
    for sample in samples(rng, material):
        width = sample.crop.shape[1]
        if len(sample.text) <= width // READER_STRIDE:  # or the lattice has no path for it
            waiting.setdefault(width, []).append(sample)
        if len(waiting.get(width, ())) * width >= BATCH_COLUMNS:
            batch = waiting.pop(width)
            codes = [encode(sample) for sample in batch]
            yield (
                np.stack([sample.crop for sample in batch]),
                np.array([code + [BLANK] * (width // READER_STRIDE - len(code)) for code in codes]),
                np.array([len(code) for code in codes]),
                np.array([sample.match for sample in batch]),
            )


def augment(crops: Tensor) -> Tensor:
    return recoloured(warped(crops))


@cache
def _foldings(device: torch.device) -> Tensor:
    """For each kind of match, the class that each class counts as."""
    forms = [[BLANK, *(INDEX.get(_folded(c, match), BLANK) for c in CHARACTERS)] for match in Match]
    return torch.tensor(forms, device=device)


def loss(output: Tensor, codes: Tensor, lengths: Tensor, matches: Tensor) -> Tensor:
    """CTC, for each character. An inexact label is met by all the readings that match it."""
    forms = _foldings(output.device)[matches][:, None].expand_as(output)
    folded = torch.zeros_like(output).scatter_add(2, forms, output.exp())
    lattices = torch.where((matches == Match.EXACT)[:, None, None], output, (folded + 1e-20).log())
    # ctc_loss's gradient is only right for the output of a log-softmax.
    lattices = lattices.transpose(0, 1).log_softmax(-1)
    steps = torch.full_like(lengths, len(lattices))
    total = functional.ctc_loss(
        lattices, codes, steps, lengths, reduction="sum", zero_infinity=True
    )
    return total / (lengths.sum() + len(lengths))
