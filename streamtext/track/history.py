"""The frames that the tracker holds back, with what each shows of every line.

A line that a later key frame finds is traced back through them to its true first frame.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

from streamtext import geometry
from streamtext.geometry import Array
from streamtext.records import Frame
from streamtext.track import strip
from streamtext.track.carry import carry, is_visible
from streamtext.track.ink import THERE, Sighting
from streamtext.track.tracklet import Tracklet

MAX_BLINK = 3  # frames; a gap this short is filled in whatever they show


@dataclass(eq=False)
class Held:
    frame: Frame
    sightings: dict[Tracklet, Sighting] = field(default_factory=dict)  # of the visible lines


class History(deque[Held]):
    def fill_blink(self, tracklet: Tracklet) -> None:
        """For a line that is visible again on the latest frame."""
        for gap in range(1, min(MAX_BLINK + 1, len(self) - 1)):
            if sighting := self[-gap - 2].sightings.get(tracklet):
                for k in range(gap):
                    self[-k - 2].sightings.setdefault(tracklet, sighting)
                return

    def trace_back(self, tracklets: Sequence[Tracklet]) -> None:
        """Follows lines backwards through the held frames, while that improves their sightings."""
        frames = list(self)
        for later, earlier in zip(frames[:0:-1], frames[-2::-1], strict=True):
            if not tracklets or earlier.frame.size != later.frame.size:
                return
            lines = [(t.template, later.sightings[t]) for t in tracklets]
            velocities = [-t.velocity for t in tracklets]
            found, _ = carry(later.frame, earlier.frame, lines, velocities, [1.0] * len(lines))
            tracklets = [
                tracklet
                for tracklet, sighting in zip(tracklets, found, strict=True)
                if is_visible(sighting, later.sightings[tracklet])
                and _claim(earlier, tracklet, sighting, self[-1])
            ]

    def transform(self, tracklet: Tracklet, matrix: Array) -> None:
        """The line has new coordinates, from which the matrix leads to the old ones."""
        for held in self:
            if old := held.sightings.get(tracklet):
                held.sightings[tracklet] = replace(old, pose=strip.compose(old.pose, matrix))

    def forget(self, tracklet: Tracklet) -> None:
        for held in self:
            held.sightings.pop(tracklet, None)


def _claim(held: Held, tracklet: Tracklet, sighting: Sighting, latest: Held) -> bool:
    """Records a sighting on a held frame, unless that frame has a better one; says if it did.

    Where the line has replaced another, the frame goes to the one with the lower worst residual.
    """
    known = held.sightings.get(tracklet)
    if known and known.states.count(THERE) >= sighting.states.count(THERE):
        return False
    if ended := [other for other in held.sightings if other not in latest.sightings]:
        places = geometry.as_quads([held.sightings[other].quad for other in ended])
        for rival in compress(ended, geometry.covers(sighting.quad[None], places)[0] > 0.5):
            if held.sightings[rival].worst <= sighting.worst:
                return False
            del held.sightings[rival]
    held.sightings[tracklet] = sighting
    return True
