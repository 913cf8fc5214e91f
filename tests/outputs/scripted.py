"""Drives outputs with scripted results, so that no network has to run."""

from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from fractions import Fraction

from streamtext.outputs.output import Ending
from streamtext.outputs.router import Route, Router
from streamtext.outputs.targets import Target
from streamtext.records import Line, SourceInfo, Track
from streamtext.settings import Settings
from tests.support import picture, result, word

SUFFIXES = ("jsonl", "csv", "srt", "vtt", "html", "mp4", "png")
SUBTITLE_BOX = (110, 160, 210, 180)  # centred, at the bottom


def router_for(*outputs, force=False, began=None):
    return Router([Target(str(output)) for output in outputs], [], force, began or datetime.now())


def begin(router, source="a.mp4", live=False, **settings):
    info = SourceInfo(source, live=live, rate=Fraction(25))
    route = Route(router, info, source, Settings.of(**settings))
    route.begin()
    return route


@contextmanager
def routed(*outputs, source="a.mp4", live=False, settings=None, **options):
    """One source's route to these outputs, which are finished on leaving."""
    router = router_for(*outputs, **options)
    try:
        route = begin(router, source, live, **settings or {})
        yield route
        route.end(Ending("complete"))
    finally:
        router.close()


def track(text, first=0, last=24, id_=1):
    return Track(id_, text, 0.9, first / 25, (last + 1) / 25, first, last, word(text).quad)


def line(text, first=0, last=24, id_=1, box=SUBTITLE_BOX):
    """A line of one word."""
    own = replace(word(text, box, id_), line_id=id_)
    times = first / 25, (last + 1) / 25, first, last
    return Line(id_, text, 0.9, *times, own.quad, (own,), picture(text, size=(160, 48)))


def play(lines, frames, **options):
    """The results of a video that shows these lines. Each ends on the frame after its last."""
    for i in range(frames):
        showing = [one for one in lines if one.first_frame <= i <= one.last_frame]
        over = tuple(one for one in lines if one.last_frame == i - 1)
        words = [replace(one.words[0], line=k) for k, one in enumerate(showing)]
        ended = tuple(track(one.text, one.first_frame, one.last_frame, one.id) for one in over)
        yield replace(
            result(i, *words, ended=ended, **options),
            in_view=tuple(replace(one, end=(i + 1) / 25, last_frame=i) for one in showing),
            announced=tuple(one for one in showing if one.first_frame == i),
            ended_lines=over,
        )
