"""Chooses where a run's files are read: here, in other processes, or on a cluster."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from streamtext.cli import process
from streamtext.cli.jobs import Job
from streamtext.cli.messages import console
from streamtext.cli.session import is_picture
from streamtext.errors import SettingsError
from streamtext.nets.runtime import resolve_device
from streamtext.outputs.targets import Needs, Target
from streamtext.sources.opening import is_device
lazy from streamtext.farm.cluster import ClusterFarm
lazy from streamtext.farm.farm import Farm
lazy from streamtext.farm.local import LocalFarm, process_count

# Processes take a second or two to start, and one file is never shared between them. The work is
# estimated from the files' sizes.
MIN_BYTES = 250_000
PICTURE_BYTES = 5_000  # one picture is as much work as this many bytes of video
MAX_SHARE = 2 / 3  # of the work in one file; beyond it threads do better
INHERITED = ("/dev/fd/", "/dev/stdin", "/proc/")  # paths that differ in another process


def farm_for(
    jobs: Sequence[Job], targets: Sequence[Target], cluster: str | None, stays_here: bool
) -> Farm | None:
    """None where this process reads them. `stays_here` says that they are watched or timed."""
    needs = {need for target in targets for need in target.kind.needs}
    if "crops" in needs and jobs[0].settings.by == "word":
        needs.add("frames")  # a word's crop is cut from its frame
    if cluster is None:
        return None if stays_here else _processes_for(jobs, needs)
    if stays_here or any(job.settings.realtime for job in jobs):
        raise SettingsError(
            "--cluster cannot go with --show, --web, --stats, --realtime or a published stream"
        )
    if local := next((j for j in jobs if is_device(j.spec) or _is_pipe(j.spec)), None):
        raise SettingsError(f"{local.name}: --cluster takes files and URLs, not a device or a pipe")
    return ClusterFarm(cluster, needs)


def progress_display(farm: Farm, count: int) -> Live:
    """One bar for all the files, kept below the other messages."""

    def render() -> Table:
        row, share = Table.grid(padding=(0, 2)), farm.progress / count
        row.add_row(
            f"{farm.finished} of {count} files", ProgressBar(1, share, width=30), f"{share:.0%}"
        )
        return row

    return Live(
        console=console, get_renderable=render, transient=True, redirect_stdout=sys.stdout.isatty()
    )


def _processes_for(jobs: Sequence[Job], needs: set[Needs]) -> Farm | None:
    """None where the threads of this process do as well."""
    if len(jobs) < 2 or "frames" in needs or any(job.endless or _is_pipe(job.spec) for job in jobs):
        return None
    work = [PICTURE_BYTES if is_picture(job) else _size(job.spec) for job in jobs]
    if sum(work) < MIN_BYTES or max(work) > MAX_SHARE * sum(work):
        return None
    lanes = process_count(jobs[0].settings, len(jobs))
    if lanes < 2 or resolve_device(jobs[0].settings.device) != "cpu":  # a GPU shares its batches
        return None
    return LocalFarm(lanes, needs, _tuned)


def _is_pipe(path: str) -> bool:
    return path.startswith(INHERITED) or (os.path.exists(path) and not os.path.isfile(path))


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


@contextmanager
def _tuned() -> Iterator[None]:
    process.tune()
    with process.without_blas():
        yield
