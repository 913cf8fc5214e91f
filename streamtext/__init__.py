"""Finds, tracks and reads the words in video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streamtext.errors import (
    ModelError,
    SettingsError,
    SourceError,
    StreamtextError,
    TruncatedError,
)

if TYPE_CHECKING:
    from streamtext.api import read_crop, spot, stream
    from streamtext.engines.crops import Text
    from streamtext.overlay.draw import Overlay
    from streamtext.pipeline.stream import Stream
    from streamtext.records import FrameResult, Track, Word

# Loaded on first use, which keeps `streamtext --help` instant.
_HOMES = {
    **dict.fromkeys(("read_crop", "spot", "stream"), "api"),
    **dict.fromkeys(("FrameResult", "Track", "Word"), "records"),
    "Text": "read.crops",
    "Overlay": "overlay.draw",
    "Stream": "pipeline.stream",
}

__all__ = [
    "FrameResult",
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


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'streamtext' has no attribute {name!r}")
    return getattr(import_module(f"streamtext.{_HOMES[name]}"), name)
