"""Two loops that do less than a farm. They wait for their sockets exactly as a farm does."""

import heapq
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from struct import Struct

from actors.system import SystemClock, SystemNetwork
from benchmarks.sessions.traffic import PASSWORD, login_of
from farm.model.phase import Phase
from farm.runtime.counters import SessionCounters
from farm.runtime.login.lifecycle import Connect
from farm.runtime.login.selection import EnterWorld, SelectionState
from farm.runtime.session import OWNERS, Session
from farm.sim.udp import HOST
from farm.transport.checksum import MASK, hash32
from farm.transport.handshake import Credentials
from farm.transport.isaac import key_stream
from farm.transport.packet import CHECKSUM_PLACEHOLDER, FIRST_SEQUENCE, HEADER_SIZE, Flag, parse_packet

_LOGINS_AT_ONCE = 20
_HEADER = Struct("<III")
_FRAGMENT_SIZE = Struct("<10xH")


class Client:
    """One session and its socket."""

    def __init__(
        self, session: Session, network: SystemNetwork, on_readable: Callable[["Client"], None]
    ) -> None:
        self.session = session
        self.socket = network.open(HOST, partial(on_readable, self))
        self.armed_at = inf
        self.keys: Iterator[int] = iter(())
        self.next_sequence = FIRST_SEQUENCE
        self.has_keys = False

    def __lt__(self, other: object) -> bool:
        return False


class Loops:
    """Logs its sessions in. Either `plain` or `bare` can then run them."""

    owners = OWNERS

    def __init__(self, port: int, accounts: int) -> None:
        self._port = port
        self._network = SystemNetwork()
        self._readable: list[Client] = []
        self._timers: list[tuple[float, Client]] = []
        logins = (Credentials(login_of(n + 1), PASSWORD) for n in range(accounts))
        sessions = (Session(login, SessionCounters(), owners=self.owners) for login in logins)
        self._clients = [Client(session, self._network, self._readable.append) for session in sessions]
        for start in range(0, accounts, _LOGINS_AT_ONCE):
            self._log_in(self._clients[start : start + _LOGINS_AT_ONCE])

    def plain(self, seconds: float) -> Counter[str]:
        """The same sessions as a farm's, with no actors, history or metrics. Returns why any were lost."""
        now, timers = SystemClock.now(), self._timers
        end = now + seconds
        while now < end:
            self._network.wait(max(0.0, min(end, timers[0][0] if timers else inf) - SystemClock.now()))
            now = SystemClock.now()
            while timers and timers[0][0] <= now:
                at, client = heapq.heappop(timers)
                if at == client.armed_at:
                    client.armed_at = inf
                    self._readable.append(client)
            for client in self._readable:
                self._tick(client, now)
            self._readable.clear()
        lost = (each.session for each in self._clients if each.session.context.phase is Phase.OFFLINE)
        return Counter(ending.refusal.text for session in lost if (ending := session.snapshot().ending))

    def bare(self, seconds: float) -> Counter[str]:
        """Only receives packets and verifies them, which ends the sessions. Counts those that fail."""
        end, wrong = time.monotonic() + seconds, 0
        while (left := end - time.monotonic()) > 0:
            self._network.wait(left)
            for client in self._readable:
                while received := client.socket.receive():
                    wrong += not _verify(client, received[0])
            self._readable.clear()
        return +Counter({"wrong checksum": wrong})

    def _tick(self, client: Client, now: float) -> None:
        session, socket = client.session, client.socket
        while received := socket.receive():
            if not client.has_keys and (request := parse_packet(received[0]).packet.headers.connect_request):
                client.keys, client.has_keys = key_stream(request.server_seed), True
            session.receive(received[0], now)
        for data, port in session.poll(now):
            socket.send(data, (HOST, self._port + port))
        session.take_events()
        if (deadline := session.deadline) < client.armed_at:
            client.armed_at = deadline
            heapq.heappush(self._timers, (deadline, client))

    def _log_in(self, clients: list[Client]) -> None:
        give_up_at = time.monotonic() + 30
        while waiting := [each for each in clients if each.session.context.phase is not Phase.IN_WORLD]:
            if time.monotonic() > give_up_at:
                raise TimeoutError("the baseline's sessions did not enter the world")
            for client in waiting:
                session, now = client.session, SystemClock.now()
                if session.context.phase is Phase.OFFLINE:
                    session.execute(Connect(), session.context.generation, now)
                    session.socket_opened(now)
                elif session.context.phase is Phase.SELECTING:
                    character, *_ = session.snapshot()[SelectionState].characters or ()
                    session.execute(EnterWorld(character.guid), session.context.generation, now)
                self._tick(client, now)
            self.plain(0.02)


def _verify(client: Client, data: bytes) -> bool:
    sequence, flags, checksum = _HEADER.unpack_from(data)
    key = 0
    if flags & Flag.ENCRYPTED:
        while client.next_sequence <= sequence:
            key, client.next_sequence = next(client.keys), client.next_sequence + 1
    offset, body_hash = HEADER_SIZE, 0 if flags & Flag.FRAGMENTS else hash32(data[HEADER_SIZE:])
    while flags & Flag.FRAGMENTS and offset < len(data):
        end = offset + _FRAGMENT_SIZE.unpack_from(data, offset)[0]
        offset, body_hash = end, body_hash + hash32(data[offset:end])
    header_hash = hash32(data[:HEADER_SIZE]) - checksum + CHECKSUM_PLACEHOLDER
    return bool(header_hash + (body_hash ^ key) & MASK == checksum)
