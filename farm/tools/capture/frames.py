"""Reads the frames of a pcap or pcapng file, and the UDP datagram in each.

dpkt supplies the layouts. Its own readers are not used: they pass over a file that is cut short, and
they give every frame of a pcapng file the link type and clock of the first interface.
"""

import struct
from collections.abc import Callable, Iterator
from socket import inet_ntoa
from typing import Any, NamedTuple

from dpkt import UnpackError, ip, pcap, pcapng, udp

from farm.config.limits import INTERFACE_BYTES, Tally

_MAGIC_SIZE = 4
_MAX_RECORD_SIZE = 1 << 24
_LINK_TYPE_MASK = 0xFFFF
_NANOSECOND_MAGICS = {pcap.TCPDUMP_MAGIC_NANO, pcap.PMUDPCT_MAGIC_NANO}
_MICROSECONDS, _NANOSECONDS = 10**6, 10**9

_SECTION_MAGIC = pcapng.PCAPNG_BT_SHB.to_bytes(_MAGIC_SIZE)
_BYTE_ORDERS = {struct.pack(order + "I", pcapng.BYTE_ORDER_MAGIC): order for order in "<>"}
_SMALLEST_BLOCK = 12
_POWER_OF_TWO = 0x80
_INTERFACE_LAYOUTS = {"<": pcapng.InterfaceDescriptionBlockLE, ">": pcapng.InterfaceDescriptionBlock}
# The interface, the time's two halves and the captured size. dpkt would parse every option after the frame.
_PACKET_LAYOUTS = {pcapng.PCAPNG_BT_EPB: "8x4I4x", pcapng.PCAPNG_BT_PB: "8xH2x3I4x"}
_PACKET_HEADER_SIZE = 28


class NotACaptureError(Exception):
    """The file does not begin as a capture does."""


class DamagedCaptureError(Exception):
    """The file cannot be read beyond some frame."""


class Frame(NamedTuple):
    """One captured frame. `time` is Unix time, or 0 where the file gives none."""

    time: float
    link_type: int
    data: bytes


Read = Callable[[int], bytes]
"""Gives the next so many bytes, or fewer at the end."""


def read_frames(read: Read) -> Iterator[Frame]:
    """Every frame. Raises `NotACaptureError`, `DamagedCaptureError` or `LimitError`."""
    magic = read(_MAGIC_SIZE)
    if magic == _SECTION_MAGIC:
        return _pcapng_frames(read)
    if int.from_bytes(magic) in pcap.MAGIC_TO_PKT_HDR:
        return _pcap_frames(read, magic)
    raise NotACaptureError("not a pcap or pcapng file" if magic else "the file is empty")


def _read(read: Read, size: int, *, may_end: bool = False) -> bytes:
    if not 0 <= size <= _MAX_RECORD_SIZE:
        raise DamagedCaptureError("the file is damaged")
    data = read(size)
    if len(data) < size and (data or not may_end):
        raise DamagedCaptureError("the file is cut short")
    return data


def _pcap_frames(read: Read, start: bytes) -> Iterator[Frame]:
    magic = int.from_bytes(start)
    record_header = pcap.MAGIC_TO_PKT_HDR[magic]
    file_header = pcap.LEFileHdr if record_header in {pcap.LEPktHdr, pcap.LEPktModHdr} else pcap.FileHdr
    link_type = (
        file_header(start + _read(read, file_header.__hdr_len__ - len(start))).linktype & _LINK_TYPE_MASK
    )
    ticks_per_second = _NANOSECONDS if magic in _NANOSECOND_MAGICS else _MICROSECONDS
    while data := _read(read, record_header.__hdr_len__, may_end=True):
        record = record_header(data)
        yield Frame(record.tv_sec + record.tv_usec / ticks_per_second, link_type, _read(read, record.caplen))


class _Interface(NamedTuple):
    link_type: int
    ticks_per_second: int
    epoch: int


