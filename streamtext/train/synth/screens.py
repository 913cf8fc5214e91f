"""Slides, pages and code as Chromium draws them, with its hinting, kerning and ligatures."""

import html
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

import cv2
import numpy as np

from streamtext.errors import DataError
from streamtext.geometry import Array
from streamtext.train.synth import paint
from streamtext.train.synth.codec import through_h264
from streamtext.train.synth.fonts import FontLibrary
from streamtext.train.synth.sentences import sentence
from streamtext.train.synth.sheets import HEIGHT, WIDTH, Row, Sheet, labels_of, output_of
from streamtext.train.synth.source_code import statement
from streamtext.train.synth.typography import curled

SHEETS = 14  # in one screenshot
CODE_SHARE = 0.35
MARGIN = 40
OFFLINE = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")


def _browser() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)


def available() -> bool:
    return _browser() is not None


def _rows(rng: Random, fonts: FontLibrary) -> list[Row]:
    rows, top = [], 0
    while top + (height := round(1.7 * (size := round(11 * 3 ** rng.random())))) <= HEIGHT:
        if rng.random() < CODE_SHARE:
            text = statement(rng)
            font = fonts.pick_for(rng, text, lambda font: font.fixed_pitch)
        else:
            text = sentence(rng, rng.randint(4, rng.choice((24, 52))))
            text = curled(rng, text) if rng.random() < 0.3 else text
            font = fonts.pick_for(rng, text, lambda font: font.common or rng.random() < 0.4)
        if font and font.characters.issuperset(text):
            rows.append(Row(text, font, size, top, top + height))
            top += height
    return rows


def _css(colour: paint.Colour) -> str:
    return "rgb({2:.0f},{1:.0f},{0:.0f})".format(*colour)


def _element(rng: Random, row: Row, offset: int) -> str:
    ground = rng.choice((paint.WHITE, (30.0, 30.0, 30.0), paint.random_colour(rng)))
    colours = [_css(paint.contrasting(rng, ground, 90)) for _ in range(4)]
    text = html.escape(row.text)
    if row.font.fixed_pitch:  # syntax colouring
        tokens = map(html.escape, re.findall(r"\w+|\W", row.text))
        text = "".join(f'<span style="color:{rng.choice(colours)}">{t}</span>' for t in tokens)
    name, height = f"f{offset + row.top}", row.bottom - row.top
    return (
        f'<style>@font-face{{font-family:{name};src:url("{row.font.path.resolve().as_uri()}")}}'
        f'</style><div style="position:absolute;left:0;right:0;top:{offset + row.top}px;'
        f"padding-left:{MARGIN + rng.random():.2f}px;font:{row.size}px/{height}px {name};"
        f"font-variant-ligatures:{'none' if row.font.fixed_pitch else 'normal'};"
        f'white-space:pre;color:{colours[0]};background:{_css(ground)}">{text}</div>'
    )


def _screenshot(body: str, height: int) -> Array:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        page = f'<!doctype html><meta charset="utf-8"><body style="margin:0">{body}'
        (folder / "page.html").write_text(page, encoding="utf-8")
        command = [str(_browser()), "--headless", "--disable-gpu", "--hide-scrollbars", *OFFLINE]
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # Chromium has no sandbox for root
            command.append("--no-sandbox")
        # The window is taller than the page, since its own bars count toward its height.
        command += [f"--window-size={WIDTH},{height + 200}", f"--user-data-dir={folder / 'user'}"]
        output_of([*command, "--screenshot=page.png", (folder / "page.html").as_uri()], folder)
        if (picture := cv2.imread(str(folder / "page.png"))) is None:
            raise DataError(f"{command[0]} made no screenshot")
    return picture[:height]


def sheets(rng: Random, fonts: FontLibrary) -> Iterator[Sheet]:
    while True:
        pages = [_rows(rng, fonts) for _ in range(SHEETS)]
        body = "".join(_element(rng, r, HEIGHT * i) for i, rows in enumerate(pages) for r in rows)
        pictures = np.split(_screenshot(body, HEIGHT * SHEETS), SHEETS)
        for rows, picture in zip(pages, pictures, strict=True):
            ground = np.repeat(picture[:, :1], WIDTH, axis=1)
            ink = cv2.cvtColor(cv2.absdiff(picture, ground), cv2.COLOR_BGR2GRAY) > 20
            labels = labels_of(rows, ink.astype(np.uint8))
            yield through_h264([picture], rng.randint(16, 32)), labels
