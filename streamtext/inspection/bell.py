"""The figures of Bell's paper, for one picture."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from streamtext import api, geometry
from streamtext.engines.bell import line_votes
from streamtext.engines.bell.characters import Letters
from streamtext.engines.bell.detector import MAX_PIXELS, HogDetector
from streamtext.engines.bell.letter_graph import LetterGraph
from streamtext.geometry import Array
from streamtext.inspection.figures import (
    GOOD,
    SCALE,
    SCALE_KEY,
    WIDTH,
    Plate,
    lines_plate,
    outline,
    panels,
    png,
    show,
)
from streamtext.nets.layouts import BELL_CHARACTERS
from streamtext.settings import Settings

MAX_DETECTIONS = 300
GRAPHS = 3
PATHS = 8
RIVAL, VOTES = "#b0b0b0", "#1f77b4"


def plates(image: Array, settings: Settings) -> Iterator[Plate]:
    settings = replace(settings, detector="hog", reader="graph")
    detector = api.build_detector(settings)
    assert isinstance(detector, HogDetector)
    small, _ = geometry.reduced(image, MAX_PIXELS)
    letters = detector.letters(small)
    yield Plate(
        "characters",
        "Character detections",
        "A detector for each character slides over the picture. The likeliest one at each place "
        "is written above its box (Fig. 7).",
        png(_detections(small, letters[np.arange(min(len(letters), MAX_DETECTIONS))])),
        {"Unlikely to likely": SCALE_KEY},
    )
    yield Plate(
        "votes",
        "Line votes",
        "Each character votes for the row that it stands on. A row with many votes is the "
        "baseline of a line of text (Fig. 1).",
        png(_votes(small, letters)),
        {"Baseline": [GOOD], "Votes in each row": [VOTES]},
    )
    for number, graph in enumerate(_distinct(detector.graphs(letters))[:GRAPHS], 1):
        yield Plate(
            f"graph-{number}",
            f"Word graph {number}",
            "Each path through one line's characters spells a text. Doubtful characters, uneven "
            "gaps and unusual spelling add to its cost, and the cheapest path wins (Fig. 2).",
            png(_graph(graph)),
            {"Cheapest path": [GOOD], "Next cheapest": [RIVAL]},
        )
    yield lines_plate("hog", "The lines, as their word graphs read them.", image, settings)


def _quads(letters: Letters) -> Array:
    x, y, half = letters.x, letters.y, letters.width / 2
    return geometry.corners(np.column_stack([x - half, y - letters.size, x + half, y]))


def _distinct(graphs: Iterable[LetterGraph]) -> list[LetterGraph]:
    """The cheapest graph of each line, cheapest first. A line has one at each of several sizes."""
    best = [(graph, *path) for graph in graphs for path in graph.paths(1)]
    corners = (_quads(graph.letters[path]).reshape(-1, 2) for graph, path, _ in best)
    places = geometry.as_quads([geometry.box(*geometry.bounds(points)) for points in corners])
    costs = np.array([cost for *_, cost in best])
    return [best[i][0] for i in geometry.suppress(geometry.covers(places, places) > 0.5, -costs)]


def _detections(image: Array, letters: Letters) -> Figure:
    quads = _quads(letters)
    figure, ((axes,),) = panels(image.shape)
    show(axes, image, dim=True)
    outline(axes, quads[::-1], SCALE(letters.probability[::-1]))
    best = geometry.suppress(geometry.covers(quads, quads) > 0.5, letters.logit)
    outline(axes, quads[best], "none", [BELL_CHARACTERS[code] for code in letters.code[best]])
    return figure


def _votes(image: Array, letters: Letters) -> Figure:
    rows = np.arange(len(image))
    votes = np.zeros(len(rows))
    for size in np.unique(letters.size):
        for dark in (False, True):
            votes = np.maximum(
                votes, line_votes.ballots(letters, rows, size, np.array(dark)).sum(axis=1)
            )
    figure, ((picture, curve),) = panels(image.shape, 1, 2)
    show(picture, image)
    picture.set_aspect("auto")
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(votes, 6), 13)
    for row in np.flatnonzero((votes == windows.max(axis=1)) & (votes > max(0.2 * votes.max(), 1))):
        picture.axhline(row, color=GOOD)
    curve.plot(votes, rows, VOTES)
    curve.set(ylim=(len(rows), 0), xlabel="Votes")
    return figure


def _graph(graph: LetterGraph) -> Figure:
    paths, letters = graph.paths(PATHS), graph.letters
    figure = Figure((WIDTH, 3.6), layout="constrained")
    axes = figure.subplots()
    for rank, (path, cost) in reversed(list(enumerate(paths))):
        text = " ".join(map(graph.text, graph.words(path)))
        style = {"color": RIVAL, "zorder": 1} if rank else {"color": GOOD, "lw": 3, "zorder": 2}
        axes.plot(letters.x[path], letters.logit[path], label=f"{text}  {cost:.1f}", **style)  # type: ignore[arg-type]
    for i in np.unique(np.concatenate([path for path, _ in paths])):
        ring = {"boxstyle": "circle", "facecolor": "white"}
        place = letters.x[i], letters.logit[i]
        axes.text(*place, graph.text(i[None]), ha="center", va="center", bbox=ring)
    axes.set(
        xlabel="Place along the line, in pixels", ylabel="How sure the character is (log-odds)"
    )
    axes.margins(0.06, 0.12)
    figure.legend(title="Path and cost", loc="outside right center", reverse=True)
    return figure
