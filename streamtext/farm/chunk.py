"""A source's results as bytes, which the process that reads sends to the one that writes.

Pixels would cost more to send than to decode, so they stay behind. Only the stills that a document
takes, and the crops that an output asks for, go along.
"""

import io
import pickle
from compression import zstd
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from streamtext.errors import StreamtextError
from streamtext.geometry import Array
from streamtext.outputs.document.stills import Key
from streamtext.outputs.output import Ending
from streamtext.records import FrameResult, SourceInfo


@dataclass
class Chunk:
    """A source's results since its previous chunk. Its last chunk has an `ending`."""

    info: SourceInfo | None = None  # None if the source did not open
    results: list[dict[str, Any]] = field(default_factory=list)
    stills: dict[Key, bytes] = field(default_factory=dict)
    crops: list[Array] = field(default_factory=list)  # the only arrays that keep their contents
    warnings: list[str] = field(default_factory=list)
    ending: Ending | None = None
    error: StreamtextError | None = None

    def add(self, result: FrameResult) -> None:
        self.results.append({k: v for k, v in vars(result).items() if k != "_render"})

    def pack(self) -> bytes:
        kept = set(map(id, self.crops))

        def reduce(array: Array) -> Any:
            return array.__reduce__() if id(array) in kept else (np.empty, (0,))

        data = io.BytesIO()
        pickler = pickle.Pickler(data, pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = {np.ndarray: reduce}
        pickler.dump(self)
        return zstd.compress(data.getvalue(), 1)

    @staticmethod
    def unpack(data: bytes) -> Chunk:
        chunk: Chunk = pickle.loads(zstd.decompress(data))
        return chunk
