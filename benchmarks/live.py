"""Streams the labelled clips over RTSP on loopback, and measures the live path.

python -m benchmarks.live DATA [one] [four] [soak]

It needs Linux and MediaMTX. The server and the cameras share the machine with the product.
"""

import resource
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import av
import numpy as np

from streamtext import Overlay, api
from streamtext.evaluate.labels import Label, video_labels
from streamtext.evaluate.metrics import Comparison, Tally
from streamtext.geometry import Array
from streamtext.pipeline.stream import Stream
from streamtext.records import Word
from streamtext.settings import Settings
from tests.servers import Camera, RtspServer

RATE = 30
BITS = 12  # each frame carries its number in a row of small squares
SOAK_FRAMES, SOAK_RECONNECTIONS, SOAK_SPEED = 100_000, 50, 9

Labels = list[list[Label]]


def joined_clips(folder: Path, video: Path) -> Labels:
    """Writes all the clips as one video, as a camera would encode it."""
    labels: Labels = []
    with av.open(video, "w") as out:
        stream = out.add_stream(
            "libx264", RATE, {"preset": "superfast", "crf": "21", "bf": "0", "g": "30"}
        )
        stream.codec_context.width, stream.codec_context.height = 1280, 720
        for number, clip in enumerate(sorted(folder.glob("*.mp4"))):
            truth = video_labels(clip.with_name(f"{clip.stem}_GT.xml"))
            for index, frame in enumerate(av.open(clip).decode(video=0)):
                planes = frame.to_ndarray().copy()
                planes[:4, : 4 * BITS] = np.repeat(len(labels) >> np.arange(BITS) & 1, 4) * 255
                out.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
                labels.append(
                    [Label(w.outline, w.text, 1000 * number + w.track) for w in truth[index]]
                )
        out.mux(stream.encode(None))
    return labels


def number_of(image: Array) -> int:
    return int((image[1, 2 : 4 * BITS : 4, 1] > 128) @ (1 << np.arange(BITS)))


def watch(results: Stream, seconds: float) -> tuple[dict[int, tuple[Word, ...]], list[float], int]:
    """After a warm-up: each frame's words and its delay to the overlay, and the frames sent."""
    overlay, words, delays, indices = Overlay(), {}, [], []
    with results:
        for result in results:
            overlay.draw(result.image, result.words)
            if result.time > 3 + seconds:
                break
            if result.time > 3 and result.clock:
                delays.append((datetime.now(UTC) - result.clock).total_seconds() * 1000)
                words[number_of(result.image)] = result.words
                indices.append(result.frame)
    return words, delays, indices[-1] - indices[0] + 1


def one(server: RtspServer, video: Path, labels: Labels) -> None:
    camera = Camera(video, server.url())
    words, delays, sent = watch(api.start_stream(server.url(), Settings()), len(labels) / RATE)
    camera.stop()
    total, appeared, read = Tally(), {}, {}
    for index, truth in enumerate(labels):
        frame = Comparison(truth, words.get(index, ()), read=True)
        total += frame.tally
        for label in frame.labels:
            appeared.setdefault(label.track, index)
        for i, _ in frame.matches:
            read.setdefault(frame.labels[i].track, index)
    waits = {track: (index - appeared[track]) * 1000 / RATE for track, index in read.items()}
    after_cut = defaultdict(list)
    for track, wait in waits.items():
        if appeared[track] % (2 * RATE) == 0:
            after_cut[appeared[track]].append(wait)
    every, first = np.array([*waits.values()]), [min(shot) for shot in after_cut.values()]
    print(
        f"one camera: {1 - len(delays) / sent:.2%} of {sent} frames dropped, read F {total.f:.3f}"
    )
    print(
        "  decoding to overlay: median {:.0f} ms, 95% {:.0f} ms".format(
            *np.percentile(delays, (50, 95))
        )
    )
    print(
        f"  a new word read right: median {np.median(every):.0f} ms, {(every <= 300).mean():.0%} within 300 ms"
    )
    print(
        "  a shot's first word: median {:.0f} ms, 95% {:.0f} ms".format(
            *np.percentile(first, (50, 95))
        )
    )


def four(server: RtspServer, video: Path, _: Labels) -> None:
    settings, seconds = Settings(), 30
    urls = [server.url(f"cam{i}") for i in range(4)]
    cameras = [Camera(video, url) for url in urls]
    with api.worker_pool(settings) as pool, ThreadPoolExecutor(4) as lanes:
        streams = [api.start_stream(url, settings, pool) for url in urls]
        for words, delays, _sent in lanes.map(watch, streams, [seconds] * 4):
            early, late = (np.percentile(part, 95) for part in np.array_split(delays, 2))
            worded = np.mean([bool(found) for found in words.values()])
            print(
                f"four cameras: {len(delays) / seconds:.1f} fps, 95% delay {early:.0f} then {late:.0f} ms, words on {worded:.0%} of frames"
            )
    for camera in cameras:
        camera.stop()
    print(f"  peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def resident() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def soak(server: RtspServer, video: Path, _: Labels) -> None:
    """Faster than real time. The server is killed and restarted for each reconnection."""
    camera, overlay = Camera(video, server.url(), SOAK_SPEED), Overlay()
    began, sizes = time.monotonic(), []
    with api.start_stream(server.url(), Settings()) as results:
        for handled, result in enumerate(results, 1):
            if handled % 8 == 0:
                overlay.draw(result.image, result.words)
            if result.frame >= (len(sizes) + 0.5) * SOAK_FRAMES / SOAK_RECONNECTIONS:
                if len(sizes) == SOAK_RECONNECTIONS:
                    break
                sizes.append(resident())
                server.stop()
                server.start()
    camera.stop()
    print(
        f"soak: {result.frame} frames decoded, {handled} tracked, {len(sizes)} reconnections, {time.monotonic() - began:.0f} s"
    )
    print(
        "  MB, the highest of each fifth:", [round(max(part)) for part in np.array_split(sizes, 5)]
    )


def main(data: Path, names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as work:
        video = Path(work, "clips.mp4")
        with ProcessPoolExecutor(1) as apart:  # so that the encoder's memory is not counted
            labels = apart.submit(joined_clips, data / "dev" / "clips", video).result()
        server = RtspServer(work)
        try:
            for name in names or ("one", "four", "soak"):
                {"one": one, "four": four, "soak": soak}[name](server, video, labels)
        finally:
            server.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
