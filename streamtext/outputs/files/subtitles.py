"""SubRip and WebVTT files."""

import html
import logging
import re
from statistics import median

from streamtext.outputs.files.captions import SubtitleClassifier
from streamtext.outputs.files.cues import Caption, Cue, blocks_of, cues_of
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.output import TrackOutput
from streamtext.outputs.wording import timecode
from streamtext.records import FrameResult, Line

MAX_HEIGHT_RATIO = 1.6  # between a subtitle and the usual one
MIN_READING_TIME = 0.5  # seconds; a briefer line is left out without a warning

log = logging.getLogger(__name__)


def inert_srt(text: str) -> str:
    """SubRip has no escapes, so an invisible word joiner breaks up what players take for markup."""
    return re.sub(r"<|\{|\\|--(?=>)", "\\g<0>\u2060", text)


class Subtitles(TrackOutput):
    def __init__(self, file: OutputFile, choose: bool) -> None:
        """With `choose`, only lines that look like subtitles are taken."""
        self._file, self._choose = file, choose
        self._vtt = file.path.suffix.lower() == ".vtt"
        self._header = b"WEBVTT\n\n" if self._vtt else b""
        self._classifier = SubtitleClassifier()
        self._origin: float | None = None  # the source's time that is 0 in the file
        self._waiting: list[Caption] = []  # ended, but an open line may belong with them
        self._cues: list[Cue] = []
        self._written: list[Cue] = []
        self._doubtful = 0  # lines that were left out only for their place
        self._example = ""
        file.write(self._header)

    def write(self, result: FrameResult) -> None:
        if self._origin is None:
            # A live source's subtitles go with its saved video, which starts at this frame.
            self._origin = result.time if result.clock else 0.0
        self._classifier.observe(result)
        super().write(result)

    def add_line(self, source: str, line: Line) -> None:
        behaves, placed = self._classifier.close(line)
        if not self._choose or (behaves and placed):
            self._waiting.append(self._classifier.caption(line))
        elif behaves and len(line.words) > 1 and line.end - line.start > MIN_READING_TIME:
            self._doubtful += 1
            self._example = self._example or line.text

    def _finish_cues(self, open_captions: list[Caption]) -> list[Cue]:
        blocks, self._waiting, cues = blocks_of(self._waiting), [], []
        for block in blocks:
            if any(caption.joins(other) for caption in block for other in open_captions):
                self._waiting += block
            else:
                cues += cues_of(block)
        self._cues += cues
        return cues

    def _of_usual_height(self, cues: list[Cue]) -> list[Cue]:
        if not (self._choose and cues):
            return sorted(cues)
        usual = median(cue.height for cue in self._cues)
        return sorted(c for c in cues if 1 / MAX_HEIGHT_RATIO < c.height / usual < MAX_HEIGHT_RATIO)

    def _encoded(self, cues: list[Cue], first_number: int) -> bytes:
        decimal, blocks = "." if self._vtt else ",", []
        for number, cue in enumerate(cues, first_number):
            start, end = (timecode(t - (self._origin or 0), decimal) for t in (cue.start, cue.end))
            text = html.escape(cue.text, quote=False) if self._vtt else inert_srt(cue.text)
            blocks.append(f"{number}\n{start} --> {end}\n{text}\n\n")
        return "".join(blocks).encode()

    def _append(self, cues: list[Cue]) -> None:
        self._file.write(self._encoded(cues, len(self._written) + 1))
        self._written += cues

    def flush(self) -> None:
        self._append(self._of_usual_height(self._finish_cues(self._classifier.open_captions)))

    def close(self) -> None:
        self._finish_cues([])
        cues = self._of_usual_height(self._cues)
        if cues[: len(self._written)] == self._written:
            self._append(cues[len(self._written) :])
        else:  # later cues have changed the order, or what counts as a subtitle
            self._file.rewrite(self._header + self._encoded(cues, 1))
        self._report(cues)

    def _report(self, cues: list[Cue]) -> None:
        outliers = sorted({*self._cues} - {*cues})
        if count := self._doubtful + sum(cue.text.count("\n") + 1 for cue in outliers):
            log.warning(
                '%s: left out %s that may be subtitles, such as "%s"; --region says where they are',
                self._file.path,
                "1 line" if count == 1 else f"{count} lines",
                self._example or outliers[0].text.partition("\n")[0],
            )
        elif not cues and self._origin is not None:
            hint = "--region says where they are, and --reader ppocr reads other scripts"
            log.warning("%s: no subtitles were found; %s", self._file.path, hint)
