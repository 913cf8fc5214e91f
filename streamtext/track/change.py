"""Tells a text that has changed from one that is only misread, blurred or partly covered."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from streamtext.protocols import WordView
from streamtext.track import strip
from streamtext.track.association import agreement
from streamtext.track.fusion import WordEvidence
from streamtext.track.ink import CHANGED, GONE, HIDDEN, OUTSIDE, THERE
from streamtext.track.tracklet import Tracklet


class Parameters(NamedTuple):
    min_confidence: float = 0.6  # of a reading of another value, or of another line
    sure: float = 0.85  # of both readings, for any other word to change
    plausible: float = 0.35  # replaces those two where a line at rest has changed in one spot
    min_log_ratio: float = 3.0  # nats by which the new reading rejects the old text
    min_duration: float = 0.1  # seconds for which a change has to last, unless its ink is clean
    max_noise: float = 0.15  # the typical residual of a line whose ink is clean


PARAMETERS = Parameters()


def is_replaced(tracklet: Tracklet, views: Sequence[WordView]) -> bool:
    """Whether these views in a line's place are of another line altogether."""
    letters = "".join(view.reading.letters for view in views)
    sure = max(view.confidence for view in views) > PARAMETERS.min_confidence
    other = agreement(tracklet.letters, letters, partial=tracklet.visible) < 0.5
    if tracklet.visible and len(letters) <= 3:  # one covered stroke makes these another text
        return False
    stays = tracklet.resting or not any(word.followed for word in tracklet.words)
    if stays and not tracklet.visible and _is_value(letters):
        other = letters != tracklet.letters
    elif stays and not tracklet.visible and tracklet.is_rewritten:
        # A sentence may share most of its words with the last, but one that grows holds it whole.
        least = min([v.confidence for v in views] + [w.confidence for w in tracklet.words])
        nested = letters in tracklet.letters or tracklet.letters in letters
        other |= least > PARAMETERS.min_confidence and not nested
    return sure and other and not tracklet.occluded and tracklet.sighting.share < 0.7


def changed_words(tracklet: Tracklet, views: Sequence[WordView], time: float) -> list[WordEvidence]:
    """The words that a reading contradicts, if the change of any one of them is proved.

    Otherwise there are none, and each word's `challenge` records its new text and since when.
    """
    contradicted = _contradicted(tracklet, tracklet.to_local(views))
    disputed = {
        word: _challenger(over)
        for word, over in contradicted.items()
        if _ink_differs(tracklet, word, over)
    }
    # An occluder may turn one word into another, but hardly two at once.
    if len(disputed) > 1 or any(_is_proved(tracklet, w, *new, time) for w, new in disputed.items()):
        return list(contradicted)
    for word in tracklet.words:
        text, _ = disputed.get(word, ("", 0))
        if word.challenge[0] != text:
            word.challenge = text, time
    return []


def _contradicted(
    tracklet: Tracklet, views: Sequence[WordView]
) -> dict[WordEvidence, list[WordView]]:
    """The words in whose place another text was read. Views are in the line's coordinates."""
    found = {}
    for word in tracklet.words:
        over = [view for view in views if word.overlap(*strip.interval(view.quad)) > 0.4]
        if over and _is_another_text(tracklet, word, over):
            found[word] = over
    return found


def _challenger(views: list[WordView]) -> tuple[str, float]:
    """Their text, and its confidence, which is 0 if it was read in several parts."""
    text = _normalised("".join(view.reading.text for view in views))
    return text, views[0].reading.confidence * (len(views) == 1)


def _is_proved(
    tracklet: Tracklet, word: WordEvidence, text: str, confidence: float, time: float
) -> bool:
    """Whether to accept a change: at once for a number with clean ink, else once it has lasted.

    An occluder can make one digit look like another, but seldom cleanly and never for long.
    """
    states = tracklet.sighting.states_around(word.cells)
    only_strokes = HIDDEN not in states and GONE not in states
    if _is_value(text) and _form(text) == _form(word.text):
        clean = tracklet.sighting.noise < PARAMETERS.max_noise or THERE not in states[1:-1]
        if tracklet.follows_change and time - tracklet.revised < PARAMETERS.min_duration * 2:
            clean &= confidence > PARAMETERS.min_confidence and states.count(HIDDEN) < 2
        else:
            clean &= confidence > PARAMETERS.sure and only_strokes
        if clean:
            return True
    duration = PARAMETERS.min_duration * (1 if tracklet.resting and only_strokes else 3)
    return word.challenge[0] == text and time - word.challenge[1] >= duration


def _normalised(text: str) -> str:
    """Without case, spaces, and the small marks that a speck can pass for."""
    return re.sub(r"""[\s'"`]|(?<!\d)[.,:;]|[.,:;](?!\d)|-(?!\d)""", "", text).casefold()


def _is_value(text: str) -> bool:
    return sum(map(str.isdigit, text)) > sum(map(str.isalpha, text))


def _form(text: str) -> str:
    """A text without signs and with every digit as 0: '12.5 V' gives '000V'."""
    return re.sub(r"\d", "0", re.sub(r"\W", "", text))


def _is_another_text(tracklet: Tracklet, word: WordEvidence, views: list[WordView]) -> bool:
    text, letters = ("".join(getattr(v.reading, k) for v in views) for k in ("text", "letters"))
    needed = (
        PARAMETERS.min_confidence if _is_value(text) and _is_value(word.text) else PARAMETERS.sure
    )
    sighting = tracklet.sighting
    in_one_spot = sighting.noise < PARAMETERS.max_noise and sighting.is_rewritten(word.cells)
    known = word.followed and word.confidence > PARAMETERS.min_confidence
    if tracklet.resting and in_one_spot and known:
        needed = PARAMETERS.plausible
    if min(word.confidence, max(view.confidence for view in views)) < needed:
        return False
    if letters == word.letters:
        new, old = _normalised(text), _normalised(word.text)
        return new != old and (len(new) == len(old) or _is_value(new))  # a sign is easily missed
    reading = views[0].reading
    log_ratio = reading.log_probability(reading.letters) - reading.log_probability(word.letters)
    return log_ratio > PARAMETERS.min_log_ratio


def _ink_differs(tracklet: Tracklet, word: WordEvidence, views: list[WordView]) -> bool:
    sighting, letters = tracklet.sighting, "".join(view.reading.letters for view in views)
    states = sighting.states_in(word.cells)
    alike = agreement(word.letters, letters, partial=True) > 0.5
    if OUTSIDE in states:
        return False
    if len(letters) < len(word.letters) / 2 and 2 * states.count(HIDDEN) >= len(states):
        return False
    if alike and len(letters) < len(word.letters):  # an occluder may look like the background
        shortened = letters.isdigit() and HIDDEN not in states and set(states) != {THERE}
        return shortened or word.erased
    if alike and len(letters) > len(word.letters):
        # Letters that are typed or uncovered complete a word, but a digit makes another number.
        return letters.isdigit() and CHANGED in sighting.states_around(word.cells)
    # A narrow digit leaves much of its cell bare, so a value may change with no cell CHANGED.
    if alike and not (letters.isdigit() and states.count(HIDDEN) < 2):
        return CHANGED in states
    # A centred line that is set anew may be aligned so that the changed cells lie elsewhere.
    elsewhere = any(CHANGED in sighting.states_in(other.cells) for other in tracklet.words)
    return elsewhere or set(states) != {THERE}
