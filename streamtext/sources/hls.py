"""Fetches an HLS playlist and its segments for FFmpeg.

FFmpeg could do it alone, but it forgets which certificates to trust after the first request.
"""

import io
import re
import ssl
import urllib.request
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urljoin, urlsplit

import av

from streamtext import tls

# Without these, FFmpeg would try to reuse the last file's connection, which is not its own.
OPTIONS = {"http_persistent": "0", "http_multiple": "0"}
MAX_PLAYLIST = 32 * 2**20  # bytes
ENCRYPTED = "crypto+"  # FFmpeg's prefix for a segment under AES-128
FAILURES = (OSError, HTTPException, ValueError, av.FFmpegError)


def is_playlist(url: str) -> bool:
    return bool(re.match(r"(?i)https?://[^?#]*(\.m3u8?($|[?#])|=m3u8)", url))


def _without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _absolute(playlist: bytes, base: str) -> bytes:
    """With every link made absolute, since FFmpeg does not hear where a redirect has led."""
    link = r'(?m)^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]+'
    return re.sub(link, lambda found: urljoin(base, found[0]), playlist.decode()).encode()


class _Body:
    """A response as a file. An error ends it, and is noted by the fetcher."""

    def __init__(self, response: HTTPResponse, fetcher: Fetcher) -> None:
        self._response, self._fetcher = response, fetcher

    def read(self, size: int) -> bytes:
        try:
            data = self._response.read1(size)
            if not data and self._response.length:
                raise ConnectionError("a segment was cut off")
        except FAILURES as error:
            self._fetcher.note(error)
            return b""
        return data

    def close(self) -> None:
        self._response.close()


class Fetcher:
    """PyAV's `io_open`. It never raises, or PyAV would print tracebacks; see `failure`."""

    def __init__(
        self, url: str, context: ssl.SSLContext, tls_options: dict[str, str], timeout: float
    ) -> None:
        self.failure: str | None = None  # why the latest request that failed did so
        self._tls_options, self._timeout = tls_options, timeout
        logins, parts = urllib.request.HTTPPasswordMgrWithDefaultRealm(), urlsplit(url)
        if parts.username:  # it is sent to the playlist's own host only
            host = urljoin(_without_login(url), "/")
            logins.add_password(None, host, unquote(parts.username), unquote(parts.password or ""))
        self._opener = urllib.request.build_opener(
            urllib.request.HTTPSHandler(context=context),
            urllib.request.HTTPCookieProcessor(),
            urllib.request.HTTPDigestAuthHandler(logins),
            urllib.request.HTTPBasicAuthHandler(logins),
        )

    def __call__(self, url: str, flags: int, options: dict[str, str]) -> _Body | io.BytesIO:
        try:
            if re.match("(?i)https?://", url):
                return self._fetch(_without_login(url), options)
            if re.match(f"(?i)data:|{re.escape(ENCRYPTED)}https?://", url):
                return self._decode(url, options)
            self.failure = "the playlist links to something other than HTTP"
        except FAILURES as error:
            self.note(error)
        return io.BytesIO()

    def _fetch(self, url: str, options: dict[str, str]) -> _Body | io.BytesIO:
        headers = {"User-Agent": "streamtext"}
        if "end_offset" in options:
            headers["Range"] = f"bytes={options['offset']}-{int(options['end_offset']) - 1}"
        request = urllib.request.Request(url, headers=headers)
        response = self._opener.open(request, timeout=self._timeout)
        if response.url != url and response.peek().startswith(b"#EXTM3U"):
            with response:
                return io.BytesIO(_absolute(response.read(MAX_PLAYLIST), response.url))
        return _Body(response, self)

    def _decode(self, url: str, options: dict[str, str]) -> io.BytesIO:
        """FFmpeg decrypts a segment itself, and its `data` format hands over the bytes."""
        options = options | self._tls_options
        with av.open(url, "r", "data", options, timeout=self._timeout) as segment:
            return io.BytesIO(b"".join(map(bytes, segment.demux())))

    def note(self, error: BaseException) -> None:
        """Keeps the cause alone: an error's own text may quote the URL."""
        if isinstance(error, HTTPError):
            refused = error.code == HTTPStatus.UNAUTHORIZED
            answer = "the user name or password was refused" if refused else "the server refused"
            self.failure = f"{answer} ({error.code})"
            error.close()
        elif isinstance(error, URLError) and isinstance(error.reason, OSError):
            self.note(error.reason)
        elif isinstance(error, ssl.SSLError):
            self.failure = tls.describe(error)
        elif isinstance(error, TimeoutError):
            self.failure = "no answer in time"
        else:
            self.failure = getattr(error, "strerror", None) or "a request failed or was cut off"
