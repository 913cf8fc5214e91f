"""The figures of Zhu et al., for one picture."""

from collections.abc import Iterator

import numpy as np
import safetensors.numpy
from matplotlib.figure import Figure

from streamtext import api, geometry
from streamtext.engines.zhu import partition
from streamtext.engines.zhu.components import Components
from streamtext.engines.zhu.detector import MAX_PIXELS, ClusteringDetector, Method, Stages
from streamtext.engines.zhu.partition import BOTTOM, HIGH, LOW, SMALL, TOP
from streamtext.geometry import Array
from streamtext.inspection.figures import (
    BAD,
    GOOD,
    SCALE,
    SCALE_KEY,
    Plate,
    lines_plate,
    outline,
    panels,
    png,
    show,
)
from streamtext.settings import Settings

LAYERS_ACROSS = 5
MAX_SMALL_LAYERS = 7  # shown for each channel, the tallest first
MAX_LABELS = 60
FROM_CLUSTER, FROM_K_MEANS = "#40a9ff", "#ffa940"
CHANNEL_NAMES = {
    "Y": "Y (brightness)",
    "Cr": "Cr (redness)",
    "Cb": "Cb (blueness)",
    "a": "a (green to red)",
    "b": "b (blue to yellow)",
}


def plates(image: Array, settings: Settings) -> Iterator[Plate]:
    """`settings` name the clustering detector."""
    detector = api.build_detector(settings)
    assert isinstance(detector, ClusteringDetector)
    small, _ = geometry.reduced(image, MAX_PIXELS)
    stages = detector.stages(*detector.classified(small))
    components = stages.components
    for index, name in enumerate(components.names):
        yield Plate(
            f"points-{name}",
            f"Clusters in {CHANNEL_NAMES[name]}",
            "A point midway between two upright edges may lie in a stroke. The strokes of a line "
            "of text share their rows and their level, so their points form a cluster (Fig. 1).",
            png(_points(components.channels[index], detector.method.partitioning.min_cluster)),
            {"Point between two edges": [GOOD], "Cluster": [BAD]},
        )
        yield Plate(
            f"layers-{name}",
            f"Layers of {CHANNEL_NAMES[name]}",
            "A layer holds the pixels in one range of levels. Each cluster gives one for its own "
            "rows, and k-means cuts the whole channel into further ones (Fig. 2).",
            png(_layers(components, index)),
            {"In the range": ["white"], "Outside it": ["black"], "Other rows": ["#6e6e6e"]},
        )
    yield Plate(
        "filters",
        "Filter bank",
        "The patterns that the letter classifier looks for first. They were learned by k-means "
        "from small patches of letters (Fig. 4).",
        png(_filters(settings)),
        {"Negative to positive weight": ["black", "grey", "white"]},
    )
    yield Plate(
        "components",
        "Components",
        "Every connected shape of every layer is scored on how much it looks like a letter. The "
        "lowest are dropped, and the rest are rated from 0 to 1 (Fig. 6).",
        png(_letters(small, stages, detector.method)),
        {"Dropped": ["grey"], "Unlikely to likely": SCALE_KEY},
    )
    yield Plate(
        "groups",
        "Groups",
        "Letters of one layer that are alike and side by side are joined (section 2.3).",
        png(_groups(small, stages)),
        {"From a cluster's layer": [FROM_CLUSTER], "From a k-means layer": [FROM_K_MEANS]},
    )
    yield Plate(
        "verification",
        "Verification and merging",
        "A second classifier scores each group from a k-means layer by its gradients: the higher, "
        "the more like text. Overlapping groups that pass become one box (section 2.4).",
        png(_verification(small, stages)),
        {"Kept": [GOOD], "Dropped": [BAD]},
    )
    yield lines_plate("clustering", "The boxes are joined into lines, and read.", image, settings)


