"""Fields on rendered displays: how many values are right, and what reading them costs.

python -m benchmarks.fields FONTS [--displays N] [--models DIR]

FONTS is the folder that scripts/fetch-fonts.sh fills. Its DSEG7 fonts give the segment displays.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import streamtext
from streamtext.geometry import Array
from streamtext.overlay.lettering import BUNDLED
from tests.support import write_video

RATE = 30
SIZE = (640, 360)
VALUES = 10  # that each display shows
COLOURS = (  # ground and ink, in BGR
    *(
        ((160, 185, 170), (30, 40, 30)),
        ((40, 200, 60), (20, 60, 20)),
        ((40, 150, 240), (20, 30, 50)),
    ),
    *(
        ((15, 15, 25), (50, 50, 255)),
        ((20, 20, 20), (80, 255, 90)),
        ((150, 60, 20), (255, 240, 230)),
    ),
)
SKIN = ((120, 150, 205), (70, 100, 150), (45, 60, 90))


@dataclass(frozen=True)
class Trouble:
    noise: float = 5.0  # levels
    shake: float = 0.0  # pixels; with it comes one nudge
    flicker: bool = False  # of the brightness, of single digits, and half-switched digits
    cover: str | None = None  # "hand" or "glare"


CONDITIONS = {
    "noise": Trouble(),
    "noise, flicker, shake": Trouble(shake=3, flicker=True),
    "and a hand": Trouble(shake=3, flicker=True, cover="hand"),
    "and glare": Trouble(shake=3, flicker=True, cover="glare"),
}


class Display:
    """A right-aligned number or time in a window, on a casing with a label."""

    def __init__(self, rng: Random, fonts: list[Path]) -> None:
        self._rng, self.height = rng, rng.randint(26, 60)
        segments = rng.random() < 0.75
        path = rng.choice(fonts) if segments else BUNDLED
        self._font = ImageFont.truetype(path, self.height * (1 if segments else 1.35))
        self.kind = "time" if rng.random() < 0.2 else "number"
        self._decimals, self._scale = rng.choice((0, 1, 1, 2, 2)), rng.choice((10, 100, 1000))
        self._ground, self._ink = (np.float32(colour) for colour in rng.choice(COLOURS))
        self.size = round(self.height * 6.4), round(self.height * rng.uniform(1.4, 1.9))
        self._unlit = segments and rng.random() < 0.4
        self._seconds = rng.randrange(3000)

    def next_text(self) -> str:
        if self.kind == "time":
            self._seconds += 1
            return "{:02}:{:02}".format(*divmod(self._seconds, 60))
        value = self._rng.uniform(-0.3, 1) * self._scale
        return f"{value:z.{self._decimals}f}"

    def mask(self, text: str) -> Array:
        image = Image.new("L", self.size)
        place = self.size[0] - 0.4 * self.height, (self.size[1] + self.height) / 2
        ImageDraw.Draw(image).text(place, text, 255, self._font, anchor="rs")
        return np.float32(image) / 255

    def window(self, lit: Array) -> Array:
        if self._unlit:
            lit = np.maximum(lit, 0.07 * self.mask("88:88" if self.kind == "time" else "888888"))
        return self._ground + lit[..., None] * (self._ink - self._ground)

    def script(self, frames_each: range, count: int) -> list[str]:
        """The text of each frame."""
        texts = [text for text, _ in groupby(self.next_text() for _ in range(count))]
        return [text for text in texts for _ in range(self._rng.choice(frames_each))]

    def windows(self, script: list[str], flicker: bool) -> Iterator[Array]:
        rng, masks = self._rng, {text: self.mask(text) for text in script}
        switching = rng.choice((1, 2))  # frames
        for index, text in enumerate(script):
            lit = masks[text]
            if flicker:
                before = masks[script[max(index - switching, 0)]]
                lit = (lit + (before - lit) * rng.uniform(0.3, 0.7)) * rng.uniform(0.7, 1)
                if rng.random() < 0.08:  # a multiplexed digit is caught dark
                    left = round(self.size[0] - self.height * (0.4 + 0.82 * rng.randint(1, 4)))
                    lit[:, left : left + round(0.82 * self.height)] *= rng.uniform(0, 0.3)
            yield self.window(lit)


def casing(rng: Random, size: tuple[int, int]) -> Array:
    knots = np.float32([[[rng.uniform(50, 190)] * 3 for _ in range(5)] for _ in range(3)])
    return cv2.resize(knots, size, interpolation=cv2.INTER_CUBIC)


def mount(rng: Random, scene: Array, display: Display, left: int, top: int) -> str:
    """Draws the bezel and a label. Returns a box as a person would draw it, up to the bezel."""
    (width, height), unit = display.size, display.height
    cv2.rectangle(scene, (left - 5, top - 5), (left + width + 4, top + height + 4), (35,) * 3, -1)
    label = np.zeros(scene.shape[:2], np.uint8)
    cv2.putText(label, "OUTPUT", (left, top - unit // 2), 0, unit / 70, (255,), 1, cv2.LINE_AA)
    scene[label > 127] = 230
    x0, y0, x1, y1 = (round(rng.uniform(-0.1, 0.4) * unit) for _ in range(4))
    return f"{left - x0},{top - y0},{width + x0 + x1},{height + y0 + y1}:{display.kind}"


def covered(picture: Array, kind: str, centre: tuple[int, int], radius: int, skin: tuple) -> Array:
    veil = np.zeros(picture.shape[:2], np.float32)
    if kind == "hand":  # a finger from below
        cv2.line(veil, centre, (centre[0] + radius, len(picture)), (1,), 2 * radius)
    else:
        cv2.circle(veil, centre, radius, (1,), -1)
    veil = cv2.blur(veil, (5, 5) if kind == "hand" else (radius, radius))[..., None]
    return picture + veil * (np.float32(skin if kind == "hand" else (255,) * 3) - picture)


def filmed(rng: Random, picture: Array, shift: Array, noise: float) -> Array:
    matrix = np.column_stack([np.eye(2), shift])
    picture = cv2.warpAffine(picture, matrix, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    grain = np.empty(picture.shape[:2], np.float32)
    cv2.setRNGSeed(rng.randrange(2**30))
    cv2.randn(grain, 0, noise)
    return (cv2.GaussianBlur(picture, (3, 3), 0) + grain[..., None]).clip(0, 255).astype(np.uint8)


def clip(seed: int, fonts: list[Path], trouble: Trouble) -> tuple[str, list[str], Iterator[Array]]:
    """A field's box and kind, the text on each frame, and the frames."""
    rng = Random(seed)
    display, scene = Display(rng, fonts), casing(rng, SIZE)
    (width, height), unit = display.size, display.height
    left, top = (SIZE[0] - width) // 2, (SIZE[1] - height) // 2
    box, script = mount(rng, scene, display, left, top), display.script(range(9, 22), VALUES)
    nudge = np.array([rng.uniform(-1, 1), rng.uniform(-1, 1)]) * unit * bool(trouble.shake)
    radius, skin = round(unit * rng.uniform(0.3, 0.8)), rng.choice(SKIN)

    def frames() -> Iterator[Array]:
        for index, window in enumerate(display.windows(script, trouble.flicker)):
            picture, share = scene.copy(), index / len(script)
            picture[top : top + height, left : left + width] = window
            if trouble.cover and 0.3 < share < 0.7:  # it crosses the display, resting on the way
                x = np.interp(share, (0.3, 0.42, 0.58, 0.7), (0, 0.65, 0.65, 1.2)) * width + left
                picture = covered(
                    picture, trouble.cover, (round(x), top + height // 3), radius, skin
                )
            shake = np.array([rng.uniform(-1, 1), rng.uniform(-1, 1)]) * trouble.shake
            yield filmed(rng, picture, shake + nudge * (share > 0.8), trouble.noise)

    return box, script, frames()


def score(script: list[str], read: list[str | None]) -> Counter[str]:
    """A reading is right on a frame within two of one that shows it, as digits take time to switch."""
    tally: Counter[str] = Counter()
    for text, run in groupby(range(len(script)), script.__getitem__):
        tally["values"] += 1
        tally["right"] += any(read[i] == text for i in run)
    for text, run in groupby(range(len(read)), read.__getitem__):
        frames = list(run)
        tally["null frames"] += len(frames) * (text is None)
        if text and any(text not in script[max(i - 2, 0) : i + 3] for i in frames):
            tally["wrong"] += 1
    return tally + Counter(frames=len(read))


def accuracy(fonts: list[Path], displays: int, models: Path | None) -> None:
    print("| Displays with | Values | Right | Wrong | Null frames |\n|---|---|---|---|---|")
    for name, trouble in CONDITIONS.items():
        tally: Counter[str] = Counter()
        for seed in range(1000, 1000 + displays):
            box, script, frames = clip(seed, fonts, trouble)
            results = streamtext.stream(frames, rate=RATE, field=f"a={box}", models=models)
            tally += score(script, [result.fields["a"].text for result in results])
        right, wrong = (tally[key] / tally["values"] for key in ("right", "wrong"))
        nulls = tally["null frames"] / tally["frames"]
        print(
            f"| {name} | {tally['values']} | {right:.1%} | {wrong:.2%} | {nulls:.1%} |", flush=True
        )


def panel_video(path: Path, fonts: list[Path], shake: float, seconds: int = 5) -> list[str]:
    """Eight displays at 1080p, each of which changes twice a second. Returns their fields."""
    rng = Random(0)
    scene, displays = casing(rng, (1920, 1080)), [Display(rng, fonts) for _ in range(8)]
    places = [(300 + 800 * (i % 2), 120 + 230 * (i // 2)) for i in range(8)]
    fields = [f"f{i}={mount(rng, scene, displays[i], *places[i])}" for i in range(8)]
    shows = [d.windows(d.script(range(13, 18), 3 * seconds), flicker=False) for d in displays]

    def frames() -> Iterator[Array]:
        for _ in range(seconds * RATE):
            for (left, top), window in zip(places, map(next, shows), strict=True):
                scene[top : top + len(window), left : left + window.shape[1]] = window
            yield filmed(rng, scene, np.array([rng.uniform(-1, 1), rng.uniform(-1, 1)]) * shake, 2)

    write_video(path, frames(), RATE)
    return fields


def cost(fonts: list[Path], models: Path | None) -> None:
    """After the first second, in which the text is located."""
    print("\n| Eight fields, 1080p H.264 at 30 fps | Cores, with decoding |\n|---|---|")
    for name, shake in (("steady", 0), ("shaking", 3)):
        with tempfile.TemporaryDirectory() as folder:
            fields = panel_video(video := Path(folder) / "panel.mp4", fonts, shake)
            results = streamtext.stream(video, field=fields, models=models, realtime=True)
            spent = [(r.time, time.process_time()) for r in results if r.time >= 1]
        print(f"| {name} | {(spent[-1][1] - spent[0][1]) / (spent[-1][0] - spent[0][0]):.2f} |")


def segment_fonts(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("DSEG7*.ttf") if "SEGG" not in path.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", type=Path)
    parser.add_argument("--displays", type=int, default=20)
    parser.add_argument("--models", type=Path)
    given = parser.parse_args()
    accuracy(segment_fonts(given.fonts), given.displays, given.models)
    cost(segment_fonts(given.fonts), given.models)
