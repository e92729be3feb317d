"""A connection from ConnectRequest on, when both key streams are known: acks, NAKs and timers."""

from enum import Enum, auto
from math import inf
from typing import NamedTuple

from farm.transport.counters import LinkCounters
from farm.transport.echo import Echo
from farm.transport.packet import (
    FIRST_SEQUENCE,
    ConnectRequest,
    Flag,
    Headers,
    Packet,
    ack_datagram,
    parse_packet,
    parse_plain,
)
from farm.transport.patience import Patience
from farm.transport.receiver import MessageOrder, Receiver
from farm.transport.sender import Sender
from farm.wire.buffer import MalformedError

HANDSHAKE_SILENCE = 5.0
SILENCE = 20.0
STALL = 50.0
ACK_INTERVAL = 2.0
ACK_SLACK = 0.25
"""How late the server's next ack may be, and still be answered in the tick that reads it."""
NAK_INTERVAL = 0.6
# The server acks every 2 s.
OVERDUE = 3.0
LOSS_REMEMBERED = 20.0

MAIN_PORT, HANDSHAKE_PORT = 0, 1


class Outgoing(NamedTuple):
    """A datagram, and what to add to the server's configured port."""

    data: bytes
    port: int = MAIN_PORT


class Failure(Enum):
    """Why a connection cannot go on."""

    NO_ANSWER = auto()
    HANDSHAKE_SILENT = auto()
    SILENT = auto()
    STALLED = auto()
    MESSAGES_LOST = auto()
    OVERFLOW = auto()


