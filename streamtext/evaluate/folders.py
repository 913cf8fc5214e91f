"""Scores a labelled folder of photos, crops, or clips with boxes or transcripts."""

import logging
import math
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from streamtext import api, geometry
from streamtext.errors import DataError
from streamtext.evaluate.deteval import deteval
from streamtext.evaluate.labels import (
    UNSCORED_MARKS,
    Label,
    crop_labels,
    photo_labels,
    video_labels,
)
from streamtext.evaluate.metrics import Comparison, IdentityTally, Tally, comparable
from streamtext.evaluate.transcripts import (
    Entry,
    LogComparison,
    Transcript,
    compare_lines,
    compare_words,
    read_transcript,
)
from streamtext.records import Line, Track, Word
from streamtext.settings import Settings
from streamtext.sources.folders import media_in

Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # wraps items, given their number

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scores:
    kind: str
    frames: int
    seconds: float  # spent in the product, without reading labels or scoring
    at: Callable[[float], dict[str, Tally]]  # for the words of at least this confidence
    threshold: float
    mistakes: Sequence[str] = ()  # against transcripts: each line that was missed or is false

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return self.at(self.threshold)


def _no_progress(items: Iterable[Any], _: int) -> Iterable[Any]:
    return items


def score_folder(folder: Path, settings: Settings, progress: Progress = _no_progress) -> Scores:
    if not os.path.isdir(folder):
        raise DataError(f"{folder}: no such folder")
    media = media_in(folder)
    clips = {m: gt for m in media if os.path.exists(gt := m.with_name(f"{m.stem}_GT.xml"))}
    photos = {m: gt for m in media if os.path.exists(gt := m.with_name(f"gt_{m.stem}.txt"))}
    crops = crop_labels(folder / "gt.txt") if os.path.exists(folder / "gt.txt") else {}
    logs = {m: gt for m in media if os.path.exists(gt := m.with_suffix(".json"))}
    if bool(clips) + bool(photos) + bool(crops) > 1:
        raise DataError(f"{folder}: it holds several kinds of labels; score each kind's folder")
    labelled = crops or clips or photos or logs
    if labelled and (unlabelled := [path for path in media if path not in labelled]):
        count = f"{len(unlabelled)} of {len(media)} files"
        log.warning("%s: no labels for %s, such as %s", folder, count, unlabelled[0].name)
    if crops:
        scored = {path: text for path, text in crops.items() if text not in UNSCORED_MARKS}
        return _crops(scored, settings, progress)
    if clips:
        return _clips(clips, settings, progress)
    if photos:
        return _photos({m: photo_labels(path) for m, path in photos.items()}, settings, progress)
    if logs:
        return _logs({m: read_transcript(path) for m, path in logs.items()}, settings, progress)
    forms = "NAME.json, gt.txt, gt_NAME.txt or NAME_GT.xml"
    raise DataError(f"{folder}: no labels; expected them in {forms}")


def _in_parallel(
    work: Callable[[Path, Settings], Any],
    paths: Sequence[Path],
    settings: Settings,
    progress: Progress,
) -> tuple[list[Any], float]:
    began = time.perf_counter()
    with api.worker_pool(settings) as pool:
        results = list(progress(pool.map(lambda path: work(path, settings), paths), len(paths)))
    return results, time.perf_counter() - began


def _crops(labels: dict[Path, str], settings: Settings, progress: Progress) -> Scores:
    api.build_reader(settings)  # once, before the workers want it
    texts, seconds = _in_parallel(api.read_with, list(labels), settings, progress)

    def at(min_confidence: float) -> dict[str, Tally]:
        pairs = [
            p for p in zip(texts, labels.values(), strict=True) if p[0].confidence >= min_confidence
        ]
        right = sum(comparable(read.text) == comparable(truth) for read, truth in pairs)
        return {"accuracy": Tally(right, len(labels), len(pairs))}

    return Scores("crops", len(labels), seconds, at, 0)


def _confident(words: Sequence[Word], min_confidence: float) -> list[Word]:
    return [word for word in words if word.confidence >= min_confidence]


