"""How time and memory follow the input, the outputs and the cores. Keep the machine idle.

python -m benchmarks.scaling DATA [still] [local] [outputs] [sizes] [noise] [page] [workers] [start]
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterable
from fractions import Fraction
from itertools import islice
from pathlib import Path
from random import Random

import av
import cv2
import numpy as np

from benchmarks.command import streamtext
from benchmarks.long_video import WORDS
from streamtext import api
from streamtext.geometry import Array
from streamtext.settings import Settings
from tests.support import SAMPLES, picture

HD = (1280, 720)


def clips(data: Path) -> list[Path]:
    return sorted((data / "dev" / "clips").glob("*.mp4"))


def encode(path: Path, frames: Iterable[av.VideoFrame], size: tuple[int, int]) -> Path:
    with av.open(path, "w") as out:
        stream = out.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = size
        for index, frame in enumerate(frames):
            frame = frame.reformat(*size, "yuv420p")
            frame.pts, frame.time_base, frame.pict_type = index, Fraction(1, 30), 0
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
    return path


def page_of(count: int, size: tuple[int, int] = (1700, 2200)) -> tuple[Array, list[str]]:
    words = Random(count).choices([word for word in WORDS if len(word) > 2], k=count)
    rows = [" ".join(words[i : i + 20]) for i in range(0, count, 20)]
    lines = [(row, size[0] / 2, 50 + 42 * i) for i, row in enumerate(rows)]
    return picture(*lines, size=size, height=26), words


def still(_: Path, work: Path) -> None:
    """Three minutes of slides, and of a quiet camera with a little noise."""
    slides = [av.VideoFrame.from_ndarray(page_of(n, HD)[0], "bgr24") for n in range(31, 40)]
    slides = [slide.reformat(format="yuv420p") for slide in slides]
    street = cv2.resize(cv2.imread(str(SAMPLES / "shops.jpg")), HD)
    grain = np.random.default_rng(0).normal(0, 2, (7, *street.shape))
    camera = [
        av.VideoFrame.from_ndarray(cv2.add(street, g, dtype=cv2.CV_8U), "bgr24") for g in grain
    ]
    camera = [frame.reformat(format="yuv420p") for frame in camera]
    for name, pick in (("slides", lambda i: slides[i // 600]), ("camera", lambda i: camera[i % 7])):
        video = encode(work / f"{name}.mp4", map(pick, range(5400)), HD)
        began = time.perf_counter()
        with av.open(video) as container:
            container.streams.video[0].codec_context.thread_type = "AUTO"
            count = sum(1 for _ in container.decode(video=0))
        decoding = count / (time.perf_counter() - began)
        ours = count / streamtext("run", video, "-o", "-").seconds
        print(f"{name}: {ours:.0f} fps; decoding alone {decoding:.0f}; share {ours / decoding:.2f}")


def local(_: Path, work: Path) -> None:
    """Half a minute at 1080p in which little moves: a pointer over a page, and a camera's clock."""
    size = (1920, 1080)
    words = page_of(400, size)[0]
    street = cv2.resize(cv2.imread(str(SAMPLES / "shops.jpg")), size)

    def pointer(i: int) -> Array:
        x, y = 960 + 700 * np.sin(i / 70), 500 + 400 * np.sin(i / 110)
        arrow = np.array([(x, y), (x, y + 26), (x + 18, y + 18)], np.int32)
        return cv2.fillConvexPoly(words.copy(), arrow, (0, 0, 0))

    def clock(i: int) -> Array:
        image = street.copy()
        image[20:80, 20:260] = picture(f"18:42:{10 + i // 30}", size=(240, 60), height=40)
        return image

    for draw in (pointer, clock):
        frames = (av.VideoFrame.from_ndarray(draw(i), "bgr24") for i in range(900))
        run = streamtext("run", encode(work / f"{draw.__name__}.mp4", frames, size), "-o", "-")
        print(f"{draw.__name__}: {900 / run.seconds:.0f} fps, {len(run.records('track'))} tracks")


