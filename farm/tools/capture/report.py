"""Shows a captured message as a JSON object or as a line for people, with passwords left out."""

import json
import zlib
from typing import Any

from pydantic_core import to_jsonable_python

from farm.model.passwords import PASSWORD_COMMAND, without_password
from farm.tools.capture.decoder import CapturedMessage
from farm.wire.buffer import Direction, MalformedError
from farm.wire.message import Header, read_body, read_header

Report = dict[str, Any]

_OPCODE_SIZE = 4
_ARROWS = {Direction.TO_SERVER: "->", Direction.TO_CLIENT: "<-"}
_MOST_ITEMS = 12
_LONGEST_TEXT = 400
_TOO_BULKY_FOR_A_LINE = {"model", "movement", "stamps", "ui_layout"}
# fmt: off
_SHOWN_IN_HEX = {
    "guid", "leader", "members", "departed", "recipient", "target", "victim", "killer", "caster", "item",
    "pack", "container", "wielder", "monarch", "parent", "cell", "flags", "vector_flags", "more_flags",
    "state", "behaviour", "word1", "word2", "option", "channel", "error", "icon",
}
# fmt: on


def report(message: CapturedMessage) -> Report:
    """What `farm decode --json` prints. Nothing in it helps to find a password."""
    place, data = message.place, message.data
    result: Report = {
        "frame": place.frame,
        "time": place.time,
        "dir": place.direction.value,
        "client_host": place.client.host,
        "client_port": place.client.port,
        "frag_seq": message.sequence,
        "queue": message.queue,
        "length": len(data),
        "crc32": zlib.crc32(data),
        **_content(data, place.direction),
    }
    if may_hold_password(data):
        result |= {"length": None, "crc32": None, "fields": redact(result["fields"]), "redacted": True}
        if "error" in result:
            result["error"] = "the message is malformed"
    return result


def _content(data: bytes, direction: Direction) -> Report:
    opcode = int.from_bytes(data[:_OPCODE_SIZE], "little") if len(data) >= _OPCODE_SIZE else None
    content: Report = {"opcode": opcode, "name": None, "fields": None}
    try:
        header = read_header(data, direction)
        name = header.message_type.__name__ if header.message_type else None
        content = {"opcode": opcode, **_envelope(header), "name": name, "fields": None}
        body = read_body(data, header)
    except MalformedError as error:
        return content | {"error": str(error)}
    content["fields"] = to_jsonable_python(body, bytes_mode="hex", inf_nan_mode="null")
    return content | {"partial": True} if body and body.partial else content


def _envelope(header: Header) -> Report:
    if header.code is None:
        return {}
    if header.direction is Direction.TO_SERVER:
        return {"action": header.code, "action_seq": header.sequence}
    return {"event": header.code, "event_seq": header.sequence, "recipient": header.recipient}


def as_line(report: Report) -> str:
    """The frame, the time of day in UTC, the client's port, an arrow away from it or to it, the message."""
    parts = [
        f"{report['frame']:>6} {_time_of_day(report['time'])} {report['client_port']:>5}",
        _ARROWS[report["dir"]],
        report["name"] or _unnamed(report),
        *_pairs(report["fields"] or {}, hex_keys=False),
    ]
    if report["fields"] is None and report["length"] is not None:
        parts.append(f"({report['length']} bytes)")
    parts += [f"({mark})" for mark in ("partial", "redacted") if mark in report]
    if "error" in report:
        parts.append(f"(error: {report['error']})")
    return " ".join(parts)


def _time_of_day(time: float) -> str:
    minutes, milliseconds = divmod(round(time * 1000), 60_000)
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _unnamed(report: Report) -> str:
    kind = next((kind for kind in ("event", "action", "opcode") if report.get(kind) is not None), None)
    return f"unknown {kind} 0x{report[kind]:04X}" if kind else "unreadable"


def _pairs(values: Report, *, hex_keys: bool) -> list[str]:
    return [
        f"{_key(key, in_hex=hex_keys)}={_show(value, in_hex=key in _SHOWN_IN_HEX)}"
        for key, value in values.items()
        if value is not None and key not in _TOO_BULKY_FOR_A_LINE
    ]


def _key(key: str, *, in_hex: bool) -> str:
    if key.isascii() and key.isdigit():
        return _show(int(key), in_hex=True) if in_hex else key
    return key if key.isidentifier() else _show(key, in_hex=False)


def _show(value: object, *, in_hex: bool) -> str:
    match value:
        case dict() if len(value) > _MOST_ITEMS and not any(key.isidentifier() for key in value):
            shown = f"{{{len(value)} entries}}"
        case dict():
            shown = "{" + " ".join(_pairs(value, hex_keys=in_hex)) + "}"
        case list() if len(value) > _MOST_ITEMS:
            shown = f"[{len(value)} items]"
        case list():
            shown = "[" + " ".join(_show(item, in_hex=in_hex) for item in value) + "]"
        case str() if len(value) > _LONGEST_TEXT:
            shown = _show(value[:_LONGEST_TEXT], in_hex=False) + "..."
        case float():
            shown = f"{value:g}"
        case int() if in_hex:
            shown = f"0x{value:X}"
        case _:
            shown = json.dumps(value, ensure_ascii=False)
    return shown


def may_hold_password(message: bytes) -> bool:
    """Tell whether the message names a command that takes a password, anywhere in it.

    ACE accepts the name behind spaces, `@`, `/` and `sudo`; a mistyped one is spoken aloud or comes back in
    "Unknown command"; and a message may be malformed.
    """
    # Without its zero bytes, UTF-16 reads as plain text too.
    return PASSWORD_COMMAND.search(message.replace(b"\0", b"").decode("latin-1")) is not None


def redact(value: Any) -> Any:  # noqa: ANN401
    """The same JSON value, with nothing left but text up to such a command's name.

    The other values go too: some give the text's length, and a wrong length spills the text into them.
    """
    if isinstance(value, dict):
        return {redact(key) or key: redact(item) for key, item in value.items()}
    if isinstance(value, str) and PASSWORD_COMMAND.search(value):
        return without_password(value)
    return None
