"""Subtitles as libass burns them into a video, with its kerning, outlines and faked italics."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import numpy as np

from streamtext.geometry import Array
from streamtext.train.synth import paint
from streamtext.train.synth.codec import through_h264
from streamtext.train.synth.fonts import PICTOGRAMS, FontLibrary
from streamtext.train.synth.sentences import sentence
from streamtext.train.synth.sheets import HEIGHT, WIDTH, Row, Sheet, labels_of, output_of
from streamtext.train.synth.typography import curled

SHEETS = 8  # in one run of ffmpeg
FRAMES = 3  # for each sheet: its ink alone, then two frames of a moving picture
HEADER = f"""[Script Info]
ScriptType: v4.00+
PlayResX: {WIDTH}
PlayResY: {HEIGHT}
WrapStyle: 2
Kerning: yes

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, BackColour, BorderStyle, Alignment
Style: Outlined,Sans,20,&H00FFFFFF,&H00000000,&H60000000,1,5
Style: Boxed,Sans,20,&H00FFFFFF,&H40000000,&H60000000,3,5

[Events]
Format: Start, End, Style, Text
"""
COLOURS = (*("FFFFFF",) * 6, "00FFFF", "00FFFF", "FFFF00", "80FF80", "D0D0D0")  # BGR


def available() -> bool:
    if not shutil.which("ffmpeg"):
        return False
    return b" ass " in subprocess.run(["ffmpeg", "-filters"], capture_output=True).stdout


def _rows(rng: Random, fonts: FontLibrary) -> list[Row]:
    rows, top = [], 0
    while top + (height := round(1.3 * (size := rng.randint(18, 48)))) <= HEIGHT:
        text = sentence(rng, rng.randint(4, rng.choice((24, 48))), separators=False)
        text = curled(rng, text) if rng.random() < 0.2 else text
        any_face = rng.random() < 0.3
        font = fonts.pick_for(rng, text, lambda f, free=any_face: free or f.common)  # type: ignore[misc]
        if font and font.path.suffix != ".woff" and not set(text) & set("{}\\"):
            rows.append(Row(text, font, size, top, top + height))
            top += height
    return rows


def _events(rng: Random, row: Row, first_frame: int) -> str:
    """The row in plain white for one frame, and then in a style. A frame lasts a second."""
    font, text = row.font, row.text
    if font.fallback and (missing := "".join(PICTOGRAMS - font.characters)):
        borrowed = rf"{{\\fn{font.fallback.name}}}\g<0>{{\\fn{font.name}}}"
        text = re.sub(f"[{missing}]", borrowed, text)
    shape = rf"\pos({WIDTH / 2},{(row.top + row.bottom) / 2})\fn{font.name}\fs{row.size}"
    shape += rf"\i{int(rng.random() < 0.3)}\b{int(rng.random() < 0.15)}"
    look = rf"\c&H{rng.choice(COLOURS)}&\bord{row.size * rng.uniform(0.025, 0.09):.1f}"
    look += rf"\shad{rng.choice((0, 0, 1, 2))}\blur{rng.choice((0, 0, 0.6))}"
    start, styled, end = (f"0:00:{first_frame + i:02}.00" for i in (0, 1, FRAMES))
    style = "Boxed" if rng.random() < 0.15 else "Outlined"
    return (
        f"Dialogue: {start},{styled},Outlined,{{{shape}\\bord0\\shad0}}{text}\n"
        f"Dialogue: {styled},{end},{style},{{{shape}{look}}}{text}\n"
    )


def _burned(script: str, rows: list[Row], frames: Array) -> Array:
    fonts = {font.path for row in rows for font in (row.font, row.font.fallback) if font}
    raw = ("-f", "rawvideo", "-pix_fmt", "bgr24")
    source = (*raw, "-s", f"{WIDTH}x{HEIGHT}", "-r", "1", "-i", "-")
    command = ("ffmpeg", "-v", "error", *source, "-vf", "ass=lines.ass:fontsdir=fonts", *raw, "-")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "lines.ass").write_text(script, encoding="utf-8")
        (folder / "fonts").mkdir()
        for path in fonts:
            shutil.copyfile(path, folder / "fonts" / path.name)
        burned = output_of(command, folder, frames.tobytes())
    return np.frombuffer(burned, np.uint8).reshape(frames.shape)


def sheets(
    rng: Random, fonts: FontLibrary, background: Callable[[int, int], Array]
) -> Iterator[Sheet]:
    """`background` gives a piece of a photo, by width and height."""
    while True:
        pages = [_rows(rng, fonts) for _ in range(SHEETS)]
        events = (_events(rng, row, FRAMES * i) for i, rows in enumerate(pages) for row in rows)
        frames = []
        for _ in pages:
            photo = background(WIDTH, HEIGHT)
            moved = np.roll(photo, (rng.randint(-3, 3), rng.randint(-8, 8)), (0, 1))
            frames += [paint.flat(photo.shape, paint.BLACK), photo, moved]
        burned = _burned(HEADER + "".join(events), [r for p in pages for r in p], np.stack(frames))
        for rows, (ink, *video) in zip(pages, np.split(burned, SHEETS), strict=True):
            labels = labels_of(rows, (ink[..., 1] > 80).astype(np.uint8))
            yield through_h264(video, rng.randint(20, 34)), labels
