"""What a lens, a sensor and a codec do to a picture."""

import math
from functools import cache
from random import Random

import cv2
import numpy as np

from streamtext.geometry import Array


@cache
def _grain() -> Array:
    return np.random.default_rng(0).standard_normal((1500, 1800, 3), np.float32)


def recolour(rng: Random, picture: Array) -> Array:
    """Changes exposure, saturation and hue; sometimes makes a negative."""
    saturation = rng.choice((0.0, 1.0, 1.0, rng.uniform(0.4, 1.5), rng.uniform(0.4, 1.5)))
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.3:
        mix = mix[rng.sample(range(3), 3)]
    gain = rng.uniform(0.55, 1.3) * (-1 if rng.random() < 0.12 else 1)
    offsets = np.array([[rng.gauss(0, 5)] for _ in range(3)]) + 128 * (1 - gain) + rng.gauss(0, 18)
    return cv2.transform(picture, np.hstack([mix * gain, offsets]))


def smear(rng: Random, picture: Array, length: float) -> Array:
    """Motion blur in a random direction."""
    reach = math.ceil(length / 2)
    angle = rng.uniform(0, math.pi) if rng.random() < 0.6 else rng.gauss(0, 0.2)
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    for step in np.linspace(-length / 2, length / 2, 2 * reach + 3):
        kernel[reach + round(step * math.sin(angle)), reach + round(step * math.cos(angle))] += 1
    return cv2.filter2D(picture, -1, kernel / kernel.sum())


def degrade(rng: Random, picture: Array, blur: float) -> Array:
    """Blurs by up to `blur` pixels, then adds noise and compression."""
    roll = rng.random()
    if roll < 0.3:
        picture = cv2.GaussianBlur(picture, (0, 0), max(rng.uniform(0.15, 0.42) * blur, 0.3))
    elif roll < 0.55:
        picture = smear(rng, picture, max(rng.uniform(0.5, 1.5) * blur, 1))
    elif roll < 0.62:
        picture = cv2.addWeighted(picture, 1.8, cv2.GaussianBlur(picture, (5, 5), 0), -0.8, 0)
    if rng.random() < 0.5:
        height, width = picture.shape[:2]
        grain = _grain()
        top, left = rng.randrange(len(grain) - height), rng.randrange(grain.shape[1] - width)
        noise = grain[top : top + height, left : left + width]
        picture = cv2.addWeighted(picture, 1, noise, rng.uniform(1, 7), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.55:
        _, data = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, rng.randint(22, 90)))
        picture = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return picture
