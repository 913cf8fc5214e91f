"""Gives each word its confidence, from its origin, shape, reading and rivals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import RIVAL_COVER
from streamtext.engines.line_reading import Candidate
from streamtext.geometry import Array
from streamtext.nets.layouts import Evidence
from streamtext.nets.runtime import Network
from streamtext.protocols import Detection


@dataclass(frozen=True)
class Verifier:
    network: Network

    def __call__(
        self, lines: Sequence[Detection], words: Sequence[Candidate], size: tuple[int, ...]
    ) -> Array:
        return self.network(evidence_for(lines, words, size))


def evidence_for(
    lines: Sequence[Detection], words: Sequence[Candidate], size: tuple[int, ...]
) -> Array:
    """(len(words), len(Evidence)). `size` is the picture's (width, height)."""
    evidence = np.array([np.asarray(lines[word.line].evidence)[word.box] for word in words])
    quads, readings = geometry.as_quads([w.quad for w in words]), [w.reading for w in words]
    heights, widths = geometry.heights(quads) + 1e-3, geometry.widths(quads) + 1e-3
    letters = np.array([reading.letters for reading in readings])
    lengths = np.char.str_len(letters)
    confidence = np.array([reading.confidence for reading in readings]).clip(1e-3, 1 - 1e-4)
    bounds = geometry.bounds(quads)
    room = np.minimum(bounds[:, :2], size - bounds[:, 2:]).min(axis=1)

    rivals = geometry.covers(quads, quads) > RIVAL_COVER
    same = letters[:, None] == letters
    longer = lengths > lengths[:, None]
    centres = quads.mean(axis=1) @ np.array([1, 1j])
    gaps = np.abs(centres[:, None] - centres) - np.add.outer(widths, widths) / 2
    alike = np.abs(np.log(heights[:, None] / heights)) < 0.7
    nearby = ~rivals & alike & (gaps < 1.5 * heights[:, None]) & (lengths > 2)
    np.fill_diagonal(rivals, False)

    # A stack is described as the level word that the reader saw, in which a letter's sides swap.
    stacked = np.array([word.stacked for word in words])
    log_pitch = np.log(widths / heights / lengths) * np.where(stacked, -1, 1)

    columns = {
        Evidence.FROM_MAP: evidence[:, Evidence.FROM_MAP] * [word.boxed for word in words],
        Evidence.SPLIT: [word.in_context for word in words],
        Evidence.LOG_HEIGHT: np.log(heights.clip(6, 120)),
        Evidence.LOG_LENGTH: np.log(lengths.clip(1, 10)),
        Evidence.SINGLE: lengths == 1,
        Evidence.LOG_PITCH: log_pitch.clip(-2, 1),
        Evidence.AT_BORDER: room < 0.1 * heights,
        Evidence.STEEPNESS: np.abs(geometry.along(quads)[:, 1]) / widths * ~stacked,
        Evidence.READER_LOGIT: np.log(confidence / (1 - confidence)),
        Evidence.WORD_PRIOR: [reading.options[reading.letters].prior for reading in readings],
        Evidence.DIGIT_SHARE: [sum(map(str.isdigit, text)) / len(text) for text in letters],
        Evidence.LONGER_RIVAL: ((rivals & longer) * confidence).max(axis=1),
        Evidence.SHORTER_RIVAL: ((rivals & ~longer & ~same) * confidence).max(axis=1),
        Evidence.ECHO: ((rivals & same) * confidence).max(axis=1),
        Evidence.NEIGHBOUR: (nearby * confidence).max(axis=1),
    }
    for column, values in columns.items():
        evidence[:, column] = values
    return evidence
