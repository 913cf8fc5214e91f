"""The events that receivers on the network get, as JSON objects."""

from collections.abc import Iterator
from typing import Any

from streamtext.outputs.changes import FieldChanges
from streamtext.outputs.files.jsonl import field_record, line_record, word_record
from streamtext.outputs.output import Ending
from streamtext.outputs.pictures import data_url, line_crop, word_crop
from streamtext.outputs.sightings import Sightings
from streamtext.outputs.wording import utc
from streamtext.records import FrameResult, Line, SourceInfo

type Event = dict[str, Any]


class Events:
    def __init__(self, by: str, crops: bool) -> None:
        """`by` is "line" or "word". With `crops`, each comes with a small picture of itself."""
        self._by, self._crops = by, crops
        self._sightings, self._changes = Sightings(), FieldChanges()
        self._moments: dict[str, Event] = {}  # each source's latest frame

    def of_frame(self, result: FrameResult) -> Iterator[Event]:
        moment = {"source": result.source, "frame": result.frame, "time": round(result.time, 6)}
        moment |= {"clock": utc(result.clock)} if result.clock else {}
        self._moments[result.source] = moment
        for field in self._changes.of(result):
            yield {"type": "field"} | moment | field_record(field, result)
        if self._by == "line":
            yield from (self._line(moment, line) for line in result.announced)
            return
        for word in self._sightings.new_words(result):
            crop = {"crop": data_url(word_crop(result.image, word))} if self._crops else {}
            text = {"line_text": result.lines[word.line]}
            yield {"type": "word"} | moment | word_record(word) | text | crop

    def of_ending(self, source: SourceInfo, ending: Ending) -> Iterator[Event]:
        moment = self._moments.pop(source.name, {"source": source.name})
        if self._by == "line":
            yield from (self._line(moment, line) for line in ending.announced)

    def _line(self, moment: Event, line: Line) -> Event:
        crop = {"crop": data_url(line_crop(line))} if self._crops else {}
        return {"type": "line"} | moment | line_record(line) | crop
