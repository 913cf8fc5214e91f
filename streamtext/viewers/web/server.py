"""Serves the live page. A browser asks for each frame, so a slow one just gets fewer."""

import asyncio
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
from aiohttp import WSMsgType, web

from streamtext.errors import OutputError
from streamtext.geometry import Array
from streamtext.outputs.files.report import PAGES
from streamtext.outputs.pictures import encode
from streamtext.overlay.lettering import BUNDLED
from streamtext.overlay.placement import Placer, font_size
from streamtext.overlay.views import VIEWS
from streamtext.records import FrameResult
from streamtext.viewers.monitor import Monitor
from streamtext.viewers.web.access import Access
from streamtext.viewers.web.feed import Feed

MAX_PICTURE_WIDTH = 1600
JPEG_QUALITY = 78
MAX_WAIT = 0.5  # seconds for a new frame, after which a browser gets the state alone
POLL = 0.005


def _shapes(result: FrameResult, placer: Placer) -> dict[str, Any]:
    """The overlay, laid out here and drawn by the browser."""
    labels = [
        {
            "text": label.text,
            "quad": label.outline.tolist(),
            "colour": "#{:02x}{:02x}{:02x}".format(*label.colour),
            "box": label.box,
            "size": label.spot and label.spot.size,
        }
        for label in placer.place(result.image, result.words)
    ]
    size = result.width, result.height
    return {"size": size, "stroke": font_size(*size) / 10, "labels": labels}


class WebServer:
    def __init__(
        self, address: str, monitor: Monitor, inner_view: Callable[[str, Array], Array]
    ) -> None:
        self._access, self._monitor, self._inner_view = Access.at(address), monitor, inner_view
        self.feed = Feed()
        host, port = self._access.host, self._access.port
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise OutputError(f"cannot listen on {host}:{port}: {cause}") from None
        self._closing = threading.Event()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="streamtext-web"
        )
        self._thread.start()

    @property
    def url(self) -> str:
        host, token = self._access.host, self._access.token
        host = socket.gethostname() if host in ("0.0.0.0", "::") else host
        place = f"[{host}]" if ":" in host else host
        return f"http://{place}:{self._socket.getsockname()[1]}/" + (
            f"?token={token}" if token else ""
        )

    async def _serve(self) -> None:
        app = web.Application(middlewares=[self._access.guard])
        files = {
            **dict.fromkeys(("/", "/overlay"), Path(__file__).with_name("live.html")),
            "/static/live.js": Path(__file__).with_name("live.js"),
            "/static/style.css": PAGES / "style.css",
            "/static/shared.js": PAGES / "shared.js",
            "/static/font.ttf": Path(BUNDLED),
        }

        async def send_file(request: web.Request) -> web.FileResponse:
            return web.FileResponse(files[request.path])

        app.add_routes(
            [*(web.get(path, send_file) for path in files), web.get("/live", self._talk)]
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await asyncio.to_thread(self._closing.wait)
        await runner.cleanup()

    async def _talk(self, request: web.Request) -> web.WebSocketResponse:
        """Each message names a view, and is answered by an update and then its pictures."""
        link = web.WebSocketResponse(compress=False, heartbeat=20, max_msg_size=1024)
        await link.prepare(request)
        sent: dict[str, tuple[int, str]] = {}
        placers: dict[str, Placer] = {}
        serial = 0
        with suppress(ConnectionError):
            async for message in link:
                if message.type != WSMsgType.TEXT:
                    break
                view = message.data
                fresh = await self._fresh(sent, view)
                placers = {c.name: placers.get(c.name) or Placer() for c in self._monitor.channels}
                sent = {name: sent[name] for name in sent.keys() & placers.keys()}
                frames, pictures = await asyncio.to_thread(self._render, fresh, view, placers)
                sent |= {result.source: (result.frame, view) for result in fresh}
                words = self.feed.since(serial) if view in VIEWS else []
                serial = words[-1]["serial"] if words else serial
                cameras = [
                    {"name": c.name, "state": c.state, "health": c.health}
                    for c in self._monitor.channels
                ]
                await link.send_json(
                    {
                        "cameras": cameras,
                        "frames": frames,
                        "words": words,
                        "pictures": len(pictures),
                    }
                )
                for picture in pictures:
                    await link.send_bytes(picture)
        return link

    async def _fresh(self, sent: dict[str, tuple[int, str]], view: str) -> list[FrameResult]:
        deadline = time.monotonic() + MAX_WAIT
        while True:
            latest = (channel.latest for channel in self._monitor.channels)
            fresh = [r for r in latest if r and sent.get(r.source) != (r.frame, view)]
            if fresh or time.monotonic() > deadline:
                return fresh
            await asyncio.sleep(POLL)

    def _render(
        self, results: list[FrameResult], view: str, placers: dict[str, Placer]
    ) -> tuple[list[dict[str, Any]], list[bytes]]:
        """Any view but the known ones gets the overlay without a picture."""
        frames, pictures = [], []
        for result in results:
            frames.append(
                {"name": result.source, **_shapes(result, placers.get(result.source, Placer()))}
            )
            if view in VIEWS:
                picture = result.image if view == "lines" else self._inner_view(view, result.image)
                if (scale := MAX_PICTURE_WIDTH / result.width) < 1:
                    picture = cv2.resize(
                        picture, (MAX_PICTURE_WIDTH, max(round(result.height * scale), 1))
                    )
                pictures.append(encode(picture, ".jpg", JPEG_QUALITY))
        return frames, pictures

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
