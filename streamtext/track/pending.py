"""Detections of a live stream that have not been read yet, carried along with the picture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.protocols import Detection
from streamtext.records import Frame
from streamtext.track import strip
from streamtext.track.carry import carry, is_visible
from streamtext.track.ink import Sighting, Template

LOST_ROOM = 2.0  # text heights read beyond each end of a lost line, since a new text may be longer


class _Line(NamedTuple):
    detection: Detection
    to_line: Array  # from the picture that it was found in
    template: Template
    sighting: Sighting
    lost: bool = False  # its ink was not found on the latest frame

    def here(self) -> Detection:
        moved = self.detection.moved(strip.compose(self.sighting.pose, self.to_line))
        return replace(moved, quad=geometry.grow(moved.quad, LOST_ROOM, 0)) if self.lost else moved


class Pending:
    def __init__(self, frame: Frame, detections: Sequence[Detection]) -> None:
        self._frame, self._lines = frame, []
        for detection in detections:
            template, pose = Template.around(frame, detection.quad)
            line = _Line(detection, strip.inverse(pose), template, template.test(frame, pose))
            self._lines.append(line)

    def carry_to(self, frame: Frame) -> None:
        """A line that cannot be followed stays where it was: its text may only have changed."""
        source, self._frame = self._frame, frame
        if (source.size, source.connection) != (frame.size, frame.connection):
            self._lines = []
        if count := len(self._lines):
            lines = [(line.template, line.sighting) for line in self._lines]
            found, _ = carry(source, frame, lines, [np.zeros(2)] * count, [1.0] * count)
            self._lines = [
                line._replace(sighting=new, lost=False)
                if is_visible(new, line.sighting)
                else line._replace(lost=True)
                for line, new in zip(self._lines, found, strict=True)
            ]

    @property
    def detections(self) -> list[Detection]:
        return [line.here() for line in self._lines]
