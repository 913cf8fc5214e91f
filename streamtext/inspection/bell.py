"""The figures of Bell's paper, for one picture."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from streamtext import api, geometry
from streamtext.engines.bell import line_votes
from streamtext.engines.bell.characters import Letters
from streamtext.engines.bell.detector import MOST_PIXELS, HogDetector
from streamtext.engines.bell.letter_graph import LetterGraph
from streamtext.geometry import Array
from streamtext.inspection.figures import (
    GOOD,
    WIDTH,
    Plate,
    outline,
    panels,
    png,
    show,
    words_png,
)
from streamtext.nets.layouts import BELL_CHARACTERS
from streamtext.settings import Settings

MOST_DETECTIONS = 300
GRAPHS = 3
PATHS = 8


def plates(image: Array, settings: Settings) -> Iterator[Plate]:
    settings = replace(settings, detector="hog", reader="graph")
    detector = api.build_detector(settings)
    assert isinstance(detector, HogDetector)
    small, _ = geometry.reduced(image, MOST_PIXELS)
    letters = detector.letters(small)
    yield Plate(
        "characters",
        "Character detections",
        "Fig. 7. Coloured by probability, with the likeliest character at each place.",
        png(_detections(small, letters[np.arange(min(len(letters), MOST_DETECTIONS))])),
    )
    yield Plate(
        "votes",
        "Line votes",
        "Fig. 1. The vote V for a baseline in each row, at the letter size that gets the most.",
        png(_votes(small, letters)),
    )
    graphs = [graph for graph in detector.graphs(letters) if graph.paths(1)]
    graphs.sort(key=lambda graph: graph.paths(1)[0][1])
    for number, graph in enumerate(graphs[:GRAPHS], 1):
        yield Plate(
            f"graph-{number}",
            f"Word graph {number}",
            "Fig. 2. The cheapest path along a line is green, and its nearest rivals are grey.",
            png(_graph(graph)),
        )
    words = words_png(image, settings)
    yield Plate("hog", "Words", "The boxes, read by the word graph.", words)


def _detections(image: Array, letters: Letters) -> Figure:
    x, y, half = letters.x, letters.y, letters.width / 2
    quads = geometry.corners(np.column_stack([x - half, y - letters.size, x + half, y]))
    figure, ((axes,),) = panels(image.shape)
    show(axes, image, dim=True)
    outline(axes, quads[::-1], colormaps["RdYlGn"](letters.probability[::-1]))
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
    curve.plot(votes, rows)
    curve.set(ylim=(len(rows), 0), xlabel="V")
    return figure


def _graph(graph: LetterGraph) -> Figure:
    paths, letters = graph.paths(PATHS), graph.letters
    figure = Figure((WIDTH, 3.6), layout="constrained")
    axes = figure.subplots()
    for rank, (path, cost) in reversed(list(enumerate(paths))):
        text = " ".join(map(graph.text, graph.words(path)))
        style = {"color": "#b0b0b0", "zorder": 1} if rank else {"color": GOOD, "lw": 3, "zorder": 2}
        axes.plot(letters.x[path], letters.logit[path], label=f"{text}  {cost:.1f}", **style)  # type: ignore[arg-type]
    for i in np.unique(np.concatenate([path for path, _ in paths])):
        ring = {"boxstyle": "circle", "facecolor": "white"}
        place = letters.x[i], letters.logit[i]
        axes.text(*place, graph.text(i[None]), ha="center", va="center", bbox=ring)
    axes.set(xlabel="x", ylabel="Log-odds of the letter, on this line")
    axes.margins(0.06, 0.12)
    figure.legend(title="Path and cost", loc="outside right center", reverse=True)
    return figure
