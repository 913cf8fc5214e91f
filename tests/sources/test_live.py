import json
import os
import signal
import socket
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler
from itertools import islice, pairwise
from threading import Event, Timer, current_thread
from urllib.parse import quote

import cv2
import numpy as np
import pytest

import streamtext
from streamtext import api
from streamtext.settings import Settings
from streamtext.sources import container
from streamtext.sources.opening import open_source
from tests import servers
from tests.support import cli, picture, records, spawn, texts, wait_until, write_video

MARKER = "s3cr3tMARK"
SIGNALS = (signal.SIGINT, signal.SIGHUP, signal.SIGTERM)


@pytest.fixture(scope="module", autouse=True)
def compiled_kernels(live_clip):
    list(streamtext.stream(live_clip))


def first_word(results):
    return next(r.words[0].text for r in islice(results, 250) if r.words)


def test_a_camera_that_is_taken_away_ends_its_text_at_once(rtsp, live_clip):
    server = rtsp(live_clip)
    with streamtext.stream(server.url()) as results:
        frames = iter(results)
        assert first_word(frames) == "EXIT"
        server.camera.stop()
        loss = next(result for result in frames if result.lost)
    assert [line.text for line in loss.ended_lines] == [track.text for track in loss.ended]
    assert loss.ended[-1].text == "EXIT" and not loss.words


def test_a_slow_detector_delays_no_frame_and_a_slow_consumer_drops_them(
    rtsp, live_clip, monkeypatch
):
    find, read = api.build_stages(Settings())
    monkeypatch.setattr(
        api, "build_stages", lambda *_: (lambda *given: (time.sleep(0.2), find(*given))[1], read)
    )
    with streamtext.stream(rtsp(live_clip).url()) as results:
        frames = iter(results)
        assert first_word(frames) == "EXIT"
        numbers, ages = [], []
        for result in islice(frames, 10):
            numbers.append(result.frame)
            ages.append((datetime.now(UTC) - result.clock).total_seconds())
            time.sleep(0.2)
    assert sorted(ages)[-3] < 0.8  # it would be 1.6 s by now if nothing were dropped
    assert results.dropped >= numbers[-1] - numbers[0] - 9 > 20


def test_boxes_are_on_their_own_frame_s_text(rtsp, live_clip):
    with streamtext.stream(rtsp(live_clip).url()) as results:
        for result in islice((r for r in results if r.words), 12):
            ink = np.flatnonzero((result.image[..., 0] < 128).any(axis=0))
            assert np.mean(result.words[0].quad, axis=0)[0] == pytest.approx(
                (ink[0] + ink[-1]) / 2, abs=3
            )


