"""Against a real Mosquitto, on loopback."""

import getpass
import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import replace

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from streamtext.errors import SettingsError
from streamtext.outputs.network import mqtt
from streamtext.outputs.targets import Target
from streamtext.records import Field
from tests import servers
from tests.outputs.scripted import line, routed
from tests.support import result, wait_until, word

MOSQUITTO = shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto")
STATE = "home/meter/field/volts"

pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is missing; .ci/run installs it")


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(mqtt, "RECONNECT_DELAYS", (0.05, 0.05))
    monkeypatch.setattr(mqtt, "POLICY", replace(mqtt.POLICY, max_delay=0.05))


@contextmanager
def broker(folder, port, *settings):
    lines = f"user {getpass.getuser()}", f"listener {port} 127.0.0.1", *settings
    (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    command = [MOSQUITTO, "-c", folder / "mosquitto.conf"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: servers.is_listening(port))
            yield
        finally:
            process.kill()


@contextmanager
def subscriber(port):
    """Yields the latest payload of each topic, from when the subscription stands."""
    latest, ready = {}, []
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: latest.update({message.topic: message.payload})
    client.on_subscribe = lambda *_: ready.append(True)
    client.connect("127.0.0.1", port)
    client.subscribe("#")
    client.loop_start()
    try:
        wait_until(lambda: ready)
        yield latest
    finally:
        client.disconnect()
        client.loop_stop()


def volts(value):
    field = Field("volts", "number", value and str(value), value, 0.9, word("").quad, "V")
    return replace(result(0, source="meter"), fields=frozendict(volts=field))


def test_a_field_is_retained_and_becomes_a_sensor_in_home_assistant(tmp_path):
    port = servers.free_port()
    with broker(tmp_path, port, "allow_anonymous true"):
        with subscriber(port) as live, routed(f"mqtt://127.0.0.1:{port}/home") as route:
            route.write(replace(volts(None), announced=(line("EXIT"),)))
            route.write(volts(-1.52))
            wait_until(lambda: b"-1.52" in live.get(STATE, b""))
            assert live["home/status"] == b"online"
            assert json.loads(live["home/meter/line"])["text"] == "EXIT"
        with subscriber(port) as kept:
            wait_until(lambda: len(kept) == 3)
    assert json.loads(kept.pop(STATE))["value"] == -1.52 and kept.pop("home/status") == b"offline"
    ((topic, payload),) = kept.items()
    config = json.loads(payload)
    assert re.fullmatch(r"homeassistant/sensor/[a-zA-Z0-9_-]+/config", topic)
    assert (config["state_topic"], config["availability_topic"]) == (STATE, "home/status")
    assert (config["unit_of_measurement"], config["state_class"]) == ("V", "measurement")
    assert config["unique_id"] and config["device"]["identifiers"]


def test_a_broker_that_is_late_or_restarts_gets_the_current_state(tmp_path, caplog):
    port = servers.free_port()
    with routed(f"mqtt://127.0.0.1:{port}/home") as route:
        route.write(volts(1.5))
        wait_until(lambda: "refused" in caplog.text)
        for _ in range(2):
            with broker(tmp_path, port, "allow_anonymous true"), subscriber(port) as latest:
                wait_until(lambda latest=latest: len(latest) == 3)
                assert json.loads(latest[STATE])["value"] == 1.5
        route._router.abort()


@pytest.mark.parametrize(
    ("password", "trusted", "cause"),
    [
        ("p@ssMARK", True, None),
        ("MARK", True, "Not authorized"),
        ("p@ssMARK", False, "not trusted"),
    ],
)
def test_the_login_and_the_certificate_are_checked_and_no_secret_is_shown(
    tmp_path, monkeypatch, caplog, password, trusted, cause
):
    port, certificates, logins = (
        servers.free_port(),
        servers.Certificates(tmp_path),
        tmp_path / "pw",
    )
    subprocess.run(["mosquitto_passwd", "-c", "-b", logins, "me", "p@ssMARK"], check=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))
    if cause:
        monkeypatch.setattr(mqtt, "POLICY", replace(mqtt.POLICY, close_timeout=0))
    offered = certificates.signed if trusted else certificates.own
    secure = f"certfile {offered}", f"keyfile {offered.with_suffix('.key')}"
    with (
        broker(tmp_path, port, f"password_file {logins}", *secure),
        routed(f"mqtts://me:{password}@127.0.0.1:{port}/home") as route,
    ):
        route.write(volts(1.5))
        wait_until(lambda: not cause or cause in caplog.text)
    assert ("not confirmed" in caplog.text) == bool(cause) and "MARK" not in caplog.text


@pytest.mark.parametrize("topic", ["a/+", "a/#"])
def test_a_wildcard_is_refused_before_the_run(topic):
    with pytest.raises(SettingsError, match="cannot hold"):
        Target(f"mqtt://127.0.0.1/{topic}")
