"""Tells when a word is new, for the outputs that announce each one once."""

from streamtext.records import FrameResult, Word


class Sightings:
    def __init__(self) -> None:
        self._open: dict[str, set[int | None]] = {}

    def new_words(self, result: FrameResult) -> list[Word]:
        known = self._open.setdefault(result.source, set())
        fresh = [word for word in result.words if word.track not in known]
        known.update(word.track for word in fresh)
        known.difference_update(track.id for track in result.ended)
        if result.last:
            del self._open[result.source]
        return fresh
