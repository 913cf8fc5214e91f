import cv2
import numpy as np
import pytest

import streamtext
from tests.support import picture

PAPER = (235, 235, 235)


def trimmed(image):
    left, top, width, height = cv2.boundingRect(np.uint8(image[..., 0] < 128))
    return image[top - 2 : top + height + 2, left - 2 : left + width + 2]


@pytest.mark.parametrize("degrees", [-50, 40])
def test_a_word_that_runs_from_corner_to_corner_is_read(degrees):
    turn = cv2.getRotationMatrix2D((160, 160), degrees, 1)
    image = cv2.warpAffine(picture("HARBOUR", size=(320, 320)), turn, (320, 320), borderValue=PAPER)
    assert streamtext.read_crop(trimmed(image)).text == "HARBOUR"


@pytest.mark.parametrize("radius", [75, -75])
def test_a_word_on_the_rim_of_a_seal_is_read(radius):
    y, x = np.mgrid[-160:160, -160:160].astype(np.float32)
    way = np.sign(radius, dtype=np.float32)
    along, across = abs(radius) * np.arctan2(x, -way * y), radius - way * np.hypot(x, y)
    line = picture("BREWERY", size=(320, 320))
    image = cv2.remap(line, along + 160, across + 160, cv2.INTER_LINEAR, borderValue=PAPER)
    assert streamtext.read_crop(trimmed(image)).text == "BREWERY"


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (3, 32000), (32000, 3)])
def test_a_blank_crop_of_any_shape_has_no_text(shape):
    assert streamtext.read_crop(np.full((*shape, 3), 200, np.uint8)).text == ""
