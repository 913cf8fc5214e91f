"""Draws the sample clip and pictures.

python samples/render.py FONTS        (scripts/fetch-fonts.sh fills FONTS)
"""

import math
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from random import Random

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

HERE = Path(__file__).parent
FONTS = Path(sys.argv[1])
SIZE, RATE, FRAMES = (1280, 720), 30, 240
SHOP, GROUND, HEIGHT = 620, 700, 900  # pixels of the street's panorama
# Wall, fascia, lettering, font, name, and the lines in the window.
SHOPS = (
    (
        "#b5654a",
        "#17392f",
        "#f3dfae",
        "PlayfairDisplay_700Bold",
        "Café Lumière",
        "Espresso €2.40",
        "Fresh croissants",
    ),
    (
        "#d9cdb4",
        "#8e1f25",
        "#ffffff",
        "RobotoSlab_700Bold",
        "CORNER BOOKS",
        "Maps and prints",
        "Open 9:00-18:30",
    ),
    (
        "#7f929c",
        "#f4c531",
        "#1c1c1c",
        "Oswald_600SemiBold",
        "CYCLE REPAIR",
        "Bikes for hire",
        "Tel 555-0142",
    ),
    (
        "#c98f5e",
        "#23407a",
        "#ffffff",
        "Lobster_400Regular",
        "Panadería Sol",
        "Baked daily",
        "Since 1987",
    ),
    (
        "#a9ad98",
        "#f5f2ea",
        "#1d7a46",
        "Montserrat_700Bold",
        "PHARMACY",
        "Night service",
        "Ring the bell",
    ),
)


