"""What both ends of the event socket agree on. docs/reference/control.md describes it for other languages."""

import json
from collections.abc import Mapping
from typing import Any

ALL_EVENTS = b"event."
MARK = b"mark."
"""Whoever subscribes to a topic that begins with this is sent the counts, once, under that topic."""
MISSED = "missed"
"""The kind of the event that a subscriber makes up for those that it lost."""

SHOWN_TEXT = "shown_text"
"""The field that a live tell or its echo gains if it holds a password: the text, with that hidden."""

_END_OF_TOPIC = b" "

Counts = Mapping[str, int]
"""How many events of each kind the farm has had for its subscribers."""


def event_topic(kind: str) -> bytes:
    """The topic of one kind of event. ZeroMQ matches by prefix, so a topic includes its end."""
    return ALL_EVENTS + kind.encode() + _END_OF_TOPIC


def mark_topic(name: str) -> bytes:
    """The topic that asks for the counts. `name` must be one that no other subscriber uses."""
    return MARK + name.encode() + _END_OF_TOPIC


def is_mark(topic: bytes) -> bool:
    """Whether the topic is a mark's, complete with its end."""
    return topic.startswith(MARK) and topic.find(_END_OF_TOPIC) == len(topic) - 1


def for_display(event: dict[str, Any]) -> dict[str, Any]:
    """Return the event as it may be printed, with no password in a tell."""
    data = dict(event["data"])
    if SHOWN_TEXT in data:
        data["text"] = data.pop(SHOWN_TEXT)
    return event | {"data": data}


def encode_notice(topic: bytes, counts: Counts, event: Mapping[str, object] | None) -> bytes:
    """Encode an event or a mark as one frame. `counts` include the event."""
    # `default` is for the mappings that are not dicts.
    return topic + json.dumps({"counts": counts, "event": event}, default=dict).encode()


def decode_notice(frame: bytes) -> tuple[Counts, dict[str, Any] | None]:
    """The counts, and the event unless it is a mark."""
    notice = json.loads(frame.partition(_END_OF_TOPIC)[2])
    return notice["counts"], notice["event"]
