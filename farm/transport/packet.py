"""One datagram: a header, optional headers and fragments. See docs/internals/protocol/transport.md."""

from dataclasses import dataclass, field
from struct import Struct, error
from typing import Annotated, Final, NamedTuple

from farm.transport.checksum import MASK, hash32
from farm.transport.fragments import FRAGMENT_HEADER_SIZE, MAX_FRAGMENT_DATA, Fragment
from farm.wire.buffer import Direction, MalformedError, Reader, Writer
from farm.wire.codecs import F32, F64, U16, U32, U64, Rest
from farm.wire.layout import When
from farm.wire.message import GAME_EVENT
from farm.wire.record import Record

HEADER_SIZE = 20
MAX_BODY_SIZE = FRAGMENT_HEADER_SIZE + MAX_FRAGMENT_DATA
FIRST_SEQUENCE = 2

_HEADER = Struct("<IIIHHHH")
_FRAGMENT_HEADER = Struct("<IIHHHH")
CHECKSUM_PLACEHOLDER = 0xBADD70DD
# A named tuple's own constructor is written in Python, and takes three times as long.
_new = tuple.__new__


class Flag:
    """The header's flags. Plain integers, since they are tested for every packet."""

    RETRANSMISSION: Final = 0x00000001
    ENCRYPTED: Final = 0x00000002
    FRAGMENTS: Final = 0x00000004
    SERVER_SWITCH: Final = 0x00000100
    LOGON_SERVER: Final = 0x00000200
    REFERRAL: Final = 0x00000800
    NAK: Final = 0x00001000
    REJECT: Final = 0x00002000
    ACK: Final = 0x00004000
    DISCONNECT: Final = 0x00008000
    LOGIN_REQUEST: Final = 0x00010000
    WORLD_LOGIN: Final = 0x00020000
    CONNECT_REQUEST: Final = 0x00040000
    CONNECT_RESPONSE: Final = 0x00080000
    NET_ERROR: Final = 0x00100000
    NET_ERROR_DISCONNECT: Final = 0x00200000
    COMMAND: Final = 0x00400000
    TIME_SYNC: Final = 0x01000000
    ECHO_REQUEST: Final = 0x02000000
    ECHO_RESPONSE: Final = 0x04000000
    FLOW: Final = 0x08000000


_BODILESS = Flag.RETRANSMISSION | Flag.ENCRYPTED | Flag.FRAGMENTS | Flag.DISCONNECT
_FLAGS = Struct("<I")
_ONLY_MESSAGES = Flag.ENCRYPTED | Flag.FRAGMENTS
_ONLY_MESSAGES_BYTES, _GAME_EVENT_BYTES = _FLAGS.pack(_ONLY_MESSAGES), _FLAGS.pack(GAME_EVENT)
_WHOLE_MESSAGE = Struct("<IIHHH")


class ConnectRequest(Record):
    """The server's answer to a login. It does not mean that the password is right."""

    server_time: F64
    cookie: U64
    client_id: U32
    server_seed: U32
    client_seed: U32
    padding: U32 = 0


class Headers(Record):
    """The optional headers, in ascending order of their flags. `flags` itself is in the main header."""

    flags: U32 = 0
    server_switch: Annotated[tuple[U32, U32] | None, When("flags", Flag.SERVER_SWITCH)] = None
    logon_server: Annotated[tuple[U64, U64] | None, When("flags", Flag.LOGON_SERVER)] = None
    referral: Annotated[tuple[U64, U64, U64, U64] | None, When("flags", Flag.REFERRAL)] = None
    nak: Annotated[tuple[U32, ...] | None, When("flags", Flag.NAK)] = None
    reject: Annotated[tuple[U32, ...] | None, When("flags", Flag.REJECT)] = None
    ack: Annotated[U32 | None, When("flags", Flag.ACK)] = None
    login: Annotated[Rest | None, When("flags", Flag.LOGIN_REQUEST)] = field(default=None, repr=False)
    world_login: Annotated[U64 | None, When("flags", Flag.WORLD_LOGIN)] = None
    connect_request: Annotated[ConnectRequest | None, When("flags", Flag.CONNECT_REQUEST)] = None
    cookie: Annotated[U64 | None, When("flags", Flag.CONNECT_RESPONSE)] = None
    net_error: Annotated[tuple[U32, U32] | None, When("flags", Flag.NET_ERROR)] = None
    fatal_error: Annotated[tuple[U32, U32] | None, When("flags", Flag.NET_ERROR_DISCONNECT)] = None
    command: Annotated[tuple[U32, U32] | None, When("flags", Flag.COMMAND)] = None
    time_sync: Annotated[F64 | None, When("flags", Flag.TIME_SYNC)] = None
    echo_request: Annotated[F32 | None, When("flags", Flag.ECHO_REQUEST)] = None
    echo_response: Annotated[tuple[F32, F32] | None, When("flags", Flag.ECHO_RESPONSE)] = None
    flow: Annotated[tuple[U32, U16] | None, When("flags", Flag.FLOW)] = None


NO_HEADERS = Headers()


