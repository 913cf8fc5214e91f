"""Keeps each track's record, from the words that were given out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from streamtext.records import Frame, Quad, Track, Word, view_quality


@dataclass
class _Entry:
    word: Word  # as last shown
    start: float
    first_frame: int
    quad: Quad  # in its best view
    quality: float = -1.0
    end: float = 0.0
    last_frame: int = 0


class Ledger:
    def __init__(self) -> None:
        self._entries: dict[int, _Entry] = {}
        self._showing: list[_Entry] = []
        self._connection = 0

    def enter(
        self, frame: Frame, words: Sequence[Word], open_ids: Collection[int]
    ) -> tuple[Track, ...]:
        """Returns the tracks that are over. One that ends here waits for the next frame's time."""
        for entry in self._showing if frame.connection == self._connection else ():
            entry.end = frame.time
        self._connection = frame.connection
        self._showing = [self._entry(frame, word) for word in words]
        gone = self._entries.keys() - open_ids - {word.track for word in words}
        return tuple(map(self._close, sorted(gone)))

    def _entry(self, frame: Frame, word: Word) -> _Entry:
        assert word.track is not None
        entry = self._entries.get(word.track)
        if entry is None:
            entry = self._entries[word.track] = _Entry(word, frame.time, frame.index, word.quad)
        if entry.quality < 0 or word is not entry.word:
            quality = view_quality(word, *frame.size)
            if quality > entry.quality:
                entry.quality, entry.quad = quality, word.quad
        entry.word, entry.end, entry.last_frame = word, frame.time + frame.duration, frame.index
        return entry

    def close(self) -> tuple[Track, ...]:
        """Ends every track that is still open."""
        return tuple(map(self._close, sorted(self._entries)))

    def _close(self, id_: int) -> Track:
        e = self._entries.pop(id_)
        times = e.start, e.end, e.first_frame, e.last_frame
        return Track(id_, e.word.text, e.word.confidence, *times, e.quad)
