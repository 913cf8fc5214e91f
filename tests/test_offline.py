"""Reading a local file uses no network, in Python or in any library below it."""

import os
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from tests import servers
from tests.support import build_preload

RUN = """
import sys
from streamtext.cli.main import main
try:
    main(["run", *sys.argv[1:], "--device", "cpu"])
finally:
    print("loaded:", *{"torch", "sklearn", "huggingface_hub"} & sys.modules.keys())
"""
OPEN = """
import sys, threading
from streamtext.settings import Settings
from streamtext.sources.opening import open_source
sys.addaudithook(lambda event, _: event == "socket.connect" and print("Python connects"))
print(len(list(open_source(sys.argv[1], Settings(), threading.Event()).frames())))
"""


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """Runs a program. Returns the lines of its output, and its uses of the network."""
    library = build_preload(Path(__file__).with_name("sockets.c"), tmp_path_factory.mktemp("spy"))

    def run(program, *arguments):
        log = library.with_suffix(".log")
        log.write_text("")
        environment = os.environ | {"LD_PRELOAD": str(library), "SOCKET_LOG": str(log)}
        command = [sys.executable, "-c", program, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        return (done.stdout + done.stderr).splitlines(), log.read_text().splitlines()

    return run


def test_a_run_on_local_files_uses_no_network_and_loads_no_torch(watched, clip, tmp_path):
    """FFmpeg would play a playlist's links, if a local file were allowed to have any."""
    playlist = tmp_path / "a.m3u8"
    with servers.http_server(partial(SimpleHTTPRequestHandler, directory=clip.parent)) as url:
        rows = ("#EXTM3U", "#EXT-X-TARGETDURATION:2", "#EXTINF:2,", f"{url}/{clip.name}")
        playlist.write_text("\n".join([*rows, "#EXT-X-ENDLIST", ""]))
        output, uses = watched(RUN, clip, playlist)
    assert uses == []
    found, loaded, refusal = output
    assert found.endswith("EXIT") and loaded == "loaded:" and "a.m3u8" in refusal


def test_a_connection_that_ffmpeg_makes_is_logged_though_python_cannot_see_it(watched, clip):
    with servers.http_server(partial(SimpleHTTPRequestHandler, directory=clip.parent)) as url:
        output, uses = watched(OPEN, f"{url}/{clip.name}")
    assert output == ["50"]
    assert f"connect - {url.rpartition(':')[2]}" in uses
