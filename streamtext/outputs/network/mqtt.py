"""Publishes lines and fields to an MQTT broker."""

import re
import ssl
import sys
import threading
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

lazy from paho.mqtt import client as paho
lazy from paho.mqtt.enums import CallbackAPIVersion

from streamtext import tls, urls
from streamtext.errors import SettingsError
from streamtext.outputs.files.jsonl import json_line
from streamtext.outputs.network.events import Event, Events
from streamtext.outputs.network.home_assistant import discovery
from streamtext.outputs.network.sender import Policy, Refused, Sender, Unavailable
from streamtext.outputs.output import Ending, Output
from streamtext.records import FrameResult, SourceInfo

PORTS = {"mqtt": 1883, "mqtts": 8883}
DEFAULT_TOPIC = "streamtext"
TIMEOUT = 5.0  # seconds
KEEP_ALIVE = 20  # seconds; after one and a half of these the broker announces that we are gone
RECONNECT_DELAYS = (1, 8)  # seconds; it doubles from the one to the other
POLICY = Policy("message", backlog=2000, max_delay=1.0, close_timeout=TIMEOUT)


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool


def topic_of(url: str) -> str:
    topic = unquote(urlsplit(urls.encoded(url), allow_fragments=False).path).strip("/")
    if re.search(r"[+#]", topic) or not topic.isprintable():
        raise SettingsError(f"{urls.origin(url)}: a topic to publish to cannot hold + or #")
    return topic or DEFAULT_TOPIC


class Mqtt(Output):
    """The client's thread keeps the connection up, and the sender's thread publishes."""

    def __init__(self, url: str, by: str) -> None:
        self._topic, self._events = topic_of(url), Events(by, crops=False)
        self._status = f"{self._topic}/status"
        self._retained: dict[str, Message] = {}  # the latest of each topic
        self._lock = threading.Lock()  # keeps them in step with the sender's queue
        self._answered = threading.Event()  # the first attempt to connect has an outcome
        self._fault: str | None = None  # why the connection was last down
        self._client = self._make_client(url)
        self._sender = Sender(urls.origin(url), self._publish, POLICY, self._disconnect)
        self._client.loop_start()

    def _make_client(self, url: str) -> paho.Client:
        parts = urlsplit(urls.encoded(url))
        client = paho.Client(CallbackAPIVersion.VERSION2)
        if parts.username:
            client.username_pw_set(
                unquote(parts.username), parts.password and unquote(parts.password)
            )
        if parts.scheme == "mqtts":
            client.tls_set_context(tls.context())
        client.will_set(self._status, "offline", qos=1, retain=True)
        client.reconnect_delay_set(*RECONNECT_DELAYS)
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.connect_async(parts.hostname or "", parts.port or PORTS[parts.scheme], KEEP_ALIVE)
        return client

    def _on_connect(
        self, client: paho.Client, _: object, __: object, reason: Any, *___: object
    ) -> None:
        if reason.is_failure:
            self._fault = f"it refused the connection ({reason})"
        else:
            client.publish(self._status, "online", qos=1, retain=True)
            with self._lock:  # a restarted broker has forgotten them, or a full queue dropped them
                for message in self._retained.values() if self._fault else ():
                    self._sender.offer(message)
            self._fault = None
        self._answered.set()

    def _on_connect_fail(self, *_: object) -> None:
        error = sys.exception()  # the client calls this as it handles the error
        described = tls.describe(error) if isinstance(error, ssl.SSLError) else None
        self._fault = described or getattr(error, "strerror", None) or "it did not answer"
        self._answered.set()

    def _on_disconnect(self, *_: object) -> None:
        self._fault = self._fault or "the connection was lost"
        self._answered.set()

    def _source_topic(self, source: str) -> str:
        name = re.sub(r"[^\w-]+", "-", source.rpartition("://")[2]).strip("-")
        return f"{self._topic}/{name or 'source'}"

    def write(self, result: FrameResult) -> None:
        for event in self._events.of_frame(result):
            if event["type"] != "field":
                self._offer_line(event)
                continue
            base = self._source_topic(result.source)
            topic, field = f"{base}/field/{event['name']}", result.fields[event["name"]]
            if topic not in self._retained:
                self._offer(
                    *discovery(field, result.source, base, topic, self._status), retain=True
                )
            self._offer(topic, event, retain=True)

    def end(self, source: SourceInfo, ending: Ending) -> None:
        for event in self._events.of_ending(source, ending):
            self._offer_line(event)

    def _offer_line(self, event: Event) -> None:
        self._offer(f"{self._source_topic(event['source'])}/{event['type']}", event, retain=False)

    def _offer(self, topic: str, record: Event, retain: bool) -> None:
        message = Message(topic, json_line(record).rstrip(), retain)
        with self._lock:
            if retain:
                self._retained[topic] = message
            self._sender.offer(message)

    def _publish(self, message: Message) -> None:
        self._answered.wait(TIMEOUT)
        if not self._client.is_connected():
            raise Unavailable(self._fault or "it did not answer")
        receipt = self._client.publish(message.topic, message.payload, qos=1, retain=message.retain)
        with suppress(RuntimeError):
            receipt.wait_for_publish(TIMEOUT)
            if receipt.is_published():
                return
        raise Refused("it did not answer")  # the client itself sends it again on reconnecting

    def _disconnect(self) -> None:
        self._answered.wait(TIMEOUT)
        with suppress(Unavailable, Refused):
            self._publish(Message(self._status, b"offline", retain=True))
        self._client.disconnect()
        self._client.loop_stop()

    def close(self) -> None:
        self._sender.close()

    def abort(self) -> None:
        self._sender.abort()
