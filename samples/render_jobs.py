"""Draws the clips that the manual's jobs begin with: a scale, a film and a lecture.

python samples/render_jobs.py FONTS        (scripts/fetch-fonts.sh fills FONTS)
"""

import math
from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from render import HERE, face, film, save, signposts, street, write

RATE, LECTURE_RATE = 25, 10
SMALL, LARGE = (640, 360), (960, 540)
# From when, in seconds: two parcels are put on the scale, and taken off.
WEIGHTS = ((0, "0.00"), (1, "0.86"), (1.3, "1.27"), (1.6, "1.25"), (3, "3.48"), (5, "0.00"))
CUES = (
    (0.4, 2.0, "Is the bookshop still open?"),
    (2.2, 3.8, "- Until half past six.\n- Then we have time for coffee."),
)
TIDES = (
    "Why there are tides",
    "The Moon pulls hardest on the near side",
    "The oceans bulge on both sides of the Earth",
    "Most coasts get two high tides a day",
)
SPRING = (
    "Spring and neap tides",
    "When the Sun and the Moon line up, their pulls",
    "add together and the range is largest.",
)
POWER = ("Tidal power", "Turbines produce energy from the current", "Output is known years ahead")
# From when, the slide, and how many of its lines show. The first builds up and is shown again.
TALK = ((0, TIDES, 2), (1, TIDES, 4), (2, SPRING, 3), (3, TIDES, 4), (4, POWER, 3))


def times(seconds: float, rate: int = RATE) -> Iterator[float]:
    return (index / rate for index in range(round(seconds * rate)))


def webcam(scene: Image.Image, time: float, shake: float) -> np.ndarray:
    """A cheap camera, a little askew: it shakes by `shake` pixels, blurs, and adds noise."""
    width, height = scene.size
    x, y = shake * math.sin(time * 2.3), shake * math.sin(time * 3.7)
    pose = np.array([[0.96, 0.015, 8 + x], [-0.015, 0.96, 18 + y], [-2e-5, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture = cv2.warpPerspective(
        np.asarray(scene, np.float32), pose, scene.size, None, flags, cv2.BORDER_REPLICATE
    )
    down, across = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    light = (1.02 - 0.13 * (across**2 + down**2) + 0.01 * math.sin(time * 5))[..., None]
    noise = np.random.default_rng(round(time * RATE)).normal(0, 3, (height, width, 1))
    return (cv2.GaussianBlur(picture, (0, 0), 0.8) * light + noise).clip(0, 255).astype(np.uint8)


@cache
def scale(weight: str) -> Image.Image:
    grain = cv2.resize(np.random.default_rng(1).normal(1, 0.07, (120, 6)), SMALL)
    scene = Image.fromarray((grain[..., None] * (150, 108, 68)).astype(np.uint8))
    pen = ImageDraw.Draw(scene, "RGBA")
    pen.rounded_rectangle((92, 110, 572, 338), 26, (0, 0, 0, 90))
    pen.rounded_rectangle((80, 96, 560, 326), 24, "#30343a")
    pen.polygon([(100, 30), (540, 30), (584, 104), (56, 104)], "#b9bec3")
    pen.rectangle((56, 104, 584, 116), "#82878d")
    for left, top, right, least in ((150, -10, 340, 0), (356, 10, 490, 2)):
        if float(weight) > least:
            pen.rectangle((left, top, right, 84), "#b98d57", "#8d6838", 2)
            pen.line(((left + right) / 2, top, (left + right) / 2, 84), "#d7bd90", 22)
    pen.rounded_rectangle((122, 146, 402, 262), 8, "#a3b296", "#16181b", 5)
    digits = face("DSEG7Classic-BoldItalic", 66)
    pen.text((340, 238), "88.88", "#98a78c", digits, anchor="rs")  # the segments that are off
    pen.text((340, 238), weight, "#232a24", digits, anchor="rs")
    write(pen, (368, 228), "kg", "Arimo_700Bold", 24, "#232a24")
    write(pen, (262, 292), "Max 30 kg   d = 10 g", "Arimo_400Regular", 17, "#c5c9ce")
    for y, colour, label in ((172, "#2d69ad", "TARE"), (236, "#a83a32", "OFF")):
        pen.rounded_rectangle((436, y - 22, 526, y + 22), 20, colour)
        write(pen, (481, y), label, "Arimo_700Bold", 19, "white")
    pen.polygon([(126, 150), (250, 150), (190, 258), (126, 258)], (255, 255, 255, 30))
    return scene


def weighing() -> Iterator[np.ndarray]:
    for time in times(6):
        weight = next(weight for start, weight in reversed(WEIGHTS) if start <= time)
        yield webcam(scale(weight), time, 1.5)


def subtitled() -> Iterator[np.ndarray]:
    """The street, whose own signs are no subtitles."""
    far, near = np.asarray(street()), np.asarray(signposts())
    font = face("Arimo_500Medium", 22)
    for index, time in enumerate(times(4)):
        scene = Image.fromarray(film(far, near, index)).resize(SMALL, Image.Resampling.LANCZOS)
        for start, end, text in CUES:
            if start <= time < end:
                ImageDraw.Draw(scene).text(
                    (320, 342),
                    text,
                    "white",
                    font,
                    "md",
                    2,
                    "center",
                    stroke_width=2,
                    stroke_fill=0,
                )
        yield np.asarray(scene)


@cache
def hall(slide: tuple[str, ...], shown: int) -> Image.Image:
    scene = Image.new("RGB", LARGE, "#3b3733")
    pen = ImageDraw.Draw(scene)
    for x in range(0, LARGE[0], 48):
        pen.line((x, 0, x, LARGE[1]), "#322e2b", 3)
    pen.rectangle((170, 36, 910, 452), "#e9ebee", "#17171a", 6)
    pen.text((214, 76), slide[0], "#1f4670", face("Lato_700Bold", 40))
    pen.line((214, 136, 866, 136), "#d08a2e", 3)
    for row, text in enumerate(slide[1:shown]):
        listed = slide is not SPRING
        x, y = 214 + 26 * listed, 170 + row * (56 if listed else 38)
        if listed:
            pen.circle((220, y + 18), 4, "#d08a2e")
        pen.text((x, y), text, "#2b2d31", face("Lato_400Regular", 28))
    pen.text((214, 412), "Oceans and Coasts, week 4", "#666b73", face("Lato_400Regular", 18))
    return scene


def lecture() -> Iterator[np.ndarray]:
    for time in times(5, LECTURE_RATE):
        scene = hall(*next(state for start, *state in reversed(TALK) if start <= time)).copy()
        speaker = Image.new("RGBA", LARGE)
        pen, x = ImageDraw.Draw(speaker), 96 + 14 * math.sin(time * 0.9)
        pen.rounded_rectangle((x - 56, 346, x + 56, 560), 38, "#27384d")
        pen.ellipse((x - 28, 272, x + 28, 332), "#2a1f19")
        pen.ellipse((x - 23, 286, x + 25, 348), "#a87c62")
        pen.polygon([(20, 446), (190, 446), (176, 540), (34, 540)], "#5a4029")
        speaker = speaker.filter(ImageFilter.GaussianBlur(1.5))
        scene.paste(speaker, mask=speaker)
        yield webcam(scene, time, 0)


def main() -> None:
    save(HERE / "scale.mp4", weighing(), RATE, 27)
    save(HERE / "film.mp4", subtitled(), RATE, 30)
    save(HERE / "lecture.mp4", lecture(), LECTURE_RATE, 28)


if __name__ == "__main__":
    main()