def _pcapng_frames(read: Read) -> Iterator[Frame]:
    described = Tally(INTERFACE_BYTES)
    interfaces: list[_Interface] = []
    try:
        for order, kind, data in _blocks(read):
            if kind == pcapng.PCAPNG_BT_SHB:
                interfaces = []
            elif kind == pcapng.PCAPNG_BT_IDB:
                described.add(len(data))
                interfaces.append(_interface(_INTERFACE_LAYOUTS[order](data), order))
            elif kind == pcapng.PCAPNG_BT_SPB:
                (size,) = struct.unpack_from(order + "8xI", data)
                yield Frame(0.0, interfaces[0].link_type, data[_SMALLEST_BLOCK:-4][:size])
            elif kind in _PACKET_LAYOUTS:
                interface, high, low, size = struct.unpack_from(order + _PACKET_LAYOUTS[kind], data)
                link_type, ticks_per_second, epoch = interfaces[interface]
                time = epoch + (high << 32 | low) / ticks_per_second
                yield Frame(time, link_type, data[_PACKET_HEADER_SIZE:-4][:size])
    except (UnpackError, struct.error, LookupError, UnicodeDecodeError):
        raise DamagedCaptureError("the file is damaged") from None


def _blocks(read: Read) -> Iterator[tuple[str, int, bytes]]:
    """Each block's byte order, type and bytes. The first block's type has been read."""
    order = "<"
    start = _SECTION_MAGIC + _read(read, _SMALLEST_BLOCK - _MAGIC_SIZE)
    while start:
        if start.startswith(_SECTION_MAGIC):
            order = _BYTE_ORDERS[start[-_MAGIC_SIZE:]]
        kind, size = struct.unpack_from(order + "II", start)
        data = start + _read(read, size - _SMALLEST_BLOCK)
        if kind in _PACKET_LAYOUTS and data[-4:] != data[4:8]:  # a block repeats its size at its end
            raise DamagedCaptureError("the file is damaged")
        yield order, kind, data
        start = _read(read, _SMALLEST_BLOCK, may_end=True)


def _interface(block: Any, order: str) -> _Interface:  # noqa: ANN401
    ticks_per_second, epoch = _MICROSECONDS, 0
    for option in block.opts:
        if option.code == pcapng.PCAPNG_OPT_IF_TSRESOL:
            binary, exponent = divmod(option.data[0], _POWER_OF_TWO)
            ticks_per_second = (2 if binary else 10) ** exponent
        elif option.code == pcapng.PCAPNG_OPT_IF_TSOFFSET:
            (epoch,) = struct.unpack(order + "q", option.data)
    return _Interface(block.linktype, ticks_per_second, epoch)


_IP_VERSION = 4
_IP_PROTOCOL_OFFSET = 9
_IPV4_ETHER_TYPE = b"\x08\x00"
_VLAN_ETHER_TYPES = {b"\x81\x00", b"\x88\xa8"}
_VLAN_TAG_SIZE = 4


class _Link(NamedTuple):
    header_size: int
    ether_type_offset: int | None = None


LINKS = {
    pcap.DLT_EN10MB: _Link(14, 12),
    pcap.DLT_LINUX_SLL: _Link(16, 14),
    pcap.DLT_LINUX_SLL2: _Link(20, 0),
    pcap.DLT_NULL: _Link(4),
    pcap.DLT_IPV4: _Link(0),
    # By number, since dpkt's names for these depend on the system that it runs on.
    108: _Link(4),  # OpenBSD's loopback
    **dict.fromkeys((12, 14, 101), _Link(0)),  # raw IP
}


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
    """Give the UDP datagram in a frame, or None if it holds anything else.

    ACE speaks IPv4 only, in datagrams too small for IP to fragment.
    """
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
    if frame.link_type not in LINKS:
        return b""
    start, offset = LINKS[frame.link_type]
    if offset is None:
        return frame.data[start:]
    ether_type = frame.data[offset : offset + 2]
    while ether_type in _VLAN_ETHER_TYPES:
        start += _VLAN_TAG_SIZE
        ether_type = frame.data[start - 2 : start]
    return frame.data[start:] if ether_type == _IPV4_ETHER_TYPE else b""
