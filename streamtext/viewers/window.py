"""A window on the running sources. It must be used from the main thread.

It is SDL's: OpenCV's own window hangs in a process that has loaded PyAV, and needs libGL.
"""

import logging
import math
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from streamtext.errors import OutputError
from streamtext.geometry import Array
from streamtext.outputs.files.file import save
from streamtext.outputs.files.video import fitted
from streamtext.outputs.pictures import encode
from streamtext.overlay.draw import Overlay, paste, tag
from streamtext.overlay.views import VIEWS
from streamtext.records import FrameResult
from streamtext.viewers.monitor import Channel, Monitor

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would go to standard output
import pygame

FIRST_SIZE = (1280, 720)
IDLE_REDRAW = 0.25  # seconds; the readout changes even when the pictures do not
KEYS = "space pause · s snapshot · f full screen · v view · q quit"
NO_DISPLAY = "--show needs a display, and there is none; --web shows the same in a browser"

log = logging.getLogger(__name__)


class _Painting(NamedTuple):
    result: FrameResult
    job: Future[Array]  # its inner view
    previous: Array | None  # shown until the job is done


class Window:
    def __init__(self, monitor: Monitor, inner_view: Callable[[str, FrameResult], Array]) -> None:
        self._monitor, self._inner_view = monitor, inner_view
        self._screen = _open_screen()
        self._overlays: dict[str, Overlay] = {}
        self._painter = ThreadPoolExecutor(1, "streamtext-view")  # inner views take a while
        self._painted: dict[str, _Painting] = {}
        self._showing: list[tuple[Channel, FrameResult | None]] = []
        self._pictures: list[tuple[Channel, Array]] = []
        self._view, self._seen = 0, -1
        self._paused = False
        self._redraw_at = 0.0
        self.closed = False

    def refresh(self) -> None:
        """Waits briefly for a new frame, shows it, and handles the keys."""
        seen, self._seen = self._seen, self._monitor.wait(self._seen, 0.03)
        view, events = self._view, pygame.event.get()
        for event in events:
            if event.type == pygame.QUIT:
                self.closed = True
            elif event.type == pygame.KEYDOWN:
                self._press(event.key)
        if not self._paused:
            self._showing = [(channel, channel.latest) for channel in self._monitor.channels]
            names = {channel.name for channel, _ in self._showing}  # not files that have gone
            self._overlays = {n: own for n, own in self._overlays.items() if n in names}
            self._painted = {n: own for n, own in self._painted.items() if n in names}
        before = [picture for _, picture in self._pictures]
        if view != self._view or self._view or (seen != self._seen and not self._paused):
            self._pictures = [(c, self._picture(result)) for c, result in self._showing if result]
        changed = [*map(id, before)] != [id(picture) for _, picture in self._pictures]
        if changed or events or time.monotonic() > self._redraw_at:
            self._present()
            self._redraw_at = time.monotonic() + IDLE_REDRAW

    def _press(self, key: int) -> None:
        if key in (pygame.K_q, pygame.K_ESCAPE):
            self.closed = True
        elif key == pygame.K_SPACE:
            self._paused = not self._paused
        elif key in (pygame.K_v, pygame.K_TAB):
            self._view, self._painted = (self._view + 1) % len(VIEWS), {}
            title = [*VIEWS.values()][self._view].title
            pygame.display.set_caption(f"streamtext · {title}    {KEYS}")
        elif key == pygame.K_f:
            full = pygame.display.is_fullscreen()
            mode = (FIRST_SIZE, pygame.RESIZABLE) if full else ((0, 0), pygame.FULLSCREEN)
            self._screen = pygame.display.set_mode(*mode)
        elif key == pygame.K_s:
            self._snapshot()

    def _picture(self, result: FrameResult) -> Array:
        if not self._view:
            overlay = self._overlays.setdefault(result.source, Overlay())
            return overlay.draw(result.image, result.words)
        painting, latest = self._painted.get(result.source), None
        if painting:
            finished = painting.job.done()
            latest = painting.job.result() if finished else painting.previous
        if painting is None or (finished and painting.result is not result):
            job = self._painter.submit(self._inner_view, [*VIEWS][self._view], result)
            self._painted[result.source] = _Painting(result, job, latest)
        return result.image if latest is None else latest

    def _snapshot(self) -> None:
        for number, (_, picture) in enumerate(self._pictures, 1):
            path = Path(f"streamtext-{datetime.now():%Y%m%d-%H%M%S-%f}-{number}.png")
            try:
                save(path, encode(picture, ".png"), force=False)
                log.warning("saved %s", path)
            except OutputError as error:
                log.warning("%s", error)

    def _present(self) -> None:
        width, height = self._screen.get_size()
        columns = math.ceil(math.sqrt(len(self._pictures))) or 1
        rows = math.ceil(len(self._pictures) / columns) or 1
        size = max(width // columns, 1), max(height // rows, 1)
        self._screen.fill(0)
        for i, (channel, picture) in enumerate(self._pictures):
            tile = np.array(fitted(picture, *size))
            state = "paused" if self._paused else channel.shown_state
            readout = tag(f"{channel.name} · {state} · {channel.health}", 13, (235, 235, 235))
            paste(tile, readout, 6, size[1] - len(readout) - 6)
            surface = pygame.image.frombuffer(
                cv2.cvtColor(tile, cv2.COLOR_BGR2BGRA).data, size, "BGRA"
            )
            surface.set_alpha(None)
            self._screen.blit(surface, (i % columns * size[0], i // columns * size[1]))
        pygame.display.flip()

    def close(self) -> None:
        self._painter.shutdown(cancel_futures=True)
        pygame.display.quit()


def _open_screen() -> pygame.Surface:
    if sys.platform == "linux" and not (os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}):
        raise OutputError(NO_DISPLAY)
    try:
        pygame.display.init()
        if pygame.display.get_driver() in ("offscreen", "dummy"):  # SDL's last resorts
            raise OutputError(NO_DISPLAY)
        pygame.display.set_caption(f"streamtext    {KEYS}")
        return pygame.display.set_mode(FIRST_SIZE, pygame.RESIZABLE)
    except pygame.error:
        raise OutputError(NO_DISPLAY) from None
