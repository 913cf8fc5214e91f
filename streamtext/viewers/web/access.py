"""Who may see the web page, and change a camera from it."""

import ipaddress
import logging
import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import click
from aiohttp import web
from aiohttp.typedefs import Handler

from streamtext import urls
from streamtext.errors import SettingsError
from streamtext.settings import WEB_HOST

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
TOKEN_VARIABLE = "STREAMTEXT_TOKEN"
TOKEN_FORM = re.compile(r"[A-Za-z0-9_-]{16,}")

log = logging.getLogger(__name__)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def kept_token() -> str:
    """It is made once and kept in a file, so that links still work after a restart."""
    path = Path(click.get_app_dir("streamtext")) / "token"
    token = secrets.token_urlsafe(18)
    try:
        if path.exists() and TOKEN_FORM.fullmatch(kept := path.read_text("latin-1").strip()):
            return kept
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.touch(0o600)
        path.write_text(token + "\n")
    except OSError as error:
        advice = f"set {TOKEN_VARIABLE} to keep the page's link"
        log.warning("%s: cannot keep the token: %s; %s", path, error.strerror, advice)
    return token


@dataclass(frozen=True)
class Access:
    host: str
    port: int
    token: str | None = field(repr=False)  # demanded wherever other machines can connect

    @classmethod
    def at(cls, address: str) -> Access:
        found = re.fullmatch(r"(?:\[?([^\[\]]*)\]?:)?(\d{1,5})", address)
        if not found or int(found[2]) > 65535:
            raise SettingsError(f"--web takes PORT or HOST:PORT, not {urls.shown(address)!r}")
        host = found[1] or WEB_HOST
        token = os.environ.get(TOKEN_VARIABLE)
        if token and not TOKEN_FORM.fullmatch(token):
            raise SettingsError(f"{TOKEN_VARIABLE} must be 16 or more letters, digits, - or _")
        return cls(host, int(found[2]), token or (None if is_loopback(host) else kept_token()))

    def refusal(self, request: web.Request) -> str | None:
        try:
            host = urlsplit(f"//{request.host}").hostname or ""
        except ValueError:
            host = ""
        # Without a token, another site could reach us by pointing its own name at 127.0.0.1.
        if not self.token and not is_loopback(host):
            return "unexpected Host header"
        if (origin := request.headers.get("Origin")) and origin.partition("://")[2] != request.host:
            return "unexpected Origin header"
        if not origin and request.method not in ("GET", "HEAD"):
            return "a change needs an Origin header"
        offered = request.query.get("token", "").encode(errors="replace")
        public = request.path.startswith("/static/")  # the page's own code, the same for all
        if self.token and not (public or secrets.compare_digest(offered, self.token.encode())):
            return "this page needs the token that streamtext printed"
        return None

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if refusal := self.refusal(request):
            raise web.HTTPForbidden(text=refusal)
        response = await handler(request)
        if not response.prepared:
            response.headers.update(HEADERS)
        return response
