"""Runs one peer, inside the peers' environment, and prints its lines and time as JSON.

python benchmarks/peer.py faster-paddle|rapidocr EVERY FILE...

Of a video, every EVERYth frame is read. Loading and decoding are not timed.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice

import av
import cv2
import numpy as np

Lines = list[tuple[list, str]]  # quads and texts
Peer = tuple[Callable[[np.ndarray], object], Callable[..., Lines]]  # prepares a picture; reads it


def faster_paddle() -> Peer:
    from faster_paddle import OcrEngine

    engine = OcrEngine("tiny")

    def read(data: bytes) -> Lines:
        lines = []
        for line in engine.ocr(data)["bounds"].values():
            (x0, y0), (x1, y1) = line["topLeftCoord"], line["bottomRightCoord"]
            lines.append(([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], line["text"]))
        return lines

    # It takes only files, of which BMP costs it least.
    return lambda image: cv2.imencode(".bmp", image)[1].tobytes(), read


def rapidocr() -> Peer:
    from rapidocr import EngineType, RapidOCR

    engines = {f"{stage}.engine_type": EngineType.OPENVINO for stage in ("Det", "Cls", "Rec")}
    engine = RapidOCR(params={**engines, "Global.use_cls": False, "Global.log_level": "error"})

    def read(image: np.ndarray) -> Lines:
        result = engine(image)
        return list(zip(result.boxes.tolist(), result.txts, strict=True)) if result.txts else []

    return lambda image: image, read


def pictures(path: str, every: int) -> Iterator[np.ndarray]:
    if not cv2.haveImageReader(path):
        frames = islice(av.open(path).decode(video=0), 0, None, every)
        yield from (frame.to_ndarray(format="bgr24") for frame in frames)
    else:
        yield cv2.imread(path)


def main(name: str, every: int, paths: list[str]) -> None:
    os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1")
    prepare, read = {"faster-paddle": faster_paddle, "rapidocr": rapidocr}[name]()
    read(prepare(next(pictures(paths[0], every))))
    found: dict[str, list[Lines]] = {path: [] for path in paths}
    seconds = 0.0
    for path in paths:
        for picture in list(map(prepare, pictures(path, every))):
            began = time.perf_counter()
            found[path].append(read(picture))
            seconds += time.perf_counter() - began
    json.dump({"seconds": seconds, "found": found}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
