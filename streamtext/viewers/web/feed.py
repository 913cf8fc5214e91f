"""The latest words of all sources, each with its crop, for the page's list."""

from collections import OrderedDict
from datetime import UTC, datetime
from itertools import count, takewhile
from threading import Lock
from typing import Any

from streamtext.outputs.output import Output
from streamtext.outputs.pictures import BETTER_VIEW, data_url, word_crop
from streamtext.outputs.wording import utc
from streamtext.records import FrameResult, view_quality

LENGTH = 1000


class Feed(Output):
    def __init__(self) -> None:
        self._entries: OrderedDict[tuple[str, int | None], dict[str, Any]] = OrderedDict()
        self._serials = count(1)
        self._lock = Lock()

    def write(self, result: FrameResult) -> None:
        """A word is entered when it appears, and again when its reading or its view improves."""
        for word in result.words:
            key = result.source, word.track
            known = self._entries.get(key)
            quality = view_quality(word.quad, word.confidence, result.width, result.height)
            if known and known["text"] == word.text and quality <= BETTER_VIEW * known["quality"]:
                continue
            entry = {
                "serial": next(self._serials),
                "quality": quality,
                "source": result.source,
                "track": word.track,
                "text": word.text,
                "line": result.lines[word.line],
                "confidence": word.confidence,
                "clock": known["clock"] if known else utc(result.clock or datetime.now(UTC)),
                "crop": data_url(word_crop(result.image, word)),
            }
            with self._lock:
                self._entries[key] = entry
                self._entries.move_to_end(key)
                if len(self._entries) > LENGTH + len(result.words):
                    self._entries.popitem(last=False)

    def since(self, serial: int) -> list[dict[str, Any]]:
        with self._lock:
            newer = takewhile(
                lambda entry: entry["serial"] > serial, reversed(self._entries.values())
            )
            return list(newer)[::-1]
