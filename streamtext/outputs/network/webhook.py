"""Posts each new line or word, and each change of a field, as JSON."""

import base64
import http.client
import ssl
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.error import HTTPError, URLError
from urllib.parse import unquote_to_bytes, urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

from streamtext import tls, urls
from streamtext.outputs.files.jsonl import json_line
from streamtext.outputs.network.events import Events
from streamtext.outputs.network.sender import Failed, Policy, Refused, Sender, Unavailable
from streamtext.outputs.output import Ending, Output
from streamtext.records import FrameResult, SourceInfo

TIMEOUT = 10.0  # seconds
POLICY = Policy("post", backlog=2000, max_delay=15.0, close_timeout=TIMEOUT)


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would turn the post into a GET, and could carry the login elsewhere."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _seconds_to_wait(retry_after: str) -> float:
    """From a Retry-After header, which holds seconds or a date. 0 if it holds neither."""
    with suppress(ValueError, TypeError, OverflowError):
        if retry_after.strip().isdecimal():
            return float(retry_after)
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0)
    return 0.0


def _failure(answer: HTTPError) -> Exception:
    cause, wait = f"it answered {answer.code}", answer.headers.get("Retry-After", "")
    if answer.code == 429 or (answer.code == 503 and wait):
        return Unavailable(cause, _seconds_to_wait(wait))
    return Failed(cause) if answer.code == 408 or answer.code >= 500 else Refused(cause)


class Webhook(Output):
    def __init__(self, url: str, by: str) -> None:
        parts = urlsplit(urls.encoded(url))
        login, _, host = parts.netloc.rpartition("@")
        self._url = parts._replace(netloc=host).geturl()
        self._headers = {"Content-Type": "application/json", "User-Agent": "streamtext"}
        if login:
            user, _, password = login.partition(":")  # the colon is sent even without a password
            credentials = base64.b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
            self._headers["Authorization"] = f"Basic {credentials}"
        trust = tls.context() if parts.scheme == "https" else None
        self._opener = build_opener(_NoRedirects, HTTPSHandler(context=trust))
        self._events = Events(by, crops=True)
        self._sender = Sender(urls.origin(url), self._post, POLICY)

    def write(self, result: FrameResult) -> None:
        for event in self._events.of_frame(result):
            self._sender.offer(json_line(event))

    def end(self, source: SourceInfo, ending: Ending) -> None:
        for event in self._events.of_ending(source, ending):
            self._sender.offer(json_line(event))

    def _post(self, body: bytes) -> None:
        try:
            self._opener.open(Request(self._url, body, self._headers), timeout=TIMEOUT).close()
        except HTTPError as error:
            error.close()
            raise _failure(error) from None
        except URLError as error:
            if isinstance(error.reason, ssl.SSLError):
                raise Unavailable(tls.describe(error.reason)) from None
            raise Unavailable(getattr(error.reason, "strerror", None) or error.reason) from None
        except http.client.InvalidURL, ValueError:
            raise Refused("the URL is not valid") from None
        except OSError, http.client.HTTPException:
            # The post went out and may have been acted on, so sending it again could repeat it.
            raise Refused("it did not answer") from None

    def close(self) -> None:
        self._sender.close()

    def abort(self) -> None:
        self._sender.abort()
