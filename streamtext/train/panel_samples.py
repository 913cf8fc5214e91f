"""The reader's crops of rendered plates and displays."""

from functools import partial
from random import Random

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.nets.layouts import reader_crop
from streamtext.train import crops
from streamtext.train.crops import Sample
from streamtext.train.material import Material
from streamtext.train.synth import camera, displays, plates
from streamtext.train.synth.panel import Panel


def _framing(rng: Random, panel: Panel, whole_share: float) -> Array:
    """The line as a detector finds it, or up to the whole object as a user crops it."""
    if rng.random() > whole_share:
        return crops.loosen(
            rng, crops.with_room(rng, panel.line) if rng.random() < 0.4 else panel.line
        )
    quad = geometry.grow(panel.line, 0.15, 0.1)
    quad = quad + (panel.outline - quad) * np.float32(rng.uniform(0.2, 1))
    spare = float(geometry.heights(quad) - geometry.heights(panel.line))
    tilt = rng.uniform(-0.55, 0.55) * spare
    quad[:, 1] += np.array([tilt, -tilt, -tilt, tilt], np.float32)
    return crops.loosen(rng, quad, 0.3)


def rendered_plate(rng: Random, material: Material) -> Sample:
    panel = plates.plate(rng, material.fonts, partial(material.background, rng))
    crop = reader_crop(panel.picture, _framing(rng, panel, 0.25), rng.uniform(0.7, 1.2))
    return Sample(crops.film(rng, camera.recolour(rng, crop), 10, 3.6), panel.text)


def rendered_segments(rng: Random, material: Material) -> Sample:
    panel = displays.segment_display(rng, material.fonts)
    stretch = rng.choice((1, rng.uniform(1, 2.5)))
    crop = reader_crop(panel.picture, _framing(rng, panel, 0.55), stretch)
    return Sample(crops.film(rng, crop, 16, 3), panel.text)


def rendered_dots(rng: Random, material: Material) -> Sample | None:
    if not (panel := displays.matrix_display(rng, material.fonts)):
        return None
    crop = reader_crop(panel.picture, _framing(rng, panel, 0.1))
    return Sample(crops.film(rng, crop, 16, 2.5), panel.text)