def outputs(data: Path, work: Path) -> None:
    for suffix in ("jsonl", "csv", "srt", "html", "mp4"):
        run = streamtext("run", *clips(data)[:4], "-o", work / f"{{name}}.{suffix}")
        print(f"{suffix}: {1200 / run.seconds:.0f} fps")


def sizes(data: Path, work: Path) -> None:
    for size in (HD, (1920, 1080), (3840, 2160)):
        frames = (f for clip in clips(data)[:4] for f in islice(av.open(clip).decode(video=0), 120))
        run = streamtext("run", encode(work / "sized.mp4", frames, size), "-o", "-")
        each = 1000 * run.seconds / 480
        print(
            f"{size[1]}p: {each:.1f} ms a frame, {each / np.prod(size) * 1e6:.1f} a megapixel, {run.megabytes:.0f} MB"
        )


def key_frame(images: list[Array]) -> float:
    """The mean milliseconds to find and read the words of one, on a worker's share of the cores."""
    find, read = api.build_stages(Settings())
    for _ in range(2):
        began = time.perf_counter()
        for image in images:
            read(image, find(image))
    return 1000 * (time.perf_counter() - began) / len(images)


def noise(data: Path, _: Path) -> None:
    frames = (
        f for clip in clips(data) for f in islice(av.open(clip).decode(video=0), 30, None, 60)
    )
    usual = key_frame([frame.to_ndarray(format="bgr24") for frame in frames])
    print(f"a usual key frame: {usual:.0f} ms")
    rng = np.random.default_rng(0)
    for grain in (1, 4, 12):
        coarse = rng.integers(0, 256, (HD[1] // grain, HD[0] // grain, 3), np.uint8)
        print(f"noise of {grain} pixels: {key_frame([cv2.resize(coarse, HD)]) / usual:.2f} times")
    photos = [cv2.imread(str(path)) for path in sorted((data / "train" / "backgrounds").iterdir())]
    photos.sort(key=lambda photo: -cv2.Canny(photo, 100, 200).mean())
    busiest = [np.tile(photo, (4, 5, 1))[: HD[1], : HD[0]].copy() for photo in photos[:20]]
    print(
        f"the worst of 20 tiled photos of foliage and the like: {max(key_frame([p]) for p in busiest) / usual:.2f} times"
    )


def page(_: Path, __: Path) -> None:
    api.spot(page_of(20)[0])
    for count in (0, 125, 250, 500, 1000):
        image, words = page_of(count)
        began = time.perf_counter()
        read = [word.text for word in api.spot(image)]
        seconds = time.perf_counter() - began
        right = sum(min(read.count(word), words.count(word)) for word in set(words))
        print(f"{count} words: {seconds:.2f} s, {len(read)} reported, {right} right")


def workers(data: Path, _: Path) -> None:
    one, two = (streamtext("run", *clips(data), "-o", "-", "--workers", n, cores=n) for n in (1, 2))
    print(
        f"two workers: {one.seconds / two.seconds:.2f} times as fast; same output: {one.output == two.output}"
    )


def start(_: Path, work: Path) -> None:
    photo, video = (("run", SAMPLES / name, "-o", "-") for name in ("shops.jpg", "street.mp4"))
    commands = {
        "--help": ("--help",),
        "a picture": photo,
        "a video's first 0.3 s": (*video, "--end", 0.3),
    }
    commands["read"] = ("read", SAMPLES / "word.jpg")
    for name, arguments in commands.items():
        print(
            f"{name}: {statistics.median(streamtext(*arguments).seconds for _ in range(5)):.2f} s"
        )
    first, second = (streamtext(*video, "--end", 1, NUMBA_CACHE_DIR=str(work)) for _ in range(2))
    print(f"compiling on the first run: {first.seconds - second.seconds:.1f} s")


CASES = {
    case.__name__: case for case in (still, local, outputs, sizes, noise, page, workers, start)
}

if __name__ == "__main__":
    streamtext("run", SAMPLES / "street.mp4", "--end", 1, "-o", "-")  # the warm-up
    for name in sys.argv[2:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            CASES[name](Path(sys.argv[1]), Path(folder))
