"""Keeps each track's record, from the words that were given out."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from streamtext.records import Frame, Track, Word, view_quality


class Ledger:
    def __init__(self) -> None:
        self._tracks: dict[int, Track] = {}
        self._qualities: dict[int, float] = {}
        self._previous = -1

    def enter(
        self, frame: Frame, words: Sequence[Word], open_ids: Collection[int]
    ) -> tuple[Track, ...]:
        """Returns the tracks that are over. One that ends here waits for the next frame's time."""
        present = {word.track for word in words}
        for id_, track in self._tracks.items():
            if id_ not in present and track.last_frame == self._previous:
                self._tracks[id_] = replace(track, end=frame.time)
        self._previous = frame.index
        for word in words:
            assert word.track is not None
            known = self._tracks.get(word.track)
            start, first = (known.start, known.first_frame) if known else (frame.time, frame.index)
            quad = known.quad if known else word.quad
            quality = view_quality(word, *frame.size)
            if quality > self._qualities.get(word.track, -1):
                self._qualities[word.track], quad = quality, word.quad
            end = frame.time + frame.duration
            self._tracks[word.track] = Track(
                word.track, word.text, word.confidence, start, end, first, frame.index, quad
            )
        return self._close([i for i in self._tracks if i not in open_ids and i not in present])

    def close(self) -> tuple[Track, ...]:
        """Ends every track that is still open."""
        return self._close(list(self._tracks))

    def _close(self, ids: list[int]) -> tuple[Track, ...]:
        for id_ in ids:
            del self._qualities[id_]
        return tuple(self._tracks.pop(id_) for id_ in sorted(ids))
