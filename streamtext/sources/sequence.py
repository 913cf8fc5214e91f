"""Frames that the calling program already has."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from streamtext.errors import SourceError
from streamtext.records import Frame, SourceInfo
from streamtext.settings import Settings
from streamtext.sources.pictures import Picture, load_picture, picture_frame
from streamtext.sources.source import ROUNDING, USUAL_RATE, Source


class SequenceSource(Source):
    def __init__(self, pictures: Iterable[Picture], settings: Settings) -> None:
        try:
            self._pictures = iter(pictures)
        except TypeError:
            kinds = "a path, a camera number, a URL or an iterable of pictures"
            raise SourceError(f"a source is {kinds}, not {type(pictures).__name__}") from None
        self._settings, self._rate = settings, settings.rate or USUAL_RATE
        rate = Fraction(self._rate).limit_denominator(1001)
        self.info = SourceInfo("frames", start=settings.start, rate=rate)

    def frames(self) -> Iterator[Frame]:
        settings, origin = self._settings, None
        for index, picture in enumerate(self._pictures):
            origin = origin or time.monotonic()
            # Live frames without a stated rate come from a camera, which sets its own pace.
            own_pace = settings.realtime and not settings.rate
            at = time.monotonic() - origin if own_pace else index / self._rate
            if settings.end is not None and at >= settings.end - ROUNDING:
                return
            if at >= settings.start - ROUNDING:
                yield replace(picture_frame(load_picture(picture), index, 1 / self._rate), time=at)

    def close(self) -> None:
        """The pictures are the caller's."""
