"""One client's connection: ACE's receive steps and timers. See docs/internals/protocol/transport.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from farm.sim.net.inbound import KeyWindow, MessageOrder, PacketOrder
from farm.sim.net.outbound import SECOND_PORT, Address, Outbound
from farm.sim.settings import Settings
from farm.sim.timers import Timer, Timers
from farm.transport.packet import Flag, Headers, Packet, Parsed
from farm.wire.login import PingResponse
from farm.wire.message import GameEvent, ServerMessage, encode

ACK_INTERVAL = 2.0
TIME_SYNC_INTERVAL = 20.0
FLUSH_INTERVAL = 0.005
WORLD_TURN = 0.001
"""ACE flushes after a turn of its world, so the replies to packets that arrive together leave together."""
NAK_INTERVAL = 1.0
LOGIN_TIMEOUT = 15.0
ROSTER_PING_INTERVAL = 100.0
NAK_THRESHOLD = 3
"""How far past the last packet in order a packet must be to draw a NAK."""
MAX_LEAD = 258
"""A packet that is further ahead ends the session."""
UNANSWERED_ECHO = -1.0

_ENDING = Flag.DISCONNECT | Flag.NET_ERROR_DISCONNECT
_AFTER_AUTHENTICATION = Flag.ACK | Flag.TIME_SYNC | Flag.ECHO_REQUEST | Flag.FLOW

TOLERATED_DRIFT = 2.0
GROWTH_PER_STRIKE = 0.01
MAX_STRIKES = 10


class State(Enum):
    """Where a session is. A packet or message for another state is dropped without a word."""

    AUTHENTICATING = auto()
    CONNECTING = auto()
    AT_ROSTER = auto()
    IN_WORLD = auto()
    TERMINATING = auto()
    GONE = auto()


@dataclass
class SpeedCheck:
    """Tests that a client's clock runs true, by comparing each echo with the first, across logoffs."""

    _client_start: float = 0.0
    _server_start: float = 0.0
    _drift: float = 0.0
    _strikes: int = 0

    def fails(self, client_time: float, now: float) -> bool:
        if not self._client_start:
            self._client_start, self._server_start = client_time, now
            return False
        drift = abs(now - self._server_start - (client_time - self._client_start))
        if drift > TOLERATED_DRIFT and drift - self._drift > GROWTH_PER_STRIKE:
            self._drift, self._strikes = drift, self._strikes + 1
        else:
            self._drift, self._strikes = 0.0, 0
        if self._strikes < MAX_STRIKES:
            return False
        self._client_start, self._drift, self._strikes = 0.0, 0.0, 0
        return True


