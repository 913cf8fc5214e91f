"""Adds the fields to a stream's steps."""

from collections import deque
from collections.abc import Iterable, Iterator

from streamtext.fields.panel import Fields, Panel
from streamtext.pipeline.capture import Capture
from streamtext.pipeline.following import Step
from streamtext.records import SourceInfo
from streamtext.track.showing import Tracked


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
