"""Cuts the lines that the text map suggests into upright strips, for Zhu's stages to work on."""

from dataclasses import dataclass

from streamtext import geometry
from streamtext.engines.zhu.components import Components, Partitioning, find_components
from streamtext.geometry import Array

TEXT_HEIGHT = 22  # pixels, in a strip
MARGINS = (1.6, 0.45)  # at the ends, to find letters that the map missed, and at the sides
LINE_GAP = 2.5  # text heights
MIN_WORD = 9  # pixels in the picture; smaller letters run together
MAX_WORDS = 6  # in one strip, so that it follows a bending line and changing light


@dataclass(frozen=True)
class Strip:
    components: Components
    to_picture: Array  # 3x3

    def quads(self, boxes: Array) -> Array:
        """Upright boxes (n, 4) of the strip, as quads in the picture."""
        return geometry.transform(geometry.corners(boxes), self.to_picture)


def cut_strip(image: Array, quad: Array, height: Array | float, how: Partitioning) -> Strip:
    """The quad's components, at the scale that brings text of this `height` to TEXT_HEIGHT."""
    scale = TEXT_HEIGHT / height
    size = round(geometry.widths(quad) * scale), round(geometry.heights(quad) * scale)
    components = find_components(geometry.cut(image, quad, *size), how)
    return Strip(components, geometry.projection(quad, *size))


def cut_strips(image: Array, quads: Array) -> list[Strip]:
    quads = quads[geometry.heights(quads) >= MIN_WORD]
    strips = []
    for line in geometry.text_lines(quads, LINE_GAP):
        for first in range(0, len(line), MAX_WORDS):
            words = quads[line[first : first + MAX_WORDS]]
            direction = (words[-1, 1] + words[-1, 2]) - (words[0, 0] + words[0, 3])
            core = geometry.enclose(words.reshape(-1, 2), direction)
            outer = geometry.grow(core, *MARGINS)
            strips.append(cut_strip(image, outer, geometry.heights(core), Partitioning()))
    return strips