def test_a_silent_camera_is_an_error(monkeypatch):
    assert 2 * container.OPEN_TIMEOUT <= 12  # as documented: once to connect, once to probe
    monkeypatch.setattr(container, "OPEN_TIMEOUT", 0.2)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(streamtext.SourceError, match="no answer in time"),
    ):
        streamtext.stream(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/cam")


def test_a_stall_is_a_loss_after_one_timeout_and_is_reported_once(
    rtsp, live_clip, monkeypatch, caplog
):
    monkeypatch.setattr(container, "READ_TIMEOUT", 1.0)
    server, heard = rtsp(live_clip), []

    def on_lost():
        heard.append((current_thread(), time.monotonic()))
        Timer(0.4, setattr, (server.camera, "frozen", False)).start()  # after the first retry

    with closing(open_source(server.url(), Settings(), Event())) as source:
        source.on_lost, frames = on_lost, source.frames()
        before = next(frames)
        server.camera.frozen, frozen = True, time.monotonic()
        after = next(frame for frame in frames if frame.connection > before.connection)
    ((thread, lost),) = heard
    assert thread is current_thread() and lost - frozen < 2 * container.READ_TIMEOUT
    assert after.time > before.time + 1
    assert [caplog.text.count(text) for text in ("reconnecting", "is back")] == [1, 1]


def test_sound_without_pictures_trips_the_watchdog(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "READ_TIMEOUT", 0.3)
    path = write_video(tmp_path / "a.ts", [picture()] * 25, sound="aac")
    source = container.Container(container.Address("cam", str(path), local=True))
    real, sound = source._input, source._input.streams.audio[0]

    class SoundOnly:
        def demux(self):
            for packet in real.demux(sound):
                time.sleep(0.05)
                yield packet

        close = real.close

    source._input = SoundOnly()
    with closing(source), pytest.raises(streamtext.SourceError, match="no picture is arriving"):
        list(source.pictures(live=True, stop=Event()))


def test_signals_end_a_run_on_a_frozen_camera_with_its_tracks(rtsp, live_clip):
    def heed_signals():  # even under nohup
        for number in SIGNALS:
            signal.signal(number, signal.SIG_DFL)

    server = rtsp(live_clip)
    with spawn("run", server.url(), "-o", "-", preexec_fn=heed_signals) as run:
        next(line for line in run.stdout if "EXIT" in line)
        server.camera.frozen = True
        time.sleep(0.2)  # for the frames on their way, so that the run is blocked in a read
        for number in SIGNALS:  # one that is not handled would kill it, and none loses anything
            run.send_signal(number)
            time.sleep(0.002)
        assert run.wait(container.READ_TIMEOUT - 1) == 130  # it did not wait for the read
        assert records(run.stdout.read(), "track")[-1]["text"] == "EXIT"
        assert run.stderr.read() == ""


def test_cameras_fail_and_recover_separately(rtsp, live_clip, tmp_path):
    steady, flaky = rtsp(live_clip), rtsp(live_clip)
    (tmp_path / "cameras.toml").write_text(
        f'[cameras.steady]\nsource = "{steady.url()}"\n[cameras.flaky]\nsource = "{flaky.url()}"\nmatch = "NOTHING"\n'
        f'[cameras.absent]\nsource = "rtsp://127.0.0.1:{servers.free_port()}/a"\n'
    )

    def frames(name):
        path = tmp_path / f"{name}.jsonl"
        return records(path.read_text().rpartition("\n")[0], "frame") if path.exists() else []

    def goes_on(name):
        count = len(frames(name))
        wait_until(lambda: len(frames(name)) > count + 3)

    def descriptors():
        return len(os.listdir(f"/proc/{run.pid}/fd"))

    with spawn("run", tmp_path / "cameras.toml", "-o", tmp_path / "{name}.jsonl") as run:
        goes_on("steady")
        goes_on("flaky")
        with_both_open = descriptors()
        for _ in range(2):
            flaky.stop()
            goes_on("steady")
            flaky.start()
            goes_on("flaky")
        wait_until(lambda: descriptors() <= with_both_open)
        wait_until(lambda: frames("steady")[-1]["words"])
        run.terminate()
        messages = run.communicate()[1]
    track, line, end = map(json.loads, (tmp_path / "steady.jsonl").read_text().splitlines()[-3:])
    assert (track["type"], line["type"]) == ("track", "line")
    assert (end["status"], run.returncode) == ("stopped", 130)
    assert "absent: rtsp://" in messages and f"flaky: {flaky.url()}: the stream is back" in messages
    assert all(
        a["time"] < b["time"] and a["clock"] <= b["clock"] for a, b in pairwise(frames("flaky"))
    )
    assert not any(frame["words"] for frame in frames("flaky"))


def test_wait_outlasts_a_camera_that_starts_late(rtsp, live_clip, caplog):
    server = rtsp()
    with api.start_stream(server.url(), Settings(wait=True)) as results:
        wait_until(lambda: "waiting for it" in caplog.text)
        camera = servers.Camera(live_clip, server.url())
        assert first_word(results) == "EXIT"
    camera.stop()


def test_awkward_passwords_work_and_are_never_shown(rtsp, live_clip):
    password = f"{MARKER}@#$"
    server = rtsp(live_clip, password=password)
    with ThreadPoolExecutor(1) as meanwhile:  # the server takes two seconds to refuse
        wrong = meanwhile.submit(streamtext.stream, server.url(login=f"admin:{MARKER}@"))
        for typed in (password, quote(password, safe="")):
            run = cli("run", server.url(login=f"admin:{typed}@"), "--end", "0.05", "-o", "-")
            assert run.exit_code == 0 and records(run.stdout, "frame"), run.stderr
            assert MARKER not in run.output
    with pytest.raises(streamtext.SourceError, match="401") as refused:
        wrong.result()
    assert MARKER not in "".join(traceback.format_exception(refused.value)) + repr(refused.value)


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://a:{0}@{1}/x",
        "rtps://a:{0}@{1}/x",
        "a:{0}@{1}/x",
        "rtsp:/a:{0}@{1}",
        "http://{1}/x?token={0}",
        "rtsp://a:1/{0}@{1}",
        " rtsp://a:{0}@{1}/x",
        "'rtsp://a:{0}@{1}/x'",
        "rtsp//a:{0}@{1}/x",
        r"rtsp:\\a:{0}@{1}\x",
        "rtsp://{1}/user=a&password=ab&{0}",
        "rtsps://{1}/{0}",
        "rtmp://{1}/live/{0}",
    ],
)
def test_failures_show_no_secret(url, tmp_path):
    typed = url.format(MARKER, f"127.0.0.1:{servers.free_port()}")
    (tmp_path / "a.toml").write_text(f"[cameras.gate]\nsource = {json.dumps(typed)}")
    for source in (typed, tmp_path / "a.toml"):
        run = cli("run", source)
        assert run.exit_code == 1 and len(run.stderr.splitlines()) == 1
        assert MARKER not in run.output
    misplaced = url.format(MARKER, "127.0.0.1:x")
    for before in (
        [],
        ["read"],
        ["cameras"],
        *(["run", "a.png", o] for o in ("-o", "--web", "--rate", "--words")),
    ):
        assert MARKER not in cli(*before, misplaced).output
    with pytest.raises(streamtext.SourceError) as refused:
        streamtext.spot(typed)
    assert MARKER not in "".join(traceback.format_exception(refused.value))


