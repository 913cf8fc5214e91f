"""Decides a field's value on each frame, with the help of the frames that follow it.

A digit that is half switched or dark for a moment can be read with full confidence. Such a
reading is rejected because it is brief, and its ink is a blend or a part of its neighbours'.
"""

import math
from collections import defaultdict, deque
from enum import Enum, auto
from typing import NamedTuple

from streamtext.fields.appearance import is_blend_of, is_part_of
from streamtext.fields.kinds import Value
from streamtext.fields.watcher import Observation

MIN_DURATION = 0.15  # seconds for which a value has to show
MIN_FAST_DURATION = 0.09  # for a blend of its neighbours, on a display that changes faster
MIN_SUSPECT_DURATION = 0.26  # for the last value with digits missing, or one that interrupts it
MAX_BLINK = 0.15  # seconds without a value that do not interrupt it
ROUNDING = 1e-3


class _Entry(NamedTuple):
    time: float
    duration: float
    seen: Observation


class _Decision(Enum):
    ACCEPT = auto()
    REJECT = auto()
    WAIT = auto()  # for more frames


class Confirmer:
    def __init__(self) -> None:
        self._waiting: deque[_Entry] = deque()
        self._previous: _Entry | None = None
        self._trusted: Observation | None = None  # the latest value that was given out
        self._trusted_until = 0.0
        self._trusted_for = math.inf  # seconds for which it has shown
        self.decided: deque[Observation] = deque()  # one for each frame, in order

    def add(self, time: float, duration: float, seen: Observation) -> None:
        # A camera may be slower than it states, or lose frames. A value that is the same on both
        # sides of such a gap counts as shown during it.
        end, previous = time + duration, self._previous
        if previous and seen.value and seen.value == previous.seen.value:
            time = min(time, previous.time + previous.duration)
        self._previous = _Entry(time, end - time, seen)
        self._waiting.append(self._previous)
        self._decide_all(final=False)

    def finish(self) -> None:
        """No frame follows, or the source has been lost."""
        self._previous = None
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
            decision = _Decision.ACCEPT if goes_on else self._judge(seen, final, known - time)
            if decision is _Decision.WAIT:
                return None
            if decision is _Decision.ACCEPT:
                self._trusted_for = duration + (self._trusted_for if goes_on else 0)
                self._trusted, self._trusted_until = seen, time + duration
                return seen
        if trusted and time < (limit := self._trusted_until + MAX_BLINK):
            if any(e.seen.value == trusted.value and e.time < limit for e in self._waiting):
                return trusted
            if known < limit and not final:
                return None
        return Observation(seen.quad)

    def _shown_for(self, value: Value) -> float:
        """Seconds in the waiting frames, until other values have taken its place for good."""
        own = others = 0.0
        for entry in self._waiting:
            if entry.seen.value == value:
                own += entry.duration + ROUNDING
            elif entry.seen.value and (others := others + entry.duration) > MAX_BLINK:
                break
        return own

    def _judge(self, seen: Observation, final: bool, ahead: float) -> _Decision:
        """Decides on a new value in the oldest frame, with `ahead` seconds of frames to go by."""
        assert seen.value and seen.appearance
        trusted, waiting = self._trusted, self._waiting
        before = [trusted.appearance] if trusted and trusted.appearance else []
        needed = MIN_DURATION
        if trusted and trusted.value and len(seen.value.text) < len(trusted.value.text):
            needed = MIN_SUSPECT_DURATION if is_part_of(seen.appearance, *before) else MIN_DURATION
        durations: dict[Value | None, float] = defaultdict(float)
        for entry in waiting:
            durations[entry.seen.value] += entry.duration + ROUNDING
        returns = bool(trusted and trusted.value != seen.value and trusted.value in durations)
        del durations[seen.value]
        if (shown_for := self._shown_for(seen.value)) >= (
            MIN_SUSPECT_DURATION if returns else needed
        ):
            return _Decision.ACCEPT
        if not final and ahead < 2 * needed:
            return _Decision.WAIT
        later = next((e.seen for e in waiting if e.seen.value not in (None, seen.value)), None)
        if not (trusted or later):  # a picture, or all that a short clip shows
            return _Decision.ACCEPT if final else _Decision.REJECT
        # A brief value is accepted only among other brief values of the same shape.
        shapes = [other.value.shape for other in (trusted, later) if other and other.value]
        brief = [durations[value] < MIN_DURATION for value in durations if value]
        just_now = waiting[0].time < self._trusted_until + MAX_BLINK
        fast = (just_now and self._trusted_for < MIN_DURATION) or (len(brief) > 1 and all(brief))
        fast = fast and durations[None] < MIN_DURATION
        if returns or not fast or seen.value.shape not in shapes:
            return _Decision.REJECT
        after = [later.appearance] if later and later.appearance else []
        if shown_for < MIN_FAST_DURATION and is_blend_of(seen.appearance, before + after):
            return _Decision.REJECT
        return _Decision.ACCEPT
