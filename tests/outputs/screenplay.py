"""Scripted slides, tickers and credits, for the outputs that make a document of a video."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

import numpy as np

from streamtext import geometry
from streamtext.outputs.output import Ending
from streamtext.records import FrameResult, Line, Word, to_quad
from tests.outputs.scripted import begin, router_for

RATE = 10
WIDTH, HEIGHT = 640, 360


@dataclass(frozen=True)
class Cue:
    """A line from `start` to `end` seconds, with its top left at (x, y) at first."""

    text: str
    start: float
    end: float
    x: float = 40
    y: float = 100
    height: float = 20
    speed: tuple[float, float] = (0, 0)  # pixels a second

    def line(self, id_, frame):
        first = round(self.start * RATE)
        x, y = np.array([self.x, self.y]) + np.array(self.speed) * (frame - first) / RATE
        quad = to_quad(geometry.box(x, y, x + len(self.text) * self.height / 2, y + self.height))
        words = tuple(
            Word(w, 0.9, quad, 0, 100 * id_ + i, id_) for i, w in enumerate(self.text.split())
        )
        times = first / RATE, (frame + 1) / RATE, first, frame
        return Line(id_, self.text, 0.9, *times, quad, words, np.zeros((8, 8, 3), np.uint8))


def paragraph(*texts, start=0, end=2, x=40, y=100, **options):
    return [Cue(text, start, end, x, y + 28 * i, **options) for i, text in enumerate(texts)]


def frame_picture(index):
    """Its grey level is its number."""
    return np.full((HEIGHT, WIDTH, 3), index % 256, np.uint8)


def perform(cues, source="a.mp4", epoch=None, seconds=None):
    """The results of a video. Unless it is cut short at `seconds`, every line ends in it."""
    before = {}
    for i in range(round((seconds or max(cue.end for cue in cues) + 0.1) * RATE)):
        numbered = sorted(enumerate(cues, 1), key=lambda pair: (pair[1].x > WIDTH / 2, pair[1].y))
        now = {
            k: c.line(k, i) for k, c in numbered if round(c.start * RATE) <= i < round(c.end * RATE)
        }
        clock = epoch and epoch + timedelta(seconds=i / RATE)
        yield replace(
            FrameResult(
                source,
                i,
                i / RATE,
                1 / RATE,
                WIDTH,
                HEIGHT,
                (),
                (),
                clock,
                False,
                partial(frame_picture, i),
            ),
            in_view=tuple(now.values()),
            announced=tuple(line for k, line in now.items() if k not in before),
            ended_lines=tuple(line for k, line in before.items() if k not in now),
        )
        before = now


def write(outputs, sources, **settings):
    """`sources` has the cues of each, by name."""
    router = router_for(*outputs)
    for name, cues in sources.items():
        route = begin(router, name, **settings)
        for result in perform(cues, name):
            route.write(result)
        route.end(Ending("complete"))
    router.close()


LECTURE = [
    Cue("Northfield College", 0, 12, y=335, height=12),
    Cue("Cell theory", 0, 6, y=20, height=36),
    Cue("Cells are the unit of life", 1, 6),
    Cue("Each comes from another", 3, 6, y=128),
    Cue("Mitochondria", 6, 12, y=20, height=36),
    *paragraph("They use sugar to produce", "energy for the cell.", start=6, end=12),
]

# A query, whether a letter may be misread, and the lines of its one hit in PHRASES.
PHRASES = [
    *paragraph(
        "They use sugar to produce", "energy, in Łódź and Straße", "as the re-", "sult shows"
    ),
    Cue("It’s  “Café” No. 5", 3, 5),  # noqa: RUF001
    Cue("Mitochondrla", 6, 8),
    Cue("the menu", 9, 10),
    Cue("東京都の天気", 11, 12),
    Cue("Маша", 13, 14),
]
QUERIES = [
    ("produce energy", False, ["They use sugar to produce", "energy, in Łódź and Straße"]),
    ("lodz and strasse", False, ["energy, in Łódź and Straße"]),
    ("result", False, ["as the re-", "sult shows"]),
    ('it\'s "CAFE" no 5', False, [PHRASES[4].text]),
    ("its cafe", False, [PHRASES[4].text]),
    ("5", False, [PHRASES[4].text]),
    ("chondr", False, ["Mitochondrla"]),
    ("京都", False, ["東京都の天気"]),
    ("theme", False, []),
    ("sugar OR (menu*", False, []),
    ("mitochondria", False, []),
    ("mitochondria", True, ["Mitochondrla"]),
    ("mltochondria", True, []),
    ("mitochondrlas", True, ["Mitochondrla"]),
    ("mnu", True, []),
    ("manu", True, ["the menu"]),
    ("мама", True, ["Маша"]),
    ("renu", True, ["the menu"]),
    ("suar", True, ["They use sugar to produce"]),
    ("prodce energy", True, ["They use sugar to produce", "energy, in Łódź and Straße"]),
]
