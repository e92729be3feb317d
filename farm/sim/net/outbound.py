"""What ACE sends to one client: queues, packing, numbers, keys and the resend cache."""

from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from random import Random
from typing import NamedTuple

from farm.sim.timers import Timers
from farm.transport.checksum import MASK
from farm.transport.fragments import FRAGMENT_HEADER_SIZE, MAX_FRAGMENT_DATA, Fragment, split
from farm.transport.isaac import key_stream
from farm.transport.packet import FIRST_SEQUENCE, MAX_BODY_SIZE, ConnectRequest, Flag, Headers, Packet
from farm.wire.message import Queue

BASE_PORT, SECOND_PORT = 0, 1
SERVER_ID = 0x000B
CACHE_SECONDS = 120
CACHE_SWEEP_INTERVAL = 5.0

Address = tuple[str, int]

_Unsent = deque[Fragment]


class Outgoing(NamedTuple):
    """A datagram to send. `port` is 0 for the server's port P and 1 for P + 1."""

    data: bytes
    destination: Address
    port: int


class _Cached(NamedTuple):
    packet: Packet
    key: int | None
    sent_at: float


def draw_handshake(random: Random, client_id: int) -> ConnectRequest:
    """A new session's cookie and seeds."""
    return ConnectRequest(
        server_time=0.0,
        cookie=random.getrandbits(64),
        client_id=client_id,
        server_seed=random.getrandbits(32),
        client_seed=random.getrandbits(32),
    )


class Outbound:
    """Numbers, encrypts and caches one client's packets. It never resends unasked."""

    def __init__(
        self, handshake: ConnectRequest, destination: Address, timers: Timers, outbox: list[Outgoing]
    ) -> None:
        self.destination = destination
        self.port = BASE_PORT
        self.handshake_sent = False
        self.handshake = handshake
        self._timers = timers
        self._outbox = outbox
        self._keys = key_stream(handshake.server_seed)
        self._latest = MASK
        self._message_numbers = count()
        self._queues: dict[Queue, list[bytes]] = {}
        self._cache: OrderedDict[int, _Cached] = OrderedDict()

    @property
    def has_messages(self) -> bool:
        return bool(self._queues)

    def enqueue(self, message: bytes, queue: Queue) -> None:
        self._queues.setdefault(queue, []).append(message)

    def flush_one_queue(self) -> None:
        """Send the lowest queue that has messages. Only now do they get their numbers."""
        queue = min(self._queues)
        messages = [split(data, next(self._message_numbers), queue) for data in self._queues.pop(queue)]
        for fragments in pack(messages):
            self.send_numbered(Packet(fragments=fragments), encrypted=True)

    def send_handshake(self) -> None:
        self.handshake_sent = True
        request = replace(self.handshake, server_time=self._timers.game_time)
        self.send_numbered(Packet(headers=Headers(connect_request=request)), encrypted=False)

    def send_unnumbered(self, headers: Headers) -> None:
        """Send an ack or a NAK, which repeats the latest number."""
        self._emit(self._stamped(Packet(headers=headers)), None)

    def send_numbered(self, packet: Packet, *, encrypted: bool) -> None:
        # The count starts below 0, so a boot that precedes ConnectRequest goes out as number 0.
        self._latest = FIRST_SEQUENCE if encrypted and self._latest == 0 else self._latest + 1 & MASK
        key = next(self._keys) if encrypted else None
        self._emit(self._stamped(packet), key)
        if self._latest >= FIRST_SEQUENCE:
            self._sweep()
            self._cache[self._latest] = _Cached(packet, key, self._timers.now)

    def answer_nak(self, sequences: Iterable[int]) -> None:
        self._sweep()
        gone = []
        for sequence in sequences:
            if cached := self._cache.get(sequence):
                cached.packet.flags |= Flag.RETRANSMISSION
                self._emit(cached.packet, cached.key)
            else:
                gone.append(sequence)
        if gone:
            self.send_numbered(Packet(headers=Headers(reject=tuple(gone))), encrypted=False)

    def forget_below(self, ack: int) -> None:
        while self._cache and next(iter(self._cache)) < ack:
            self._cache.popitem(last=False)

    def _sweep(self) -> None:
        """Drop what ACE's latest sweep would have dropped. Doing it on demand saves a timer."""
        oldest = self._timers.now // CACHE_SWEEP_INTERVAL * CACHE_SWEEP_INTERVAL - CACHE_SECONDS
        while self._cache and next(iter(self._cache.values())).sent_at < oldest:
            self._cache.popitem(last=False)

    def _stamped(self, packet: Packet) -> Packet:
        packet.sequence = self._latest
        packet.id = SERVER_ID
        packet.time = int(self._timers.game_time) & 0xFFFF
        packet.iteration = 1
        return packet

    def _emit(self, packet: Packet, key: int | None) -> None:
        self._outbox.append(Outgoing(packet.encode(key), self.destination, self.port))


def pack(messages: Iterable[list[Fragment]]) -> Iterator[tuple[Fragment, ...]]:
    """The fragments of each packet. A message's last fragment may go ahead of its others."""
    unfinished = deque(deque(fragments) for fragments in messages)
    while unfinished:
        if sum(len(fragment.data) for fragment in unfinished[0]) >= MAX_BODY_SIZE:
            yield (unfinished[0].popleft(),)
        else:
            yield tuple(_fill(unfinished))


def _fill(unfinished: deque[_Unsent]) -> Iterator[Fragment]:
    """Take at most one fragment from each message in turn."""
    room = MAX_BODY_SIZE
    passed = []
    while unfinished:
        message = unfinished.popleft()
        fragment = _take(message, room)
        if message:
            passed.append(message)
        if fragment is not None:
            room -= fragment.size
            yield fragment
        elif message[0].queue == Queue.UI:
            break
    unfinished.extendleft(reversed(passed))


def _take(message: _Unsent, room: int) -> Fragment | None:
    last = message[-1]
    is_tail = last.parts > 1 and last.part == last.parts - 1
    # ACE reckons a full tail as empty, which is how its packets come to be oversize.
    if is_tail and FRAGMENT_HEADER_SIZE + len(last.data) % MAX_FRAGMENT_DATA <= room:
        return message.pop()
    return message.popleft() if message[0].size <= room else None