class ServerConnection:
    """Receives, orders, acknowledges and sends one client's packets, and times the client out."""

    def __init__(
        self,
        outbound: Outbound,
        settings: Settings,
        timers: Timers,
        on_terminated: Callable[[], None],
    ) -> None:
        self.address = outbound.destination
        """Where the LoginRequest came from, and so where every later packet must come from."""
        self.state = State.AUTHENTICATING
        self.outbound = outbound
        self.messages = MessageOrder()
        self.speed_check = SpeedCheck()

        self._settings = settings
        self._timers = timers
        self._on_terminated = on_terminated
        self._keys = KeyWindow(outbound.handshake.client_seed)
        self._packets = PacketOrder()
        self._event_number = 0
        self._echo: float | None = None
        self._ack_due = False
        self._time_sync_due = False
        self._ack_at = timers.now + ACK_INTERVAL
        self._ends_at = timers.now + LOGIN_TIMEOUT
        """The timeout or, once terminating, the end of that."""
        self._time_sync_at = self._ping_at = math.inf
        self._flush_at = self._last_nak_at = -math.inf
        self._timer: Timer = timers.at(self._ack_at, self._tick)

    @property
    def ended(self) -> bool:
        return self.state in {State.TERMINATING, State.GONE}

    @property
    def recipient(self) -> int:
        """The guid that game events are addressed to."""
        return 0

    def send(self, *messages: ServerMessage) -> None:
        """Queue messages for the next flush."""
        if self.state is State.GONE:
            return
        for message in messages:
            self.outbound.enqueue(
                encode(message, sequence=self._event_number, recipient=self.recipient), message.queue
            )
            self._event_number += isinstance(message, GameEvent)
        self._wake_by(max(self._flush_at, self._timers.now + WORLD_TURN))

    def connect(self, address: Address) -> None:
        """Finish the handshake: from now on send from the second port, to wherever the cookie came from."""
        self.outbound.destination, self.outbound.port = address, SECOND_PORT
        self._time_sync_at = self._timers.now
        self._wake_by(self._time_sync_at)
        self.move_to_roster()

    def move_to_roster(self) -> None:
        self.state = State.AT_ROSTER
        self._ping_at = self._timers.now + ROSTER_PING_INTERVAL

    def move_to_world(self) -> None:
        self.state = State.IN_WORLD
        self._ping_at = math.inf
        self._event_number = 1

    def terminate(self, *latest_states: ServerMessage) -> None:
        """End the session after a grace period, which starts again with every call."""
        if self.state is State.GONE:
            return
        self.send(*latest_states)
        self.state = State.TERMINATING
        self._ping_at = math.inf
        self._ends_at = self._timers.now + self._settings.termination_seconds

    def discard(self) -> None:
        """Fall silent at once."""
        self.state = State.GONE
        self._timer.cancel()

    def receive(self, parsed: Parsed) -> list[Packet]:
        """Take a packet through ACE's steps, and return those whose content is now to be handled."""
        packet, key = parsed
        encrypted = packet.flags & Flag.ENCRYPTED
        if not self._suits_state(packet) or not (self._keys.spend(key) if encrypted else key == 0):
            return []
        if packet.headers.nak is not None and not encrypted:
            self.outbound.answer_nak(packet.headers.nak)
            return []
        if packet.flags & _ENDING:
            self.terminate()
            return []
        self._refresh_timeout()
        if self._packets.is_stale(packet):
            return []
        if packet.sequence > self._packets.last + 1:
            self._hold(packet)
            return []
        released = self._packets.release(packet)
        for headers in (each.headers for each in released):
            if headers.echo_request is not None:
                self._echo = headers.echo_request
                self._wake_by(self._flush_at)
            if headers.ack is not None:
                self.outbound.forget_below(headers.ack)
        return released

    def _suits_state(self, packet: Packet) -> bool:
        if packet.flags & Flag.CONNECT_RESPONSE and self.state is not State.CONNECTING:
            return False
        if self.state is State.AUTHENTICATING:
            return not packet.flags & _AFTER_AUTHENTICATION
        return not packet.flags & Flag.LOGIN_REQUEST

    def _refresh_timeout(self) -> None:
        if self.state is State.AUTHENTICATING:
            self._ends_at = self._timers.now + LOGIN_TIMEOUT
        elif self.state is not State.TERMINATING:
            self._ends_at = self._timers.now + self._settings.session_timeout_seconds
            self._wake_by(self._ends_at)

    def _hold(self, packet: Packet) -> None:
        self._packets.hold(packet)
        lead = packet.sequence - self._packets.last
        if lead < NAK_THRESHOLD or self._timers.now - self._last_nak_at <= NAK_INTERVAL:
            return
        if lead > MAX_LEAD:
            self.terminate()
        else:
            self._last_nak_at = self._timers.now
            self.outbound.send_unnumbered(Headers(nak=self._packets.missing_before(packet.sequence)))

    def _wake_by(self, due: float) -> None:
        if max(due, self._timers.now) < self._timer.due:
            self._timer.cancel()
            self._timer = self._timers.at(due, self._tick)

    def _tick(self) -> None:
        now = self._timers.now
        if now >= self._ends_at and self.state is not State.TERMINATING:
            self.terminate()
        if now >= self._ping_at:
            self._ping_at = now + ROSTER_PING_INTERVAL
            self.send(PingResponse())
        if now >= self._ack_at:
            self._ack_at, self._ack_due = now + ACK_INTERVAL, True
        if now >= self._time_sync_at:
            self._time_sync_at, self._time_sync_due = now + TIME_SYNC_INTERVAL, True
        if now >= self._flush_at and self._has_output():
            self._flush()
            self._flush_at = now + FLUSH_INTERVAL
        if now >= self._ends_at:
            self._on_terminated()
            return
        flush_at = self._flush_at if self._has_output() else math.inf
        due = min(flush_at, self._ack_at, self._time_sync_at, self._ping_at, self._ends_at)
        self._timer = self._timers.at(due, self._tick)

    def _has_output(self) -> bool:
        return self._ack_due or self._time_sync_due or self._echo is not None or self.outbound.has_messages

    def _flush(self) -> None:
        """Send one queue. Acks, the time and echoes form the lowest, and travel apart from messages."""
        ack = self._packets.last if self._ack_due else None
        if self._time_sync_due or self._echo is not None:
            time, echo = self._timers.game_time, self._echo
            headers = Headers.of(
                ack=ack,
                time_sync=time if self._time_sync_due else None,
                echo_response=None if echo is None or echo == UNANSWERED_ECHO else (echo, time - echo),
            )
            self.outbound.send_numbered(Packet(headers=headers), encrypted=True)
        elif ack is not None:
            self.outbound.send_unnumbered(Headers.of(flags=Flag.ACK, ack=ack))
        else:
            self.outbound.flush_one_queue()
        self._ack_due, self._time_sync_due, self._echo = False, False, None
