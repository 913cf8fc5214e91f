"""Tells when a word is new, for the outputs that announce words with `--by word`."""

from streamtext.nets.alphabet import letters_of
from streamtext.records import FrameResult, Word


class Sightings:
    def __init__(self) -> None:
        self._open: dict[str, dict[int | None, set[str]]] = {}

    def new_words(self, result: FrameResult) -> list[Word]:
        """A track that has come to read differently is new again: it may have been half in view."""
        known = self._open.setdefault(result.source, {})
        fresh = [w for w in result.words if letters_of(w.text) not in known.get(w.track, ())]
        for word in fresh:
            known.setdefault(word.track, set()).add(letters_of(word.text))
        for track in result.ended:
            known.pop(track.id, None)
        if result.last:
            del self._open[result.source]
        return fresh
