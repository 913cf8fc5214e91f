"""One browser's WebSocket. It asks for each frame, so a slow one just gets fewer."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from aiohttp import WSCloseCode, WSMsgType, web

from streamtext.overlay.placement import css
from streamtext.overlay.views import VIEWS
from streamtext.records import Field, FrameResult
from streamtext.viewers.monitor import Channel, Monitor
from streamtext.viewers.web.charts import MAX_POINTS, Charts
from streamtext.viewers.web.feed import MAX_GONE, Feed
from streamtext.viewers.web.pictures import FrameRequest, InnerView, Painter
from streamtext.viewers.web.setup import Setup

MAX_WAIT = 0.25  # seconds for a new frame, after which a browser gets the state alone
POLL = 0.005
HEARTBEAT = 1.0  # seconds between empty messages, by which a browser knows that the program runs
MIN_WIDTH, MAX_WIDTH, MAX_DENSITY = 100, 8000, 4


@dataclass(frozen=True)
class Run:
    """What the page shows."""

    monitor: Monitor
    feed: Feed
    charts: Charts
    setup: Setup
    inner_view: InnerView


def _parse_request(message: str) -> FrameRequest | None:
    try:
        given = json.loads(message)
        view = given["view"]
        widths = {n: min(max(int(w), MIN_WIDTH), MAX_WIDTH) for n, w in given["widths"].items()}
        density = min(max(round(given["density"]), 1), MAX_DENSITY)
        known = view is None or view in VIEWS
    except ValueError, TypeError, KeyError, AttributeError, OverflowError:
        return None
    return FrameRequest(view, bool(given.get("paused")), widths, density) if known else None


def _greeting(run_id: str) -> dict[str, Any]:
    views = [
        {
            "name": name,
            "title": title,
            "sentence": sentence,
            "key": {meaning: [*map(css, colours)] for meaning, colours in key.items()},
        }
        for name, (title, sentence, key) in VIEWS.items()
    ]
    return {"run": run_id, "views": views, "maxGone": MAX_GONE, "maxPoints": MAX_POINTS}


def _with_unit(field: Field) -> str | None:
    return f"{field.text} {field.unit}" if field.text and field.unit else field.text


def _camera(channel: Channel) -> dict[str, Any]:
    flowing, latest = channel.state == "live", channel.latest
    current = channel.shown_state in ("live", "playing", "ended")
    fields = [
        {"name": name, "kind": own.kind, "text": _with_unit(own) if current else None}
        for name, own in (latest.fields if latest else {}).items()
    ]
    return {
        "name": channel.name,
        "state": channel.shown_state,
        "health": channel.health if flowing else "",
        "problem": "" if flowing else channel.problem,
        "still": bool(channel.source and channel.source.still),
        "time": latest.time if latest else 0,
        "fields": fields,
    }


class Visit:
    def __init__(self, run: Run, run_id: str, is_closing: Callable[[], bool]) -> None:
        self._run, self._run_id, self._is_closing = run, run_id, is_closing
        self._painter = Painter(run.inner_view)
        self._feed_serial = self._chart_serial = 0
        self._setup_sent: object = None
        self._max_wait = 0.0  # the first answer, which names the cameras, waits for no frame

    async def talk(self, link: web.WebSocketResponse) -> None:
        """Each message is a `FrameRequest`, and is answered by an update and then its pictures."""
        heartbeat = asyncio.create_task(_heartbeat(link))
        try:
            with suppress(ConnectionError):
                await link.send_json({"greeting": _greeting(self._run_id)})
                async for message in link:
                    if not (
                        request := message.type == WSMsgType.TEXT and _parse_request(message.data)
                    ):
                        await link.close(code=WSCloseCode.UNSUPPORTED_DATA)
                        break
                    last = self._is_closing()
                    await self._answer(link, request)
                    if last:
                        await link.close()
        finally:
            heartbeat.cancel()

    async def _answer(self, link: web.WebSocketResponse, request: FrameRequest) -> None:
        due = await self._due(request)
        frames, pictures = await asyncio.to_thread(self._painter.paint, due, request)
        update: dict[str, Any] = {"frames": frames, "pictures": len(pictures)}
        if request.view:
            update["entries"], self._feed_serial = self._run.feed.since(self._feed_serial)
            update["points"], self._chart_serial = self._run.charts.since(self._chart_serial)
        update["cameras"] = [*map(_camera, self._run.monitor.channels)]
        names = [camera["name"] for camera in update["cameras"]]
        if request.view and self._setup_sent != (current := (self._run.setup.revision, names)):
            update["setup"], self._setup_sent = self._run.setup.describe(names), current
        await link.send_json(update)
        for picture in pictures:
            await link.send_bytes(picture)

    async def _due(self, request: FrameRequest) -> list[FrameResult]:
        deadline, self._max_wait = time.monotonic() + self._max_wait, MAX_WAIT
        while True:
            latest = (channel.latest for channel in self._run.monitor.channels)
            due = self._painter.due(filter(None, latest), request)
            if due or self._is_closing() or time.monotonic() > deadline:
                return due
            await asyncio.sleep(POLL)


async def _heartbeat(link: web.WebSocketResponse) -> None:
    with suppress(ConnectionError):
        while not link.closed:
            await link.send_str("")
            await asyncio.sleep(HEARTBEAT)
