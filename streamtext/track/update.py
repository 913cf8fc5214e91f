"""Adds a reading to a line: to its words' evidence and, if the view is good, to its template."""

from dataclasses import replace

import numpy as np

from streamtext import geometry
from streamtext.engines.grouping import line_quad
from streamtext.geometry import Array
from streamtext.protocols import Detection, WordView
from streamtext.records import Frame
from streamtext.track import fusion, strip
from streamtext.track.fusion import WordEvidence
from streamtext.track.ink import GONE, HIDDEN, OUTSIDE, THERE
from streamtext.track.tracklet import (
    MAX_TEMPLATE_RESIDUAL,
    MIN_RESTING_CONTRAST,
    PROBATION,
    Tracklet,
)

CROP_HEIGHT = 48
MAX_OFF_AXIS = 0.25  # text heights by which a line's ends may lie off its axis


def update(
    line: Tracklet, frame: Frame, views: list[WordView], detection: Detection | None
) -> None:
    """Views are in the line's coordinates. Only a detection can show that a word is absent."""
    if line.is_challenged:  # the reading may be of the next text
        return
    before = line.letters
    found = {_add(line, view, frame.time): view for view in views if _is_usable(line, view)}
    if detection:
        line.detection = detection
        _note_absences(line, found, frame.time)
    line.decide()
    if line.letters != before:
        line.revised = frame.time
    confirmed = [w for w in line.words if w in found and found[w].reading.letters == w.letters]
    for word in confirmed:
        clear = _has_clear_ends(line, word, frame)
        lasting = frame.time - word.since > PROBATION and line.is_whole(word)
        word.last_whole, word.seen_clear = frame.index, word.seen_clear or clear
        word.may_be_piece &= not (clear or lasting)
    # A word can be read through a dissolve or the edge of a passer-by. That must not become its
    # template, unless the old one has stopped fitting for good.
    stale = (
        line.sighting.noise > MAX_TEMPLATE_RESIDUAL
        or line.sighting.contrast > 1 / MIN_RESTING_CONTRAST
    )
    stale |= not line.visible or line.failed_readings > 3
    good = [word for word in confirmed if stale or word.is_good_view(found[word])]
    if good and not (line.is_fading and line.letters == before):
        _renew(line, frame, good)


def _has_clear_ends(line: Tracklet, word: WordEvidence, frame: Frame) -> bool:
    """Cells that lay outside the picture when the template was cut count once they are inside."""
    around = range(word.cells.start - 1, word.cells.stop + 1)
    states = set(line.sighting.states_in(around)) - {THERE}
    if states == {OUTSIDE}:
        return bool(strip.cut(frame, line.pose, line.template.axis, around)[1].all())
    return not states


def _is_usable(line: Tracklet, view: WordView) -> bool:
    """Whether to use a view. One of an obscured word has to confirm it or read more letters."""
    start, end = strip.interval(view.quad)
    under = [
        w
        for w in line.words
        if w.overlap(start, end) > fusion.PARAMETERS.max_overlap
        or (w.overlap(start, end) > 0 and view.reading.letters in w.letters)
    ]
    if any(word.letters == view.reading.letters for word in under):
        return True
    better = bool(under) and all(view.confidence > word.confidence + 0.2 for word in under)
    if line.is_fading and not better:
        return False
    letters = view.confidence * len(view.reading.letters)
    return all(
        _is_in_clear_view(line, word) or letters > word.confidence * len(word.letters)
        for word in under
    )


def _is_in_clear_view(line: Tracklet, word: WordEvidence) -> bool:
    obscured = line.sighting.obscures(word.cells) and word.is_established
    return not (line.is_fading or obscured)


def _add(line: Tracklet, view: WordView, time: float) -> WordEvidence:
    matching = [word for word in line.rivals if word.explains(view)]
    if not matching:
        line.rivals.append(WordEvidence(view, time))
        return line.rivals[-1]
    word = max(matching, key=lambda w: (w.letters == view.reading.letters, w.confidence))
    word.add(view)
    return word


def _note_absences(line: Tracklet, found: dict[WordEvidence, WordView], time: float) -> None:
    """Counts a miss for each word that is in clear view but was not `found` by this reading."""
    start, end = strip.interval(geometry.transform(line.detection.quad, strip.inverse(line.pose)))
    for word in [word for word in line.rivals if word not in found]:
        near = start - 1 < word.end and word.start < end + 1  # the detected line would include it
        if near and _is_in_clear_view(line, word):
            word.miss()
        # A word that vanished soon after it was read was the outgoing text of a dissolve.
        states = line.sighting.states_in(word.cells)
        bare = states.count(GONE) >= max(states.count(HIDDEN), 1) and OUTSIDE not in states
        leftover = line.resting and word.may_be_piece and time - word.since > PROBATION / 2
        if bare and leftover and len(line.rivals) > 1:
            line.rivals.remove(word)


def straighten(line: Tracklet, frame: Frame) -> Array | None:
    """Moves a line's axis to the middle of its words, which a first piece only roughly showed.

    Returns the matrix from the new coordinates to the old, if they had to change.
    """
    quad = line_quad(np.array([word.quad for word in line.words]))
    (start, first), (end, last) = (quad[:2] + quad[:1:-1]) / 2
    if not line.visible or max(abs(first), abs(last)) < MAX_OFF_AXIS or end - start < 1:
        return None
    slope = (last - first) / (end - start)
    back = np.array([[1, 0, 0], [slope, 1, first - slope * start]])
    for word in line.rivals:
        word.place(geometry.transform(word.quad, strip.inverse(back)))
    line.sighting = replace(line.sighting, pose=strip.compose(line.pose, back))
    _renew(line, frame, list(filter(line.is_whole, line.words)))
    return back


def _renew(line: Tracklet, frame: Frame, confirmed: list[WordEvidence]) -> None:
    """Only a reading renews the template, so the pixels cannot drift away from the text."""
    hidden = [w.cells for w in line.words if w not in confirmed and not line.is_whole(w)]
    line.template = line.template.renewed(frame, line.pose, [w.cells for w in line.words], hidden)
    line.sighting = line.template.test(frame, line.pose)
    if not line.sighting.is_rewritten(line.template.cells):
        line.next_reading = line.failed_readings = 0
    line.visible, line.occluded = True, False
    line.age(frame, cut=False)
    height = strip.text_height(line.pose)
    line.read_height = max(line.read_height, height)
    quality = height * sum(word.confidence * len(word.letters) for word in confirmed)
    if quality > line.crop_quality:
        quad = geometry.trimmed(geometry.grow(line.quad, 0.25, 0.15), frame.size)
        line.crop, line.crop_quality = geometry.upright(frame.image, quad, CROP_HEIGHT), quality