class Stream:
    """Joins the two halves, which learn of loss from each other's packets."""

    def __init__(
        self, request: ConnectRequest, counters: LinkCounters, now: float, patience: Patience
    ) -> None:
        self.client_id = request.client_id & 0xFFFF
        self.sender = Sender(self.client_id, request.client_seed, counters, now)
        self._receiver = Receiver(request.server_seed)
        self._messages = MessageOrder()
        self._echo = Echo(counters, now)
        self._counters = counters
        self._cookie = request.cookie
        self._established = False
        self._messages_lost = False
        self._hole: tuple[int, float] | None = None
        """A message that is missing though no packet is, and since when."""
        self._heard_at = counters.heard_at = now
        self._began = self._respond_at = now
        self._patience = patience
        self._ack_at = now + ACK_INTERVAL
        self._nak_at = self._server_acked_at = self._in_step_until = -inf
        self.quiet_until = -inf
        """Before this, `poll` and `failure` have nothing. Only a poll can move it later."""

    @property
    def deadline(self) -> float:
        return self._next_timer() if self.quiet_until == -inf else self.quiet_until

    def _next_timer(self) -> float:
        return min(
            self._silent_at,
            self._respond_at,
            self._ack_at,
            self._nak_at if self._receiver.has_gap else inf,
            self._echo.deadline if self.sender.has_room else inf,
            self.sender.deadline,
            self.sender.unacked_since + STALL + self._patience.extra,
        )

    @property
    def _silent_at(self) -> float:
        return self._heard_at + (SILENCE if self._established else HANDSHAKE_SILENCE) + self._patience.extra

    def is_sound(self, now: float) -> bool:
        """Whether nothing is overdue, and nothing has been lost of late."""
        waiting_since = min(self._heard_at, self.sender.unacked_since)
        lost_at = max(self.sender.resent_at, self._nak_at)
        return now < waiting_since + OVERDUE and now >= lost_at + LOSS_REMEMBERED

    def failure(self, now: float) -> Failure | None:
        if now >= self._silent_at:
            return Failure.SILENT if self._established else Failure.HANDSHAKE_SILENT
        if now >= self.sender.unacked_since + STALL + self._patience.extra:
            return Failure.STALLED
        if self._messages_lost:
            return Failure.MESSAGES_LOST
        return Failure.OVERFLOW if self._messages.overflowing else None

    def send(self, message: bytes, queue: int) -> None:
        self.quiet_until = -inf
        self.sender.send_message(message, queue)

    def receive(self, datagram: bytes, now: float) -> list[bytes]:
        """Raises `MalformedError`, before changing any state, for a packet that fails its checksum."""
        order = self._messages
        if self._established and not order.held_bytes and (plain := parse_plain(datagram, order.next)):
            sequence, key, messages = plain
            if self._receiver.take_next(sequence, key):
                self._heard_at = self._counters.heard_at = now
                return order.take_next(messages)
        packet, key = parse_packet(datagram)
        self.quiet_until = -inf
        if packet.flags & (Flag.ENCRYPTED | Flag.REJECT):
            return self._receive_numbered(packet, key, now)
        if key or packet.fragments:
            raise MalformedError("wrong checksum")
        # What remains is a repeated ConnectRequest, or an ack or a NAK. Those two borrow the
        # server's latest number, which is the only sign that its last packets were lost.
        if packet.flags & (Flag.ACK | Flag.NAK):
            self._receiver.note_sent(packet.sequence)
            self._act_on(packet.headers, now)
            self._look_for_a_hole(packet.sequence, now)
        return []

    def _look_for_a_hole(self, latest: int, now: float) -> None:
        """In a crowd ACE can number a message and fail to send it. All later ones would wait for ever."""
        order = self._messages
        if not order.held_bytes or latest != self._receiver.contiguous:
            self._hole = None
        elif self._hole is None or self._hole[0] != order.next:
            self._hole = order.next, now
        elif now >= self._hole[1] + ACK_INTERVAL - ACK_SLACK:
            self._messages_lost = True

    def _receive_numbered(self, packet: Packet, key: int, now: float) -> list[bytes]:
        receiver, sequence = self._receiver, packet.sequence
        if sequence < FIRST_SEQUENCE or not receiver.plausible(sequence):
            raise MalformedError("impossible sequence")
        if not receiver.lacks(sequence):
            return []
        if not (receiver.spend_key(sequence, key) if packet.flags & Flag.ENCRYPTED else key == 0):
            raise MalformedError("wrong checksum")
        receiver.note_received(sequence)
        if not self._established:
            self._established = True
            self._respond_at = inf
            self._echo.deadline = now
        self._act_on(packet.headers, now)
        return self._put_in_order(packet)

    def _put_in_order(self, packet: Packet) -> list[bytes]:
        messages = []
        for fragment in packet.fragments:
            try:
                messages += self._messages.add(fragment)
            except MalformedError:
                self._counters.bad_packets += 1
        return messages

    def _act_on(self, headers: Headers, now: float) -> None:
        self._heard_at = self._counters.heard_at = now
        if headers.nak is not None:
            self.sender.on_nak(headers.nak, now)
        if headers.ack is not None:
            self.sender.on_ack(headers.ack, now)
            self._fall_into_step(now)
        if headers.echo_response is not None:
            self._echo.on_response(headers.echo_response[0], now)
        # A NAK that the network delayed draws a reject too, for packets that have come by then.
        if headers.reject is not None and self._receiver.any_missing(headers.reject):
            self._messages_lost = True

    def _fall_into_step(self, now: float) -> None:
        """Both sides ack every 2 s. With ours sent as theirs arrives, an idle session has half the ticks."""
        since_last, self._server_acked_at = now - self._server_acked_at, now
        if abs(since_last - ACK_INTERVAL) > ACK_SLACK:
            return
        # An echo that was put off until this ack must not be put off again.
        echo, is_due = self._echo, self._echo.deadline <= max(now + ACK_SLACK, self._in_step_until)
        self._ack_at, self._in_step_until = now, now + ACK_INTERVAL + ACK_SLACK
        echo.deadline = now if is_due else max(echo.deadline, self._in_step_until)

    def poll(self, now: float) -> list[Outgoing]:
        outgoing = []
        if now >= self._respond_at:
            # ACE drops this until it has checked the password, so repeat it instead of guessing a delay.
            self._respond_at = now + self._patience.response_interval(now - self._began)
            outgoing.append(Outgoing(self._cleartext(Headers(cookie=self._cookie), 1), HANDSHAKE_PORT))
        if now >= self._ack_at:
            self._ack_at = max(now + ACK_INTERVAL, self._in_step_until)
            outgoing.append(Outgoing(ack_datagram(self.client_id, self._receiver.contiguous)))
        if now >= self._nak_at and self._receiver.has_gap:
            self._nak_at = now + NAK_INTERVAL
            missing = self._receiver.missing()
            self._counters.resend_requests += len(missing)
            outgoing.append(Outgoing(self._cleartext(Headers(nak=missing), self.sender.latest)))
        outgoing += map(Outgoing, self.sender.poll(now))
        if now >= self._echo.deadline and self.sender.has_room:
            self.sender.send_headers(Headers.of(echo_request=self._echo.request(now)), now)
            outgoing += map(Outgoing, self.sender.poll(now))
        self.quiet_until = self._next_timer()
        return outgoing

    def _cleartext(self, headers: Headers, sequence: int) -> bytes:
        return Packet(sequence=sequence, id=self.client_id, headers=headers).encode()
