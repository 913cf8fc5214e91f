"""Who may see the web page."""

import ipaddress
import re
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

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


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Access:
    host: str
    port: int
    token: str | None  # demanded wherever other machines can connect

    @classmethod
    def at(cls, address: str) -> Access:
        found = re.fullmatch(r"(?:\[?([^\[\]]*)\]?:)?(\d{1,5})", address)
        if not found or int(found[2]) > 65535:
            raise SettingsError(f"--web takes PORT or HOST:PORT, not {urls.shown(address)!r}")
        host = found[1] or WEB_HOST
        return cls(host, int(found[2]), None if is_loopback(host) else secrets.token_urlsafe(18))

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