def test_lost_packets_invent_no_words_and_the_picture_recovers(tmp_path):
    frames = [picture(("EXIT" if i < 24 else "OPEN", 80 + 2 * i, 96)) for i in range(48)]
    data = write_video(tmp_path / "a.ts", frames, gop=12).read_bytes()
    lossy = b"".join(
        data[i : i + 188]
        for i in range(0, len(data), 188)
        if not (0.1 < i / len(data) < 0.35 and i // 188 % 5 == 0)
    )

    class Lossy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            for i in range(0, len(lossy), len(lossy) // 48):
                self.wfile.write(lossy[i : i + len(lossy) // 48])
                time.sleep(0.04)

    seen = set()
    with servers.http_server(Lossy) as url, streamtext.stream(url) as results:
        for result in islice(results, 300):
            seen.update(texts(result.words))
            if "OPEN" in seen:
                break
    assert seen - {"EXIT"} == {"OPEN"}


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8"])
def test_a_url_with_an_end_gives_every_frame(tmp_path, name):
    options = {"movflags": "faststart"} if name == "a.mp4" else {"hls_time": "1"}
    write_video(tmp_path / name, [picture("EXIT")] * 60, **options)
    with servers.http_server(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as url:
        results = streamtext.stream(f"{url}/{name}")
        assert not results.info.live
        assert [result.frame for result in results] == list(range(60))


def test_a_playlist_without_an_end_is_live_and_paced(tmp_path):
    write_video(
        tmp_path / "a.m3u8", [picture("EXIT")] * 100, hls_flags="omit_endlist", hls_time="1"
    )
    with (
        servers.http_server(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as url,
        streamtext.stream(f"{url}/a.m3u8") as results,
    ):
        frames = list(islice(results, 10))
        assert results.info.live
    assert (frames[-1].clock - frames[0].clock).total_seconds() > 0.2


def test_a_slow_mjpeg_camera_s_frames_count_once():
    class Mjpeg(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for i in range(40):
                data = cv2.imencode(".jpg", picture("EXIT", paper=(250 - 3 * i,) * 3))[1].tobytes()
                self.wfile.write(
                    b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
                    % (len(data), data)
                )
                time.sleep(0.12)

    with servers.http_server(Mjpeg) as url, streamtext.stream(url) as results:
        arriving = iter(results)
        frames = list(islice(arriving, 8))
        assert first_word(arriving) == "EXIT"
    assert all(int(a.image[0, 0, 0]) > int(b.image[0, 0, 0]) for a, b in pairwise(frames))
    assert frames[-1].time - frames[0].time > 0.42  # FFmpeg would make up 0.28
