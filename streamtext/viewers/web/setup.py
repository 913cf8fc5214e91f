"""The boxes that each camera reads or leaves out, and its fields, which the page may change."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

from streamtext.errors import SettingsError
from streamtext.settings import Settings
from streamtext.viewers.web import recipe
from streamtext.viewers.web.recipe import Camera

AREAS = ("region", "exclude")
KINDS = (*AREAS, "field")
MAX_BOXES = 64


class Setup:
    def __init__(self, cameras: Mapping[str, Camera], web: str, shared: Set[str]) -> None:
        """`web` is the page's address. No camera file may hold the `shared` settings."""
        self._cameras, self._web, self._shared = dict(cameras), web, shared
        self.revision = 0

    def describe(self, names: Iterable[str]) -> dict[str, Any]:
        cameras, web = {name: self._cameras[name] for name in names}, self._web
        own = [
            {"name": name, "boxes": _boxes(camera.settings), "command": recipe.command(camera, web)}
            for name, camera in cameras.items()
        ]
        return {"cameras": own, "file": recipe.camera_file(cameras, web, self._shared)}

    def change(self, name: str, boxes: Any, size: tuple[int, int]) -> None:
        """Replaces all of a camera's boxes, or none. They are in the form that `describe` gives."""
        if not (isinstance(boxes, list) and all(map(_is_box, boxes))):
            raise SettingsError(f"each box needs a kind ({', '.join(KINDS)}) and X,Y,W,H")
        if len(boxes) > MAX_BOXES:
            raise SettingsError(f"the page takes at most {MAX_BOXES} boxes for a camera")
        named = [box for box in boxes if box["kind"] == "field"]
        fields = {str(box.get("name", "")): _table(box) for box in named}
        if len(fields) < len(named):
            raise SettingsError("another field has that name")
        areas = {kind: [box["box"] for box in boxes if box["kind"] == kind] for kind in AREAS}
        given, camera = Settings.of(field=fields, **areas), self._cameras[name]
        settings = replace(camera.settings, **{kind: getattr(given, kind) for kind in KINDS})
        camera.apply(settings, size)
        self._cameras[name] = replace(camera, settings=settings)
        self.revision += 1


def _is_box(box: Any) -> bool:
    match box:
        case {"kind": kind, "box": list()}:
            return kind in KINDS and isinstance(box.get("details", {}), dict)
    return False


def _table(box: dict[str, Any]) -> dict[str, Any]:
    return box.get("details", {}) | {"box": box["box"]}


def _boxes(settings: Settings) -> list[dict[str, Any]]:
    areas = [{"kind": kind, "box": box} for kind in AREAS for box in getattr(settings, kind)]
    return areas + [
        {"kind": "field", "box": spec.box, "name": spec.name, "details": recipe.details(spec)}
        for spec in settings.field
    ]
