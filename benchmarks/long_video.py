"""The time and peak memory of the command on a six-minute and a one-hour video.

python -m benchmarks.long_video
"""

import re
import tempfile
from difflib import SequenceMatcher
from pathlib import Path
from random import Random

import av

from benchmarks.command import streamtext
from tests.support import picture

SIZE, RATE = (640, 360), 10
CUE_SECONDS = 4
WORDS = "the train to Oslo leaves from gate nine at noon we will be there if traffic holds".split()  # noqa: SIM905


def write_talk(path: Path, minutes: int) -> list[str]:
    """A logo, and a new subtitle every few seconds. Returns the subtitles."""
    rng, lines = Random(0), []
    with av.open(path, "w") as out:
        stream = out.add_stream("libx264", RATE, {"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = SIZE
        for index in range(minutes * 60 * RATE):
            if index % (CUE_SECONDS * RATE) == 0:
                lines.append(line := " ".join(rng.sample(WORDS, 5)))
                pixels = picture(("NEWS", 570, 30), (line, 320, 320), size=SIZE, height=26)
                frame = av.VideoFrame.from_ndarray(pixels, "bgr24").reformat(format="yuv420p")
            frame.pts = index
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
    return lines


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        for minutes in (6, 60):
            video = Path(work, f"{minutes}.mp4")
            lines = write_talk(video, minutes)
            outputs = [
                f"-o{video.with_suffix(suffix)}" for suffix in (".jsonl", ".csv", ".srt", ".html")
            ]
            run = streamtext("run", video, *outputs)
            cues = re.findall(r"-->.*\n(.*)", video.with_suffix(".srt").read_text("utf-8"))
            exact = sum(
                block.size
                for block in SequenceMatcher(None, lines, cues, False).get_matching_blocks()
            )
            print(
                f"{minutes} minutes: {run.seconds:.1f} s, {run.megabytes:.0f} MB, {len(cues)} cues for {len(lines)}, {exact} exact",
                flush=True,
            )


if __name__ == "__main__":
    main()
