"""Sets up and takes down everything that one `streamtext run` needs."""

import gc
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from typing import Any

from streamtext import api
from streamtext.cli import process, terminal
from streamtext.cli.jobs import Job, plan
from streamtext.cli.messages import complain, console, say
from streamtext.cli.session import Session
from streamtext.errors import SourceError
from streamtext.geometry import Array
from streamtext.outputs import targets
from streamtext.outputs.output import Output
from streamtext.outputs.router import Router
from streamtext.overlay.views import inner_view
from streamtext.viewers.monitor import Monitor
lazy from streamtext.viewers.web.server import WebServer
lazy from streamtext.viewers.window import Window


def execute(
    sources: Sequence[str],
    outputs: Sequence[str],
    given: dict[str, Any],
    force: bool,
    show: bool,
    web: str | None,
) -> int:
    """Returns the exit status."""
    began, now = time.monotonic(), datetime.now()
    wanted = [targets.Target(output) for output in outputs]
    jobs, failures = plan(sources, given)
    for failure in failures:
        complain(failure)
    if not jobs:
        return 1
    names = targets.short_names([(job.name, job.name == job.spec) for job in jobs])
    targets.check(
        wanted, names, [*(job.spec for job in jobs), *sources, given["words"] or ""], force, now
    )
    with process.without_blas():
        for settings in {job.settings for job in jobs}:
            api.prepare(settings)  # bad weights are reported before anything is created
    gc.freeze()  # or the collector would go through the libraries' objects again and again

    monitor, totals = Monitor([job.name for job in jobs if job.endless]), terminal.Totals()
    viewers: list[Output] = [monitor, totals]
    if not wanted:
        viewers.append(terminal.Listing(jobs[0].settings.by, name_sources=len(jobs) > 1))

    def failed(job: Job, error: SourceError) -> None:
        failures.append(error)
        monitor.give_up(job.name)
        named = job.name in str(error)
        complain(error if named else SourceError(f"{job.name}: {error}"))

    def view(name: str, image: Array) -> Array:
        return inner_view(name, image, api.runtime_for(jobs[0].settings))

    with ExitStack() as cleanup:
        window = None
        if show:
            window = Window(monitor, view)
            cleanup.callback(window.close)
        if web is not None:
            server = WebServer(web, monitor, view)
            cleanup.callback(server.close)
            viewers.append(server.feed)
            say(f"Watch at {server.url}")
        watched = show or web is not None or any(target.kind.paced for target in wanted)
        router = Router(wanted, viewers, force, now)
        cleanup.callback(router.abort)  # for a second Ctrl-C, which breaks off `session.close`
        if console.is_terminal and not (targets.STDOUT in outputs and sys.stdout.isatty()):
            cleanup.enter_context(terminal.status_display(monitor, totals, len(jobs)))
        session = Session(jobs, names, router, failed, paced=watched)
        cleanup.callback(session.close)
        session.start()
        while session.is_running(wait=0 if window else 0.1) and not (window and window.closed):
            if window:
                window.refresh()
        session.close()
        # A picture would be gone before anyone saw it.
        while (
            (window or web is not None) and monitor.shows_picture and not (window and window.closed)
        ):
            window.refresh() if window else time.sleep(0.1)

    if totals.frames and console.is_terminal:
        seconds = time.monotonic() - began
        say(f"{totals.lines} lines in {totals.frames} frames, {seconds:.1f} s", "dim")
    return 1 if failures else 0
