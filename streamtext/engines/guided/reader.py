"""The default reader: our own CTC network."""

import numpy as np

from streamtext.engines.lattice_reader import LatticeReader
from streamtext.nets.alphabet import alphabet_of
from streamtext.nets.layouts import READER_HEIGHT, READER_WIDTHS
from streamtext.nets.runtime import Runtime
from streamtext.nets.store import ModelStore
from streamtext.text.decode import Decoder
from streamtext.text.language import Language


def ctc_reader(
    runtime: Runtime, store: ModelStore, language: Language, chars: str | None = None
) -> LatticeReader:
    """`store` is the folder that `runtime` loads from, which names the network's alphabet."""
    network = runtime("reader")
    decoder = Decoder(alphabet_of(store), language, chars)
    return LatticeReader(
        lambda crops: np.exp(network(crops)), decoder, READER_HEIGHT, READER_WIDTHS, runtime.cut
    )
