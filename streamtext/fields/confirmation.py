"""Decides a field's value on each frame, with the help of the frames that follow it.

A digit that is half switched or dark for a moment can be read with full confidence. It gives
itself away by being brief, and by being a blend or a part of the values around it.
"""

import math
from collections import defaultdict, deque
from typing import NamedTuple

from streamtext.fields.appearance import is_blend_of, is_part_of
from streamtext.fields.kinds import Value
from streamtext.fields.watcher import Observation

MIN_STAY = 0.15  # seconds for which a value has to show
MIN_BRIEF_STAY = 0.09  # the same on a display that changes faster, unless it is no blend
MIN_SUSPECT_STAY = 0.26  # for the value before with digits missing, or a break in that value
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
        self._trusted_stay = math.inf  # seconds for which it has shown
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
            recent = time < self._trusted_until + MAX_BLINK
            goes_on = bool(recent and trusted and seen.value == trusted.value)
            believed = goes_on or self._is_believed(seen, final, known - time)
            if believed is None:
                return None
            if believed:
                self._trusted_stay = duration + (self._trusted_stay if goes_on else 0)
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
            needed = MIN_SUSPECT_STAY if is_part_of(seen.look, *before) else MIN_STAY
        stays: dict[Value | None, float] = defaultdict(float)
        for entry in waiting:
            stays[entry.seen.value] += entry.duration + ROUNDING
        returns = bool(trusted and trusted.value != seen.value and trusted.value in stays)
        if (stay := stays.pop(seen.value)) >= (MIN_SUSPECT_STAY if returns else needed):
            return True
        if not final and ahead < 2 * needed:
            return None
        later = next((e.seen for e in waiting if e.seen.value not in (None, seen.value)), None)
        if not (trusted or later):  # a picture, or all that a short clip shows
            return final
        # It is brief, which is believable only among other brief values of its shape.
        shapes = [other.value.shape for other in (trusted, later) if other and other.value]
        brief = [stays[value] < MIN_STAY for value in stays if value]
        just_now = waiting[0].time < self._trusted_until + MAX_BLINK
        racing = (just_now and self._trusted_stay < MIN_STAY) or (len(brief) > 1 and all(brief))
        racing = racing and stays[None] < MIN_STAY
        if returns or not racing or seen.value.shape not in shapes:
            return False
        after = [later.look] if later and later.look else []
        return stay >= MIN_BRIEF_STAY or not is_blend_of(seen.look, before + after)
