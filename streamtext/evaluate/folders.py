"""Scores a labelled folder of photos, crops or clips."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from streamtext import api
from streamtext.errors import DataError
from streamtext.evaluate.labels import Label, crop_labels, photo_labels, video_labels
from streamtext.evaluate.metrics import Comparison, IdentityTally, Tally, comparable
from streamtext.records import Word
from streamtext.settings import Settings
from streamtext.sources.opening import media_in

Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # wraps so many items


@dataclass(frozen=True)
class Scores:
    kind: str
    frames: int
    seconds: float  # spent in the product, without reading labels or scoring
    tallies: dict[str, Tally]


def _quietly(items: Iterable[Any], _: int) -> Iterable[Any]:
    return items


def score_folder(folder: Path, settings: Settings, progress: Progress = _quietly) -> Scores:
    if not folder.is_dir():
        raise DataError(f"{folder}: no such folder")
    if (folder / "gt.txt").exists():
        return _crops(crop_labels(folder / "gt.txt"), settings, progress)
    media = media_in(folder)
    clips = {m: labels for m in media if (labels := m.with_name(f"{m.stem}_GT.xml")).exists()}
    if clips:
        return _clips(clips, settings, progress)
    photos = {m: labels for m in media if (labels := m.with_name(f"gt_{m.stem}.txt")).exists()}
    if photos:
        return _photos({m: photo_labels(path) for m, path in photos.items()}, settings, progress)
    raise DataError(f"{folder}: no labels; expected gt.txt, gt_NAME.txt or NAME_GT.xml")


def _in_parallel(
    work: Callable[[Path, Settings], Any],
    paths: Sequence[Path],
    settings: Settings,
    progress: Progress,
) -> tuple[list[Any], float]:
    began = time.perf_counter()
    api.word_finder(settings)  # loads the models once, before the workers want them
    with api.worker_pool(settings) as pool:
        results = list(progress(pool.map(lambda path: work(path, settings), paths), len(paths)))
    return results, time.perf_counter() - began


def _crops(labels: dict[Path, str], settings: Settings, progress: Progress) -> Scores:
    texts, seconds = _in_parallel(api.read_with, list(labels), settings, progress)
    pairs = zip(texts, labels.values(), strict=True)
    right = sum(comparable(read.text) == comparable(truth) for read, truth in pairs)
    return Scores(
        "crops", len(labels), seconds, {"accuracy": Tally(right, len(labels), len(labels))}
    )


def _photos(labels: dict[Path, list[Label]], settings: Settings, progress: Progress) -> Scores:
    found, seconds = _in_parallel(api.spot_with, list(labels), settings, progress)
    return Scores(
        "photos", len(labels), seconds, _picture_tallies(zip(labels.values(), found, strict=True))
    )


def _picture_tallies(
    pictures: Iterable[tuple[Sequence[Label], Sequence[Word]]],
) -> dict[str, Tally]:
    tallies = {"box F": Tally(), "read F": Tally()}
    for labels, words in pictures:
        tallies["box F"] += Comparison(labels, words, read=False).tally
        tallies["read F"] += Comparison(labels, words, read=True).tally
    return tallies


def clip_tallies(
    labels: dict[int, list[Label]], words: dict[int, Sequence[Word]], final: dict[int | None, str]
) -> dict[str, Tally]:
    """`words` are by frame, and `final` has each track's last text."""
    frames = [(truth, words.get(index, ())) for index, truth in labels.items()]
    identities = IdentityTally()
    for truth, found in frames:
        settled = [replace(word, text=final[word.track]) for word in found]
        identities.add(Comparison(truth, settled, read=True))
    return {**_picture_tallies(frames), "IDF1": identities.tally}


def _clips(clips: dict[Path, Path], settings: Settings, progress: Progress) -> Scores:
    totals: dict[str, Tally] = {}
    frames, seconds = 0, 0.0
    for video, label_file in progress(clips.items(), len(clips)):
        labels = video_labels(label_file)
        began = time.perf_counter()
        with api.start_stream(video, settings) as results:
            words: dict[int, Sequence[Word]] = {result.frame: result.words for result in results}
        frames, seconds = frames + len(words), seconds + time.perf_counter() - began
        final = {word.track: word.text for found in words.values() for word in found}
        for name, tally in clip_tallies(labels, words, final).items():
            totals[name] = totals.get(name, Tally()) + tally
    return Scores("clips", frames, seconds, totals)