@cache
def face(font: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(next(FONTS.rglob(f"{font}.ttf")), size)


def write(
    pen: ImageDraw.ImageDraw, at: tuple[float, float], text: str, font: str, size: int, fill: str
) -> None:
    pen.text(at, text, fill, face(font, size), anchor="mm")


def glass(layer: Image.Image, rng: Random, box: tuple[int, int, int, int], frame: str) -> None:
    """A dark pane with blurred lights behind it and a sheen across it."""
    size = box[2] - box[0], box[3] - box[1]
    pane = Image.new("RGB", size, "#1d2830")
    pen = ImageDraw.Draw(pane, "RGBA")
    for _ in range(size[0] // 22):
        x, y, radius = rng.randrange(size[0]), rng.randrange(size[1]), rng.randint(10, 40)
        pen.circle((x, y), radius, (255, rng.randint(170, 220), 120, rng.randint(15, 55)))
    pen.polygon(
        [(0, 0), (size[0] // 2, 0), (size[0] // 5, size[1]), (0, size[1])], (190, 220, 255, 36)
    )
    layer.paste(pane.filter(ImageFilter.GaussianBlur(7)), box[:2])
    ImageDraw.Draw(layer).rectangle(box, outline=frame, width=7)


def street() -> Image.Image:
    rng = Random(1)
    layer = Image.new("RGB", (SHOP * len(SHOPS), HEIGHT), "#43464b")
    pen = ImageDraw.Draw(layer, "RGBA")
    for i, (wall, fascia, ink, font, name, *notices) in enumerate(SHOPS):
        x = i * SHOP
        pen.rectangle((x, 0, x + SHOP, GROUND), wall)
        for row, y in enumerate(range(0, GROUND, 14)):
            for left in range(x - row % 2 * 20, x + SHOP, 40):
                pen.rectangle((max(left, x), y, left + 37, y + 11), (0, 0, 0, rng.randint(8, 38)))
        for left in range(x + 60, x + SHOP - 100, 195):
            glass(layer, rng, (left, 60, left + 110, 230), "#eee8dc")
            pen.line((left, 140, left + 110, 140), "#eee8dc", 5)
            pen.rectangle((left - 8, 230, left + 118, 242), "#cfc8b8")
        pen.rectangle((x + 20, 290, x + SHOP - 20, GROUND), fascia)
        pen.rectangle((x + 10, 280, x + SHOP - 10, 296), "#2a2a2c")
        write(pen, (x + SHOP / 2, 348), name, font, 62, ink)
        glass(layer, rng, (x + 44, 410, x + 420, 660), "#26262a")
        glass(layer, rng, (x + 446, 410, x + 576, GROUND), "#26262a")
        pen.rectangle((x + 20, 400, x + SHOP - 20, 424), (0, 0, 0, 70))
        pen.rounded_rectangle((x + 462, 560, x + 468, 610), 3, "#d8c27a")
        write(pen, (x + 511, 470), str(41 + 2 * i), "Lato_700Bold", 34, "#e9dcae")
        for k, notice in enumerate(notices):
            write(pen, (x + 232, 495 + 74 * k), notice, "Lato_400Regular", 34, "#f6f3ea")
    pen.rectangle((0, GROUND, layer.width, GROUND + 80), "#a7a39b")
    for x in range(0, layer.width, 90):
        pen.line((x, GROUND, x - 30, GROUND + 80), "#8b8780", 2)
    pen.rectangle((0, GROUND + 80, layer.width, GROUND + 96), "#77746e")
    pen.line((0, GROUND + 116, layer.width, GROUND + 116), "#d8bd4a", 6)
    return layer


def signposts() -> Image.Image:
    """Nearer than the shops, so they pass in front of the lettering."""
    layer = Image.new("RGBA", (SHOP * 8, HEIGHT))
    pen = ImageDraw.Draw(layer)
    for x, colour, text in (
        (1130, "#14569e", "Market Street"),
        (2300, "#11683f", "Station 400m"),
        (3350, "#6b3f1d", "City Museum"),
    ):
        pen.rectangle((x - 9, 130, x + 9, HEIGHT), "#24282c")
        pen.line((x - 4, 130, x - 4, HEIGHT), "#565d64", 3)
        pen.rounded_rectangle((x - 180, 150, x + 180, 232), 10, colour, "white", 4)
        write(pen, (x, 190), text, "Overpass_600SemiBold", 46, "white")
    return layer


def film(far: np.ndarray, near: np.ndarray, index: int) -> np.ndarray:
    """A hand-held camera that walks along the street."""
    time = index / RATE
    sway = np.array(
        [[1, 0.012 * math.sin(time * 1.3), 0], [0.01 * math.sin(time), 1, 0], [-7e-5, 0, 1.04]]
    )

    def view(layer: np.ndarray, speed: float) -> np.ndarray:
        walk = np.array(
            [[1, 0, 20 + speed * time], [0, 1, 80 + 5 * math.sin(time * 4.2)], [0, 0, 1]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(layer, walk @ sway, SIZE, flags=flags).astype(np.float32)

    front = view(near, 320)
    alpha = front[..., 3:] / 255
    picture = view(far, 200) * (1 - alpha) + front[..., :3] * alpha
    y, x = np.ogrid[-1 : 1 : SIZE[1] * 1j, -1 : 1 : SIZE[0] * 1j]
    light = (1.06 - 0.14 * (x**2 + y**2))[..., None] * (1.03, 1.0, 0.95)
    return (cv2.GaussianBlur(picture, (0, 0), 0.6) * light).clip(0, 255).astype(np.uint8)


def save(path: Path, frames: Iterable[np.ndarray], rate: int, crf: int) -> None:
    with av.open(path, "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate, {"crf": str(crf)})
        for index, pixels in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))


def main() -> None:
    far, near = np.asarray(street()), np.asarray(signposts())
    save(HERE / "street.mp4", (film(far, near, index) for index in range(FRAMES)), RATE, 27)
    first = Image.fromarray(film(far, near, 0))
    first.save(HERE / "shops.jpg", quality=85)
    first.crop((655, 232, 908, 300)).save(HERE / "word.jpg", quality=90)


if __name__ == "__main__":
    main()
