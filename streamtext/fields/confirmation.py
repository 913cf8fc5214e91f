"""Decides a field's value on each frame, with the help of the frames that follow it.

A digit that is half switched or dark for a moment can be read with full confidence. It gives
itself away by being brief, and by having no stroke that the values around it lack.
"""

from collections import deque
from typing import NamedTuple

from streamtext.fields.appearance import has_own_ink
from streamtext.fields.watcher import Observation

MIN_STAY = 0.15  # seconds for which a value has to show, unless it has a stroke of its own
MIN_SHORTER_STAY = 0.4  # the same for one that is just the value before with digits missing
MAX_BLINK = 0.15  # seconds without a value that do not interrupt it
ROUNDING = 1e-3


class _Entry(NamedTuple):
    time: float
    duration: float
    seen: Observation


class Confirmer:
    def __init__(self) -> None:
        self._waiting: deque[_Entry] = deque()
        self._trusted: Observation | None = None  # the latest value that was given out
        self._trusted_until = 0.0
        self.decided: deque[Observation] = deque()  # one for each frame, in order

    def add(self, time: float, duration: float, seen: Observation) -> None:
        self._waiting.append(_Entry(time, duration, seen))
        self._decide_all(final=False)

    def finish(self) -> None:
        """No frame follows."""
        self._decide_all(final=True)

    def _decide_all(self, final: bool) -> None:
        while self._waiting and (seen := self._decide(final)):
            self.decided.append(seen)
            self._waiting.popleft()

    def _decide(self, final: bool) -> Observation | None:
        """For the oldest frame. None if that takes more frames."""
        (time, duration, seen), trusted = self._waiting[0], self._trusted
        last = self._waiting[-1]
        known = last.time + last.duration + ROUNDING
        if seen.value:
            if trusted and seen.value == trusted.value:
                believed: bool | None = True
            else:
                believed = self._is_believed(seen, final, known - time)
            if believed is None:
                return None
            if believed:
                self._trusted, self._trusted_until = seen, time + duration
                return seen
        if trusted and time < (limit := self._trusted_until + MAX_BLINK):
            if any(e.seen.value == trusted.value and e.time < limit for e in self._waiting):
                return trusted
            if known < limit and not final:
                return None
        return Observation(seen.quad)

    def _is_believed(self, seen: Observation, final: bool, ahead: float) -> bool | None:
        """Of a new value on the oldest frame, from which `ahead` seconds are known."""
        assert seen.value and seen.look
        trusted, waiting = self._trusted, self._waiting
        before = [trusted.look] if trusted and trusted.look else []
        needed = MIN_STAY
        if trusted and trusted.value and len(seen.value.text) < len(trusted.value.text):
            needed = MIN_STAY if has_own_ink(seen.look, *before) else MIN_SHORTER_STAY
        shown = sum(e.duration for e in waiting if e.seen.value == seen.value)
        later = [e.seen for e in waiting if e.seen.value not in (None, seen.value)]
        returns = trusted and any(other.value == trusted.value for other in later)
        if shown + ROUNDING >= needed * (2 if returns else 1):
            return True
        if not final and ahead < 2 * needed:
            return None
        if not (trusted or later):  # a picture, or all that a short clip shows
            return final
        neighbours = [*([trusted] if trusted else []), *later[:1]]
        fits = any(other.value and other.value.shape == seen.value.shape for other in neighbours)
        after = [other.look for other in later[:1] if other.look]
        return fits and not returns and has_own_ink(seen.look, *before, *after)
