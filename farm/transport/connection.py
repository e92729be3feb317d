"""One attempt to log in and the reliable connection that follows. See docs/internals/protocol/transport.md.

Give it datagrams and the time; ask it for datagrams and its next deadline.
"""

from math import inf

from farm.transport.counters import LinkCounters
from farm.transport.handshake import Credentials, login_datagram
from farm.transport.packet import Flag, Packet, parse_packet
from farm.transport.patience import Patience
from farm.transport.stream import Failure, Outgoing, Stream
from farm.wire.buffer import MalformedError
from farm.wire.login import AccountBoot

CONNECT_REQUEST_TIMEOUT = 3.0

# Nothing answers a Disconnect, and a lost one keeps the account busy for a minute.
DISCONNECT_COPIES = 3
_MAX_EARLY_PACKETS = 16
_BOOT = AccountBoot.code.to_bytes(4, "little")


class Connection:
    """One attempt, on a socket of its own. A server ignores it if an earlier one lives on the same port."""

    def __init__(
        self, credentials: Credentials, counters: LinkCounters, now: float, patience: Patience | None = None
    ) -> None:
        self.failure: Failure | None = None
        self._counters = counters
        self._patience = patience or Patience()
        self._overdue_at = now + CONNECT_REQUEST_TIMEOUT
        self._outgoing = [Outgoing(login_datagram(credentials))]
        self._early: list[bytes] = []
        self._stream: Stream | None = None

    @property
    def answered(self) -> bool:
        """Whether the server has given this attempt a client id, without which nothing can be sent."""
        return self._stream is not None

    @property
    def deadline(self) -> float:
        if self.failure:
            return inf
        return self._stream.deadline if self._stream else self._give_up_at

    @property
    def _give_up_at(self) -> float:
        return self._overdue_at + self._patience.extra

    def is_sound(self, now: float) -> bool:
        """Whether a packet that is sent now can be counted on to arrive."""
        return self._stream is not None and self._stream.is_sound(now)

    def receive(self, datagram: bytes, now: float) -> list[bytes]:
        """The messages that this datagram makes deliverable, in order."""
        self._counters.packets_in += 1
        return [] if self.failure else self._accept(datagram, now)

    def send(self, message: bytes, queue: int) -> None:
        if self._stream is None:
            raise RuntimeError("the server has not answered yet")
        self._stream.send(message, queue)

    def poll(self, now: float) -> list[Outgoing]:
        """Fire what is due and return the datagrams to send. Look at `failure` afterwards."""
        if self._stream is None:
            self.failure = Failure.NO_ANSWER if now >= self._give_up_at else None
        elif now < self._stream.quiet_until:
            return []
        elif self.failure is None:
            self.failure = self._stream.failure(now)
            if self.failure is None:
                self._outgoing += self._stream.poll(now)
        return self._take_outgoing()

    def disconnect(self) -> list[Outgoing]:
        """The last datagrams to send."""
        if self._stream is not None:
            packet = Packet(flags=Flag.DISCONNECT, id=self._stream.client_id)
            self._outgoing += [Outgoing(packet.encode())] * DISCONNECT_COPIES
        return self._take_outgoing()

    def _take_outgoing(self) -> list[Outgoing]:
        outgoing, self._outgoing = self._outgoing, []
        self._counters.packets_out += len(outgoing)
        return outgoing

    def _accept(self, datagram: bytes, now: float) -> list[bytes]:
        try:
            if self._stream is None:
                return self._accept_before_keys(datagram, now)
            return self._stream.receive(datagram, now)
        except MalformedError:
            self._counters.bad_packets += 1
            return []

    def _accept_before_keys(self, datagram: bytes, now: float) -> list[bytes]:
        packet, key = parse_packet(datagram)
        self._counters.heard_at = now
        if (request := packet.headers.connect_request) is not None:
            if key:
                raise MalformedError("wrong checksum")
            self._stream = Stream(request, self._counters, now, self._patience)
            early, self._early = self._early, []
            return [message for held in early for message in self._accept(held, now)]
        if packet.sequence == 0:
            # The boot for a wrong client version comes without keys, so it cannot be verified.
            return [part.data for part in packet.fragments if part.parts == 1 and part.data.startswith(_BOOT)]
        if len(self._early) < _MAX_EARLY_PACKETS:
            self._early.append(datagram)
        return []
