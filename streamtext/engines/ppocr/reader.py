"""PP-OCR's recognition model as a reader."""

import numpy as np

from streamtext.engines.lattice_reader import LatticeReader
from streamtext.engines.ppocr.model import PpocrModel
from streamtext.errors import ModelError
from streamtext.geometry import Array
from streamtext.text.decode import Decoder
from streamtext.text.language import Language

HEIGHT = 48
WIDTHS = (64, 96, 128, 160, 192, 256, 320, 416, 512, 640, 800, 1024, 1280, 1600, 2048)


def ppocr_reader(model: PpocrModel, language: Language, chars: str | None) -> LatticeReader:
    def probabilities(crops: Array) -> Array:
        return model.network(crops.transpose(0, 3, 1, 2).astype(np.float32) / 127.5 - 1)

    characters = model.alphabet()
    classes = probabilities(np.zeros((1, HEIGHT, WIDTHS[0], 3), np.uint8)).shape[2]
    if classes - len(characters) not in (1, 2):  # the blank comes first, and a space may be last
        raise ModelError(f"{model.path}: {classes} classes, but {len(characters)} characters")
    decoder = Decoder([*characters, " "][: classes - 1], language, chars)
    return LatticeReader(probabilities, decoder, HEIGHT, WIDTHS)
