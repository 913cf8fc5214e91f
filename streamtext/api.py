"""Builds the stages from the settings."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Unpack

from streamtext import geometry, jit
from streamtext.engines import crops
from streamtext.engines.adapters import OwnDetector, OwnReader
from streamtext.engines.bell.characters import CharacterDetectors
from streamtext.engines.bell.detector import HogDetector
from streamtext.engines.bell.reader import GraphReader
from streamtext.engines.crops import Text
from streamtext.engines.grouping import line_quad
from streamtext.engines.guided.detector import GuidedDetector
from streamtext.engines.guided.reader import ctc_reader
from streamtext.engines.guided.verifier import Verifier
from streamtext.engines.lattice_reader import LatticeReader
from streamtext.engines.line_reading import LineReader, by_scores
from streamtext.engines.ppocr import model as ppocr
from streamtext.engines.ppocr.detector import PpocrDetector
from streamtext.engines.ppocr.reader import ppocr_reader
from streamtext.engines.zhu.detector import ClusteringDetector, method_of
from streamtext.errors import SettingsError
from streamtext.field_spec import FieldSpec
from streamtext.fields.panel import Panel
from streamtext.fields.reading import by_lattice, by_words
from streamtext.geometry import Array
from streamtext.nets.alphabet import alphabet_of
from streamtext.nets.runtime import Runtime, open_runtime
from streamtext.nets.store import BUNDLED, ModelStore
from streamtext.pipeline.area import Area
from streamtext.pipeline.capture import Capture
from streamtext.pipeline.changing_panel import ChangingPanel
from streamtext.pipeline.key_frames import KeyFramePicker
from streamtext.pipeline.layout import matches
from streamtext.pipeline.pattern import with_form
from streamtext.pipeline.stream import Stream
from streamtext.protocols import Detection, LineDetector, WordReader, WordView
from streamtext.records import Frame, Word, to_quad
from streamtext.settings import Options, Settings
from streamtext.sources.opening import SourceSpec, open_source
from streamtext.sources.pictures import Picture, load_picture
from streamtext.sources.turning import turned
from streamtext.text.language import Language
from streamtext.text.reading_order import reading_order
from streamtext.timing import stage
from streamtext.track.tracker import Read, Tracker

WORKER_NICENESS = 5


@lru_cache(maxsize=4)
def _runtime(models: Path, device: str, workers: int) -> Runtime:
    return open_runtime(ModelStore(models), device, workers)


def runtime_for(settings: Settings) -> Runtime:
    return _runtime(settings.models or BUNDLED, settings.device, settings.worker_count)


def store_for(settings: Settings) -> ModelStore:
    return ModelStore(settings.models or BUNDLED)


@lru_cache(maxsize=8)
def _language(models: Path | None, words: tuple[str, ...]) -> Language:
    return Language(ModelStore(models or BUNDLED).read("language.safetensors"), words)


def build_detector(settings: Settings) -> LineDetector:
    if (own := settings.own_detector) is None:
        return _named_detector(replace(settings, own_reader=None))
    return own if isinstance(own, LineDetector) else OwnDetector(own)


def build_reader(settings: Settings) -> WordReader:
    if (own := settings.own_reader) is None:
        return _named_reader(replace(settings, own_detector=None))
    return own if isinstance(own, WordReader) else OwnReader(own)


@lru_cache(maxsize=16)
def _named_detector(settings: Settings) -> LineDetector:
    kind = settings.detector.partition(":")[0]
    if kind == "ppocr":
        model = ppocr.load(settings.detector, "detector", settings.worker_count)
        return PpocrDetector(model.network)
    runtime = runtime_for(settings)
    if kind == "clustering":
        return ClusteringDetector(runtime, method_of(settings.clustering_options))
    if kind == "hog":
        return HogDetector(
            CharacterDetectors(runtime, store_for(settings)),
            _language(settings.models, settings.words),
        )
    return GuidedDetector(runtime)


@lru_cache(maxsize=16)
def _named_reader(settings: Settings) -> WordReader:
    language = _language(settings.models, settings.words)
    if settings.reader.startswith("ppocr"):
        model = ppocr.load(settings.reader, "reader", settings.worker_count)
        return ppocr_reader(model, language, settings.chars)
    runtime = runtime_for(settings)
    if settings.reader == "graph":
        return GraphReader(
            CharacterDetectors(runtime, store_for(settings)), language, settings.chars
        )
    return ctc_reader(runtime, store_for(settings), language, settings.chars)


def build_stages(
    settings: Settings, area: Area | None = None
) -> tuple[Callable[..., list[Detection]], Read]:
    """What finds the lines of a BGR picture, or of boxes in it, and what reads them."""
    area, detector = area or Area.of(settings), build_detector(settings)
    guided = isinstance(detector, GuidedDetector) and settings.own_reader is None
    judge = Verifier(runtime_for(settings)("verifier")) if guided else by_scores
    reader = LineReader(build_reader(settings), judge)
    jit.prepare()  # while the networks compile

    def read(image: Array, lines: Sequence[Detection]) -> list[list[WordView]]:
        found = reader(area.visible(image), lines)
        if settings.pattern:
            return [with_form(settings.pattern, words, settings.min_confidence) for words in found]
        return found

    return partial(area.find_lines, detector), read


def build_panel(settings: Settings, specs: Sequence[FieldSpec]) -> Panel:
    """What reads the fields."""
    texts = numbers = by_words(build_reader(settings))
    reader = build_reader(replace(settings, chars=None))
    if settings.reader == "ctc" and isinstance(reader, LatticeReader):
        numbers = by_lattice(reader, alphabet_of(store_for(settings)))
    jit.prepare()
    return Panel(
        specs,
        lambda spec: texts if spec.kind == "text" else numbers,
        settings.min_confidence,
    )


def prepare(settings: Settings) -> None:
    """Loads the networks that a stream will need, and raises if one cannot be loaded."""
    if settings.finds_lines:
        build_stages(settings)
    if settings.field:
        build_panel(settings, settings.field)


def _give_way() -> None:
    """Lets decoding and tracking go first when the cores are full, so live frames do not wait."""
    if sys.platform == "linux":  # elsewhere this would apply to the whole process
        with suppress(OSError):
            os.nice(WORKER_NICENESS)


def worker_pool(settings: Settings) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(settings.worker_count, "streamtext-worker", _give_way)


def start_stream(
    source: SourceSpec,
    settings: Settings,
    pool: ThreadPoolExecutor | None = None,
    name: str | None = None,
    changing: Area | None = None,
) -> Stream:
    """Returns at once, with the source opening behind it. Streams may share a pool.

    Through `changing`, the caller can give the running stream other boxes than the settings'.
    """
    area, tracker = changing or Area.of(settings), None
    if changing or settings.finds_lines:
        find, read = build_stages(settings, area)
        tracker = Tracker(read, settings.min_confidence)
    panel: Panel | None = None
    if changing:
        panel = ChangingPanel(area, partial(build_panel, settings))
    elif settings.field:
        panel = build_panel(settings, settings.field)
    workers = pool or worker_pool(settings)

    def work(frame: Frame, wanted: Array) -> list[Detection]:
        with stage("convert to colour"):
            image = frame.render()
        return find(image, wanted)

    def submit(frame: Frame, wanted: Array) -> Future[list[Detection]]:
        return workers.submit(work, frame, wanted)

    opener = partial(open_source, source, settings, name=name)
    capture = Capture(opener, KeyFramePicker(area), submit, settings.worker_count, area)
    return Stream(
        capture, tracker, panel, settings, (lambda: None) if pool else workers.shutdown, name
    )


def stream(source: SourceSpec, **settings: Unpack[Options]) -> Stream:
    """Opens a video, a picture, a camera, "screen", a URL or an iterable of frames.

    Raises `SourceError` if it cannot be opened.
    """
    results = start_stream(source, Settings.of(**settings))
    _ = results.info
    return results


def spot_with(picture: Picture, settings: Settings) -> list[Word]:
    find, read = build_stages(settings)
    image = turned(load_picture(picture), settings)
    lines = [
        sure
        for views in read(image, find(image))
        if (sure := [view for view in views if view.confidence >= settings.min_confidence])
        and matches(settings.match, " ".join(view.reading.text for view in sure))
    ]
    quads = [line_quad(geometry.as_quads([view.quad for view in line])) for line in lines]
    return [
        Word(view.reading.text, round(view.confidence, 3), to_quad(view.quad), number)
        for number, i in enumerate(reading_order(geometry.as_quads(quads)))
        for view in lines[i]
    ]


def _alone(settings: Options) -> Settings:
    """One picture has no other workers to share the cores with."""
    chosen = Settings.of(**settings)
    if chosen.field:
        raise SettingsError("fields are read by stream(), which takes a picture too")
    return replace(chosen, workers=chosen.workers or 1)


def spot(picture: Picture, **settings: Unpack[Options]) -> list[Word]:
    """The words of a path, a BGR array or a PIL image, in reading order."""
    return spot_with(picture, _alone(settings))


def read_with(crop: Picture, settings: Settings) -> Text:
    image = turned(load_picture(crop), settings)
    text, confidence = crops.read_crop(build_reader(settings), image)
    return Text(text, round(confidence, 3))


def read_crop(crop: Picture, **settings: Unpack[Options]) -> Text:
    """The text of a word or a short line that is already cut out."""
    return read_with(crop, _alone(settings))
