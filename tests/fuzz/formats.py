"""Targets that only decode: packets, messages and capture files."""

import io
import json
import struct

from farm.config.limits import LimitError
from farm.tools.capture.decoder import CapturedMessage, Decoder
from farm.tools.capture.frames import NotACaptureError
from farm.tools.capture.report import as_line, report
from farm.transport.packet import parse_packet
from farm.wire.buffer import Direction, MalformedError
from farm.wire.message import GameAction, GameEvent, decode, known_messages
from tests import captures
from tests.farm.tools.capture import files
from tests.fuzz.targets import Target, refusing

_FRAMES_PER_SEED = 14


def sample_messages(direction):
    """Each known type with a body of zeros, and the recorded ones, one of each type and rough length."""
    samples = {}
    for kind in known_messages():
        envelope = 8 * issubclass(kind, GameEvent) + 4 * issubclass(kind, GameAction)
        head = struct.pack(f"<I{envelope}x", kind.envelope) if envelope else b""
        if kind.direction is direction:
            samples[kind] = head + struct.pack("<I96x", kind.code)
    for name in captures.NAMES:
        for each in captures.messages(name):
            if each.direction is direction:
                samples.setdefault((each.line["name"], len(each.data) // 16), each.data)
    return list(samples.values())


@refusing(MalformedError)
def _packet(data):
    packet, _ = parse_packet(data)
    assert sum(fragment.size for fragment in packet.fragments) <= len(data)


def _packet_seeds():
    payloads = (each.payload for name in captures.NAMES for each in captures.datagrams(name))
    return {(payload[4:8], len(payload) // 64): payload for payload in payloads}.values()


def _message(data):
    read = refusing(MalformedError)
    outcomes = [read(lambda data, way=direction: decode(data, way))(data) for direction in Direction]
    return all(outcomes)


@refusing(NotACaptureError, LimitError)
def _capture(data):
    for item in Decoder(io.BytesIO(data), 9000).read():
        if isinstance(item, CapturedMessage):
            json.dumps(report(item), allow_nan=False)
            as_line(report(item)).encode()


def _capture_seeds():
    for number, name in enumerate(captures.NAMES):
        frames = [files.frame(each) for each in captures.datagrams(name)[:_FRAMES_PER_SEED]]
        order = "<>"[number % 2]
        yield files.pcap(frames, order=order)
        yield files.pcapng(frames, order)
    resolution = struct.pack("<HHB3xHHqI", 9, 1, 9, 14, 8, 1000, 0)
    yield files.section() + files.interface(options=resolution) + files.packet_block(1, frames[0][1])


PACKETS = Target(_packet, _packet_seeds)
MESSAGES = Target(_message, lambda: [each for way in Direction for each in sample_messages(way)])
CAPTURES = Target(_capture, _capture_seeds)
