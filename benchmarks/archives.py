"""Times batches, `search` and the report: docs/benchmarks.md.

python -m benchmarks.archives batch FOLDER   # of videos; it needs two idle cores
python -m benchmarks.archives search
python -m benchmarks.archives report
"""

import argparse
import itertools
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import wordfreq
from playwright.sync_api import sync_playwright

from benchmarks.command import streamtext
from streamtext import geometry
from streamtext.outputs.document.output import DocumentOutput
from streamtext.outputs.document.page import Entry, Page, Passage, Still
from streamtext.outputs.document.stills import MIN_SIDE, QUALITY
from streamtext.outputs.files.archive import Archive
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.files.report import Report
from streamtext.outputs.output import Ending
from streamtext.outputs.pictures import encode
from streamtext.records import FrameResult, Line, SourceInfo, to_quad
from streamtext.settings import Settings

SAMPLE = Path(__file__).parent.parent / "samples" / "shops.jpg"
SIZE = (1280, 720)
LINES_PER_PAGE, WORDS_PER_LINE = 5, 6
QUERIES = (
    ("mitochondria",),
    ("produce energy",),
    ("people",),
    ("zq",),
    ("mitochondrla", "--fuzzy"),
    ("prodce energy", "--fuzzy"),
    ("enrgy", "--fuzzy"),
    ("lodz", "--fuzzy"),
    ("people", "--fuzzy"),
    ("that", "--fuzzy"),
    ("the",),
)
REPORT_STAGES = {
    "shows text": "document.querySelector('article')",
    "has all its text": "/ 500 sources$/.test(document.getElementById('count')?.textContent)",
    "has all its pictures": "document.readyState === 'complete'",
}
PAINTED_WHEN = """async () => {
    while (!(CONDITION)) await new Promise((later) => setTimeout(later, 20));
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return performance.now() / 1000;
}"""
TIMED_SEARCH = """async (query) => {
    const began = performance.now();
    Object.assign(document.getElementById("search"), { value: query }).oninput();
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return (performance.now() - began) / 1000;
}"""


def batch(folder: Path) -> None:
    """One core against two, in turns, so that a change in the machine's load hits both."""
    seconds: dict[int, list[float]] = {1: [], 2: []}
    outputs = set()
    for cores in (1, 2) * 3:
        run = streamtext("run", folder, "-o", "-", cores=cores)
        seconds[cores].append(run.seconds)
        outputs.add(run.output)
    one, two = map(statistics.median, seconds.values())
    print(
        f"one core {one:.1f} s, two {two:.1f} s: {one / two:.2f} times; same output: {len(outputs) == 1}"
    )


def _texts() -> Iterator[str]:
    """Lines of English words, each as common as it is in the language."""
    chance, words = random.Random(0), wordfreq.top_n_list("en", 50_000)
    weights = list(itertools.accumulate(wordfreq.word_frequency(word, "en") for word in words))
    while True:
        yield " ".join(chance.choices(words, cum_weights=weights, k=WORDS_PER_LINE))


def _fill(
    path: Path, kind: Callable[[OutputFile], DocumentOutput], videos: int, pages: int
) -> None:
    """Each page is a paragraph that stays for ten seconds, with a photo for its picture."""
    photo = cv2.resize(cv2.imread(SAMPLE), (MIN_SIDE, MIN_SIDE * 9 // 16))
    still, texts = Still((0, 0, *SIZE), encode(photo, ".jpg", QUALITY), whole=True), _texts()
    quads = [to_quad(geometry.box(40, 50 * i, 900, 50 * i + 40)) for i in range(LINES_PER_PAGE)]
    with closing(OutputFile(path, force=False)) as file, closing(kind(file)) as output:
        file.commit()
        for name in (f"lecture {i}.mp4" for i in range(videos)):
            output.begin(SourceInfo(name))
            output.write(
                FrameResult(name, 0, 0, 10 * pages, *SIZE, (), (), None, True, lambda: photo)
            )
            for start in range(0, 10 * pages, 10):
                lines = [
                    Line(i, next(texts), 0.9, start, start + 10, 0, 0, quad, (), np.empty(0))
                    for i, quad in enumerate(quads)
                ]
                own = replace(still)
                entries = tuple(Entry(line, start, SIZE, line, own, wraps=True) for line in lines)
                output.add_page(name, Page((Passage(entries),), False, start, None))
            output.end(SourceInfo(name), Ending("complete"))
    print(
        f"{videos} videos, {videos * pages * LINES_PER_PAGE:,} lines, {path.stat().st_size / 1e6:.0f} MB"
    )


def _cpu_seconds(process: int) -> float:
    """So far, on Linux."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def search(folder: Path) -> None:
    """The whole command, to its first hit and to its last. The best of five."""
    if not (path := folder / "all.db").exists():
        _fill(path, Archive, videos=1000, pages=200)
    for query in (*QUERIES, ("the", "--json")):
        command, timings = [sys.executable, "-m", "streamtext", "search", path, *query], []
        for _ in range(5):
            began, before = time.perf_counter(), os.times()
            with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
                output = run.stdout.readline()
                first = time.perf_counter() - began, _cpu_seconds(run.pid)
                hits = (output + run.stdout.read()).count(b"\n")
            cpu = sum(os.times()[2:4]) - sum(before[2:4])
            timings.append((*first, time.perf_counter() - began, cpu))
        best = map(min, zip(*timings, strict=True))
        times = "first {:.2f} s ({:.2f} s of CPU), all {:.2f} s ({:.2f} s of CPU)".format(*best)
        print(f"{' '.join(query):24} {hits:7} hits  {times}")


def report(folder: Path) -> None:
    if not (path := folder / "all.html").exists():
        _fill(path, lambda file: Report(file, Settings()), videos=500, pages=20)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        page = browser.new_page()
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable")

        def cpu_seconds() -> float:
            """Of the page's main thread."""
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

        page.goto(path.as_uri(), wait_until="commit")
        for stage, condition in REPORT_STAGES.items():
            seconds = page.evaluate(PAINTED_WHEN.replace("CONDITION", condition))
            print(f"{stage} after {seconds:.1f} s  ({cpu_seconds():.1f} s of CPU)")
        for query, *fuzzy in (("e",), *QUERIES):
            page.set_checked("#fuzzy", bool(fuzzy))
            page.evaluate(PAINTED_WHEN.replace("CONDITION", "true"))
            before, seconds = cpu_seconds(), page.evaluate(TIMED_SEARCH, query)
            times = f"{seconds:.2f} s  ({cpu_seconds() - before:.2f} s of CPU)"
            print(f"{' '.join([query, *fuzzy]):24} {times}  {page.inner_text('#count')}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=("batch", "search", "report"))
    parser.add_argument(
        "folder", type=Path, nargs="?", help="the videos, or where to keep the made-up data"
    )
    arguments = parser.parse_args()
    if arguments.what == "batch" and not arguments.folder:
        parser.error("batch needs a folder of videos")
    with tempfile.TemporaryDirectory() as scratch:
        measure = {"batch": batch, "search": search, "report": report}[arguments.what]
        measure((arguments.folder or Path(scratch)).absolute())
