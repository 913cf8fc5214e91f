"""Files that are read in other processes give what they give in this one."""

import multiprocessing
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from streamtext import settings
from streamtext.cli import spreading
from streamtext.farm.local import LocalFarm
from tests.support import cli, picture, wait_until, write_picture, write_video

OUTPUTS = ("all.jsonl", "all.html", "all.md")


@pytest.fixture
def run(tmp_path, clip, monkeypatch):
    """Reads a folder with good and bad files. Returns the messages, and each output's bytes."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    write_video("in/a.mp4", [picture("Red door")] * 20 + [picture("Blue door")] * 20)
    Path("in/b.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    Path("in/c.mp4").write_text("junk")
    write_picture(Path("in/d.png"), "Green door")

    def read(outputs, *options):
        shutil.rmtree("out", ignore_errors=True)
        done = cli("run", "in", *(f"-oout/{name}" for name in outputs), *options)
        files = {path: path.read_bytes() for path in Path("out").rglob("*.*")}
        return done.exit_code, done.stderr, files

    return read


def test_processes_write_the_same_bytes_and_messages(run, monkeypatch):
    here = run(OUTPUTS, "--workers", "1")
    assert here[0] == 1 and len(here[1].splitlines()) == 2 and len(here[2]) > len(OUTPUTS)
    farms = []
    monkeypatch.setattr(spreading, "MIN_BYTES", 0)
    monkeypatch.setattr(spreading, "LocalFarm", lambda *a: farms.append(LocalFarm(*a)) or farms[0])
    assert run(OUTPUTS, "--workers", "2") == here
    assert farms[0].finished == 4
    wait_until(lambda: not multiprocessing.active_children())


def test_a_cluster_writes_the_same_although_a_worker_is_killed(run, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(settings, "_cpu_limit", None)  # the second worker is in this process
    outputs = (*OUTPUTS, "{name}.png")
    here = run(outputs)
    with distributed.LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path),
    ) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        options = ["--no-nanny", "--no-dashboard", "--host=127.0.0.1", "--nthreads=1"]
        with subprocess.Popen(command + options, stderr=subprocess.DEVNULL) as doomed:

            def replace_the_worker():
                try:
                    wait_until(
                        lambda: any(w.processing for w in [*cluster.scheduler.workers.values()])
                    )
                finally:
                    doomed.kill()
                    cluster.scale(1)

            with ThreadPoolExecutor() as thread:
                replaced = thread.submit(replace_the_worker)
                cluster.wait_for_workers(1)
                there = run(outputs, "--cluster", cluster.scheduler_address)
            replaced.result()
    assert there == here


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["screen"], "not a device"), (["--realtime"], "cannot go with")]
)
def test_a_cluster_refuses_what_it_cannot_do_before_connecting(clip, arguments, cause):
    done = cli("run", clip, *arguments, "--cluster", "unused://")
    assert done.exit_code == 2 and cause in done.stderr