def _points(channel: Array, min_height: int) -> Figure:
    _, points = partition.point_maps(channel)
    rows, levels = np.nonzero(points)
    figure, ((picture, spread, clusters),) = panels(channel.shape, 1, 3)
    show(picture, channel, "Points")
    picture.scatter(points[rows, levels], rows, 1, GOOD, linewidths=0)
    for axes, title in ((spread, "The same points by level"), (clusters, "Clusters")):
        axes.scatter(levels, rows, 1, GOOD, linewidths=0)
        axes.set(xlim=(0, 255), ylim=(len(channel), 0), title=title, xlabel="Level", ylabel="Row")
    found = partition.conditional_clusters(channel, min_height)
    outline(clusters, geometry.corners(found[:, [LOW, TOP, HIGH, BOTTOM]]), BAD)
    return figure


def _layers(components: Components, index: int) -> Figure:
    channel = components.channels[index]
    own = components.layers[components.layer_channel == index]
    small, full = own[own[:, SMALL] > 0], own[own[:, SMALL] == 0]
    layers = [*small[np.argsort(small[:, TOP] - small[:, BOTTOM])[:MAX_SMALL_LAYERS]], *full]
    figure, grid = panels(channel.shape, -(-len(layers) // LAYERS_ACROSS), LAYERS_ACROSS)
    for axes, (top, bottom, low, high, is_small) in zip(grid.flat, layers, strict=False):
        pixels = np.full_like(channel, 110)
        pixels[top:bottom] = 255 * ((low <= channel) & (channel <= high))[top:bottom]
        show(axes, pixels, f"{'Cluster' if is_small else 'K-means'}, {low} to {high}")
    for axes in grid.flat[len(layers) :]:
        axes.set_axis_off()
    return figure


def _filters(settings: Settings) -> Figure:
    filters = safetensors.numpy.load(api.store_for(settings).read("zhu.safetensors"))["filters"]
    bank = np.pad(filters[:, 0].astype(float), ((0, 0), (1, 1), (1, 1)), constant_values=np.nan)
    figure, ((axes,),) = panels((1, 3))
    axes.imshow(np.block([list(row) for row in np.split(bank, 4)]), "grey")
    axes.set_axis_off()
    return figure


def _letters(image: Array, stages: Stages, method: Method) -> Figure:
    _, distinct = np.unique(stages.components.shape, return_index=True)
    probabilities = method.probabilities(stages.scores)[distinct]
    order = np.argsort(probabilities)
    quads, probabilities = (
        geometry.corners(stages.components.boxes[distinct[order]]),
        probabilities[order],
    )
    figure, ((axes,),) = panels(image.shape)
    show(axes, image, dim=True)
    outline(axes, quads[probabilities < 0], "#ffffff30")
    kept = probabilities >= 0
    outline(axes, quads[kept], SCALE(probabilities[kept]))
    best = np.flatnonzero(kept)[-10 * MAX_LABELS :]
    best = best[geometry.suppress(geometry.covers(quads[best], quads[best]) > 0.3, best)]
    outline(axes, quads[best], "none", [f"{p:.2f}" for p in probabilities[best[:MAX_LABELS]]])
    return figure


def _groups(image: Array, stages: Stages) -> Figure:
    small = stages.components.layers[stages.groups.layer, SMALL] > 0
    figure, ((axes,),) = panels(image.shape)
    show(axes, image, dim=True)
    outline(
        axes, geometry.corners(stages.groups.boxes), np.where(small, FROM_CLUSTER, FROM_K_MEANS)
    )
    return figure


def _verification(image: Array, stages: Stages) -> Figure:
    quads, scores = geometry.corners(stages.groups.boxes), stages.svm_scores
    figure, ((before, after),) = panels(image.shape, 1, 2)
    show(before, image, "Scores", dim=True)
    outline(before, quads, np.where(stages.verified, GOOD, BAD))
    quads, scores = quads[np.isfinite(scores)], scores[np.isfinite(scores)]
    best = geometry.suppress(geometry.covers(quads, quads) > 0.3, scores)[:MAX_LABELS]
    outline(before, quads[best], "none", [f"{score:+.1f}" for score in scores[best]])
    show(after, image, "Merged")
    outline(after, geometry.corners(stages.boxes), GOOD)
    return figure
