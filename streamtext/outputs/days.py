"""Cuts a live source's tracks and lines at midnight, so that each day's files stand alone."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from streamtext.outputs.output import MAX_UNANNOUNCED_ABSENCE, Ending
from streamtext.records import FrameResult, Line, Track, view_quality


class _Parts[Stay: (Track, Line)]:
    """Today's part of each open track, or of each open line."""

    def __init__(self) -> None:
        self._today: dict[int, tuple[Stay, float]] = {}  # with the quality of its quad's view
        self._carried: set[int] = set()  # those that began on an earlier day

    def extend(self, stay: Stay, result: FrameResult) -> Stay:
        """Adds a frame that shows it. Returns it as it is now, but with today's start."""
        quality = view_quality(stay.quad, stay.confidence, result.width, result.height)
        fresh = replace(stay, start=result.time, first_frame=result.frame)
        before, best = self._today.get(stay.id, (fresh, quality))
        stay = replace(stay, start=before.start, first_frame=before.first_frame)
        kept = stay if quality > best else replace(stay, quad=before.quad)
        self._today[stay.id] = kept, max(quality, best)
        return stay

    def end_day(self, keep: Callable[[Stay], bool] = lambda _: True) -> tuple[Stay, ...]:
        """Returns today's parts of those to `keep`, and forgets the others."""
        stays = tuple(stay for stay, _ in self._today.values() if keep(stay))
        self._carried.update(stay.id for stay in stays)
        self._today.clear()
        return stays

    def finish(self, ended: Iterable[Stay]) -> tuple[Stay, ...]:
        """One that was last seen before midnight is left out: that day's files have it."""
        clipped = []
        for stay in ended:
            today, _ = self._today.pop(stay.id, (None, 0))
            if stay.id not in self._carried:
                clipped.append(stay)
            elif today:
                clipped.append(replace(stay, start=today.start, first_frame=today.first_frame))
            self._carried.discard(stay.id)
        return tuple(clipped)


class DayCutter:
    """Follows the results of one source, and limits each track and line to one day's frames."""

    def __init__(self) -> None:
        self._tracks, self._lines = _Parts[Track](), _Parts[Line]()
        self._announced: set[int] = set()  # the ids of open lines
        self._announced_today: set[int] = set()
        self._time = 0.0  # of the latest frame

    def clip(self, result: FrameResult) -> FrameResult:
        """The result as today's files get it."""
        times = result.time, result.time + result.duration, result.frame, result.frame
        for word in result.words:
            assert word.track is not None
            track = Track(word.track, word.text, word.confidence, *times, word.quad)
            self._tracks.extend(track, result)
        self._time = result.time
        in_view = tuple(self._lines.extend(line, result) for line in result.in_view)
        return replace(
            result,
            in_view=in_view,
            announced=self._announce(result, in_view),
            ended=self._tracks.finish(result.ended),
            ended_lines=self._lines.finish(result.ended_lines),
        )

    def _announce(self, result: FrameResult, in_view: tuple[Line, ...]) -> tuple[Line, ...]:
        """The result's own, and the lines of an earlier day that are first in view today."""
        carried = self._announced - self._announced_today
        announced = *(line for line in in_view if line.id in carried), *result.announced
        for ids in (self._announced, self._announced_today):
            ids.update(line.id for line in announced)
            ids.difference_update(line.id for line in result.ended_lines)
        return announced

    def clip_ending(self, ending: Ending) -> Ending:
        tracks, lines = self._tracks.finish(ending.tracks), self._lines.finish(ending.lines)
        return replace(ending, tracks=tracks, lines=lines)

    def end_day(self) -> Ending:
        """Ends today's part of each open track and line."""
        self._announced_today.clear()
        recently = self._time - MAX_UNANNOUNCED_ABSENCE
        lines = self._lines.end_day(lambda line: line.id in self._announced or line.end > recently)
        return Ending("complete", self._tracks.end_day(), lines)
