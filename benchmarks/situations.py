"""Situations that break a log into pieces and repeats, rendered over busy footage.

python -m benchmarks.situations DATA FONTS [--twins N] [--models DIR] [KIND...]

Each twin has other words, another font and another background. It is right if the lines in its
part of the picture are exactly its texts, each once.
"""

import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random

import av
import click
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import streamtext

WIDTH, HEIGHT, RATE, SECONDS = 960, 540, 25, 6
REGION = (0, 0.6, 1, 0.4)  # below the footage's own signs
BACKGROUNDS = ("shopfront", "queue", "no_text_highway", "tennis_banner")
FONTS = ("Roboto_500Medium", "OpenSans_600SemiBold", "LiberationSans-Regular", "Lato_700Bold")
PHRASES = (
    *("Fresh bread every morning", "Platform nine is closed", "Tickets from the machine"),
    *("Rain clears by evening", "Market moves to Friday", "Please keep the gate shut"),
    *("New ferry starts in May", "Coffee served upstairs", "Museum opens at noon"),
)


@dataclass
class Canvas:
    image: Image.Image
    font: ImageFont.FreeTypeFont
    paper: tuple[int, int, int]

    def panel(self, *box: float) -> None:
        ImageDraw.Draw(self.image).rectangle(box, self.paper)

    def text(
        self, text: str, x: float, y: float, alpha: float = 1, anchor: str = "lm", outline: int = 0
    ) -> None:
        layer = Image.new("RGBA", self.image.size, (255, 255, 255, 0))
        ink = (20, 20, 20) if sum(self.paper) > 400 and not outline else (250, 250, 250)
        ImageDraw.Draw(layer).text(
            (x, y), text, ink, self.font, anchor, stroke_width=outline, stroke_fill=(0, 0, 0)
        )
        self.image.paste(
            layer, mask=layer.getchannel("A").point(lambda a: round(a * min(max(alpha, 0), 1)))
        )

    def subtitle(self, text: str, alpha: float = 1) -> None:
        self.text(text, WIDTH / 2, 480, alpha, "mm", outline=2)


type Scene = tuple[list[str], Callable[[Canvas, float], None]]


def passers_by(rng: Random) -> Scene:
    texts = [text.upper() for text in rng.sample(PHRASES, 3)]
    coat, speed = tuple(rng.randint(20, 200) for _ in "rgb"), rng.uniform(150, 300)

    def draw(canvas: Canvas, time: float) -> None:
        canvas.panel(220, 350, 760, 510)
        for row, text in enumerate(texts):
            canvas.text(text, 240, 385 + 45 * row)
        for x in (60 + speed * time, 1300 - speed * time):
            ImageDraw.Draw(canvas.image).rounded_rectangle((x, 330, x + 90, 600), 40, coat)

    return texts, draw


def ticker(rng: Random) -> Scene:
    texts = rng.sample(PHRASES, 3)

    def draw(canvas: Canvas, time: float) -> None:
        canvas.panel(0, 470, WIDTH, 525)
        x = 500 - 200 * time
        for text in texts:
            canvas.text(text, x, 497)
            x += canvas.font.getlength(text) + 100

    return texts, draw


def dissolve(rng: Random) -> Scene:
    texts, length = rng.sample(PHRASES, 4), rng.uniform(0.4, 1.2)

    def draw(canvas: Canvas, time: float) -> None:
        slides = []
        for pair in (texts[:2], texts[2:]):
            slide = Canvas(canvas.image.copy(), canvas.font, canvas.paper)
            slide.panel(100, 350, 860, 510)
            for row, text in enumerate(pair):
                slide.text(text, 130, 400 + 55 * row)
            slides.append(slide.image)
        canvas.image = Image.blend(*slides, min(max((time - 2.5) / length, 0), 1))

    return texts, draw


def changed_symbol(rng: Random) -> Scene:
    amount = rng.randint(10, 99)
    texts = [f"Fare {sign}{amount}" for sign in rng.sample("$€£", 3)]

    def draw(canvas: Canvas, time: float) -> None:
        canvas.panel(360, 400, 600, 470)
        canvas.text(texts[int(time / 2)], 385, 435)

    return texts, draw


def time_lapse(rng: Random) -> Scene:
    first = rng.randrange(1200)
    texts = [f"{minute // 60:02}:{minute % 60:02}:00" for minute in range(first, first + 40)]

    def draw(canvas: Canvas, time: float) -> None:
        canvas.panel(40, 450, 240, 510)
        canvas.text(texts[min(round(time * RATE), len(texts) - 1)], 65, 480)

    return texts, draw


