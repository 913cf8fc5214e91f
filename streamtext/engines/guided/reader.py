"""The default reader: our own CTC network."""

import numpy as np

from streamtext.engines.lattice_reader import LatticeReader
from streamtext.nets.alphabet import CHARACTERS
from streamtext.nets.layouts import READER_HEIGHT, READER_WIDTHS
from streamtext.nets.runtime import Runtime
from streamtext.text.decode import Decoder
from streamtext.text.language import Language


def ctc_reader(runtime: Runtime, language: Language, chars: str | None = None) -> LatticeReader:
    network = runtime("reader")
    decoder = Decoder(CHARACTERS, language, chars)
    return LatticeReader(
        lambda crops: np.exp(network(crops)), decoder, READER_HEIGHT, READER_WIDTHS, runtime.cut
    )
