"""The share of words read exactly in each language, in fonts that are kept out of training.

python -m benchmarks.languages DATA FONTS [MODELS]

The sentences are model-written, to use each language's own letters. A line is cut out with its box
given. The first figure is the network's best path, and the second is what `read_crop` gives, with
the language prior and the accent costs.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import streamtext
from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.alphabet import alphabet_of
from streamtext.nets.layouts import READER_MARGINS, reader_crop
from streamtext.nets.runtime import Network, open_runtime
from streamtext.nets.store import BUNDLED, ModelStore
from streamtext.train.synth.fonts import Font, is_held_out

SIZE = (1400, 100)
FACES = (
    *("HankenGrotesk_400Regular", "HankenGrotesk_700Bold", "HankenGrotesk_500Medium_Italic"),
    *("Oxygen_400Regular", "Prompt_400Regular", "BricolageGrotesque_500Medium", "Lora_400Regular"),
    *("Lora_600SemiBold_Italic", "FrankRuhlLibre_500Medium", "AzeretMono_400Regular"),
)
SENTENCES = Path(__file__).with_name("languages.txt")  # a language, a tab, and a sentence


def rendered(rng: Random, line: str, faces: list[Font], photos: list[Path]) -> Iterator[Array]:
    """A crop in each face that has the letters: outlined on a photo, or dark on paper."""
    for face in faces:
        if not face.can_draw(line):
            continue
        font, film = ImageFont.truetype(face.path, rng.randint(24, 44)), rng.random() < 0.5
        image = Image.new("RGB", SIZE, "#f0f0f0")
        if film:
            image.paste(Image.open(rng.choice(photos)).resize((SIZE[0], 900)), (0, -700))
        draw, ink = ImageDraw.Draw(image), "white" if film else "#202020"
        draw.text((30, 20), line, ink, font, stroke_width=2 * film, stroke_fill="black")
        jpeg = cv2.imencode(".jpg", np.array(image)[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 85))[1]
        quad = geometry.grow(geometry.box(*draw.textbbox((30, 20), line, font)), *READER_MARGINS)
        left, top, right, bottom = geometry.bounds(quad).round().astype(int).clip(0)
        yield np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))[top:bottom, left:right].copy()


def best_path(network: Network, alphabet: str, image: Array) -> str:
    crop = reader_crop(image, geometry.box(0, 0, image.shape[1], image.shape[0]))
    steps = network(crop[None])[0].argmax(axis=1).tolist()
    return "".join(alphabet[index - 1] for index, _ in groupby(steps) if index)


def main(data: Path, fonts: Path, models: Path = BUNDLED) -> None:
    store = ModelStore(models)
    network, alphabet = open_runtime(store, "cpu", 1)("reader"), alphabet_of(store)
    faces = [Font(next(fonts.rglob(f"{face}.ttf"))) for face in FACES]
    assert all(is_held_out(face.path) for face in faces)
    photos = sorted((data / "train" / "backgrounds").iterdir())
    rows = [row.split("\t") for row in SENTENCES.read_text(encoding="utf-8").splitlines()]
    totals = np.zeros(3)
    for language, lines in groupby(rows, lambda row: row[0]):
        rng, counts, missed = Random(0), np.zeros(3), Counter[str]()
        for _, line in lines:
            for image in rendered(rng, line, faces, photos):
                texts = (
                    best_path(network, alphabet, image),
                    streamtext.read_crop(image, models=models).text,
                )
                wrong = [Counter(line.split()) - Counter(text.split()) for text in texts]
                counts += (wrong[0].total(), wrong[1].total(), len(line.split()))
                missed += wrong[1]
        totals += counts
        alone, decoded = 1 - counts[:2] / counts[2]
        worst = " ".join(word for word, _ in missed.most_common(4))
        print(f"{language:12} {alone:.3f} {decoded:.3f} of {counts[2]:.0f}  {worst}")
    print("{:12} {:.3f} {:.3f}".format("all", *(1 - totals[:2] / totals[2])))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
