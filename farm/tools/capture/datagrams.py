"""The UDP datagram inside a frame. ACE speaks IPv4 only, in datagrams too small for IP to fragment."""

from socket import inet_ntoa
from typing import NamedTuple

from dpkt import UnpackError, ip, pcap, udp

from farm.tools.capture.frames import Frame

_IP_VERSION = 4
_IP_PROTOCOL_OFFSET = 9
_IPV4_ETHER_TYPE = b"\x08\x00"
_VLAN_ETHER_TYPES = {b"\x81\x00", b"\x88\xa8"}
_VLAN_TAG_SIZE = 4


class _Link(NamedTuple):
    header_size: int
    ether_type_offset: int | None = None


_LINKS = {
    pcap.DLT_EN10MB: _Link(14, 12),
    pcap.DLT_LINUX_SLL: _Link(16, 14),
    pcap.DLT_LINUX_SLL2: _Link(20, 0),
    pcap.DLT_NULL: _Link(4),
    pcap.DLT_IPV4: _Link(0),
    # By number, since dpkt's names for these depend on the system that it runs on.
    108: _Link(4),  # OpenBSD's loopback
    **dict.fromkeys((12, 14, 101), _Link(0)),  # raw IP
}

LINK_TYPES = frozenset(_LINKS)


class Endpoint(NamedTuple):
    """One end of a datagram."""

    host: str
    port: int


class Datagram(NamedTuple):
    """A UDP datagram. It is `cut` if the capture kept only its beginning."""

    source: Endpoint
    destination: Endpoint
    payload: bytes
    cut: bool


def datagram_in(frame: Frame) -> Datagram | None:
    """None for a frame that holds anything else."""
    data = _network_layer(frame)
    # Looked at first, so that dpkt never parses the other protocols of a busy network.
    if len(data) <= _IP_PROTOCOL_OFFSET:
        return None
    if data[0] >> 4 != _IP_VERSION or data[_IP_PROTOCOL_OFFSET] != ip.IP_PROTO_UDP:
        return None
    try:
        # dpkt takes a length of 0, which game-side loggers write, to mean the rest of the frame.
        packet = ip.IP(data)
    except UnpackError:
        return None
    inner = packet.data
    if not isinstance(inner, udp.UDP):
        return None
    return Datagram(
        Endpoint(inet_ntoa(packet.src), inner.sport),
        Endpoint(inet_ntoa(packet.dst), inner.dport),
        inner.data,
        cut=len(inner) < inner.ulen,
    )


def _network_layer(frame: Frame) -> bytes:
    if frame.link_type not in _LINKS:
        return b""
    start, offset = _LINKS[frame.link_type]
    if offset is None:
        return frame.data[start:]
    ether_type = frame.data[offset : offset + 2]
    while ether_type in _VLAN_ETHER_TYPES:
        start += _VLAN_TAG_SIZE
        ether_type = frame.data[start - 2 : start]
    return frame.data[start:] if ether_type == _IPV4_ETHER_TYPE else b""
