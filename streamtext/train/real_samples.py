"""The reader's crops from labelled pictures, and from places in them that hold no text."""

from random import Random

import cv2

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.layouts import reader_crop
from streamtext.train import crops
from streamtext.train.crops import Match, Sample
from streamtext.train.material import Material, Photo, label_quads, outer_quad
from streamtext.train.synth import camera, paint


def _varied(rng: Random, pixels: Array, quad: Array, amount: float) -> Array:
    crop = reader_crop(pixels, crops.loosen(rng, quad, amount), crops.stretch(rng))
    crop = camera.recolour(rng, crop)
    if geometry.heights(quad) > 28 and rng.random() < 0.7:
        return crops.film(rng, crop, 12, 3.2)
    return camera.degrade(rng, crop, 1.5)


def _whole(pixels: Array) -> Array:
    return geometry.box(0, 0, pixels.shape[1], pixels.shape[0])


def _labelled(rng: Random, photos: list[Photo], match: Match) -> Sample | None:
    photo = rng.choice(photos)
    if not photo.labels or not (label := rng.choice(photo.labels)).scored:
        return None
    if geometry.heights(label.outline) < 7:
        return None
    return Sample(
        _varied(rng, photo.pixels, label.outline, rng.uniform(0.2, 0.8)), label.text, match
    )


def cropped_word(rng: Random, material: Material) -> Sample:
    pixels, text = rng.choice(material.crops)
    return Sample(_varied(rng, pixels, _whole(pixels), rng.uniform(0, 0.6)), text)


def photo_word(rng: Random, material: Material) -> Sample:
    photo, word = rng.choice(material.photo_words)
    quad = crops.now_and_then_askew(rng, outer_quad(word.outline))
    crop = _varied(rng, photo.pixels, quad, rng.uniform(0.2, 1))
    return Sample(crop, word.text, Match.LETTERS)


def graphic_word(rng: Random, material: Material) -> Sample | None:
    return _labelled(rng, material.graphics, Match.LETTERS)


def receipt_line(rng: Random, material: Material) -> Sample | None:
    return _labelled(rng, material.receipts, Match.SIGNS)


def _rendered_line(rng: Random, sheets: list[Photo]) -> Sample | None:
    """Its picture has been through a codec already."""
    sheet = rng.choice(sheets)
    if not sheet.labels:
        return None
    label = rng.choice(sheet.labels)
    quad = crops.with_room(rng, label.outline) if rng.random() < 0.5 else label.outline
    return Sample(reader_crop(sheet.pixels, crops.loosen(rng, quad, 0.6)), label.text)


def subtitle_line(rng: Random, material: Material) -> Sample | None:
    return _rendered_line(rng, material.subtitles)


def screen_line(rng: Random, material: Material) -> Sample | None:
    return _rendered_line(rng, material.screens)


def real_plate(rng: Random, material: Material) -> Sample:
    """The whole plate, or about the band that its registration lies in."""
    pixels, text = rng.choice(material.plates)
    aspect = pixels.shape[1] / pixels.shape[0]
    # The squarer a plate, the more small print it has above and below.
    top, bottom = (0.24, 0.16) if aspect < 2.6 else (0.24, 0.04) if aspect < 3.6 else (0.06, 0.06)
    trim = min(rng.uniform(0, 1.6), 1)
    quad = geometry.portion(_whole(pixels), 0, top * trim, 1, 1 - bottom * trim)
    return Sample(_varied(rng, pixels, quad, rng.uniform(0.1, 0.6)), text, Match.PLATE)


def real_meter(rng: Random, material: Material) -> Sample:
    pixels, text = rng.choice(material.meters)
    quad = crops.loosen(rng, _whole(pixels), rng.uniform(0, 0.6))
    crop = camera.recolour(rng, reader_crop(pixels, quad, rng.uniform(0.6, 1.3)))
    return Sample(camera.degrade(rng, crop, 1.2) if rng.random() < 0.5 else crop, text, Match.SIGNS)


def no_text(rng: Random, material: Material) -> Sample | None:
    photo = rng.choice(rng.choice((material.photos, material.backgrounds)))
    rows, columns = photo.pixels.shape[:2]
    height = 10 * 10 ** rng.random()
    left, top = rng.uniform(0, columns - height), rng.uniform(0, rows - height)
    length = height * rng.uniform(0.6, rng.choice((2, 5, 5, 12)))
    quad = geometry.box(left, top, left + length, top + height)
    if geometry.intersections(quad[None], label_quads(photo.labels)).any():
        return None
    crop = reader_crop(photo.pixels, quad)
    if rng.random() < 0.1:
        paint.clutter(rng, crop, rng.randint(1, 3))
        crop = cv2.GaussianBlur(crop, (3, 3), 0)
    return Sample(camera.recolour(rng, crop), "") if crop.std() > rng.uniform(0, 50) else None
