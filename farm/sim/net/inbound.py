"""What ACE does with a client's packets: parsing, keys and order.

See docs/internals/protocol/transport.md.
"""

from collections.abc import Iterator
from itertools import islice
from math import ceil
from struct import Struct

from farm.transport.checksum import MASK
from farm.transport.fragments import MAX_FRAGMENT_DATA, Fragment, Reassembler
from farm.transport.isaac import key_stream
from farm.transport.packet import FIRST_SEQUENCE, HEADER_SIZE, Flag, Packet, Parsed, parse_packet
from farm.wire.buffer import MalformedError

MAX_DATAGRAM = 1024
KEY_WINDOW = 257
MAX_NAK_ENTRIES = 115
SHORTEST_MESSAGE = 4
# ACE holds any amount. Here, what does not fit is dropped.
MAX_HELD_PACKETS = 1024
MAX_HELD_FRAGMENTS = 4096

_UNREAD_HEADERS = (
    Flag.LOGON_SERVER
    | Flag.REFERRAL
    | Flag.CONNECT_REQUEST
    | Flag.NET_ERROR
    | Flag.NET_ERROR_DISCONNECT
    | Flag.ECHO_RESPONSE
)
_HEADER_START = Struct("<III")


def parse(datagram: bytes) -> Parsed | None:
    """The packet as ACE reads it, or None if ACE drops it unread."""
    if not HEADER_SIZE <= len(datagram) <= MAX_DATAGRAM:
        return None
    sequence, flags, checksum = _HEADER_START.unpack_from(datagram)
    # ACE neither skips nor hashes these headers, as if their flags announced nothing. The checksum is
    # a sum, so taking a flag out of both leaves it exactly as right or wrong as ACE finds it.
    if unread := flags & _UNREAD_HEADERS:
        start = _HEADER_START.pack(sequence, flags - unread, checksum - unread & MASK)
        datagram = start + datagram[_HEADER_START.size :]
    try:
        parsed = parse_packet(datagram)
    except MalformedError:
        return None
    parsed.packet.flags = flags
    return parsed


class KeyWindow:
    """Accepts each key once, if it is among the 257 earliest that are unspent. Sequences play no part."""

    def __init__(self, seed: int) -> None:
        self._stream = key_stream(seed)
        self._skipped: set[int] = set()

    def spend(self, key: int) -> bool:
        if key in self._skipped:
            self._skipped.remove(key)
            return True
        while len(self._skipped) < KEY_WINDOW:
            drawn = next(self._stream)
            if drawn == key:
                return True
            self._skipped.add(drawn)
        return False


class PacketOrder:
    """Holds packets that are ahead of a gap."""

    def __init__(self) -> None:
        self.last = FIRST_SEQUENCE - 1
        """The last sequence that was handled in order."""
        self._held: dict[int, Packet] = {}

    def is_stale(self, packet: Packet) -> bool:
        if packet.flags == Flag.ACK and packet.sequence == self.last:
            return False
        return 0 < packet.sequence <= self.last

    def hold(self, packet: Packet) -> None:
        """Keep a packet for later. An ack-only one shadows the real packet whose number it borrows."""
        if len(self._held) < MAX_HELD_PACKETS:
            self._held.setdefault(packet.sequence, packet)

    def missing_before(self, sequence: int) -> tuple[int, ...]:
        missing = (number for number in range(self.last + 1, sequence) if number not in self._held)
        return tuple(islice(missing, MAX_NAK_ENTRIES))

    def release(self, packet: Packet) -> list[Packet]:
        """A packet that is in order, and the held ones that follow it."""
        released = []
        following: Packet | None = packet
        while following is not None:
            released.append(following)
            if following.sequence != 0 and following.flags != Flag.ACK:
                self.last = following.sequence
            following = self._held.pop(self.last + 1, None)
        return released


class MessageOrder:
    """Gives out messages 1, 2, 3 and so on. One that never comes stalls the rest for good."""

    def __init__(self) -> None:
        self._next = 1
        self._reassembler = Reassembler()
        self._complete: dict[int, bytes] = {}
        self._complete_fragments = 0

    def release(self, packet: Packet) -> Iterator[bytes]:
        """The messages that this packet's fragments bring in order."""
        for fragment in packet.fragments:
            self._add(fragment)
        while (message := self._complete.pop(self._next, None)) is not None:
            self._next += 1
            self._complete_fragments -= _fragments_in(message)
            yield message

    def _add(self, fragment: Fragment) -> None:
        if fragment.sequence < self._next or fragment.sequence in self._complete:
            return
        full = self._reassembler.held + self._complete_fragments >= MAX_HELD_FRAGMENTS
        if full and (fragment.sequence, fragment.parts) != (self._next, 1):
            return
        try:
            message = fragment.data if fragment.parts == 1 else self._reassembler.add(fragment)
        except MalformedError:
            return
        if message is not None and len(message) >= SHORTEST_MESSAGE:
            self._complete[fragment.sequence] = message
            self._complete_fragments += _fragments_in(message)


def _fragments_in(message: bytes) -> int:
    return ceil(len(message) / MAX_FRAGMENT_DATA)