@dataclass(slots=True)
class Packet:
    """A packet. When encoding, the flags for its headers, fragments and key are added to `flags`."""

    sequence: int = 0
    flags: int = 0
    id: int = 0
    time: int = 0
    iteration: int = 0
    headers: Headers = NO_HEADERS
    fragments: tuple[Fragment, ...] = ()

    def encode(self, key: int | None = None) -> bytes:
        """The datagram. With a key from the sender's stream, its checksum is encrypted."""
        flags = (
            self.flags | (Flag.FRAGMENTS if self.fragments else 0) | (0 if key is None else Flag.ENCRYPTED)
        )
        body, body_hash = b"", 0
        if self.headers is not NO_HEADERS:
            announced, body = _encode_headers(self.headers)
            flags, body_hash = flags | announced, hash32(body)
        for each in self.fragments:
            part = _FRAGMENT_HEADER.pack(each.sequence, each.id, each.parts, each.size, each.part, each.queue)
            part += each.data
            body, body_hash = body + part, body_hash + hash32(part)
        sequence, rest = self.sequence, (self.id, self.time, len(body), self.iteration)
        checksum = _header_hash(sequence, flags, *rest) + (body_hash & MASK ^ (key or 0)) & MASK
        return _HEADER.pack(sequence, flags, checksum, *rest) + body


def _encode_headers(headers: Headers) -> tuple[int, bytes]:
    writer = Writer(Direction.TO_SERVER)
    headers.write(writer)
    return _FLAGS.unpack_from(writer.data)[0], bytes(writer.data[_FLAGS.size :])


def _header_hash(sequence: int, flags: int, packet_id: int, time: int, size: int, iteration: int) -> int:  # noqa: PLR0913, PLR0917
    """`hash32` of the header, with a placeholder for the checksum, worked out from its fields."""
    return sequence + flags + CHECKSUM_PLACEHOLDER + packet_id + size + (HEADER_SIZE + time + iteration << 16)


def ack_datagram(client_id: int, acked: int) -> bytes:
    """A client's ack, which is most of what an idle session sends.

    Its own number is 0: under a borrowed one, ACE could hold the ack in a missing packet's place.
    """
    size = _FLAGS.size
    checksum = _header_hash(0, Flag.ACK, client_id, 0, size, 0) + (size << 16) + acked & MASK
    return _HEADER.pack(0, Flag.ACK, checksum, client_id, 0, size, 0) + _FLAGS.pack(acked)


class Parsed(NamedTuple):
    """A packet whose checksum is still to be judged."""

    packet: Packet
    key: int
    """The key that would make the checksum right. A sound cleartext packet gives 0."""


def parse_packet(datagram: bytes) -> Parsed:
    """Take a datagram apart, ignoring any bytes beyond its stated size. Raises `MalformedError`."""
    if len(datagram) < HEADER_SIZE:
        raise MalformedError("shorter than a packet header")
    sequence, flags, checksum, packet_id, time, size, iteration = _HEADER.unpack_from(datagram)
    body = datagram[HEADER_SIZE : HEADER_SIZE + size]
    if len(body) < size:
        raise MalformedError(f"{size} bytes announced, {len(body)} present")

    headers, offset, body_hash = NO_HEADERS, 0, 0
    if flags == Flag.ACK and size == _FLAGS.size:
        # Most of an idle session's packets.
        (ack,) = _FLAGS.unpack(body)
        headers, offset, body_hash = Headers.of(flags=flags, ack=ack), size, (size << 16) + ack
    elif flags & ~_BODILESS:
        reader = Reader(_FLAGS.pack(flags) + body, Direction.TO_SERVER)
        headers = Headers.read(reader)
        offset = reader.offset - _FLAGS.size
        body_hash = hash32(body[:offset])

    fragments: tuple[Fragment, ...] = ()
    while flags & Flag.FRAGMENTS and offset < size:
        if (start := offset + FRAGMENT_HEADER_SIZE) > size:
            raise MalformedError("a fragment header is cut short")
        number, fragment_id, parts, length, part, queue = _FRAGMENT_HEADER.unpack_from(body, offset)
        end = offset + length
        if not start <= end <= size or length > MAX_BODY_SIZE:
            raise MalformedError(f"a fragment claims {length} bytes")
        fragments += (_new(Fragment, (number, part, parts, queue, body[start:end], fragment_id)),)
        body_hash += hash32(body[offset:end])
        offset = end

    header_hash = _header_hash(sequence, flags, packet_id, time, size, iteration)
    packet = Packet(sequence, flags, packet_id, time, iteration, headers, fragments)
    return _new(Parsed, (packet, (checksum - header_hash ^ body_hash) & MASK))


def parse_plain(datagram: bytes, first_message: int) -> tuple[int, int, list[bytes]] | None:
    """The number, key and messages of the usual packet, in half the time that `parse_packet` takes.

    That is one with only whole messages, numbered on from `first_message`. Any other gives None.
    """
    offset, size = HEADER_SIZE, len(datagram)
    messages: list[bytes] = []
    try:
        sequence, flags, total, packet_id, time, body_size, iteration = _HEADER.unpack_from(datagram)
        if flags != _ONLY_MESSAGES or offset + body_size != size:
            return None
        body_hash = 0
        while offset < size:
            number, _, parts, length, part = _WHOLE_MESSAGE.unpack_from(datagram, offset)
            start, end = offset + FRAGMENT_HEADER_SIZE, offset + length
            whole = number == first_message and parts == 1 and not part
            if not (whole and start <= end <= size and length <= MAX_BODY_SIZE):
                return None
            messages.append(datagram[start:end])
            body_hash += hash32(datagram[offset:end])
            offset, first_message = end, first_message + 1
    except error:
        return None
    total -= _header_hash(sequence, flags, packet_id, time, body_size, iteration)
    return sequence, (total ^ body_hash) & MASK, messages


def can_wait(datagram: bytes) -> bool:
    """Whether it has only messages, and no game event among them: none that is addressed to the character.

    It judges by a glance, and so takes some packets for more pressing than they are.
    """
    return datagram[4:8] == _ONLY_MESSAGES_BYTES and _GAME_EVENT_BYTES not in datagram
