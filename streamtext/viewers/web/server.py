"""Serves the live page, in a thread of its own."""

import asyncio
import secrets
import socket
import threading
from pathlib import Path

from aiohttp import web

from streamtext.errors import OutputError, StreamtextError
from streamtext.outputs.files.report import PAGES
from streamtext.overlay.lettering import BUNDLED
from streamtext.viewers.web.access import Access
from streamtext.viewers.web.visit import Run, Visit

STATIC = Path(__file__).with_name("static")
FILES = {
    "/": STATIC / "live.html",
    "/overlay": STATIC / "obs.html",
    "/field": STATIC / "obs.html",
    "/static/style.css": PAGES / "style.css",
    "/static/shared.js": PAGES / "shared.js",
    "/static/font.ttf": Path(BUNDLED),
    **{f"/static/{path.name}": path for path in STATIC.iterdir() if path.suffix != ".html"},
}
TYPES = {".js": "text/javascript", ".css": "text/css"}  # Windows' registry may say otherwise
ENDED = "This source has ended. Keep this setup and start it again to read it with these boxes."
READ_AHEAD = "A file is read a few seconds ahead, so its lines follow late. --realtime avoids that."
CLOSE_TIMEOUT = 1.5  # seconds that browsers get to ask for the last state


async def _send_file(request: web.Request) -> web.FileResponse:
    path = FILES[request.path]
    kind = TYPES.get(path.suffix)
    return web.FileResponse(path, headers={"Content-Type": kind} if kind else None)


class WebServer:
    def __init__(self, address: str, run: Run) -> None:
        self._access, self._run = Access.at(address), run
        self._run_id = secrets.token_hex(4)  # by which a page tells a restart from a lost link
        self._visits: set[asyncio.Task[None]] = set()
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
        app.add_routes(web.get(path, _send_file) for path in FILES)
        app.add_routes([web.get("/live", self._talk), web.post("/boxes", self._change_boxes)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await asyncio.to_thread(self._closing.wait)
        if self._visits:
            await asyncio.wait(self._visits, timeout=CLOSE_TIMEOUT)
        await runner.cleanup()

    async def _talk(self, request: web.Request) -> web.WebSocketResponse:
        link = web.WebSocketResponse(compress=False, heartbeat=20, max_msg_size=2**16)
        await link.prepare(request)
        visit = Visit(self._run, self._run_id, self._closing.is_set)
        self._visits.add(task := asyncio.create_task(visit.talk(link)))
        task.add_done_callback(self._visits.discard)
        await task
        return link

    async def _change_boxes(self, request: web.Request) -> web.Response:
        try:
            given = await request.json()
            name, boxes = given["camera"], given["boxes"]
        except ValueError, TypeError, LookupError:
            raise web.HTTPBadRequest(text="this takes JSON with a camera and its boxes") from None
        channel = next((c for c in self._run.monitor.channels if c.name == name), None)
        if not (channel and (latest := channel.latest)):
            raise web.HTTPNotFound(text="no camera of that name has a picture")
        try:
            self._run.setup.change(name, boxes, (latest.width, latest.height))
        except StreamtextError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        return web.Response(text=ENDED if channel.ended else "" if latest.clock else READ_AHEAD)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