def _photos(labels: dict[Path, list[Label]], settings: Settings, progress: Progress) -> Scores:
    everything = replace(settings, min_confidence=0)
    api.build_stages(everything)
    found, seconds = _in_parallel(api.spot_with, list(labels), everything, progress)

    def at(min_confidence: float) -> dict[str, Tally]:
        pairs = [
            (t, _confident(words, min_confidence))
            for t, words in zip(labels.values(), found, strict=True)
        ]
        boxes = (deteval(t, geometry.as_quads([w.quad for w in words])) for t, words in pairs)
        return {**_picture_tallies(pairs), "DetEval F": sum(boxes, Tally())}

    return Scores("photos", len(labels), seconds, at, settings.min_confidence)


def _picture_tallies(
    pictures: Iterable[tuple[Sequence[Label], Sequence[Word]]],
) -> dict[str, Tally]:
    tallies = {"box F": Tally(), "read F": Tally()}
    for labels, words in pictures:
        tallies["box F"] += Comparison(labels, words, read=False).tally
        tallies["read F"] += Comparison(labels, words, read=True).tally
    return tallies


def clip_tallies(
    labels: dict[int, list[Label]],
    words: Mapping[int, Sequence[Word]],
    final: dict[int | None, str],
) -> dict[str, Tally]:
    """`words` are by frame, and `final` has each track's last text."""
    frames = [(truth, words.get(index, ())) for index, truth in labels.items()]
    identities = IdentityTally()
    for truth, found in frames:
        settled = [replace(word, text=final[word.track]) for word in found]
        identities.add(Comparison(truth, settled, read=True))
    return {**_picture_tallies(frames), "IDF1": identities.tally}


def _clips(clips: dict[Path, Path], settings: Settings, progress: Progress) -> Scores:
    runs, seconds = [], 0.0
    for video, label_file in progress(clips.items(), len(clips)):
        labels = video_labels(label_file)
        began = time.perf_counter()
        with api.start_stream(video, settings) as results:
            runs.append((labels, {result.frame: result.words for result in results}))
        seconds += time.perf_counter() - began

    def at(min_confidence: float) -> dict[str, Tally]:
        totals: dict[str, Tally] = defaultdict(Tally)
        for labels, words in runs:
            final = {word.track: word.text for found in words.values() for word in found}
            confident = {frame: _confident(found, min_confidence) for frame, found in words.items()}
            for name, tally in clip_tallies(labels, confident, final).items():
                totals[name] += tally
        return totals

    return Scores("clips", sum(len(words) for _, words in runs), seconds, at, 0)


def _logs(clips: dict[Path, Transcript], settings: Settings, progress: Progress) -> Scores:
    runs, frames, began = [], 0, time.perf_counter()
    for video, transcript in progress(clips.items(), len(clips)):
        tracks: list[Track] = []
        lines: list[Line] = []
        end = transcript.end if math.isfinite(transcript.end) else settings.end
        with api.start_stream(video, replace(settings, end=end)) as results:
            for result in results:
                tracks += result.ended
                lines += result.ended_lines
                frames += 1
        runs.append((video, transcript, tracks, lines))
    seconds = time.perf_counter() - began

    def compare(min_confidence: float) -> Iterator[tuple[Path, LogComparison, LogComparison]]:
        for video, transcript, tracks, ended_lines in runs:
            logs: tuple[Sequence[Track | Line], ...] = tracks, ended_lines
            words, lines = (
                [Entry(r.text, r.start, r.end) for r in log if r.confidence >= min_confidence]
                for log in logs
            )
            yield video, compare_words(transcript, words), compare_lines(transcript, lines)

    def at(min_confidence: float) -> dict[str, Tally]:
        _, words, lines = zip(*compare(min_confidence), strict=True)
        totals = (sum((c.tally for c in side), Tally()) for side in (words, lines))
        return dict(zip(("log F", "line F"), totals, strict=True))

    mistakes = [
        f"{video.name}  {entry.start:.1f}-{entry.end:.1f} s  {kind}  {entry.text}"
        for video, _, lines in compare(0)
        for kind, entries in (("missed", lines.missed), ("false", lines.false))
        for entry in entries
    ]
    return Scores("clips", frames, seconds, at, 0, mistakes)
