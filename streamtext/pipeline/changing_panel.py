"""Reads the fields of a source whose boxes may be changed while it runs."""

from collections import deque
from collections.abc import Callable, Sequence

from streamtext.field_spec import FieldSpec
from streamtext.fields.panel import Fields, Panel
from streamtext.pipeline.area import Area
from streamtext.records import Frame


class ChangingPanel(Panel):
    """Hands the frames to a new panel whenever the area's fields change."""

    def __init__(self, area: Area, build: Callable[[Sequence[FieldSpec]], Panel]) -> None:
        self._area, self._build = area, build
        self._specs = ()
        self._panel: Panel | None = None
        self._decided: deque[Fields] = deque()

    def add(self, frame: Frame) -> None:
        if (specs := self._area.fields) != self._specs:
            self.finish()
            self._specs, self._panel = specs, self._build(specs) if specs else None
        if self._panel:
            self._panel.add(frame)
            self._collect(self._panel)
        else:
            self._decided.append(frozendict())

    def finish(self) -> None:
        if self._panel:
            self._panel.finish()
            self._collect(self._panel)

    def _collect(self, panel: Panel) -> None:
        while panel.ready:
            self._decided.append(panel.take())

    @property
    def ready(self) -> bool:
        return bool(self._decided)

    def take(self) -> Fields:
        return self._decided.popleft()
