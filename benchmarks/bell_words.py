"""Bell's own task (5.1): lower-case words in two random colours, with noise and compression.

python -m benchmarks.bell_words FONTS [WORDS]

The fonts are those that training never saw.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

from streamtext import api
from streamtext.evaluate.metrics import comparable
from streamtext.geometry import Array
from streamtext.settings import Settings
from streamtext.train.synth import camera, paint
from streamtext.train.synth.fonts import FontLibrary
from streamtext.train.synth.languages import vocabulary
from streamtext.train.synth.typeset import Spacing, typeset


def words(fonts: Path, seed: int = 0) -> Iterator[tuple[Array, str, str]]:
    """A crop, its word and its font's family. Bell's letters are upright."""
    rng, library = Random(seed), FontLibrary(fonts, held_out=True)
    dictionary = [w for w in vocabulary("en") if w.isascii() and w.isalpha() and len(w) > 1]
    while True:
        font, word = library.pick(rng), rng.choice(dictionary)
        slanted = any(style in font.path.name.lower() for style in ("italic", "oblique"))
        segments = font.path.name.startswith("DSEG")
        if slanted or segments or not font.characters.issuperset(word) or font.capitals_only:
            continue
        mask = typeset([[word]], font, Spacing(), margin=0.15).mask
        paper = paint.random_colour(rng)
        ink = paint.flat(mask.shape, paint.contrasting(rng, paper, 60))
        crop = paint.blend(paint.flat(mask.shape, paper), ink, mask)
        yield camera.degrade(rng, crop, blur=1.0), word, font.path.parent.name


def main(fonts: Path, count: int) -> None:
    samples = list(islice(words(fonts), count))
    settings = Settings(reader="graph")
    with api.worker_pool(settings) as pool:
        texts = pool.map(lambda sample: api.read_with(sample[0], settings).text, samples)
        pairs = zip(texts, samples, strict=True)
        wrong = Counter(s[2] for text, s in pairs if comparable(text) != comparable(s[1]))
    print(f"{1 - wrong.total() / count:.3f} right; most errors in {wrong.most_common(4)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1000)
