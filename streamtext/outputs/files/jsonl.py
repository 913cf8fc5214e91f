"""JSON Lines, format 1: docs/outputs.md."""

import json
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from streamtext.outputs.changes import FieldChanges
from streamtext.outputs.output import Ending, TrackOutput
from streamtext.outputs.wording import utc
from streamtext.records import Field, FrameResult, Line, SourceInfo, Track, Word

FORMAT = 1


def json_line(record: object) -> bytes:
    # A file name that is not valid text becomes a JSON escape.
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def word_record(word: Word) -> dict[str, Any]:
    names = "track", "line", "line_id", "text", "confidence", "quad"
    return {name: getattr(word, name) for name in names}


def _stay_record(stay: Track | Line) -> dict[str, Any]:
    return {
        "text": stay.text,
        "confidence": stay.confidence,
        "start": round(stay.start, 6),
        "end": round(stay.end, 6),
        "first_frame": stay.first_frame,
        "last_frame": stay.last_frame,
        "quad": stay.quad,
    }


def line_record(line: Line) -> dict[str, Any]:
    return {"id": line.id, **_stay_record(line), "tracks": line.tracks}


def field_record(field: Field, result: FrameResult) -> dict[str, Any]:
    moment = {"frame": result.frame, "time": round(result.time, 6)}
    shown = {"text": field.text, "value": field.value, "confidence": field.confidence}
    return {"name": field.name} | moment | shown


def write_stdout(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


class JsonLines(TrackOutput):
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._changes = FieldChanges()
        self._clocks: dict[str, dict[str, str]] = {}
        self._words: tuple[tuple[Word, ...], bytes] = (), b"[]"

    def _record(self, kind: str, source: str, words: bytes = b"", **fields: Any) -> None:
        line = json_line({"type": kind, "source": source, **fields, **self._clocks.get(source, {})})
        self._write(line[:-2] + b', "words": ' + words + b"}\n" if words else line)

    def begin(self, source: SourceInfo) -> None:
        if source.live:
            self._clocks[source.name] = {"clock": utc(datetime.now(UTC))}
        self._record("source", source.name, format=FORMAT, live=source.live)

    def write(self, result: FrameResult) -> None:
        if result.clock:
            self._clocks[result.source] = {"clock": utc(result.clock)}
        if not result.lost:
            self._add_frame(result)
        for field in self._changes.of(result):
            self._record("field", result.source, **field_record(field, result))
        super().write(result)

    def _add_frame(self, result: FrameResult) -> None:
        if result.words is not self._words[0]:  # unchanged words are encoded only once
            self._words = result.words, json_line([*map(word_record, result.words)])[:-1]
        self._record(
            "frame",
            result.source,
            frame=result.frame,
            time=round(result.time, 6),
            width=result.width,
            height=result.height,
            words=self._words[1],
        )

    def add_track(self, source: str, track: Track) -> None:
        self._record("track", source, track=track.id, **_stay_record(track))

    def add_line(self, source: str, line: Line) -> None:
        self._record("line", source, **line_record(line))

    def end(self, source: SourceInfo, ending: Ending) -> None:
        super().end(source, ending)
        self._record("end", source.name, status=ending.status)
