"""An annotated picture."""

from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.output import Output
from streamtext.outputs.pictures import encode
from streamtext.overlay.draw import Overlay
from streamtext.records import FrameResult


class AnnotatedPicture(Output):
    """Of a video, the frame that holds the most text."""

    def __init__(self, file: OutputFile) -> None:
        self._file = file
        self._best_score = -1.0
        self._unsaved: FrameResult | None = None

    def write(self, result: FrameResult) -> None:
        score = sum(word.confidence * len(word.text) for word in result.words)
        if score > self._best_score:
            self._best_score, self._unsaved = score, result

    def flush(self) -> None:
        result, self._unsaved = self._unsaved, None
        if result:
            picture = Overlay().draw(result.image, result.words)
            self._file.rewrite(encode(picture, self._file.path.suffix.lower()))

    def close(self) -> None:
        self.flush()
