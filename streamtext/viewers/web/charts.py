"""The latest changes of each field, for the page's charts."""

from collections import deque
from itertools import count
from threading import Lock
from typing import Any, NamedTuple

from streamtext.outputs.output import Ending, Output
from streamtext.records import FrameResult, SourceInfo

MAX_POINTS = 300  # for each field


class Point(NamedTuple):
    serial: int
    time: float
    value: float | None  # None while there is no number


class Charts(Output):
    def __init__(self) -> None:
        self._series: dict[str, dict[str, deque[Point]]] = {}  # by source and field
        self._finished: set[str] = set()
        self._serials = count(1)
        self._lock = Lock()

    def begin(self, source: SourceInfo) -> None:
        """A file that has ended gives way to the next, as on the page."""
        with self._lock:
            while self._finished:
                self._series.pop(self._finished.pop(), None)

    def write(self, result: FrameResult) -> None:
        with self._lock:
            before = self._series.get(result.source, {})
            series = {name: before.get(name, deque(maxlen=MAX_POINTS)) for name in result.fields}
            for name, points in series.items():
                value = result.fields[name].value
                number = None if isinstance(value, str) else value
                if not points or points[-1].value != number:
                    points.append(Point(next(self._serials), result.time, number))
            self._series[result.source] = series

    def end(self, source: SourceInfo, ending: Ending) -> None:
        if not source.live:
            with self._lock:
                self._finished.add(source.name)

    def since(self, serial: int) -> tuple[list[dict[str, Any]], int]:
        """The new points, and the serial to pass next time."""
        with self._lock:
            newer = [
                {"source": source, "name": name, **point._asdict()}
                for source, series in self._series.items()
                for name, points in series.items()
                if points[-1].serial > serial
                for point in points
                if point.serial > serial
            ]
            return newer, next(self._serials)
