"""The client's half of the stream: numbering packets, keeping them, and sending them again."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from farm.transport.counters import LinkCounters
from farm.transport.fragments import Fragment, split
from farm.transport.isaac import key_stream
from farm.transport.packet import FIRST_SEQUENCE, MAX_BODY_SIZE, Flag, Headers, Packet

# ACE ends a session whose packet is more than 258 ahead, and has room for 257 unspent keys.
MAX_UNACKED = 199
RESEND_MARGIN = 0.5
RESEND_WITHOUT_ACK = 3.0


@dataclass(slots=True)
class _Sent:
    packet: Packet
    key: int
    first_at: float
    last_at: float


class Sender:
    """Turns messages into encrypted packets. ACE never gives up on a gap, so each is kept until acked."""

    def __init__(self, client_id: int, seed: int, counters: LinkCounters, now: float) -> None:
        self.latest = FIRST_SEQUENCE - 1
        self.resent_at = -inf
        self._client_id = client_id
        self._keys = key_stream(seed)
        self._counters = counters
        self._message_sequence = 0
        self._waiting: deque[Fragment] = deque()
        self._unacked: dict[int, _Sent] = {}
        self._checked_at = now
        self._ready: list[bytes] = []

    @property
    def has_room(self) -> bool:
        return len(self._unacked) < MAX_UNACKED

    @property
    def unacked_since(self) -> float:
        return next(iter(self._unacked.values())).first_at if self._unacked else inf

    @property
    def deadline(self) -> float:
        return self._checked_at + RESEND_WITHOUT_ACK if self._unacked else inf

    def send_message(self, message: bytes, queue: int) -> None:
        self._message_sequence += 1
        self._waiting.extend(split(message, self._message_sequence, queue))

    def send_headers(self, headers: Headers, now: float) -> None:
        self._send_new(Packet(headers=headers), now)

    def on_ack(self, sequence: int, now: float) -> None:
        self._release(sequence)
        # ACE asks for a lost packet only once two later ones have arrived. For the last
        # packets of a burst, an ack that stays behind is the only sign of loss.
        self._resend_overdue(now)

    def on_nak(self, sequences: Sequence[int], now: float) -> None:
        # A NAK acknowledges everything before its first entry.
        self._release(min(sequences, default=0) - 1)
        wanted = [sequence for sequence in dict.fromkeys(sequences) if sequence in self._unacked]
        for sequence in wanted:
            self._resend(self._unacked[sequence], now)
        self._counters.nak_resends += len(wanted)

    def poll(self, now: float) -> list[bytes]:
        """The datagrams to send now."""
        if now >= self.deadline:
            self._resend_overdue(now)
        while self._waiting and self.has_room:
            self._send_new(Packet(fragments=self._fill_packet()), now)
        ready, self._ready = self._ready, []
        return ready

    def _fill_packet(self) -> tuple[Fragment, ...]:
        fragments = []
        room = MAX_BODY_SIZE
        while self._waiting and self._waiting[0].size <= room:
            fragments.append(self._waiting.popleft())
            room -= fragments[-1].size
        return tuple(fragments)

    def _send_new(self, packet: Packet, now: float) -> None:
        if not self._unacked:
            self._checked_at = now
        self.latest += 1
        packet.sequence, packet.id = self.latest, self._client_id
        sent = self._unacked[self.latest] = _Sent(packet, next(self._keys), now, now)
        self._ready.append(packet.encode(sent.key))

    def _release(self, up_to: int) -> None:
        if up_to > self.latest:
            return
        while self._unacked and (oldest := next(iter(self._unacked))) <= up_to:
            del self._unacked[oldest]

    def _resend_overdue(self, now: float) -> None:
        self._checked_at = now
        cutoff = now - (self._counters.round_trip or 0) - RESEND_MARGIN
        for sent in self._unacked.values():
            if sent.last_at <= cutoff:
                self._resend(sent, now)
                self._counters.timeout_resends += 1

    def _resend(self, sent: _Sent, now: float) -> None:
        # The same key again: one that ACE never sees takes up a place in its window for good.
        sent.packet.flags |= Flag.RETRANSMISSION
        sent.last_at = self.resent_at = now
        self._ready.append(sent.packet.encode(sent.key))
