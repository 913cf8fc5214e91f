"""`--pattern` in a stream: lines have to match it, and a text that soon returns keeps its ids."""

from collections.abc import Sequence
from dataclasses import replace

from streamtext import geometry
from streamtext.engines.grouping import line_quad
from streamtext.nets.alphabet import letters_of
from streamtext.protocols import WordView
from streamtext.text.pattern import conforming
from streamtext.track.showing import Shown, Tracked

MAX_ABSENCE = 3.0  # seconds out of view, after which the same text gets new ids


def with_form(pattern: str, words: Sequence[WordView], min_confidence: float) -> list[WordView]:
    """A line's words joined into one that matches the pattern, or [] if none does."""
    # The detector's share of the confidence says whether a word is there at all.
    beliefs = [word.confidence / max(word.reading.confidence, 1e-6) for word in words]
    real = [word for word, belief in zip(words, beliefs, strict=True) if belief >= min_confidence]
    for chosen in (words, real):
        if chosen and (reading := conforming(pattern, [word.reading for word in chosen])):
            quad = line_quad(geometry.as_quads([word.quad for word in chosen]))
            return [WordView(quad, reading, min(max(beliefs), 1) * reading.confidence)]
    return []


class Passes:
    """Gives a text that is lost and found again its earlier ids, and keeps it open meanwhile."""

    def __init__(self) -> None:
        self._recent: dict[int, tuple[Shown, float]] = {}  # by id, with the time last seen
        self._firsts: dict[int, Shown] = {}  # by the tracker's id, the first line that had its text

    def join(self, tracked: Tracked) -> Tracked:
        time, lines = tracked.frame.time, {}
        self._recent = {i: r for i, r in self._recent.items() if time - r[1] <= MAX_ABSENCE}
        for line in tracked.lines:
            letters = letters_of(line.text)
            same = (
                known for known, _ in self._recent.values() if letters_of(known.text) == letters
            )
            first = self._firsts[line.id] = self._firsts.get(line.id) or next(same, line)
            word = replace(line.words[0], track=first.tracks[0], line_id=first.id)
            lines[first.id] = line._replace(id=first.id, words=(word,), tracks=first.tracks[:1])
            self._recent[first.id] = lines[first.id], time
        alive = {i: first for i, first in self._firsts.items() if i in tracked.open_lines}
        settled = frozenset(self._firsts[i].id for i in tracked.settled if i in self._firsts)
        self._firsts = alive
        kept = [*alive.values(), *(line for line, _ in self._recent.values())]
        return replace(
            tracked,
            lines=list(lines.values()),
            settled=settled,
            open_lines=frozenset(line.id for line in kept),
            open_words=frozenset(line.tracks[0] for line in kept),
        )
