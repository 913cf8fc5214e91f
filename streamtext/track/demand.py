"""Decides what is worth reading: a line that is new, has changed, shows more or is seen better."""

from typing import NamedTuple

from streamtext import geometry
from streamtext.protocols import Detection
from streamtext.track import strip
from streamtext.track.tracklet import MAX_TEMPLATE_RESIDUAL, Tracklet


class Parameters(NamedTuple):
    sure: float = 0.9  # the confidence at which two views of a word are enough
    max_views: int = 6  # readings of a doubtful word, and retries on changed ink
    better_view: float = 1.3  # a line is read again when it is this much larger or clearer
    room: float = 0.6  # text heights that are read beyond the ends of a changed line


PARAMETERS = Parameters()


def shows_more(detection: Detection, tracklet: Tracklet) -> bool:
    """Whether a detection is worth reading, given the visible line that it lies on."""
    likely = detection.boxes[detection.scores > 0.5]
    known = {k for word in tracklet.words for k in range(word.cells.start - 1, word.cells.stop + 1)}
    boxes = geometry.transform(likely, strip.inverse(tracklet.pose))
    longer = any(not known.issuperset(strip.cells_of(*strip.interval(box))) for box in boxes)
    doubtful = any(
        word.may_be_piece
        or len(word)
        < (2 if word.confidence > PARAMETERS.sure and word.unanimous else PARAMETERS.max_views)
        for word in tracklet.words
    )
    sighting = tracklet.sighting
    gain = max(strip.text_height(tracklet.pose) / tracklet.read_height, sighting.contrast)
    stale = sighting.noise > MAX_TEMPLATE_RESIDUAL or sighting.share < 0.95
    return longer or doubtful or stale or gain > PARAMETERS.better_view


def has_changed_ink(tracklet: Tracklet, frame: int) -> bool:
    """Whether a line should be read on this very frame, with no detection."""
    if frame < tracklet.next_reading or tracklet.failed_readings > PARAMETERS.max_views:
        return False
    return tracklet.is_rewritten or tracklet.is_challenged


def in_place(tracklet: Tracklet) -> Detection:
    """A changed line's own place, with room to have grown, as if the detector had found it."""
    source, boxes = tracklet.detection, tracklet.word_quads
    best = [int(source.scores.argmax())] * len(boxes)
    evidence = None if source.evidence is None else source.evidence[best]
    quad = geometry.grow(tracklet.quad, PARAMETERS.room, 0)
    return Detection(quad, boxes, source.scores[best], evidence)
