"""An annotated picture."""

from pathlib import Path

from streamtext.outputs.output import Output
from streamtext.outputs.pictures import encode
from streamtext.overlay.draw import Overlay
from streamtext.records import FrameResult


class AnnotatedPicture(Output):
    """Of a video, the frame that holds the most text."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch()  # fails now, not after the whole video
        self._best: tuple[float, FrameResult] | None = None

    def write(self, result: FrameResult) -> None:
        text = sum(word.confidence * len(word.text) for word in result.words)
        if self._best is None or text > self._best[0]:
            self._best = text, result

    def close(self) -> None:
        if self._best:
            result = self._best[1]
            picture = Overlay().draw(result.image, result.words)
            self._path.write_bytes(encode(picture, self._path.suffix.lower()))
        elif self._path.is_file() and not self._path.stat().st_size:
            self._path.unlink()
