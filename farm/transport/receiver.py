"""The server's half of the stream: checking keys, noticing gaps, and putting messages in order."""

from collections.abc import Iterable
from itertools import islice

from farm.transport.fragments import Fragment, Reassembler
from farm.transport.isaac import key_stream
from farm.transport.packet import FIRST_SEQUENCE

MAX_AHEAD = 4096
"""A packet further ahead of the last contiguous one is not believed."""
MAX_HELD_BYTES = 8 << 20
"""For messages that wait for their other fragments, or for an earlier message."""
MAX_NAK_ENTRIES = 114

# What Python needs beside the data, so that empty fragments count too.
_BYTES_PER_FRAGMENT = 300
_BYTES_PER_MESSAGE = 400


class Receiver:
    """Tracks which numbered packets have arrived. Their order does not matter; that of messages does."""

    def __init__(self, seed: int) -> None:
        self.contiguous = FIRST_SEQUENCE - 1
        """Everything up to here has arrived. Acking more would make ACE discard a missing packet."""
        self._latest = self.contiguous
        self._beyond_gap: set[int] = set()
        self._keys = key_stream(seed)
        self._keys_drawn = 0
        self._key_pool: list[int] = []

    @property
    def has_gap(self) -> bool:
        return self._latest > self.contiguous

    def missing(self) -> tuple[int, ...]:
        """The earliest numbers that were sent and have not arrived, as many as fit in a NAK."""
        numbers = range(self.contiguous + 1, self._latest + 1)
        return tuple(islice(filter(self.lacks, numbers), MAX_NAK_ENTRIES))

    def lacks(self, sequence: int) -> bool:
        return sequence > self.contiguous and sequence not in self._beyond_gap

    def plausible(self, sequence: int) -> bool:
        return sequence <= self.contiguous + MAX_AHEAD

    def any_missing(self, sequences: Iterable[int]) -> bool:
        return any(sequence <= self._latest and self.lacks(sequence) for sequence in sequences)

    def take_next(self, sequence: int, key: int) -> bool:
        """The usual case, quickly: nothing is missing, and this is the next packet under the next key."""
        if not sequence - 1 == self.contiguous == self._latest or self._key_pool:
            return False
        self._keys_drawn += 1
        if (drawn := next(self._keys)) != key:
            self._key_pool.append(drawn)
            return False
        self.contiguous = self._latest = sequence
        return True

    def spend_key(self, sequence: int, key: int) -> bool:
        """Whether `key` is one that the server can have used by this packet.

        There is no fixed offset: a RejectRetransmit takes a number and no key. The pool never needs
        more keys than there are numbers up to this one that may be missing, so it holds `MAX_AHEAD` at most.
        """
        while self._keys_drawn < sequence - 1 and len(self._key_pool) < sequence - self.contiguous:
            self._key_pool.append(next(self._keys))
            self._keys_drawn += 1
        if key not in self._key_pool:
            return False
        self._key_pool.remove(key)
        return True

    def note_sent(self, sequence: int) -> None:
        """The server has sent everything up to this number."""
        if self._latest < sequence and self.plausible(sequence):
            self._latest = sequence

    def note_received(self, sequence: int) -> None:
        self.note_sent(sequence)
        self._beyond_gap.add(sequence)
        while self.contiguous + 1 in self._beyond_gap:
            self.contiguous += 1
            self._beyond_gap.remove(self.contiguous)


class MessageOrder:
    """Delivers whole messages by their number. Even without loss, ACE completes them out of order."""

    def __init__(self) -> None:
        self.next = 0
        """The number of the next message."""
        self._reassembler = Reassembler()
        self._complete: dict[int, bytes] = {}
        self._cost: dict[int, int] = {}
        self.held_bytes = 0

    @property
    def overflowing(self) -> bool:
        return self.held_bytes > MAX_HELD_BYTES

    def take_next(self, messages: list[bytes]) -> list[bytes]:
        """The usual case, quickly: nothing is held, and these are whole and numbered on from `next`."""
        self.next += len(messages)
        return messages

    def add(self, fragment: Fragment) -> list[bytes]:
        """The messages that this fragment makes deliverable. Raises `MalformedError`."""
        sequence = fragment.sequence
        if sequence == self.next and fragment.parts == 1 and not fragment.part and not self.held_bytes:
            return self.take_next([fragment.data])
        if sequence < self.next or sequence in self._complete or self.overflowing:
            return []
        held = self._reassembler.held
        message = self._reassembler.add(fragment)
        if message is None and self._reassembler.held == held:  # a repeat
            return []
        cost = (
            len(fragment.data) + _BYTES_PER_FRAGMENT + (0 if sequence in self._cost else _BYTES_PER_MESSAGE)
        )
        self._cost[sequence] = self._cost.get(sequence, 0) + cost
        self.held_bytes += cost
        if message is not None:
            self._complete[sequence] = message
        delivered = []
        while self.next in self._complete:
            delivered.append(self._complete.pop(self.next))
            self.held_bytes -= self._cost.pop(self.next)
            self.next += 1
        return delivered
