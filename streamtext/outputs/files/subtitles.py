"""SubRip and WebVTT files."""

import html
import logging
import re

from streamtext.outputs.files.cues import Cue, CueBuilder
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.output import Output
from streamtext.outputs.wording import timecode
from streamtext.records import FrameResult

log = logging.getLogger(__name__)


def inert_srt(text: str) -> str:
    """SubRip has no escapes, so an invisible word joiner breaks up what players take for markup."""
    return re.sub(r"<|\{|\\|--(?=>)", "\\g<0>\u2060", text)


class Subtitles(Output):
    def __init__(self, file: OutputFile, choose: bool) -> None:
        self._file = file
        self._vtt = file.path.suffix.lower() == ".vtt"
        self._header = b"WEBVTT\n\n" if self._vtt else b""
        self._builder = CueBuilder(choose)
        self._origin: float | None = None  # the source's time that is 0 in the file
        self._written: list[bytes] = []  # a block for each cue
        file.write(self._header)

    def write(self, result: FrameResult) -> None:
        if self._origin is None:
            # A live source's subtitles go with its saved video, which starts at this frame.
            self._origin = result.time if result.clock else 0.0
        self._builder.add(result)

    def _block(self, number: int, cue: Cue) -> bytes:
        decimal = "." if self._vtt else ","
        start, end = (timecode(t - (self._origin or 0), decimal) for t in (cue.start, cue.end))
        text = html.escape(cue.text, quote=False) if self._vtt else inert_srt(cue.text)
        return f"{number}\n{start} --> {end}\n{text}\n\n".encode()

    def flush(self) -> None:
        for cue in self._builder.take_finished():
            self._written.append(self._block(len(self._written) + 1, cue))
            self._file.write(self._written[-1])

    def close(self) -> None:
        blocks = [self._block(number, cue) for number, cue in enumerate(self._builder.cues(), 1)]
        if blocks[: len(self._written)] == self._written:
            self._file.write(b"".join(blocks[len(self._written) :]))
        else:  # later cues have changed what counts as a subtitle
            self._file.rewrite(self._header + b"".join(blocks))
        if not blocks and self._origin is not None:
            hint = "--region says where they are, and --reader ppocr reads other scripts"
            log.warning("%s: no subtitles were found; %s", self._file.path, hint)
