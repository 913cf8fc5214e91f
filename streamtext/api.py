"""Builds the stages from the settings."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from streamtext import jit
from streamtext.engines import crops
from streamtext.engines.bell.characters import CharacterDetectors
from streamtext.engines.bell.detector import HogDetector
from streamtext.engines.bell.reader import GraphReader
from streamtext.engines.crops import Text
from streamtext.engines.guided.detector import GuidedDetector
from streamtext.engines.guided.proposals import Proposer
from streamtext.engines.guided.reader import ctc_reader
from streamtext.engines.ppocr import model as ppocr
from streamtext.engines.ppocr.detector import PpocrDetector
from streamtext.engines.ppocr.reader import ppocr_reader
from streamtext.engines.zhu.detector import ClusteringDetector, method_of
from streamtext.geometry import Array
from streamtext.nets.runtime import Runtime, open_runtime
from streamtext.nets.store import BUNDLED, ModelStore
from streamtext.pipeline.area import Area
from streamtext.pipeline.capture import Capture
from streamtext.pipeline.key_frames import KeyFramePicker
from streamtext.pipeline.stream import Stream
from streamtext.protocols import Detection, Detector, Reader, sure_words
from streamtext.records import Frame, Word
from streamtext.settings import Settings
from streamtext.sources.opening import SourceSpec, open_source
from streamtext.sources.pictures import Picture, load_picture
from streamtext.text.language import Language
from streamtext.text.reading_order import arrange
from streamtext.timing import stage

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


@lru_cache(maxsize=16)
def build_detector(settings: Settings) -> Detector:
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
    return GuidedDetector(Proposer(runtime), runtime("verifier"))


@lru_cache(maxsize=16)
def build_reader(settings: Settings) -> Reader:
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


def word_finder(settings: Settings) -> Callable[..., list[Detection]]:
    """What a worker does with a BGR picture and, if not all of it is wanted, boxes in it."""
    area = Area(settings.region, settings.exclude)
    find = partial(area.detect, build_detector(settings), build_reader(settings))
    jit.prepare()  # while the networks compile
    return find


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
) -> Stream:
    """Returns at once, with the source opening behind it. Streams may share a pool."""
    find = word_finder(settings)
    workers = pool or worker_pool(settings)

    def work(frame: Frame, wanted: Array) -> list[Detection]:
        with stage("convert to colour"):
            image = frame.render()
        return find(image, wanted)

    def submit(frame: Frame, wanted: Array) -> Future[list[Detection]]:
        return workers.submit(work, frame, wanted)

    picker = KeyFramePicker(Area(settings.region, settings.exclude))
    opener = partial(open_source, source, settings, name=name)
    capture = Capture(opener, picker, submit, settings.worker_count)
    return Stream(capture, settings, (lambda: None) if pool else workers.shutdown, name)


def stream(source: SourceSpec, **settings: Any) -> Stream:
    """Opens a video, a picture, a camera, "screen", a URL or an iterable of frames.

    Raises `SourceError` if it cannot be opened.
    """
    results = start_stream(source, Settings.of(**settings))
    _ = results.info
    return results


def spot_with(picture: Picture, settings: Settings) -> list[Word]:
    words = sure_words(word_finder(settings)(load_picture(picture)), settings.min_confidence)
    return list(arrange(words, settings.match))


def _alone(settings: dict[str, Any]) -> Settings:
    """One picture has no other workers to share the cores with."""
    chosen = Settings.of(**settings)
    return replace(chosen, workers=chosen.workers or 1)


def spot(picture: Picture, **settings: Any) -> list[Word]:
    """The words of a path, a BGR array or a PIL image, in reading order."""
    return spot_with(picture, _alone(settings))


def read_with(crop: Picture, settings: Settings) -> Text:
    text, confidence = crops.read_crop(build_reader(settings), load_picture(crop))
    return Text(text, round(confidence, 3))


def read_crop(crop: Picture, **settings: Any) -> Text:
    """The text of a word or a short line that is already cut out."""
    return read_with(crop, _alone(settings))
