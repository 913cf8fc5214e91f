"""Finds, tracks and reads the words in video."""

from streamtext.errors import (
    ModelError,
    SettingsError,
    SourceError,
    StreamtextError,
    TruncatedError,
)
lazy from streamtext.api import read_crop, spot, stream
lazy from streamtext.engines.crops import Text
lazy from streamtext.overlay.draw import Overlay
lazy from streamtext.pipeline.stream import Stream
lazy from streamtext.records import Field, FrameResult, Line, Track, Word

__all__ = [
    "Field",
    "FrameResult",
    "Line",
    "ModelError",
    "Overlay",
    "SettingsError",
    "SourceError",
    "Stream",
    "StreamtextError",
    "Text",
    "Track",
    "TruncatedError",
    "Word",
    "read_crop",
    "spot",
    "stream",
]
