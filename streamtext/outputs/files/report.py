"""One self-contained HTML page of every word, with its crop and times."""

import json
from pathlib import Path
from typing import Any

from streamtext.geometry import Array
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.output import Ending, TrackOutput
from streamtext.outputs.pictures import BETTER_VIEW, data_url, word_crop
from streamtext.records import FrameResult, SourceInfo, Track, view_quality

PAGES = Path(__file__).parent.with_name("pages")


class Report(TrackOutput):
    """Each word is written as its track ends, so a long video takes no more memory."""

    def __init__(self, file: OutputFile) -> None:
        self._file = file
        page = (PAGES / "report.html").read_text(encoding="utf-8")
        for name in ("style.css", "shared.js", "report.js"):
            page = page.replace(f"/* {name} */", (PAGES / name).read_text(encoding="utf-8"))
        file.write(page.encode())
        self._views: dict[tuple[str, int | None], tuple[float, Array, str]] = {}
        self._places: dict[tuple[str, int | None], int] = {}  # in reading order, when first seen
        self._spans: dict[str, tuple[float, float]] = {}

    def _record(self, **record: Any) -> None:
        # Only a "<" could end the element or open a comment in it.
        text = json.dumps(record).replace("<", "\\u003c")
        self._file.write(f'<script type="application/json">{text}</script>\n'.encode())

    def write(self, result: FrameResult) -> None:
        start, _ = self._spans.get(result.source, (result.time, 0))
        self._spans[result.source] = start, result.time + result.duration
        for place, word in enumerate(result.words):
            quality = view_quality(word.quad, word.confidence, result.width, result.height)
            key = result.source, word.track
            self._places.setdefault(key, place)
            if key not in self._views or quality > BETTER_VIEW * self._views[key][0]:
                self._views[key] = quality, word_crop(result.image, word), result.lines[word.line]
        super().write(result)

    def add_track(self, source: str, track: Track) -> None:
        if view := self._views.pop((source, track.id), None):
            times = {"start": round(track.start, 3), "end": round(track.end, 3)}
            shown = {
                "crop": data_url(view[1]),
                "line": view[2],
                "place": self._places.pop((source, track.id)),
            }
            self._record(
                source=source, text=track.text, confidence=track.confidence, **times, **shown
            )

    def end(self, source: SourceInfo, ending: Ending) -> None:
        super().end(source, ending)
        span = self._spans.pop(source.name, (0, 0))
        self._record(source=source.name, span=span, status=ending.status)
