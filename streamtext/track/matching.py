"""Decides which of a key frame's words continue a trail, replace one, or are new."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from streamtext import geometry
from streamtext.detect.detection import Detection
from streamtext.geometry import Array
from streamtext.track.trail import Trail

SAME_WORD_IOU = 0.25
SAME_PLACE_IOU = 0.5
STRAY = 4.0  # text heights that a hidden word may have moved from where it was expected
SURE = 0.5  # two readings above this that differ, over pixels that differ, are two texts


@dataclass
class Matches:
    continued: dict[int, Trail] = field(default_factory=dict)  # by the detection's index
    replaced: list[Trail] = field(default_factory=list)  # their text has changed
    new: list[int] = field(default_factory=list)


def is_piece(part: str, whole: str) -> bool:
    """Whether a text may be another one partly hidden. A shorter number is another number."""
    return len(part) < len(whole) and part in whole and not part.isdigit()


def _best_first(costs: Array, allowed: Array) -> list[list[int]]:
    return np.argwhere(allowed)[np.argsort(costs[allowed], kind="stable")].tolist()


def match(trails: Sequence[Trail], detections: Sequence[Detection]) -> Matches:
    if not trails or not detections:
        return Matches(new=list(range(len(detections))))
    old, new = (geometry.as_quads([item.quad for item in side]) for side in (trails, detections))
    ious = geometry.ious(old, new)
    size = geometry.heights(old)[:, None]
    distances = np.linalg.norm(old.mean(axis=1)[:, None] - new.mean(axis=1), axis=2) / size
    texts = [trail.fusion.letters for trail in trails]
    same = np.array(texts)[:, None] == np.array([d.reading.letters for d in detections])
    hidden = np.array([not trail.visible for trail in trails])[:, None]
    strayed = hidden & (distances < STRAY) & (np.abs(np.log(geometry.heights(new) / size)) < 0.5)

    matches = Matches()
    taken: set[int] = set()
    settled: set[int] = set()
    # Hidden trails come after visible ones, and other texts after the same text.
    alike = _best_first(distances + hidden, same & ((ious > SAME_WORD_IOU) | strayed))
    for i, j in alike + _best_first(hidden - ious, ~same & (ious > SAME_PLACE_IOU)):
        if i in taken or j in settled:
            continue
        trail, detection = trails[i], detections[j]
        letters = detection.reading.letters
        if not same[i, j] and (trail.altered or not trail.visible):
            if is_piece(letters, texts[i]):
                continue
            sure = min(trail.confidence, detection.confidence) > SURE
            if sure or not trail.visible:
                # What hides a word may be misread as text, so only a sure reading ends it.
                if sure and not _one_shorter(letters, texts[i]):
                    matches.replaced.append(trail)
                    taken.add(i)
                continue
        matches.continued[j] = trail
        taken.add(i)
        settled.add(j)

    inside = geometry.intersections(old, new) > 0.6 * geometry.areas(new)
    for j, detection in enumerate(detections):
        hosts = (
            i for i in np.flatnonzero(inside[:, j]) if hidden[i, 0] and trails[i].confidence > SURE
        )
        if j not in settled and not any(
            is_piece(detection.reading.letters, texts[i]) for i in hosts
        ):
            matches.new.append(j)
    return matches


def _one_shorter(part: str, whole: str) -> bool:
    """Whether a pole or a finger over one letter would turn `whole` into `part`."""
    return any(whole[:k] + whole[k + 1 :] == part for k in range(len(whole)))