def one_word(rng: Random) -> Scene:
    texts = [
        f"Use {word}"
        for word in rng.choice((("gate 12", "gate 13", "gate 18"), ("door A", "door B", "door E")))
    ]
    return texts, lambda canvas, time: canvas.text(texts[int(time / 2)], 380, 480, outline=2)


def fade(rng: Random) -> Scene:
    texts = rng.sample(PHRASES, 3)
    return texts, lambda canvas, t: canvas.subtitle(
        texts[int(t / 2)], min(t % 2 - 0.2, 1.9 - t % 2) / 0.4
    )


def typewriter(rng: Random) -> Scene:
    texts = rng.sample(PHRASES, 2)

    def draw(canvas: Canvas, time: float) -> None:
        canvas.text(texts[int(time / 3)][: max(int((time % 3 - 0.4) * 16), 0)], 280, 480, outline=2)

    return texts, draw


def watermark(rng: Random) -> Scene:
    texts, slope = rng.sample(PHRASES, 3), rng.uniform(10, 25)

    def draw(canvas: Canvas, time: float) -> None:
        canvas.text("stockreel", 100 + 110 * time, 400 + slope * time, 0.45)
        if time % 2 > 0.3:
            canvas.subtitle(texts[int(time / 2)])

    return texts, draw


def banner_across_cuts(rng: Random) -> Scene:
    texts = [rng.choice(PHRASES).upper()]

    def draw(canvas: Canvas, time: float) -> None:
        if int(time / 1.1) % 2:
            canvas.image = canvas.image.point(lambda level: 255 - level).transpose(
                Image.Transpose.FLIP_LEFT_RIGHT
            )
        canvas.panel(40, 440, 600, 500)
        canvas.text(texts[0], 60, 470)

    return texts, draw


KINDS = (
    passers_by,
    ticker,
    dissolve,
    changed_symbol,
    time_lapse,
    one_word,
    fade,
    typewriter,
    watermark,
    banner_across_cuts,
)


def render(
    path: Path, background: Path, font: Path, rng: Random, draw: Callable[[Canvas, float], None]
) -> None:
    face = ImageFont.truetype(font, rng.randint(26, 32))
    paper = rng.choice(((20, 45, 85), (235, 230, 215), (120, 20, 25), (25, 25, 25)))
    with av.open(background) as source, av.open(path, "w") as video:
        stream = video.add_stream("libx264", RATE, {"crf": "24", "preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = WIDTH, HEIGHT
        pictures = (f.to_image(width=WIDTH, height=HEIGHT) for f in source.decode(video=0))
        for index, picture in enumerate(islice(cycle(pictures), RATE * SECONDS)):
            canvas = Canvas(picture.copy(), face, paper)
            draw(canvas, index / RATE)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(canvas.image))))
        video.mux(stream.encode(None))


@click.command()
@click.argument("data", type=Path)
@click.argument("fonts", type=Path)
@click.argument("names", nargs=-1)
@click.option("--twins", default=4)
@click.option("--first", default=0, help="The first twin's number, which is its seed.")
@click.option("--models")
@click.option("--keep", type=Path, help="A folder in which to keep the videos between runs.")
def main(
    data: Path,
    fonts: Path,
    names: tuple[str, ...],
    twins: int,
    first: int,
    models: str | None,
    keep: Path | None,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for kind in (kind for kind in KINDS if not names or kind.__name__ in names):
            right = 0
            for twin in range(first, first + twins):
                rng = Random(f"{kind.__name__} {twin}")
                texts, draw = kind(rng)
                if not (path := (keep or Path(scratch)) / f"{kind.__name__}-{twin}.mp4").exists():
                    background = data / "footage" / f"{BACKGROUNDS[twin % len(BACKGROUNDS)]}.mp4"
                    render(
                        path, background, next(fonts.rglob(f"{rng.choice(FONTS)}.ttf")), rng, draw
                    )
                results = streamtext.stream(path, region=REGION, models=models)
                found = Counter(line.text for result in results for line in result.ended_lines)
                del found["stockreel"]
                right += found == Counter(texts)
                if found != Counter(texts):
                    print(
                        f"  {path.stem}: missed {[*Counter(texts) - found]}, false {[*found - Counter(texts)]}"
                    )
            print(f"{kind.__name__}: {right} of {twins}", flush=True)


if __name__ == "__main__":
    main()
