"""Sets up and takes down everything that one `streamtext run` needs."""

import gc
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import datetime
from typing import Any

from streamtext.archive.stamps import stamp
from streamtext.cli import process, spreading, terminal
from streamtext.cli.jobs import SHARED_SETTINGS, Job, plan
from streamtext.cli.messages import complain, console, say
from streamtext.cli.session import Session
from streamtext.errors import SourceError
from streamtext.geometry import Array
from streamtext.outputs import targets
from streamtext.outputs.batch import Batch, Member
from streamtext.outputs.files.notes import is_notes_picture
from streamtext.outputs.output import Output
from streamtext.outputs.router import Router
from streamtext.overlay.placement import MIN_FONT_SIZE
from streamtext.records import FrameResult, SourceInfo
from streamtext.settings import Settings
from streamtext.sources.opening import display_name
from streamtext.viewers.monitor import Monitor
lazy from streamtext import api
lazy from streamtext.overlay.views import inner_view
lazy from streamtext.pipeline.area import Area
lazy from streamtext.viewers.web.charts import Charts
lazy from streamtext.viewers.web.feed import Feed
lazy from streamtext.viewers.web.recipe import Camera
lazy from streamtext.viewers.web.server import WebServer
lazy from streamtext.viewers.web.setup import Setup
lazy from streamtext.viewers.web.visit import Run
lazy from streamtext.viewers.window import Window


def _cameras(
    jobs: Sequence[Job], areas: dict[str, Area], word_file: str | None
) -> dict[str, Camera]:
    words = Settings.of(words=word_file).words  # a camera file may have given a job others
    return {
        job.name: Camera(
            job.spec,
            job.settings,
            areas[job.name].change,
            word_file if job.settings.words == words else None,
        )
        for job in jobs
    }


def _linger(window: Window | None, web: bool, picture: bool) -> None:
    """A picture would be gone before anyone saw it, and at a terminal the page stays searchable."""
    serving = web and (picture or console.is_terminal)
    if not (serving or (window and picture)) or (window and window.closed):
        return
    if serving:
        say("Ended. The page stays until Ctrl-C.")
    while not (window and window.closed):
        window.refresh() if window else time.sleep(0.1)


def execute(
    sources: Sequence[str],
    outputs: Sequence[str],
    given: dict[str, Any],
    force: bool,
    show: bool,
    web: str | None,
    *,
    resume: bool,
    cluster: str | None,
    stats: bool,
) -> int:
    """Returns the exit status."""
    began, now = time.monotonic(), datetime.now()
    wanted = [targets.Target(output) for output in outputs]
    jobs, failures = plan(sources, given)
    typed = set(sources)
    jobs = [job for job in jobs if job.spec in typed or not is_notes_picture(job.spec)]
    for failure in failures:
        complain(failure)
    if not jobs:
        return 1
    names = targets.short_names([(job.name, job.name == job.spec) for job in jobs])
    members = [
        Member(j.name, n, stamp(j.spec, j.settings)) for j, n in zip(jobs, names, strict=True)
    ]
    batch = Batch(members, wanted, now, resume)
    inputs = [*(job.spec for job in jobs), *sources, given["words"] or ""]
    with closing(batch):
        if resume:
            batch.find_finished(force)
    targets.check(wanted, names, inputs, force, now, batch.reusable)
    if batch.finished:
        say(f"{len(batch.finished)} of {len(jobs)} sources are already finished")
        names = [member.short_name for member in members if member.name not in batch.finished]
        jobs = [job for job in jobs if job.name not in batch.finished]
        if not jobs:
            return 1 if failures else 0

    monitor, totals = Monitor([job.name for job in jobs if job.endless]), terminal.Totals()
    viewers: list[Output] = [monitor, totals]
    if not wanted:
        viewers.append(terminal.Listing(jobs[0].settings.by, name_sources=len(members) > 1))

    def failed(job: Job, error: SourceError) -> None:
        failures.append(error)
        monitor.give_up(SourceInfo(job.name, live=job.endless), str(error))
        named = str(error).startswith(f"{job.name}:")
        complain(error if named else SourceError(f"{job.name}: {error}"))

    areas = {job.name: Area.of(job.settings) for job in jobs if web is not None}

    def view(name: str, result: FrameResult, min_size: int = MIN_FONT_SIZE) -> Array:
        settings = next(job.settings for job in jobs if job.name == result.source)
        image = (areas.get(result.source) or Area.of(settings)).visible(result.image)
        return inner_view(name, image, api.runtime_for(settings), min_size)

    watched = show or web is not None or any(target.kind.paced for target in wanted)
    with ExitStack() as cleanup:
        if farm := spreading.farm_for(jobs, wanted, cluster, stays_here=watched or stats):
            cleanup.callback(farm.close)
        else:
            with process.without_blas():
                for settings in {job.settings for job in jobs}:
                    api.prepare(settings)  # bad weights are reported before anything is created
        gc.freeze()  # or the collector would go through the libraries' objects again and again
        window = None
        if show:
            window = Window(monitor, view)
            cleanup.callback(window.close)
        if web is not None:
            cameras = _cameras(jobs, areas, given["words"])
            feed, charts = Feed(jobs[0].settings.by), Charts()
            setup = Setup(cameras, web, SHARED_SETTINGS)
            server = WebServer(web, Run(monitor, feed, charts, setup, view))
            cleanup.callback(server.close)
            aliases = {display_name(job.spec): job.name for job in jobs}
            cleanup.enter_context(monitor.noting_warnings(aliases))
            viewers += [feed, charts]  # after the monitor, so that no point comes before its field
            say(f"Watch at {server.url}")
        router = Router(wanted, viewers, force, now, batch)
        cleanup.callback(router.abort)  # for a second Ctrl-C, which breaks off `session.close`
        with ExitStack() as running:
            if console.is_terminal and not (targets.STDOUT in outputs and sys.stdout.isatty()):
                running.enter_context(
                    spreading.progress_display(farm, len(jobs))
                    if farm
                    else terminal.status_display(monitor, totals, len(jobs))
                )
            session = Session(jobs, names, router, failed, watched, areas, farm)
            running.callback(session.close)
            session.start()
            while session.is_running(wait=0 if window else 0.1) and not (window and window.closed):
                if window:
                    window.refresh()
        if totals.frames and console.is_terminal:
            seconds = time.monotonic() - began
            say(f"{totals.lines} lines in {totals.frames} frames, {seconds:.1f} s", "dim")
        _linger(window, web is not None, monitor.shows_picture)
    return 1 if failures else 0
