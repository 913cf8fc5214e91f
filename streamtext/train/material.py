"""What training draws on: fonts, labelled photos, word crops and backgrounds."""

import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from random import Random

import cv2
import numpy as np

from streamtext import geometry
from streamtext.errors import DataError
from streamtext.evaluate.labels import UNSCORED, Label, crop_labels, photo_labels
from streamtext.geometry import Array
from streamtext.train.synth import screens, subtitles
from streamtext.train.synth.fonts import FontLibrary
from streamtext.train.synth.sheets import Sheet

HELD_OUT_ONE_IN = 14  # photos that no network sees; they fit the verifier and the confidence


@dataclass
class Photo:
    path: Path
    labels: list[Label]
    cache: Path

    @property
    def held_out(self) -> bool:
        return zlib.crc32(self.path.name.encode()) % HELD_OUT_ONE_IN == 0

    @cached_property
    def pixels(self) -> Array:
        """Decoded once to disk and mapped, so that all training processes share one copy."""
        stored = self.cache / f"{self.path.parent.name}-{self.path.stem}.npy"
        if not stored.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            partial = stored.with_suffix(f".{Random().getrandbits(32)}.npy")
            np.save(partial, np.asarray(cv2.imread(str(self.path))))
            partial.replace(stored)
        return np.asarray(np.load(stored, mmap_mode="r"))


def edges(outline: Array) -> tuple[Array, Array]:
    """An outline's top and bottom edges, both from the start of the word."""
    half = len(outline) // 2
    return outline[:half], outline[: half - 1 : -1]


def outer_quad(outline: Array) -> Array:
    """A quad around a word's outline, curved or not, in the word's direction."""
    if len(outline) == 4:
        return outline
    top, bottom = edges(outline)
    return geometry.enclose(outline, top[-1] + bottom[-1] - top[0] - bottom[0])


def label_quads(labels: list[Label]) -> Array:
    """A quad for each label; an upright one where the outline is irregular."""
    regular = (len(w.outline) >= 4 and len(w.outline) % 2 == 0 for w in labels)
    return geometry.as_quads(
        [
            outer_quad(w.outline) if paired else geometry.box(*geometry.bounds(w.outline))
            for w, paired in zip(labels, regular, strict=True)
        ]
    )


def _checked(outline: Array, text: str) -> Label:
    """Unscores a word whose outline does not tell which way it runs."""
    if len(outline) < 4 or len(outline) % 2 or cv2.contourArea(outline, oriented=True) <= 0:
        return Label(outline, UNSCORED)
    quad = outer_quad(outline)
    if len(text) > 2 and geometry.heights(quad) > 1.5 * geometry.widths(quad):
        return Label(outline, UNSCORED)
    return Label(outline, text)


@dataclass
class Material:
    """docs/training.md gives the subfolders of `data`. A missing optional one gives no samples."""

    data: Path
    font_folder: Path
    work: Path
    held_out_fonts: bool = False
    sheets: int = 0  # how many pictures libass and Chromium each render

    @cached_property
    def fonts(self) -> FontLibrary:
        return FontLibrary(self.font_folder, self.held_out_fonts)

    @cached_property
    def backgrounds(self) -> list[Photo]:
        return [self._photo(path, []) for path in self._pictures("backgrounds")]

    @cached_property
    def crops(self) -> list[tuple[Array, str]]:
        return self._crops("words")

    @cached_property
    def plates(self) -> list[tuple[Array, str]]:
        return self._crops("plates") if (self.data / "plates").is_dir() else []

    @cached_property
    def meters(self) -> list[tuple[Array, str]]:
        return self._crops("meters") if (self.data / "meters").is_dir() else []

    @cached_property
    def graphics(self) -> list[Photo]:
        return self._icdar("graphics") if (self.data / "graphics").is_dir() else []

    @cached_property
    def receipts(self) -> list[Photo]:
        """Their labels are whole lines."""
        return self._icdar("receipts") if (self.data / "receipts").is_dir() else []

    @cached_property
    def subtitles(self) -> list[Photo]:
        """Sheets of lines from libass; none if ffmpeg lacks it."""
        rng = Random(0)
        sheets = subtitles.sheets(rng, self.fonts, partial(self.background, rng))
        return self._rendered("subtitles", sheets, subtitles.available)

    @cached_property
    def screens(self) -> list[Photo]:
        """Sheets of lines from Chromium; none if it is not installed."""
        sheets = screens.sheets(Random(0), self.fonts)
        return self._rendered("screens", sheets, screens.available)

    def _rendered(
        self, name: str, sheets: Iterator[Sheet], able: Callable[[], bool]
    ) -> list[Photo]:
        """Renders on first use and keeps the result, since the programs are slow to start."""
        folder = self.work / f"{name}-{self.sheets}"
        index = folder / "labels.json"  # written last, so that an interrupted run starts again
        if not index.exists():
            if not (self.sheets and able()):
                return []
            folder.mkdir(parents=True, exist_ok=True)
            entries = {}
            for number, (picture, labels) in enumerate(islice(sheets, self.sheets)):
                cv2.imwrite(str(folder / f"{number}.png"), picture)
                entries[f"{number}.png"] = [(w.outline.tolist(), w.text) for w in labels]
            index.write_text(json.dumps(entries))
        return [
            self._photo(folder / file, [Label(np.array(q, np.float32), text) for q, text in lines])
            for file, lines in json.loads(index.read_bytes()).items()
        ]

    @cached_property
    def photos(self) -> list[Photo]:
        return [photo for photo in self._labelled if not photo.held_out]

    @cached_property
    def photo_words(self) -> list[tuple[Photo, Label]]:
        return [(photo, word) for photo in self.photos for word in photo.labels if word.scored]

    @cached_property
    def held_out_photos(self) -> list[Photo]:
        return [photo for photo in self._labelled if photo.held_out]

    @cached_property
    def _labelled(self) -> list[Photo]:
        photos = self._icdar("incidental")
        for path in self._pictures("signs"):
            words = json.loads(path.with_suffix(".json").read_bytes())
            labels = [_checked(np.array(w["polygon"], np.float32), w["text"]) for w in words]
            photos.append(self._photo(path, labels))
        return photos

    def _icdar(self, name: str) -> list[Photo]:
        photos = []
        for path in self._pictures(name):
            labels = photo_labels(path.with_name(f"gt_{path.stem}.txt"))
            photos.append(self._photo(path, [_checked(w.outline, w.text) for w in labels]))
        return photos

    def _crops(self, name: str) -> list[tuple[Array, str]]:
        labels = crop_labels(self.data / name / "gt.txt")
        return [(np.asarray(cv2.imread(str(path))), text) for path, text in labels.items()]

    def _photo(self, path: Path, labels: list[Label]) -> Photo:
        return Photo(path, labels, self.work / "decoded")

    def _pictures(self, name: str) -> list[Path]:
        folder = self.data / name
        paths = sorted(p for p in folder.glob("*") if p.suffix in {".webp", ".jpg", ".png"})
        if not paths:
            raise DataError(f"{folder}: no pictures; docs/training.md gives the layout")
        return paths

    def background(self, rng: Random, width: int, height: int) -> Array:
        """A random piece of a photo without text."""
        pixels = rng.choice(self.backgrounds).pixels
        rows, columns = pixels.shape[:2]
        zoom = min(rows / height, columns / width, 1.6) * rng.uniform(0.25, 1)
        w, h = max(int(width * zoom), 1), max(int(height * zoom), 1)
        left, top = rng.randint(0, columns - w), rng.randint(0, rows - h)
        return cv2.resize(pixels[top : top + h, left : left + w], (width, height))
