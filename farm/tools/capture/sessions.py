"""Follows sessions as an onlooker: which one a packet belongs to, and whether its checksum is right."""

from collections import deque
from collections.abc import Iterable
from enum import Enum, auto
from typing import Any

from farm.config.limits import WAITING_FRAGMENTS, Tally
from farm.transport.fragments import MAX_FRAGMENT_DATA, Fragment, Reassembler
from farm.transport.isaac import key_stream
from farm.transport.packet import ConnectRequest, Flag, Packet, Parsed
from farm.wire.buffer import Direction, MalformedError

_SPARE_KEYS = 257
"""How far ACE lets a client's keys run ahead of its sequence numbers."""
_LONGEST_GAP = 1 << 16
"""Packets. It bounds the keys that are drawn for a corrupt sequence number."""
KEYS_FOR_GAPS = 4 * _LONGEST_GAP
"""What a whole capture may draw beyond `_KEYS_PER_TRY`, for gaps and for packets that prove wrong."""
_KEYS_PER_TRY = 2
REMEMBERED = 1_000_000
"""How many of the latest keys and message numbers are kept, to know a packet that comes late or again."""
MOST_PARTS = 4_096
"""Fragments in one message: some 1.8 MB."""
NEIGHBOURS = 8
"""How many sessions before and after the latest one a packet is tried against."""
_DUPLICATE_LOGIN_SECONDS = 2.0
"""The same LoginRequest within this time is the network's copy and not a new attempt."""


class Verdict(Enum):
    """What can be said of a checksum."""

    VERIFIED = auto()
    UNVERIFIABLE = auto()
    WRONG = auto()


class Budget:
    """Bounds what all sessions search for and keep, whatever the file claims and however long it is."""

    def __init__(self) -> None:
        self.keys_left = KEYS_FOR_GAPS
        self.fragments = Tally(WAITING_FRAGMENTS)
        self._remembered: deque[tuple[dict[int, Any], int]] = deque()

    def remember(self, table: dict[int, Any], key: int) -> None:
        """Put a key in one session's table, and forget the oldest of any session if there are too many."""
        table[key] = None
        self._remembered.append((table, key))
        if len(self._remembered) > REMEMBERED:
            table, key = self._remembered.popleft()
            table.pop(key, None)
            if not table:
                table.clear()  # only this gives a dict's memory back


class _Keys:
    """One direction's keys. Unlike a peer, an onlooker accepts a key again, for the same sequence."""

    def __init__(self, seed: int) -> None:
        self._stream = key_stream(seed)
        self._drawn = 0
        self._latest = 0
        self._sequence_by_key: dict[int, int | None] = {}

    def accept(self, key: int, sequence: int, budget: Budget) -> bool:
        furthest = min(sequence, self._latest + _LONGEST_GAP) + _SPARE_KEYS
        budget.keys_left += _KEYS_PER_TRY
        while self._sequence_by_key.get(key, -1) not in {None, sequence}:
            if self._drawn >= furthest or not budget.keys_left:
                return False
            # A key that the stream repeats becomes free again.
            budget.remember(self._sequence_by_key, next(self._stream))
            self._drawn += 1
            budget.keys_left -= 1
        self._sequence_by_key[key] = sequence
        self._latest = max(self._latest, sequence)
        return True


class Stream:
    """One direction of one session."""

    def __init__(self, seed: int | None) -> None:
        self.keys = None if seed is None else _Keys(seed)
        self.reassembler = Reassembler()
        self._complete: dict[int, None] = {}

    def add(self, fragment: Fragment, budget: Budget) -> bytes | None:
        """The message, the first time that it is complete. Raises `MalformedError` or `LimitError`."""
        if fragment.sequence in self._complete:
            return None
        if fragment.parts > MOST_PARTS or len(fragment.data) > MAX_FRAGMENT_DATA:
            raise MalformedError("the message is too long")
        held = self.reassembler.held
        message = self.reassembler.add(fragment)
        budget.fragments.add(self.reassembler.held - held)
        if message is not None:
            budget.remember(self._complete, fragment.sequence)
        return message


Session = dict[Direction, Stream]


def _session(request: ConnectRequest | None = None) -> Session:
    return {
        Direction.TO_CLIENT: Stream(request.server_seed if request else None),
        Direction.TO_SERVER: Stream(request.client_seed if request else None),
    }


def _unfinished(session: Session) -> int:
    return sum(stream.reassembler.unfinished for stream in session.values())


class Sessions:
    """The sessions that follow each other on one client port.

    They can overlap, and a packet can overtake its ConnectRequest, so an encrypted packet belongs to
    the session whose key it has. Any other belongs to the one that was last heard from.
    """

    def __init__(self, requests: Iterable[ConnectRequest], budget: Budget) -> None:
        self._places = {request: place for place, request in enumerate(dict.fromkeys(requests))}
        self._keyed = [_session(request) for request in self._places]
        self._place = 0
        self._budget = budget
        self._current = _session()
        self._unkeyed = self._current
        self._abandoned = 0
        self._last_login: tuple[int | None, float] = (None, 0.0)

    @property
    def unfinished(self) -> int:
        """Messages of which only some fragments have come."""
        return self._abandoned + sum(map(_unfinished, (self._unkeyed, *self._keyed)))

    def place(self, parsed: Parsed, direction: Direction, time: float) -> tuple[Verdict, Stream]:
        """Judge a packet's checksum, and find the stream that its fragments belong to."""
        packet, key = parsed
        if packet.flags & Flag.ENCRYPTED:
            verdict = self._find_key(key, packet.sequence, direction)
        elif key == 0:
            verdict = Verdict.VERIFIED
            self._follow_handshake(packet, time)
        else:
            verdict = Verdict.WRONG
        return verdict, self._current[direction]

    def _find_key(self, key: int, sequence: int, direction: Direction) -> Verdict:
        near = self._keyed[max(0, self._place - NEIGHBOURS) : self._place + NEIGHBOURS + 1]
        for session in (self._current, *near):
            keys = session[direction].keys
            if keys and keys.accept(key, sequence, self._budget):
                self._current = session
                return Verdict.VERIFIED
        return Verdict.WRONG if self._current[direction].keys else Verdict.UNVERIFIABLE

    def _follow_handshake(self, packet: Packet, time: float) -> None:
        if request := packet.headers.connect_request:
            if request in self._places:
                self._place = self._places[request]
                self._current = self._keyed[self._place]
        elif (login := packet.headers.login) is not None:
            last_login, last_time = self._last_login
            if hash(login) != last_login or abs(time - last_time) > _DUPLICATE_LOGIN_SECONDS:
                self._last_login = (hash(login), time)
                self._abandoned += _unfinished(self._unkeyed)
                self._current = self._unkeyed = _session()
