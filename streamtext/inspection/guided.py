"""The default detector's stages, for one picture."""

from collections.abc import Iterator
from dataclasses import replace

from streamtext import api
from streamtext.geometry import Array
from streamtext.inspection.figures import Plate, lines_plate, view_plate
from streamtext.outputs.pictures import encode
from streamtext.overlay.views import inner_view
from streamtext.settings import Settings

FILES = {"map": "map", "channels": "channels", "components": "strips"}  # for each view


def plates(image: Array, settings: Settings) -> Iterator[Plate]:
    settings = replace(settings, detector="guided")
    yield Plate(
        "input", "Input", "The picture that every stage starts from.", encode(image, ".png")
    )
    for view, name in FILES.items():
        yield view_plate(name, view, inner_view(view, image, api.runtime_for(settings)))
    caption = "The words from the map and from the components are joined into lines, and read."
    yield lines_plate("guided", caption, image, settings)
