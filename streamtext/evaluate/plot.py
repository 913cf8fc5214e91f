"""Precision-recall curves over the confidence threshold."""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from streamtext.evaluate.folders import Scores
from streamtext.outputs.files.file import save

THRESHOLDS = (*np.arange(0, 1, 0.05), 0.98, 0.995)


def write_plot(scores: Scores, path: Path, force: bool) -> None:
    sweep = [scores.at(threshold) for threshold in THRESHOLDS]
    figure = Figure((6, 6), layout="constrained")
    axes = figure.subplots()
    for name, chosen in scores.tallies.items():
        points = [(t[name].recall, t[name].precision) for t in sweep if t[name].reported]
        (curve,) = axes.plot(*np.reshape(points, (-1, 2)).T, label=f"{name} {chosen.f:.3f}")
        axes.plot(chosen.recall, chosen.precision, "o", color=curve.get_color())
    axes.set(xlim=(0, 1.01), ylim=(0, 1.01), xlabel="Recall", ylabel="Precision")
    axes.grid(alpha=0.3)
    axes.legend(title="At the dot", loc="lower left")
    drawn = io.BytesIO()
    figure.savefig(drawn, format=path.suffix[1:].lower(), dpi=120)
    save(path, drawn.getvalue(), force)
