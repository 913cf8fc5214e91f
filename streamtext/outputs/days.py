"""Cuts a live source's tracks at midnight, so that each day's files stand alone."""

from collections.abc import Iterable
from dataclasses import replace

from streamtext.outputs.output import Ending
from streamtext.records import FrameResult, Track, view_quality


class DayCutter:
    """Follows the results of one source, and limits each track to the frames of one day."""

    def __init__(self) -> None:
        # For each open track: its part of today, and the quality of the view that gave its quad.
        self._today: dict[int, tuple[Track, float]] = {}
        self._carried: set[int] = set()  # open tracks that began on an earlier day

    def clip(self, result: FrameResult) -> FrameResult:
        """The result as today's files get it."""
        end = result.time + result.duration
        for word in result.words:
            assert word.track is not None
            times = result.time, end, result.frame, result.frame
            track = Track(word.track, word.text, word.confidence, *times, word.quad)
            quality = view_quality(word.quad, word.confidence, result.width, result.height)
            before, best = self._today.get(word.track, (track, quality))
            quad = word.quad if quality > best else before.quad
            track = replace(track, start=before.start, first_frame=before.first_frame, quad=quad)
            self._today[word.track] = track, max(quality, best)
        return replace(result, ended=self._clip_tracks(result.ended))

    def clip_ending(self, ending: Ending) -> Ending:
        return replace(ending, tracks=self._clip_tracks(ending.tracks))

    def end_day(self) -> Ending:
        """Ends today's part of each open track."""
        tracks = tuple(track for track, _ in self._today.values())
        self._carried.update(self._today)
        self._today.clear()
        return Ending("complete", tracks)

    def _clip_tracks(self, ended: Iterable[Track]) -> tuple[Track, ...]:
        """A track that was last seen before midnight is left out: that day's files have it."""
        clipped = []
        for track in ended:
            today, _ = self._today.pop(track.id, (None, 0))
            if track.id not in self._carried:
                clipped.append(track)
            elif today:
                clipped.append(replace(track, start=today.start, first_frame=today.first_frame))
            self._carried.discard(track.id)
        return tuple(clipped)
