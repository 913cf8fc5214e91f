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
SURE = 0.5  # a reading's confidence
CERTAIN = 0.8
LEAST_CHANGE = 0.05  # of a letter's misfit; anything less is noise
LOCAL_CHANGE = 2.2  # times the word's misfit; blur and noise touch all letters alike
CLEARLY_OTHER = 2.5  # nats by which a view must prefer its own reading to the trail's
PIECE_SLACK = 0.15  # of the whole word's length


@dataclass
class Matches:
    continued: dict[int, Trail] = field(default_factory=dict)  # by the detection's index
    replaced: list[Trail] = field(default_factory=list)  # their text has changed
    new: list[int] = field(default_factory=list)


def is_piece(part: str, quad: Array, whole: Trail) -> bool:
    """Whether a word is what shows of a partly hidden one. A shorter number is another number."""
    letters, size = whole.fusion.letters, geometry.heights(whole.quad)
    if len(part) >= len(letters) or letters.isdigit():
        return False
    offset = quad.mean(axis=0) - whole.quad.mean(axis=0)
    along = geometry.along(whole.quad)
    position = 0.5 + offset @ along / (along @ along)
    if abs(offset @ geometry.down(whole.quad)) > 0.4 * size**2:
        return False
    for start in range(len(letters) - len(part) + 1):
        wrong = [k for k, letter in enumerate(part) if letter != letters[start + k]]
        # The letter that the edge cuts through may be misread.
        fits = not wrong or (len(part) > 2 and wrong in ([0], [len(part) - 1]))
        if fits and abs((start + len(part) / 2) / len(letters) - position) < PIECE_SLACK:
            return True
    return False


def _has_changed(trail: Trail, detection: Detection) -> bool:
    """Whether another reading in a trail's place is another text, and not just a misreading."""
    reading, place = detection.reading, trail.place
    doubt = reading.log_probability(reading.letters) - reading.log_probability(trail.fusion.letters)
    confidence = min(trail.confidence, detection.confidence)
    if place is None:
        return confidence > SURE
    if place.letter_misfit < LEAST_CHANGE or doubt < CLEARLY_OTHER:
        return False
    local = place.letter_misfit > LEAST_CHANGE + LOCAL_CHANGE * place.misfit
    return confidence > (SURE if local else CERTAIN)


def _one_shorter(part: str, whole: str) -> bool:
    """Whether a pole or a finger over one letter would turn `whole` into `part`."""
    return any(whole[:k] + whole[k + 1 :] == part for k in range(len(whole)))


def _best_first(costs: Array, allowed: Array) -> list[list[int]]:
    return np.argwhere(allowed)[np.argsort(costs[allowed], kind="stable")].tolist()


def match(trails: Sequence[Trail], detections: Sequence[Detection]) -> Matches:
    if not trails or not detections:
        return Matches(new=list(range(len(detections))))
    old, new = (geometry.as_quads([item.quad for item in side]) for side in (trails, detections))
    ious = geometry.ious(old, new)
    size = geometry.heights(old)[:, None]
    distances = np.linalg.norm(old.mean(axis=1)[:, None] - new.mean(axis=1), axis=2) / size
    texts = [detection.reading.letters for detection in detections]
    same = np.array([trail.fusion.letters for trail in trails])[:, None] == np.array(texts)
    hidden = np.array([not trail.visible for trail in trails])[:, None]
    strayed = hidden & (distances < STRAY) & (np.abs(np.log(geometry.heights(new) / size)) < 0.5)
    pieces = {
        j
        for i, j in np.argwhere(hidden & (ious > 0)).tolist()
        if trails[i].confidence > SURE and is_piece(texts[j], new[j], trails[i])
    }

    matches = Matches()
    taken: set[int] = set()
    # Hidden trails come after visible ones, and other texts after the same text.
    alike = _best_first(distances + hidden, same & ((ious > SAME_WORD_IOU) | strayed))
    for i, j in alike + _best_first(hidden - ious, ~same & (ious > SAME_PLACE_IOU)):
        trail = trails[i]
        if i in taken or j in matches.continued or (j in pieces and not same[i, j]):
            continue
        if not same[i, j] and _has_changed(trail, detections[j]):
            if trail.visible or not _one_shorter(texts[j], trail.fusion.letters):
                matches.replaced.append(trail)
                taken.add(i)
        elif same[i, j] or trail.visible:
            matches.continued[j] = trail
            taken.add(i)
    matches.new = [j for j in range(len(texts)) if j not in matches.continued and j not in pieces]
    return matches
