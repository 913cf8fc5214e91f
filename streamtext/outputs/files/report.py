"""One self-contained HTML page: each source as a document, with its pictures and a search box."""

import base64
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePath
from typing import IO, Any
from urllib.parse import quote

from streamtext.archive import matching
from streamtext.archive.stamps import Stamp
from streamtext.outputs.changes import FieldChanges
from streamtext.outputs.document.outline import Outline
from streamtext.outputs.document.output import DocumentOutput
from streamtext.outputs.document.page import Entry, Page, Still
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.output import Ending
from streamtext.records import FrameResult, Line, Quad, SourceInfo, Word
from streamtext.settings import Settings

PAGES = Path(__file__).parent.with_name("pages")
PARTS = (
    *("style.css", "report.css", "shared.js"),
    *("matching.js", "records.js", "timeline.js", "player.js", "report.js"),
)
# Pictures beyond this are put after the last record, so that all of a large report can be
# searched while they load. Not those of a live source, whose report is read as it grows.
MAX_EARLY_PICTURE_BYTES = 16_000_000


@dataclass
class _Source:
    outline: Outline = field(default_factory=Outline)
    span: tuple[float, float] | None = None


class Report(DocumentOutput):
    """Records are appended to the page as they are finished, so it opens at any moment."""

    def __init__(self, file: OutputFile, settings: Settings) -> None:
        super().__init__(stills=True)
        self._file, self._by = file, settings.by
        self._turned = bool(settings.mirror or settings.rotate)  # the video would not fit the quads
        self._changes = FieldChanges()
        self._sources: dict[str, _Source] = {}
        self._numbers = count()
        self._latest_still: tuple[Still | None, int] = None, 0
        self._picture_bytes = 0
        self._late_pictures: IO[bytes] | None = None
        page = (PAGES / "report.html").read_text(encoding="utf-8")
        for name in PARTS:
            page = page.replace(f"/* {name} */", (PAGES / name).read_text(encoding="utf-8"))
        file.write(page.encode())
        rules = matching.PLAIN_LETTERS, matching.SPACED, matching.MIN_FUZZY_LETTERS
        self._record("rules", by=self._by, matching=rules)

    def _record(self, kind: str, **record: Any) -> None:
        # Only a "<" could end the element or open a comment in it.
        text = json.dumps({"type": kind, **record}, separators=(",", ":")).replace("<", "\\u003c")
        self._file.write(f'<script type="application/json">{text}</script>\n'.encode())

    def expect(self, batch: Mapping[str, Stamp]) -> None:
        self._record("batch", sources=list(batch))

    def begin(self, source: SourceInfo) -> None:
        super().begin(source)
        self._sources[source.name] = _Source()
        video = (
            self._link(source.path) if source.path and not (source.still or self._turned) else None
        )
        self._record("source", source=source.name, still=source.still, video=video)

    def _link(self, video: str) -> str:
        """Relative, so that the report can be moved together with its videos."""
        path = Path(os.path.realpath(video))
        with suppress(ValueError):  # on another drive
            relative = os.path.relpath(path, os.path.realpath(self._file.path.parent))
            return quote(os.fsencode(PurePath(relative).as_posix()))
        return path.as_uri()

    def write(self, result: FrameResult) -> None:
        source = self._sources[result.source]
        if source.span is None:
            epoch = result.clock and result.clock.timestamp() - result.time
            self._record("start", source=result.source, time=result.time, epoch=epoch)
        source.span = source.span[0] if source.span else result.time, result.time + result.duration
        for now in self._changes.of(result):
            change = round(result.time, 3), now.text, now.value
            name = f"{now.name} ({now.unit})" if now.unit else now.name
            self._record("field", source=result.source, name=name, change=change)
        super().write(result)

    def add_page(self, source: str, page: Page) -> None:
        self._sources[source].outline.add(page)
        live = page.epoch is not None
        passages = [
            {"heading": passage.heading, "items": [*self._items(e, live) for e in passage.entries]}
            for passage in page.passages
        ]
        self._record("page", source=source, scrolling=page.scrolling, passages=passages)

    def _items(self, entry: Entry, live: bool) -> list[dict[str, Any]]:
        """The line, or each of its words."""
        line = entry.line
        common = {
            "start": round(line.start, 3),
            "end": round(line.end, 3),
            "time": round(entry.time, 3),
            "size": entry.size,
            "still": self._still(entry.still, live) if entry.still else None,
        }

        def item(part: Line | Word, quad: Quad) -> dict[str, Any]:
            corners = [round(value) for point in quad for value in point]
            return {"text": part.text, "confidence": part.confidence, "quad": corners, **common}

        if self._by == "word" and line.words:
            quads = {word.track: word.quad for word in entry.shown.words}
            items = [item(word, quads.get(word.track, entry.shown.quad)) for word in line.words]
        else:
            items = [item(line, entry.shown.quad)]
        if not entry.wraps:
            items[-1]["breaks"] = True
        return items

    def _still(self, still: Still, live: bool) -> dict[str, Any]:
        """Stores it apart from the records, so that the page decodes it only to show it."""
        if still is not self._latest_still[0]:
            self._latest_still = still, next(self._numbers)
            data = base64.b64encode(still.jpeg).decode()
            element = (
                f'<script type="image/jpeg" id="still-{self._latest_still[1]}">{data}</script>\n'
            )
            self._picture_bytes += len(element)
            if live or self._picture_bytes <= MAX_EARLY_PICTURE_BYTES:
                self._file.write(element.encode())
            else:
                self._late_pictures = self._late_pictures or self._spool()
                self._late_pictures.write(element.encode())
        return {"id": self._latest_still[1], "box": still.box}

    def _spool(self) -> IO[bytes]:
        """On the report's own disk, since the system's temporary folder may be in memory."""
        return tempfile.TemporaryFile(dir=self._file.path.parent if self._file.regular else None)

    def end(self, source: SourceInfo, ending: Ending) -> None:
        super().end(source, ending)
        own = self._sources.pop(source.name)
        sections = [
            {"pictured": section.pictured, "parts": [part[:2] for part in section.parts]}
            for section in own.outline.sections()
        ]
        self._record(
            "end", source=source.name, span=own.span, status=ending.status, sections=sections
        )

    def close(self) -> None:
        if self._late_pictures:
            with self._late_pictures as pictures:
                self._record("pictures")  # tells the page that it has all the text
                pictures.seek(0)
                shutil.copyfileobj(pictures, self._file)
