"""Number plates, with their frames, crests, bolts and small print."""

import string
from collections.abc import Callable
from random import Random

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.train.synth import paint
from streamtext.train.synth.fonts import Font, FontLibrary
from streamtext.train.synth.panel import Panel, add_small_print
from streamtext.train.synth.phrases import any_word
from streamtext.train.synth.strokes import StrokeFace

HEIGHT = 36  # of the registration, in pixels
BORDER = 22  # of the car around the plate
# L is a letter, D a digit and X either. _ is a gap, which may hold a crest, a dot or a dash.
FORMS = (
    *("LL_DDDLL", "LL_DDDLL", "DLD_DDDD", "LLL_DDDD", "LLL_DDDD", "DLLLDDD", "LLL_DDD", "DDD_LLL"),
    *("LLDD_LLL", "LL_DDD_LL", "L_LL_DDDD", "LL_L_DDD", "DDDD_LLL", "DD_LLL_D", "LL_DDDDD"),
    *("LLD_LDL", "XXX_XXX", "XXX_XXXX", "XXXXXX", "XXXXXXX", "LLLDLDD", "DDD_DDD", "XXXXX"),
)
POOLS = {
    "L": string.ascii_uppercase,
    "D": string.digits,
    "X": string.ascii_uppercase + string.digits * 2,
}
FAMILIES = frozenset(
    {
        *("antonio", "archivo-narrow", "b612", "barlow", "barlow-condensed", "bebas-neue"),
        *("barlow-semi-condensed", "chakra-petch", "opendin", "osifont", "oswald", "overpass"),
        *("overpass-mono", "oxanium", "pt-sans-narrow", "rajdhani", "roboto-condensed", "saira"),
        *("routed-gothic", "share-tech-mono", "teko", "dosis", "abel", "jetbrains-mono"),
    }
)
GROUNDS = ((235, 235, 235),) * 5 + ((170, 170, 170), (40, 200, 235), (225, 215, 190), (30, 30, 30))
BAND = (160.0, 70.0, 20.0)  # Europe's blue


def _face(rng: Random, fonts: FontLibrary, width: int) -> Callable[[str], Array]:
    """Gives a character's coverage, HEIGHT high and at most `width` wide."""
    suitable = fonts.upright_in(FAMILIES)
    if rng.random() < 0.5:
        return StrokeFace.random(rng, width, HEIGHT).ink
    font: Font = rng.choice(suitable) if suitable and rng.random() < 0.85 else fonts.pick(rng)
    if not font.can_draw(POOLS["X"]):
        return _face(rng, fonts, width)
    scale = width / font.glyph("H").ink.shape[1]

    def ink(character: str) -> Array:
        glyph = font.glyph(character).ink
        return cv2.resize(glyph, (min(max(round(glyph.shape[1] * scale), 3), width + 2), HEIGHT))

    return ink


