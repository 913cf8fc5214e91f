"""Training the reader: its batches and loss."""

from collections.abc import Iterator
from functools import cache
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from streamtext.geometry import Array
from streamtext.nets.alphabet import BLANK, CHARACTERS, CLASSES, INDEX, plain
from streamtext.train.material import Material
from streamtext.train.word_samples import WordSample, word_samples

BATCH_COLUMNS = 6144  # crops of one width fill a batch: 48 of width 128
WIDEST = 512


def _encode(sample: WordSample) -> list[int]:
    text = sample.text if sample.exact else "".join(map(plain, sample.text))
    return [INDEX[character] for character in text]


def batches(rng: Random, material: Material) -> Iterator[tuple[Array, ...]]:
    waiting: dict[int, list[WordSample]] = {}
    for sample in word_samples(rng, material):
        width = sample.crop.shape[1]
        if width > WIDEST:
            continue
        waiting.setdefault(width, []).append(sample)
        if len(waiting[width]) * max(width, 64) >= BATCH_COLUMNS:
            batch = waiting.pop(width)
            codes = [_encode(sample) for sample in batch]
            yield (
                np.stack([sample.crop for sample in batch]),
                np.array([index for code in codes for index in code], np.int64),
                np.array([len(code) for code in codes]),
                np.array([sample.exact for sample in batch]),
            )


@cache
def _plain_classes(device: torch.device) -> Tensor:
    """The matrix that adds each class's probability to that of its plain form."""
    forms = [BLANK, *(INDEX.get(plain(character), BLANK) for character in CHARACTERS)]
    return functional.one_hot(torch.tensor(forms, device=device), CLASSES).float()


def loss(output: Tensor, codes: Tensor, lengths: Tensor, exact: Tensor) -> Tensor:
    """CTC. An inexact label is met by any case, accents and punctuation."""
    loose = (output[~exact].exp() @ _plain_classes(output.device) + 1e-20).log()
    lattices = output.index_put((~exact,), loose)
    # ctc_loss's gradient is only right for the output of a log-softmax.
    lattices = lattices.log_softmax(-1).transpose(0, 1)
    steps = torch.full_like(lengths, len(lattices))
    total = functional.ctc_loss(
        lattices, codes, steps, lengths, reduction="sum", zero_infinity=True
    )
    return total / (lengths.sum() + len(lengths))
