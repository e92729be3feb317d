"""Capture files made to order, written without the code that reads them."""

import io
import struct
from ipaddress import IPv4Address
from itertools import islice
from typing import NamedTuple

from farm.tools.capture.decoder import BadPacket, CapturedMessage, Decoder, Summary
from farm.transport.fragments import split
from farm.transport.isaac import key_stream
from farm.transport.packet import ConnectRequest, Headers, Packet
from farm.wire.buffer import Direction
from tests import captures

CLIENT_HOST, SERVER_HOST = "192.0.2.1", "192.0.2.2"
ETHERNET = 1
ETHERNET_HEADER = bytes(12) + b"\x08\x00"


def ip_packet(source, destination, payload, *, protocol=17, made_up=False):
    udp = struct.pack(">HHHH", source[1], destination[1], 8 + len(payload), 0) + payload
    hosts = IPv4Address(source[0]).packed + IPv4Address(destination[0]).packed
    return struct.pack(">BxH5xB2x", 0x45, 0 if made_up else 20 + len(udp), protocol) + hosts + udp


def frame(datagram, link_header=ETHERNET_HEADER, *, client_host=CLIENT_HOST, made_up=False):
    """The time and bytes of a `captures.Datagram`."""
    ends = [(client_host, datagram.client_port), (SERVER_HOST, datagram.server_port)]
    if datagram.direction is Direction.TO_CLIENT:
        ends.reverse()
    return datagram.time, link_header + ip_packet(*ends, datagram.payload, made_up=made_up)


def pcap(frames, link_type=ETHERNET, *, order="<", nanoseconds=False):
    magic, ticks = (0xA1B23C4D, 10**9) if nanoseconds else (0xA1B2C3D4, 10**6)
    return struct.pack(order + "IHH8xII", magic, 2, 4, 65535, link_type) + b"".join(
        struct.pack(order + "IIII", int(time), round(time % 1 * ticks), len(data), len(data)) + data
        for time, data in frames
    )


def pcap_of(datagrams):
    return pcap(map(frame, datagrams))


def block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    return struct.pack(order + "II", kind, len(body) + 12) + body + struct.pack(order + "I", len(body) + 12)


def section(order="<"):
    return block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1), order)


def interface(link_type=ETHERNET, options=b"", order="<"):
    return block(1, struct.pack(order + "H2xI", link_type, 0) + options, order)


def packet_block(ticks, data, interface_id=0, order="<"):
    header = struct.pack(order + "5I", interface_id, *divmod(ticks, 1 << 32), len(data), len(data))
    return block(6, header + data, order)


def pcapng(frames, order="<"):
    blocks = (packet_block(round(time * 10**6), data, order=order) for time, data in frames)
    return section(order) + interface(order=order) + b"".join(blocks)


def datagram(direction, payload, time=0.0):
    return captures.Datagram(0, time, Direction(direction), 50000, 9000, payload)


def handshake(seed=1):
    """A login whose two key streams both start from `seed`."""
    request = ConnectRequest(server_time=0, cookie=seed, client_id=0, server_seed=seed, client_seed=seed)
    return [
        datagram("c2s", Packet(headers=Headers(login=b"attempt %d" % seed)).encode()),
        datagram("s2c", Packet(headers=Headers(connect_request=request)).encode()),
    ]


def numbered(direction, sequence, *fragments, seed=1, key_index=None):
    key = next(islice(key_stream(seed), sequence - 2 if key_index is None else key_index, None))
    return datagram(direction, Packet(sequence=sequence, fragments=fragments).encode(key))


def session_with(direction, message):
    """A pcap file with one message."""
    packets = [numbered(direction, 2 + part.part, part) for part in split(message, 1, 9)]
    return pcap_of(handshake() + packets)


class Decoded(NamedTuple):
    messages: list[CapturedMessage]
    bad: list[tuple[int, str]]
    summary: Summary

    @property
    def data(self):
        return [message.data for message in self.messages]


def decoded(content, port=None):
    decoder = Decoder(io.BytesIO(content), port)
    items = list(decoder.read())
    return Decoded(
        [item for item in items if isinstance(item, CapturedMessage)],
        [(item.place.frame, item.reason) for item in items if isinstance(item, BadPacket)],
        decoder.summary,
    )