def _add_crest(rng: Random, picture: Array, x: int, y: int, radius: int) -> None:
    """A coat of arms, two seals or a state's outline: coloured shapes between the characters."""
    rows = rng.choice(((0,), (0,), (-HEIGHT // 4, HEIGHT // 4)))
    for row in rows:
        tall = radius if len(rows) > 1 else round(radius * rng.uniform(1, 1.9))
        for scale in (1.0, rng.uniform(0.3, 0.8))[: rng.randint(1, 2)]:
            colour = paint.random_colour(rng)
            if rng.random() < 0.5:
                axes = round(radius * scale), round(tall * scale)
                cv2.ellipse(picture, (x, y + row), axes, 0, 0, 360, colour, rng.choice((-1, -1, 2)))
            else:
                turns = np.linspace(0, 2 * np.pi, rng.randint(5, 11))
                reach = np.array([rng.uniform(0.5, 1.2) * scale for _ in turns])
                outline = [
                    x + radius * reach * np.cos(turns),
                    y + row + tall * reach * np.sin(turns),
                ]
                cv2.fillPoly(picture, [np.array(outline, np.int32).T.copy()], colour, cv2.LINE_AA)


def _registration(rng: Random, fonts: FontLibrary, width: int) -> tuple[Array, str, list[int]]:
    """Its coverage, its text, and the middles of the gaps that have room for a crest."""
    face, spacing = _face(rng, fonts, width), rng.randint(2, 6)
    fixed_pitch = rng.random() < 0.6
    columns, text, crests = [], "", []
    for mark in rng.choice(FORMS):
        if mark != "_":
            text += (character := rng.choice(POOLS[mark]))
            ink = face(character)
            if not fixed_pitch:
                left, _, inked, _ = cv2.boundingRect(ink)
                ink = ink[:, max(left - 1, 0) : left + inked + 1]
            room = max(width - ink.shape[1], 0) * fixed_pitch
            columns.append(np.pad(ink, ((0, 0), (room // 2, room - room // 2 + spacing))))
            continue
        gap = np.zeros((HEIGHT, round(width * rng.uniform(0.55, 1.2)) + spacing), np.uint8)
        x, y, roll = (gap.shape[1] - spacing) // 2, HEIGHT // 2, rng.random()
        if roll < 0.2:
            cv2.rectangle(gap, (1, y - 2), (2 * x - 1, y + 1), (255,), cv2.FILLED)
        elif roll < 0.4:
            cv2.circle(gap, (x, y), rng.randint(2, 3), (255,), cv2.FILLED, cv2.LINE_AA)
        elif roll < 0.85:
            crests.append(sum(column.shape[1] for column in columns) + x)
        text += "-" if roll < 0.2 else " "
        columns.append(gap)
    return np.hstack(columns)[:, :-spacing], text, crests


def plate(rng: Random, fonts: FontLibrary, background: Callable[[int, int], Array]) -> Panel:
    """`background` gives a piece of a photo, by width and height."""
    long = rng.random() < 0.5  # as in Europe; the others have print above and below
    width = round(HEIGHT * (rng.uniform(0.48, 0.72) if long else rng.uniform(0.36, 0.62)))
    ink, text, crests = _registration(rng, fonts, width)
    band = rng.randint(14, 22) if rng.random() < (0.7 if long else 0.15) else 0
    above, below = (rng.randint(4, 9),) * 2 if long else (rng.randint(15, 24), rng.randint(6, 20))
    left, right = rng.randint(3, 12) + band, rng.randint(3, 12)
    rows, columns = above + HEIGHT + below, left + ink.shape[1] + right

    ground = rng.choice(GROUNDS) if rng.random() < 0.9 else paint.random_colour(rng)
    face = paint.shaded(rng, (rows, columns), ground, rng.choice((3, 12)))
    if not long and rng.random() < 0.4:
        share = rng.uniform(0.15, 0.45)
        face = cv2.addWeighted(background(columns, rows), share, face, 1 - share, 0)
    colour = paint.contrasting(rng, ground, 90)
    if paint.luma(ground) > 150 and rng.random() < 0.6:
        colour = (rng.uniform(10, 60),) * 3
    if band and long:
        face[:, :band] = BAND
        cv2.circle(face, (band // 2, rows // 3), band // 3, (60, 190, 210), 1, cv2.LINE_AA)
        country = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 2)))
        add_small_print(rng, fonts, face, country, (1, rows - 16, band - 1, rows - 5), paint.WHITE)
    elif band:
        _add_crest(rng, face, band // 2 + 2, rows // 2, band // 2)
    for top, bottom in ((3, above - 3), (rows - below + 3, rows - 2)):
        if bottom - top > 6 and rng.random() < 0.85:
            words = " ".join(any_word(rng) for _ in range(rng.randint(1, 2)))
            inset = round(columns * rng.uniform(0.12, 0.3))
            box = inset, top, columns - inset, bottom
            tint = rng.choice((colour, paint.random_colour(rng)))
            add_small_print(rng, fonts, face, rng.choice((words.upper(), words.title())), box, tint)
    for x in crests:
        _add_crest(rng, face, left + x, above + HEIGHT // 2, round(width * rng.uniform(0.25, 0.42)))

    mask = np.pad(ink, ((above, below), (left, right)))
    if rng.random() < 0.4:  # embossed
        edge = np.roll(mask, (rng.randint(-1, 2), rng.randint(-2, 2)), (0, 1))
        face = paint.blend(face, paint.flat(mask.shape, (rng.uniform(60, 255),) * 3), edge)
    face = paint.blend(face, paint.shaded(rng, mask.shape, colour, 8), mask)
    inset, y = round(columns * rng.uniform(0.05, 0.3)), rng.choice((4, above - 2, rows // 2))
    for x in (inset, columns - inset) * (rng.random() < 0.6):  # bolts
        cv2.circle(face, (x, y), rng.randint(1, 3), (rng.uniform(0, 220),) * 3, -1, cv2.LINE_AA)
    if rng.random() < 0.7:
        rim = rng.choice((colour, paint.BLACK, paint.random_colour(rng)))
        cv2.rectangle(face, (0, 0), (columns - 1, rows - 1), rim, rng.randint(1, 5))
    if rng.random() < 0.25:  # the bumper's shadow
        shaded = face[: rng.randint(above, rows * 2 // 3)]
        shaded[:] = shaded * rng.uniform(0.4, 0.8)

    car = background(columns + 2 * BORDER, rows + 2 * BORDER)
    car = cv2.addWeighted(car, 0.4, paint.flat(car.shape, paint.random_colour(rng)), 0.5, 0)
    car[BORDER:-BORDER, BORDER:-BORDER] = face
    line = geometry.box(left, above, columns - right, above + HEIGHT) + BORDER
    return Panel(car, text, line, geometry.box(0, 0, columns, rows) + BORDER)
