"""The tracker's own record of one word."""

from dataclasses import dataclass, field

from streamtext.geometry import Array
from streamtext.track.appearance import Appearance, Place
from streamtext.track.fusion import Fusion


@dataclass(eq=False)
class Trail:
    quad: Array  # where it is now, or would be if it is hidden
    found_at: Array  # where a key frame last found it
    look: Appearance
    seen: float  # the time when it was last visible
    fusion: Fusion = field(default_factory=Fusion)
    place: Place | None = None  # on the current frame; None while it is hidden
    covered: bool = False  # it is hidden, but a part of it still shows
    misses: int = 0  # key frames in a row that did not find it
    whole: bool = False  # it has been found clear of the picture's edge
    swept: int = -1  # the frame back to which its gaps have been filled
    id: int | None = None  # given when it is first shown
    shown: float = -1e9  # the time when it last was
    dissent: tuple[str, float] = ("", 0.0)  # another text that it keeps reading as, and since when
    best: tuple[str, float] = ("", 0.0)  # its letters and highest confidence, as shown

    @property
    def visible(self) -> bool:
        return self.place is not None

    @property
    def confidence(self) -> float:
        """It does not fall while the letters stay, so that a word does not flicker."""
        letters, confidence = self.best
        return max(self.fusion.confidence, confidence if letters == self.fusion.letters else 0)
