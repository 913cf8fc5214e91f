"""Drives outputs with scripted results, so that no network has to run."""

from contextlib import contextmanager
from datetime import datetime
from fractions import Fraction

from streamtext.outputs.output import Ending
from streamtext.outputs.router import Route, Router
from streamtext.outputs.targets import Target
from streamtext.records import SourceInfo, Track
from streamtext.settings import Settings
from tests.support import word

SUFFIXES = ("jsonl", "csv", "srt", "vtt", "html", "mp4", "png")
SUBTITLE_BOX = (110, 160, 210, 180)  # centred, at the bottom


def router_for(*outputs, force=False, began=None):
    return Router([Target(str(output)) for output in outputs], [], force, began or datetime.now())


def begin(router, source="a.mp4", live=False):
    route = Route(router, SourceInfo(source, live=live, rate=Fraction(25)), source, Settings())
    route.begin()
    return route


@contextmanager
def routed(*outputs, source="a.mp4", live=False, **options):
    """One source's route to these outputs, which are finished on leaving."""
    router = router_for(*outputs, **options)
    try:
        route = begin(router, source, live)
        yield route
        route.end(Ending("complete"))
    finally:
        router.close()


def track(text, first=0, last=24, id_=1):
    return Track(id_, text, 0.9, first / 25, (last + 1) / 25, first, last, word(text).quad)
