"""Keeps a field's box on its display when the camera moves, and sees when its pixels change."""

import math

import cv2
import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.records import Frame

MIN_ROWS = 16  # of the text's band, in the grey pyramid's level that is compared
CHANGE_LEVELS = (
    6.0,
    16.0,
)  # grey levels that count as a change: in a clean picture, in a noisy one
NOISE_PEAK = 6.5  # the largest difference that noise gives, over its mean difference
EDGE_SLACK = 0.3  # share of the local contrast that is tolerated, for sub-pixel shifts
TEXT_WEIGHT = 0.35  # of the text in the scene's template; it moves when its value changes
MAX_DETAIL = 12  # grey levels at which the high-pass filter is clipped
REACH = 1.5  # box heights by which the camera may move from one frame to the next
FINE_REACH = 0.04  # box heights within which the text alone refines a shift
MIN_GAIN = 0.03  # by which a move must raise the scene's correlation
MIN_TEXT_MATCH = 0.9  # correlation with the text as it was last read
MIN_SCENE_MATCH = 0.6  # correlation with the box's surroundings

_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Template:
    """The grey pixels of an upright box on one frame, to compare with other frames."""

    def __init__(self, frame: Frame, quad: Array, rows: float) -> None:
        """Uses the smallest level of the pyramid at which the box has this many `rows`."""
        halvings = math.floor(math.log2(max(float(geometry.heights(quad)) / rows, 1)))
        self._level = min(halvings, len(frame.greys.shapes) - 1)
        self._centre = quad.mean(axis=0)
        self._size = np.maximum((quad[2] - quad[0]) / 2**self._level, 3).round().astype(int)
        self._pixels = pixels = self._cut(frame, np.zeros(2))
        edges = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _NEIGHBOURS)
        self._slack = EDGE_SLACK * edges
        # Thin red strokes on black are faint in grey, and must not pass for noise.
        self._max_noise = min(max(0.3 * float(np.quantile(edges, 0.9)), 4), CHANGE_LEVELS[1])
        self._detail = _detail(pixels)

    def subdue(self, quad: Array, weight: float) -> None:
        """Makes a part of it count for less in matches."""
        corner = (quad[[0, 2]] - self._centre) / 2**self._level + self._size / 2
        (left, top), (right, bottom) = corner.clip(0).round().astype(int)
        self._detail[top:bottom, left:right] *= weight

    def _cut(self, frame: Frame, shift: Array, border: int = 0) -> Array:
        x, y = (self._centre + shift) / 2**self._level - 0.5
        size = (self._size + 2 * border).tolist()
        pixels = cv2.getRectSubPix(frame.greys[self._level], size, (x, y), patchType=cv2.CV_32F)
        return cv2.GaussianBlur(pixels, (3, 3), 0)

    def differs(self, frame: Frame, shift: Array) -> bool:
        """Whether the frame shows anything else there. A change of exposure does not count."""
        pixels = self._cut(frame, shift)
        (mean, spread), (own_mean, own_spread) = (
            map(float, np.ravel(cv2.meanStdDev(p))) for p in (pixels, self._pixels)
        )
        gain = min(max((own_spread + 1) / (spread + 1), 0.7), 1.4)
        change = abs((pixels - mean) * gain + own_mean - self._pixels)
        limit = min(max(NOISE_PEAK * float(change.mean()), CHANGE_LEVELS[0]), self._max_noise)
        return bool((change - self._slack).max() > limit)

    def match(self, frame: Frame, shift: Array) -> float:
        detail = _detail(self._cut(frame, shift))
        return float(
            np.vdot(detail, self._detail) / (cv2.norm(detail) * cv2.norm(self._detail) + 1)
        )

    def search(self, frame: Frame, around: Array, reach: float) -> tuple[Array, float]:
        """The shift within `reach` pixels at which it matches best, and the correlation there."""
        border = math.ceil(reach / 2**self._level) + 1
        window = _detail(self._cut(frame, around, border))
        scores = cv2.matchTemplate(window, self._detail, cv2.TM_CCOEFF_NORMED)
        x, y = cv2.minMaxLoc(scores[1:-1, 1:-1])[3]
        steps = [_peak(scores[y + 1, x : x + 3]) + x, _peak(scores[y : y + 3, x + 1]) + y]
        found = around + (np.array(steps) + 1 - border) * 2**self._level
        return found, self.match(frame, found) if self._detail.std() > 0.5 else 0.0


def _detail(pixels: Array) -> Array:
    """A high-pass filter, against shading. It is clipped so that bright digits do not dominate."""
    return (pixels - cv2.blur(pixels, (9, 9))).clip(-MAX_DETAIL, MAX_DETAIL)


def _peak(three: Array) -> float:
    """Where a parabola through three values peaks, from the middle one."""
    before, middle, after = three.tolist()
    return min(max((after - before) / max(4 * middle - 2 * before - 2 * after, 1e-6), -1), 1)


class BoxTracker:
    """Finds the shift of a box from where the user drew it."""

    def __init__(self, box: Array, frame: Frame) -> None:
        self._box, self.shift = box, np.zeros(2)
        self._height = float(geometry.heights(box))
        self._anchor(frame)
        self._text: tuple[Template, Array] | None = None  # with the shift at which it was cut

    def _anchor(self, frame: Frame) -> None:
        wide = geometry.grow(self.box, 0.75, 0.75)
        self._scene = Template(frame, wide, 2 * MIN_ROWS), self.shift
        self._scene[0].subdue(geometry.grow(self.box, -0.15, -0.15), TEXT_WEIGHT)
        self._surroundings = Template(frame, wide, 2 * MIN_ROWS)
        self._surroundings.subdue(self.box, 0)

    @property
    def box(self) -> Array:
        return (self._box + self.shift).astype(np.float32)

    def remember(self, frame: Frame, band: Array) -> None:
        """Renews the text's template after a reading, and the scene's if that no longer matches."""
        self._text = Template(frame, band, MIN_ROWS), self.shift
        scene, origin = self._scene
        if scene.match(frame, self.shift - origin) < MIN_SCENE_MATCH / 2:
            self._anchor(frame)

    def follow(self, frame: Frame) -> bool:
        """Returns whether the box has moved.

        The surroundings propose a shift, and the text has to fit better there: so a clock that is
        laid over a moving scene stays where it is.
        """
        scene, scene_origin = self._scene
        text, origin = self._text or self._scene
        staying = text.match(frame, self.shift - origin)
        if staying > 0.995:
            return False
        scene_staying = scene.match(frame, self.shift - scene_origin)
        found, score = scene.search(frame, self.shift - scene_origin, REACH * self._height)
        shift = scene_origin + found
        moving = text.match(frame, shift - origin)
        fits = staying < MIN_SCENE_MATCH or moving > staying - 0.05
        if moving < MIN_TEXT_MATCH:  # on a plain ground, a new value may pass for a shifted one
            fits &= self._surroundings.match(frame, found) > MIN_SCENE_MATCH / 2
        if score < max(MIN_SCENE_MATCH, scene_staying + MIN_GAIN) or not fits:
            reach = FINE_REACH if max(staying, scene_staying) > MIN_TEXT_MATCH else REACH
            found, score = text.search(frame, self.shift - origin, reach * self._height)
            if score < MIN_TEXT_MATCH:
                return False
            shift = origin + found
        else:
            found, score = text.search(frame, shift - origin, FINE_REACH * self._height)
            shift = origin + found if score > MIN_TEXT_MATCH else shift
        self.shift = shift
        return True
