"""The figures of Zhu et al., for one picture."""

from collections.abc import Iterator

import numpy as np
import safetensors.numpy
from matplotlib import colormaps
from matplotlib.figure import Figure

from streamtext import api, geometry
from streamtext.engines.zhu import partition
from streamtext.engines.zhu.components import Components
from streamtext.engines.zhu.detector import MOST_PIXELS, ClusteringDetector, Method, Stages
from streamtext.engines.zhu.partition import BOTTOM, HIGH, LOW, SMALL, TOP
from streamtext.geometry import Array
from streamtext.inspection.figures import (
    BAD,
    GOOD,
    Plate,
    outline,
    panels,
    png,
    show,
    words_png,
)
from streamtext.settings import Settings

LAYERS_ACROSS = 5
MOST_SMALL_LAYERS = 7  # shown for each channel, the tallest first
MOST_LABELS = 60


def plates(image: Array, settings: Settings) -> Iterator[Plate]:
    """`settings` name the clustering detector."""
    detector = api.build_detector(settings)
    assert isinstance(detector, ClusteringDetector)
    small, _ = geometry.reduced(image, MOST_PIXELS)
    stages = detector.stages(*detector.classified(small))
    components = stages.components
    for index, name in enumerate(components.names):
        yield Plate(
            f"points-{name}",
            f"Conditional clustering of {name}",
            "Fig. 1. Representative points lie midway between upright edges. By row and level, "
            "those of a line of text form a cluster.",
            png(_points(components.channels[index], detector.method.partitioning.least_cluster)),
        )
        yield Plate(
            f"layers-{name}",
            f"Layers of {name}",
            "Fig. 2. The small subregions of the tallest clusters, then the k-means layers.",
            png(_layers(components, index)),
        )
    yield Plate(
        "filters",
        "Filter bank",
        "Fig. 4. The CNN's first layer: k-means centres of whitened patches, then frozen.",
        png(_filters(settings)),
    )
    yield Plate(
        "components",
        "Components",
        "Fig. 6. Those that score below T are grey. The others have their probability by Eq. 2.",
        png(_letters(small, stages, detector.method)),
    )
    yield Plate(
        "groups",
        "Groups",
        "Section 2.3. Blue ones come from small subregions, and orange ones from k-means layers.",
        png(_groups(small, stages)),
    )
    yield Plate(
        "verification",
        "Verification and merging",
        "Section 2.4. The SVM scores of the k-means layers' groups; red ones are dropped.",
        png(_verification(small, stages)),
    )
    words = words_png(image, settings)
    yield Plate("clustering", "Words", "The boxes, read.", words)


def _points(channel: Array, least_height: int) -> Figure:
    _, points = partition.point_maps(channel)
    rows, levels = np.nonzero(points)
    figure, ((picture, spread, clusters),) = panels(channel.shape, 1, 3)
    show(picture, channel, "Representative points")
    picture.scatter(points[rows, levels], rows, 1, GOOD, linewidths=0)
    for axes, title in ((spread, "Level by row"), (clusters, "Clusters")):
        axes.scatter(levels, rows, 1, "black" if axes is spread else "grey", linewidths=0)
        axes.set(xlim=(0, 255), ylim=(len(channel), 0), title=title)
    found = partition.conditional_clusters(channel, least_height)
    outline(clusters, geometry.corners(found[:, [LOW, TOP, HIGH, BOTTOM]]), BAD)
    return figure


def _layers(components: Components, index: int) -> Figure:
    channel = components.channels[index]
    own = components.layers[components.layer_channel == index]
    small, full = own[own[:, SMALL] > 0], own[own[:, SMALL] == 0]
    layers = [*small[np.argsort(small[:, TOP] - small[:, BOTTOM])[:MOST_SMALL_LAYERS]], *full]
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
    outline(axes, quads[kept], colormaps["RdYlGn"](probabilities[kept]))
    best = np.flatnonzero(kept)[-10 * MOST_LABELS :]
    best = best[geometry.suppress(geometry.covers(quads[best], quads[best]) > 0.3, best)]
    outline(axes, quads[best], "none", [f"{p:.2f}" for p in probabilities[best[:MOST_LABELS]]])
    return figure


def _groups(image: Array, stages: Stages) -> Figure:
    small = stages.components.layers[stages.groups.layer, SMALL] > 0
    figure, ((axes,),) = panels(image.shape)
    show(axes, image, dim=True)
    outline(axes, geometry.corners(stages.groups.boxes), np.where(small, "#40a9ff", "#ffa940"))
    return figure


def _verification(image: Array, stages: Stages) -> Figure:
    quads, scores = geometry.corners(stages.groups.boxes), stages.svm_scores
    figure, ((before, after),) = panels(image.shape, 1, 2)
    show(before, image, "Scores", dim=True)
    outline(before, quads, np.where(stages.verified, GOOD, BAD))
    quads, scores = quads[np.isfinite(scores)], scores[np.isfinite(scores)]
    best = geometry.suppress(geometry.covers(quads, quads) > 0.3, scores)[:MOST_LABELS]
    outline(before, quads[best], "none", [f"{score:+.1f}" for score in scores[best]])
    show(after, image, "Merged")
    outline(after, geometry.corners(stages.boxes), GOOD)
    return figure
