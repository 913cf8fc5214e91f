"""Decides which of a key frame's words continue a trail, replace one, or are new."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import compress

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.protocols import Detection
from streamtext.text.lattice import Reading, marks_of
from streamtext.track.appearance import Place
from streamtext.track.trail import Trail

SAME_WORD_IOU = 0.25
SAME_PLACE_IOU = 0.5
STRAY = 4.0  # text heights that a hidden word may have moved from where it was expected
PLAUSIBLE = 0.25  # a reading's confidence
SURE = 0.5
CONVINCING = 0.7
CERTAIN = 0.8
LEAST_CHANGE = 0.05  # of a letter's misfit; anything less is noise
LOCAL_CHANGE = 2.2  # times the word's misfit; blur and noise touch all letters alike
CLEARLY_OTHER = 2.5  # nats by which a view must prefer its own reading to the trail's
GOOD_FIT, POOR_FIT = 0.1, 0.2
MOVING = 0.3  # text heights between key frames
DISSENT = 1.0  # seconds for which a word at rest may read as another before it is replaced
LINE_GAP = 8.0  # text heights; an unchanged word may stand between new ones
LEAST_GROWTH = 0.4  # of a trail's confidence, for a longer reading to take the place of its views
LONGER = 1.25  # a box that has grown so much holds something that the old look lacks
OVERRUN = 0.2
PIECE_SLACK = 0.18  # of the whole word's length


@dataclass
class Matches:
    continued: dict[int, Trail] = field(default_factory=dict)  # by the detection's index
    replaced: list[Trail] = field(default_factory=list)  # their text has changed
    grown: list[Trail] = field(default_factory=list)  # continued, and now seen more fully
    absorbed: dict[Trail, Trail] = field(default_factory=dict)  # other pieces of those words
    excused: list[Trail] = field(default_factory=list)  # not found, but something is in the way
    new: list[int] = field(default_factory=list)


def is_piece(part: str, quad: Array, letters: str, whole: Array) -> bool:
    """Whether `part` in `quad` is what shows of `letters` in `whole` when some are hidden."""
    if len(part) >= len(letters) or (letters.isdigit() and len(letters) < 4):  # 10, then 1
        return False
    offset = quad.mean(axis=0) - whole.mean(axis=0)
    along = geometry.along(whole)
    position = 0.5 + offset @ along / (along @ along)
    if abs(offset @ geometry.down(whole)) > 0.4 * geometry.heights(whole) ** 2:
        return False
    for start in range(len(letters) - len(part) + 1):
        wrong = [k for k, letter in enumerate(part) if letter != letters[start + k]]
        # The letter that the edge cuts through may be misread.
        fits = not wrong or (len(part) > 2 and wrong in ([0], [len(part) - 1]))
        if fits and abs((start + len(part) / 2) / len(letters) - position) < PIECE_SLACK:
            return True
    return False


def _one_letter_differs(place: Place) -> bool:
    return place.letter_misfit > LEAST_CHANGE + LOCAL_CHANGE * place.misfit


def _is_moving(trail: Trail) -> bool:
    moved = np.linalg.norm(trail.quad - trail.found_at, axis=1).mean()
    return bool(moved > MOVING * geometry.heights(trail.quad))


def _outdated(trail: Trail, views: list[Detection], time: float) -> bool:
    """Whether a word at rest has changed where its letters alone would not show it.

    `views` are the detections in its place. This keeps the trail's `dissent`.
    """
    least = CONVINCING if trail.visible else SURE
    if len(views) != 1 or views[0].confidence < least or _is_moving(trail):
        trail.dissent = "", time
        return False
    reading, (text, since) = views[0].reading, trail.dissent
    if reading.letters == trail.fusion.letters:
        trail.dissent = "", time
        longer = geometry.widths(views[0].quad) > LONGER * geometry.widths(trail.quad)
        remarked = longer and marks_of(trail.fusion.text) != []
        differs = trail.place is None or _one_letter_differs(trail.place) or bool(remarked)
        return differs and marks_of(reading.text) != marks_of(trail.fusion.text)
    if reading.letters != text:
        trail.dissent = reading.letters, time
        return False
    return time - since > DISSENT


def _has_changed(trail: Trail, detection: Detection) -> bool | None:
    """Whether another reading in a trail's place is another text, and not just a misreading.

    None if a letter has changed, but the reading is too doubtful to go by.
    """
    reading, place = detection.reading, trail.place
    doubt = reading.log_probability(reading.letters) - reading.log_probability(trail.fusion.letters)
    confidence = min(trail.confidence, detection.confidence)
    if place is None:
        return bool(confidence > SURE)
    if place.letter_misfit < LEAST_CHANGE or doubt < CLEARLY_OTHER:
        return False
    if _one_letter_differs(place):
        return confidence > PLAUSIBLE or (None if trail.confidence > SURE else False)
    return bool(confidence > CERTAIN)


def _may_be_obscured(trail: Trail, reading: Reading) -> bool:
    """A pole that passes a word can make it read as a like one, and a pointer as no word at all."""
    letters = reading.letters
    if letters.isdigit() or SequenceMatcher(None, letters, trail.fusion.letters).ratio() <= 0.7:
        return False
    spoiled = trail.fusion.is_word and not reading.options[letters].prior
    return spoiled or (_is_moving(trail) and not trail.misses)


def _is_rival_view(trail: Trail, letters: str) -> bool:
    """With nothing in the way, a reading that is one letter shorter may be the right one."""
    clear = trail.place is not None and trail.place.letter_misfit < POOR_FIT
    return clear and len(letters) == len(trail.fusion.letters) - 1 > 2


def _rewritten(trails: Sequence[Trail], unmatched: list[Detection]) -> list[Trail]:
    """The trails under a line with several new words, as when a subtitle changes."""
    old, new = (geometry.as_quads([item.quad for item in side]) for side in (trails, unmatched))
    covers = geometry.covers(old, new)

    def is_new(j: int) -> bool:
        letters, under = unmatched[j].reading.letters, np.flatnonzero(covers[:, j]).tolist()
        pieces = (is_piece(letters, new[j], trails[i].fusion.letters, old[i]) for i in under)
        return unmatched[j].confidence > CERTAIN and not any(pieces)

    lines = (line for line in geometry.text_lines(new, LINE_GAP) if sum(map(is_new, line)) > 1)
    overrun = covers[:, [j for line in lines for j in line]].max(axis=1, initial=0) > OVERRUN
    return list(compress(trails, overrun))


def _best_first(costs: Array, allowed: Array) -> list[list[int]]:
    return np.argwhere(allowed)[np.argsort(costs[allowed], kind="stable")].tolist()


def match(trails: Sequence[Trail], detections: Sequence[Detection], time: float) -> Matches:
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
    within = geometry.intersections(old, new) > 0.6 * geometry.areas(new)
    within &= geometry.widths(new) < 0.88 * geometry.widths(old)[:, None]

    matches = Matches()
    taken: set[int] = set()
    settled: set[int] = set()

    def settle(i: int, j: int) -> None:
        matches.continued[j] = trails[i]
        taken.add(i)
        settled.add(j)

    inside = geometry.covers(old, new) > SAME_PLACE_IOU
    for i in np.flatnonzero((ious > SAME_PLACE_IOU).any(axis=1)).tolist():
        if _outdated(trails[i], [detections[j] for j in np.flatnonzero(inside[i]).tolist()], time):
            matches.replaced.append(trails[i])
            taken.add(i)
    # First the same text, in visible trails before hidden ones.
    near = (ious > SAME_WORD_IOU) | inside | strayed  # the box of an I varies greatly in width
    for i, j in _best_first(distances + hidden, same & near):
        if i not in taken and j not in settled:
            settle(i, j)
    left = [trail for i, trail in enumerate(trails) if i not in taken]
    unmatched = [detection for j, detection in enumerate(detections) if j not in settled]
    if left and len(unmatched) > 1:
        matches.replaced += _rewritten(left, unmatched)
        taken.update(i for i, trail in enumerate(trails) if trail in matches.replaced)
    # Then words of which more or less shows than before.
    for i, j in _best_first(-ious, ~same & (ious > 0)):
        trail, letters = trails[i], trails[i].fusion.letters
        if i in taken or j in settled:
            continue
        confidence = detections[j].confidence
        remnant = trail.covered and within[i, j] and confidence < CERTAIN
        if not trail.whole and is_piece(letters, old[i], texts[j], new[j]):
            if confidence > LEAST_GROWTH * trail.confidence:
                settle(i, j)
                matches.grown.append(trail)
        elif trail.confidence > SURE and (remnant or is_piece(texts[j], new[j], letters, old[i])):
            others = (k for k in np.flatnonzero(ious[i]) if k != j)
            split = any(is_piece(texts[k], new[k], letters, old[i]) for k in others)
            if _is_rival_view(trail, texts[j]) and not split:
                settle(i, j)
            else:
                settled.add(j)
                matches.excused.append(trail)
    for j in (j for j, trail in matches.continued.items() if trail in matches.grown):
        for i, trail in enumerate(trails):
            if i not in taken and is_piece(trail.fusion.letters, old[i], texts[j], new[j]):
                matches.absorbed[trail] = matches.continued[j]
                taken.add(i)
    # Then other texts in the same place: misread, or changed.
    for i, j in _best_first(hidden - ious, ~same & (ious > SAME_PLACE_IOU)):
        trail = trails[i]
        if i in taken or j in settled:
            continue
        changed = _has_changed(trail, detections[j])
        if changed is False:
            if trail.visible:
                settle(i, j)
        elif changed is None or _may_be_obscured(trail, detections[j].reading):
            settled.add(j)
        else:
            matches.replaced.append(trail)
            taken.add(i)
    matches.new = [j for j in range(len(texts)) if j not in settled]
    # A short word can fit another's letters by chance, until those are read.
    usurpers = [j for j in (*matches.new, *matches.continued) if detections[j].confidence > CERTAIN]
    overrun = (geometry.covers(old, new[usurpers]) > 0.5).any(axis=1)
    for i in np.flatnonzero(overrun).tolist():
        place = trails[i].place
        if i not in taken and place and place.misfit > GOOD_FIT:
            matches.replaced.append(trails[i])
    return matches
