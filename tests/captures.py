"""The recordings and vectors in tests/data, as plain values.

docs/internals/protocol/observed.md describes them.
"""

import json
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import dpkt

from farm.transport.fragments import Reassembler
from farm.transport.packet import parse_packet
from farm.wire.buffer import Direction

DATA = Path(__file__).parent / "data"

_INDEX = json.loads((DATA / "captures" / "index.json").read_text(encoding="utf-8"))

NAMES = tuple(_INDEX)
"""Every capture, such as "08_fellowship". The functions below also take the number alone: 8."""
_BY_NUMBER = {int(name[:2]): name for name in _INDEX}


class Datagram(NamedTuple):
    frame: int
    time: float
    direction: Direction
    client_port: int
    server_port: int
    payload: bytes


class Recorded(NamedTuple):
    """A message: its line of the .jsonl file, and its bytes."""

    line: dict
    data: bytes

    @property
    def direction(self):
        return Direction(self.line["dir"])


def _name(capture):
    return _BY_NUMBER.get(capture, capture)


def _lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def pcap_path(capture):
    return DATA / "captures" / f"{_name(capture)}.pcap"


def index_entry(capture):
    """What the capture is about, its ports, its accounts and characters, and its steps."""
    return _INDEX[_name(capture)]


@cache
def datagrams(capture):
    """Every `Datagram`, in order. Frames count from 1."""
    server_ports = index_entry(capture)["server_ports"]
    found = []
    with pcap_path(capture).open("rb") as file:
        reader = dpkt.pcap.Reader(file)
        for frame, (time, data) in enumerate(reader, 1):
            ethernet = reader.datalink() == dpkt.pcap.DLT_EN10MB
            udp = (dpkt.ethernet.Ethernet(data).data if ethernet else dpkt.ip.IP(data)).data
            if udp.dport in server_ports:
                found.append(Datagram(frame, time, Direction.TO_SERVER, udp.sport, udp.dport, udp.data))
            else:
                found.append(Datagram(frame, time, Direction.TO_CLIENT, udp.dport, udp.sport, udp.data))
    return tuple(found)


@cache
def messages(capture):
    """Every `Recorded` message, in the order in which the capture completes them."""
    reassemblers, complete = {}, {}
    for datagram in datagrams(capture):
        stream = (datagram.client_port, datagram.direction)
        for fragment in parse_packet(datagram.payload).packet.fragments:
            if (data := reassemblers.setdefault(stream, Reassembler()).add(fragment)) is not None:
                complete[*stream, fragment.sequence, zlib.crc32(data)] = data
    return tuple(
        Recorded(line, complete[line["client_port"], line["dir"], line["frag_seq"], line["crc32"]])
        for line in _lines(pcap_path(capture).with_suffix(".jsonl"))
    )


def packet_lines(capture):
    """What each frame's packet holds. Empty for a capture that has no .packets.jsonl file."""
    path = pcap_path(capture).with_suffix(".packets.jsonl")
    return _lines(path) if path.exists() else []


def vectors(name):
    """The content of a file in tests/data/vectors, such as "hash32"."""
    return json.loads((DATA / "vectors" / f"{name}.json").read_text(encoding="utf-8"))
