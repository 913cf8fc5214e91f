"""Posts each new word, as JSON."""

import base64
import http.client
import logging
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from streamtext import urls
from streamtext.outputs.files.jsonl import json_line, word_record
from streamtext.outputs.network.sender import Refused, Sender
from streamtext.outputs.output import Output
from streamtext.outputs.pictures import data_url, word_crop
from streamtext.outputs.sightings import Sightings
from streamtext.outputs.wording import utc
from streamtext.records import FrameResult

TIMEOUT = 10.0  # seconds
BACKLOG = 2000  # words

log = logging.getLogger(__name__)


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would turn the post into a GET, and could carry the login elsewhere."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Webhook(Output):
    def __init__(self, url: str) -> None:
        parts = urlsplit(urls.encoded(url))
        login, _, host = parts.netloc.rpartition("@")
        self._url = parts._replace(netloc=host).geturl()
        self._headers = {"Content-Type": "application/json", "User-Agent": "streamtext"}
        if login:
            self._headers["Authorization"] = (
                "Basic " + base64.b64encode(unquote(login).encode()).decode()
            )
        self._name = urls.origin(url)
        self._opener = build_opener(_NoRedirects)
        self._sightings = Sightings()
        self._sender = Sender(self._name, self._post, BACKLOG)

    def write(self, result: FrameResult) -> None:
        for word in self._sightings.new_words(result):
            record = {
                "type": "word",
                "source": result.source,
                "frame": result.frame,
                "time": round(result.time, 6),
            }
            record |= {"clock": utc(result.clock)} if result.clock else {}
            record |= word_record(word) | {"line_text": result.lines[word.line]}
            self._sender.offer(
                json_line(record | {"crop": data_url(word_crop(result.image, word))})
            )

    def _post(self, body: bytes) -> None:
        try:
            self._opener.open(Request(self._url, body, self._headers), timeout=TIMEOUT).close()
        except HTTPError as error:
            error.close()
            passing = error.code in (408, 429) or error.code >= 500
            raise (OSError if passing else Refused)(f"it answered {error.code}") from None
        except URLError as error:
            raise OSError(getattr(error.reason, "strerror", None) or error.reason) from None
        except http.client.InvalidURL, ValueError:
            raise Refused("the URL is not valid") from None
        except OSError, http.client.HTTPException:
            # The post went out and may have been acted on, so sending it again could repeat it.
            raise Refused("it did not answer") from None

    def close(self) -> None:
        if lost := self._sender.close(patience=TIMEOUT):
            log.warning("%s: %d words were not confirmed as delivered", self._name, lost)
