"""Detections of a live stream that have not been read yet, carried along with the picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamtext.geometry import Array
from streamtext.protocols import Detection
from streamtext.records import Frame
from streamtext.track import strip
from streamtext.track.carry import carry, is_visible
from streamtext.track.ink import Sighting, Template


class _Line(NamedTuple):
    detection: Detection
    to_line: Array  # from the picture that it was found in
    template: Template
    sighting: Sighting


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
                line._replace(sighting=new) if is_visible(new, line.sighting) else line
                for line, new in zip(self._lines, found, strict=True)
            ]

    @property
    def detections(self) -> list[Detection]:
        return [
            line.detection.moved(strip.compose(line.sighting.pose, line.to_line))
            for line in self._lines
        ]
