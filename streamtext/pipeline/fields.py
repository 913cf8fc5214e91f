"""Adds the fields to a stream's steps."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator

from streamtext.fields.panel import Fields, Panel
from streamtext.pipeline.capture import Capture
from streamtext.pipeline.following import Step
from streamtext.records import FrameResult, SourceInfo
from streamtext.track.showing import Tracked

MAX_UNREAD = 10.0  # seconds for which a new field may have no value before the user is told

log = logging.getLogger(__name__)


class UnreadFields:
    """Warns once of each field that gives no value, since its box or kind is then likely wrong."""

    def __init__(self) -> None:
        self._since: dict[str, float] = {}  # when each field first appeared
        self._done: set[str] = set()  # those that have had a value or a warning

    def check(self, result: FrameResult) -> None:
        for name, field in result.fields.items():
            overdue = result.time - self._since.setdefault(name, result.time) > MAX_UNREAD
            if name not in self._done and (field.text or overdue or result.last):
                self._done.add(name)
                if not field.text:
                    advice = "check that its box holds one line of its kind"
                    log.warning("%s: nothing read in the field %s; %s", result.source, name, advice)


def follow_frames(capture: Capture, info: SourceInfo) -> Iterator[Step]:
    """The steps of a stream in which no lines are looked for."""
    held: Tracked | None = None  # a file's frame, until it is known whether it is the last
    while captured := capture.queue.get():
        tracked = Tracked(captured.frame, [], frozenset(), frozenset(), frozenset(), {})
        if info.live:
            yield None if captured is capture.loss else (tracked, False)
            continue
        if held:
            yield held, False
        held = tracked
    yield (held, True) if held else None


def with_fields(steps: Iterable[Step], panel: Panel | None) -> Iterator[tuple[Step, Fields]]:
    """Holds a step back until its fields are confirmed, which takes time only after a change."""
    if panel is None:
        yield from ((step, frozendict()) for step in steps)
        return
    held: deque[Step] = deque()
    for step in steps:
        if step:
            held.append(step)
            panel.add(step[0].frame)
        if step is None or step[1]:
            panel.finish()
        while panel.ready:
            yield held.popleft(), panel.take()
        if step is None:
            yield None, frozendict()
