"""SubRip and WebVTT files."""

import html
import logging
import re
from pathlib import Path

from streamtext.outputs.files.cues import CueBuilder
from streamtext.outputs.output import Output
from streamtext.outputs.wording import timecode
from streamtext.records import FrameResult

log = logging.getLogger(__name__)


def inert_srt(text: str) -> str:
    """SubRip has no escapes, so an invisible word joiner breaks up what players take for markup."""
    return re.sub(r"<|\{|\\|--(?=>)", "\\g<0>\u2060", text)


class Subtitles(Output):
    def __init__(self, path: Path, choose: bool) -> None:
        self._file = path.open("w", encoding="utf-8", newline="\n")
        self._vtt = path.suffix.lower() == ".vtt"
        self._builder = CueBuilder(choose)

    def write(self, result: FrameResult) -> None:
        self._builder.add(result)

    def close(self) -> None:
        if not (cues := self._builder.cues()):
            hint = "--region says where they are, and --reader ppocr reads other scripts"
            log.warning("%s: no subtitles were found; %s", self._file.name, hint)
        with self._file as file:
            file.write("WEBVTT\n\n" if self._vtt else "")
            decimal = "." if self._vtt else ","
            for number, cue in enumerate(cues, 1):
                text = html.escape(cue.text, quote=False) if self._vtt else inert_srt(cue.text)
                times = f"{timecode(cue.start, decimal)} --> {timecode(cue.end, decimal)}"
                file.write(f"{number}\n{times}\n{text}\n\n")
