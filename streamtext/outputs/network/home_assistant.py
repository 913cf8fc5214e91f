"""Home Assistant's MQTT discovery: https://www.home-assistant.io/integrations/mqtt/"""

import re
import zlib
from typing import Any

from streamtext.records import Field

PREFIX = "homeassistant"


def _identifier(topic: str) -> str:
    """Only characters that Home Assistant allows, and a hash so that it stays unique."""
    return f"{re.sub(r'[^a-zA-Z0-9_-]+', '_', topic)}_{zlib.crc32(topic.encode()):08x}"


def discovery(
    field: Field, source: str, source_topic: str, state_topic: str, status_topic: str
) -> tuple[str, dict[str, Any]]:
    """The topic and the message that declare a field as a sensor, and its source as the device."""
    identifier = _identifier(state_topic)
    config: dict[str, Any] = {
        "name": field.name,
        "unique_id": identifier,
        "state_topic": state_topic,
        "value_template": "{{ value_json.value }}",  # null gives "None", which means unknown
        "availability_topic": status_topic,
        "device": {"identifiers": [_identifier(source_topic)], "name": source},
        "origin": {"name": "streamtext"},
    }
    if field.kind == "number":
        config["state_class"] = "measurement"
    if field.kind == "time":
        config |= {"device_class": "duration", "unit_of_measurement": "s"}
    if field.unit:
        config["unit_of_measurement"] = field.unit
    return f"{PREFIX}/sensor/{identifier}/config", config
