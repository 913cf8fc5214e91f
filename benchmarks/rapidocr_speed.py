"""RapidOCR's time for a frame of the clips, without its loading and decoding.

Run it in an environment of its own, with rapidocr, openvino and av installed:

python benchmarks/rapidocr_speed.py DATA
"""

import os
import sys
import time
from itertools import islice
from pathlib import Path

import av

EVERY = 60  # frames; one from each shot


def main(data: Path) -> None:
    os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1")
    from rapidocr import EngineType, RapidOCR

    engines = {f"{stage}.engine_type": EngineType.OPENVINO for stage in ("Det", "Cls", "Rec")}
    peer = RapidOCR(params={**engines, "Global.use_cls": False, "Global.log_level": "error"})
    frames = [
        frame.to_ndarray(format="bgr24")
        for clip in sorted((data / "dev" / "clips").glob("*.mp4"))
        for frame in islice(av.open(clip).decode(video=0), EVERY // 2, None, EVERY)
    ]
    peer(frames[0])
    began = time.perf_counter()
    for frame in frames:
        peer(frame)
    print(f"RapidOCR: {len(frames) / (time.perf_counter() - began):.2f} frames a second")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
