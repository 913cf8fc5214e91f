"""The share of subtitle-like lines that are read exactly, with spaces, case and punctuation.

python -m benchmarks.sentences DATA FONTS
"""

import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from streamtext import api
from streamtext.geometry import Array
from streamtext.settings import Settings
from streamtext.train.synth.typography import typed

SIZE = (960, 160)
FACES = (
    *("LiberationSans-Regular", "LiberationSans-Bold", "LiberationSerif-Regular", "DejaVuSans"),
    *("Roboto_400Regular", "OpenSans_600SemiBold", "Inter_400Regular", "Carlito-Regular"),
)
LINES = (
    "I think I left it at home.",
    "Is it 5 or 6?",
    "I'll call you if I can.",
    "A man with a plan came by at noon.",
    "Wait, what did he say to her?",
    "We were at the gate, if it matters.",
    "It is a long way to walk in the rain.",
    "Do you have a key? I don't.",
    "The train leaves at 7:45 from platform 2.",
    "No, I am not a doctor!",
    "If we go now, we'll be there by four.",
    "She said it was too late for that.",
    "Tell me all of it, from the start.",
    "That's a lot of money for a hat.",
    "Why would I do a thing like that?",
    "Put it on the table and sit down.",
    "Maps and prints, baked daily",
    "He is in Paris until May 3.",
    "So am I, and so is Tom.",
    "Turn left at the top of the hill.",
)
WITH_SIGNS = (
    "- Yes.",
    "- Where were you?",
    "\u2013 It\u2019s not my fault.",
    "Salt & pepper",
    "Smith & Sons, since 1921",
    "Sales are up 20 % this year",
    "Qui est là ?",
    "“Don\u2019t move,” she said.",
    "• Costs fell in May",
    "Part two \u2013 the long way home",
)


def rendered(data: Path, fonts: Path, lines: tuple[str, ...]) -> Iterator[tuple[str, Array]]:
    """Outlined on a photo, as in a film, or dark on paper, as on a slide."""
    rng = Random(0)
    photos = sorted((data / "train" / "backgrounds").iterdir())
    for face in FACES:
        for line in lines:
            font = ImageFont.truetype(next(fonts.rglob(f"{face}.ttf")), rng.randint(20, 44))
            film = rng.random() < 0.6
            image = Image.open(rng.choice(photos)).convert("RGB").resize((960, 640))
            image = image.crop((0, 480, 960, 640)) if film else Image.new("RGB", SIZE, "#f0f0f0")
            ink = "white" if film else "#202020"
            ImageDraw.Draw(image).text(
                (480, 80), line, ink, font, "mm", stroke_width=2 * film, stroke_fill="black"
            )
            jpeg = cv2.imencode(".jpg", np.array(image)[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 85))
            # In a 720p frame, so that it is not enlarged.
            yield (
                line,
                np.pad(cv2.imdecode(jpeg[1], cv2.IMREAD_COLOR), ((280,), (160,), (0,)), "edge"),
            )


def main(data: Path, fonts: Path) -> None:
    settings = Settings()
    for name, lines in (("plain lines", LINES), ("lines with signs", WITH_SIGNS)):
        exact = 0
        for line, image in rendered(data, fonts, lines):
            words = api.spot_with(image, settings)
            read = [" ".join(w.text for w in row) for _, row in groupby(words, lambda w: w.line)]
            if read == [typed(line).removeprefix("• ")]:
                exact += 1
            else:
                print(f"  {line} -> {' | '.join(read)}")
        print(f"exact {name}: {exact} of {len(FACES) * len(lines)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
