"""Makes the pictures and videos that tests read, and runs the command."""

import json
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageFont

import streamtext
from streamtext import geometry
from streamtext.cli.main import main
from streamtext.nets.alphabet import letters_of
from streamtext.overlay.lettering import BUNDLED
from streamtext.records import FrameResult, Word, to_quad
from streamtext.text.lattice import Lattice, Option, Reading

SAMPLES = Path(__file__).parent.parent / "samples"
SIZE = (320, 192)


def picture(*texts, size=SIZE, height=32, paper=(235, 235, 235), ink=(20, 20, 20), font=BUNDLED):
    """BGR. A text is a string, which is centred, or (string, x, y) for its middle."""
    image = Image.new("RGB", size, paper)
    for item in texts:
        text, x, y = (item, size[0] / 2, size[1] / 2) if isinstance(item, str) else item
        ImageDraw.Draw(image).text((x, y), text, ink, ImageFont.truetype(font, height), anchor="mm")
    return np.array(image)


def bars(*lefts, levels=None):
    image = np.full((60, 300, 3), 220, np.uint8)
    for i, left in enumerate(lefts):
        image[20:40, left : left + 8] = levels[i] if levels else 30
    return image


def write_picture(path, *texts, **options):
    path.write_bytes(cv2.imencode(path.suffix, picture(*texts, **options))[1].tobytes())
    return path


def write_video(
    path, frames, rate=25, times=None, sound=None, codec="libx264", prepare=None, gop=25, **options
):
    """`times` are the frames' own, in seconds. `sound` names an audio codec."""
    frames = list(frames)
    with av.open(f"file:{path}", "w", options=options) as container:
        quick = {"preset": "ultrafast", "crf": "20", "g": str(gop)} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate, quick)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        base = Fraction(1, 1000) if times else 1 / Fraction(rate)
        stream.codec_context.time_base = base
        if prepare:
            prepare(stream)
        if sound:
            add_tone(container, sound, len(frames) / rate)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "bgr24")
            frame.pts, frame.time_base = round(times[index] * 1000) if times else index, base
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def add_tone(container, codec, seconds):
    stream = container.add_stream(codec, 48000, layout="mono")
    wave = (np.sin(np.arange(int(48000 * seconds)) / 10) * 9000).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(wave[None], "s16", "mono")
    frame.sample_rate, frame.pts = 48000, 0
    container.mux(stream.encode(frame) + stream.encode(None))


def tracks(source, **settings):
    ended = [track for result in streamtext.stream(source, **settings) for track in result.ended]
    return sorted(ended, key=lambda track: track.id)


def spans(source, **settings):
    return sorted((t.text, t.first_frame, t.last_frame) for t in tracks(source, **settings))


def texts(words):
    return [word.text for word in words]


def cli(*arguments):
    return CliRunner().invoke(
        main, [str(argument) for argument in arguments], catch_exceptions=False
    )


@contextmanager
def spawn(*arguments, **options):
    command = [sys.executable, "-m", "streamtext", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes | options) as run:
        try:
            yield run
        except BaseException:
            run.kill()  # a live run would never end
            raise


def build_preload(code, folder):
    """Compiles a C file into a library for LD_PRELOAD."""
    if sys.platform != "linux" or not shutil.which("gcc"):
        pytest.skip(f"{code.name} needs Linux and gcc")
    library = folder / f"{code.stem}.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, code], check=True)
    return library


def records(text, kind):
    return [r for r in map(json.loads, text.splitlines()) if r["type"] == kind]


def our_threads():
    return [thread.name for thread in threading.enumerate() if thread.name.startswith("streamtext")]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def word(text, box=(10, 10, 90, 40), track=1, line=0):
    return Word(text, 0.9, to_quad(geometry.box(*box)), line, track)


def result(index, *words, ended=(), last=False, clock=None, source="a.mp4"):
    """A frame of a 25 fps video."""
    return FrameResult(source, index, index / 25, 0.04, *SIZE, words, ended, clock, last, picture)


def reading(text, doubt=None):
    """A reading of `text`. `doubt` is (position, other letter, its probability)."""
    letters = letters_of(text)
    alphabet = "".join(sorted({*letters, *(doubt[1] if doubt else "")}))
    steps = np.zeros((2 * len(letters), len(alphabet) + 1), np.float32)
    steps[1::2, 0] = 1
    steps[np.arange(len(letters)) * 2, [alphabet.index(c) + 1 for c in letters]] = 1
    options = {letters: Option(text, 0.0)}
    if doubt:
        at, other, share = doubt
        steps[2 * at] *= 1 - share
        steps[2 * at, alphabet.index(other) + 1] = share
        rival = letters[:at] + other + letters[at + 1 :]
        options[rival] = Option(rival, 0.0)
    return Reading(Lattice(steps, alphabet), options, 1 - doubt[2] if doubt else 1.0)
