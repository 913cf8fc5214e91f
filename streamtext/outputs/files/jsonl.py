"""JSON Lines, format 1: docs/outputs.md."""

import json
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from streamtext.outputs.output import Ending, TrackOutput
from streamtext.outputs.wording import utc
from streamtext.records import FrameResult, SourceInfo, Track, Word

FORMAT = 1


def json_line(record: object) -> bytes:
    # A file name that is not valid text becomes a JSON escape.
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def word_record(word: Word) -> dict[str, Any]:
    return {name: getattr(word, name) for name in ("track", "line", "text", "confidence", "quad")}


def write_stdout(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


class JsonLines(TrackOutput):
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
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
        if result.words is not self._words[0]:  # a still picture's are encoded once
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
        super().write(result)

    def add_track(self, source: str, track: Track) -> None:
        self._record(
            "track",
            source,
            track=track.id,
            text=track.text,
            confidence=track.confidence,
            start=round(track.start, 6),
            end=round(track.end, 6),
            first_frame=track.first_frame,
            last_frame=track.last_frame,
            quad=track.quad,
        )

    def end(self, source: SourceInfo, ending: Ending) -> None:
        super().end(source, ending)
        self._record("end", source.name, status=ending.status)
