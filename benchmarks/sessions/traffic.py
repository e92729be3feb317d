"""The second process: the practice server, with a crowd round every character."""

# ruff: noqa: SLF001 - the crowd's packets go past the server, but take their numbers and keys from it

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import count
from multiprocessing import get_context
from multiprocessing.connection import Connection
from operator import methodcaller
from string import ascii_lowercase
from struct import Struct
from typing import Any, NamedTuple

from benchmarks.sessions.crowd import PACKETS_PER_SECOND, Crowd
from farm.sim.net.outbound import SECOND_PORT, Outbound
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from farm.sim.world.entities import Player
from farm.transport.checksum import MASK, hash32
from farm.transport.fragments import split
from farm.transport.packet import CHECKSUM_PLACEHOLDER, HEADER_SIZE, Flag, Packet
from farm.wire.message import Queue

PASSWORD = "only-for-the-benchmark"  # noqa: S105
_BEAT = 0.002
_NUMBER, _HEADER = Struct("<I"), Struct("<IIIHHHH")
_FLAGS = Flag.ENCRYPTED | Flag.FRAGMENTS
_HEADER_HASH = hash32(_HEADER.pack(0, _FLAGS, CHECKSUM_PLACEHOLDER, 0, 0, 0, 0))


def login_of(number: int) -> str:
    """Accounts are numbered from 1."""
    return f"b{number:04}"


def name_of(number: int) -> str:
    """That of the account's character."""
    return "Hand " + "".join(ascii_lowercase[int(digit)] for digit in f"{number:04}")


class Prepared(NamedTuple):
    """A fragment without its number, and its hash if that number were 0."""

    rest: bytes
    partial_hash: int

    @classmethod
    def of(cls, message: bytes, queue: Queue) -> "Prepared":
        (fragment,) = split(message, 0, queue)
        data = Packet(fragments=(fragment,)).encode()[HEADER_SIZE:]
        return cls(data[_NUMBER.size :], hash32(data))


class CrowdedServer(Server):
    """Its sessions take turns, so that the packets are evenly spaced and none arrive together."""

    send_to: Callable[[bytes, tuple[str, int]], object]

    def __init__(self, accounts: int, *, objects: bool) -> None:
        # Everyone is out of the others' sight, so that the crowd is all that is in view.
        super().__init__(Settings(max_sessions=2 * accounts, group_size=1), epoch=time.time())
        for number in range(1, accounts + 1):
            self.world.add_character(self.world.add_account(login_of(number), PASSWORD), name_of(number))
        self._crowd = Crowd()
        self._bundles = [
            [Prepared.of(each, queue) for each in messages] for queue, messages in self._crowd.bundles
        ]
        self._objects = objects
        self._characters = list(self.world.characters.values())
        self._places: dict[Player, Iterator[int]] = {}
        self._busy_since: float | None = None
        self._turns = self._sent = 0
        self._beat()

    def be_busy(self) -> None:
        self._busy_since, self._turns = self.now, 0

    def be_idle(self) -> None:
        self._busy_since = None

    def packets_sent(self) -> int:
        return self._sent

    def sessions_ended(self) -> int:
        return sum(self.world.login_attempts.values()) - len(self.world.players)

    def _beat(self) -> None:
        if self._busy_since is None:
            for each in self.world.players.values() if self._objects else ():
                self._greet(each)
            self._timers.after(0.1, self._beat)
            return
        # What the server has numbered already must not be overtaken.
        outbox = self._shard.outbox
        for data, destination, port in outbox:
            if port == SECOND_PORT:
                self.send_to(data, destination)
        outbox[:] = [each for each in outbox if each.port != SECOND_PORT]
        characters, bundles = self._characters, self._bundles
        due = int((self.now - self._busy_since) * PACKETS_PER_SECOND * len(characters))
        for turn in range(self._turns, due):
            player = characters[turn % len(characters)].player
            if player and self._greet(player):
                self._send_quickly(
                    player.session.outbound, bundles[next(self._places[player]) % len(bundles)]
                )
                self._sent += 1
        self._turns = due
        self._timers.after(_BEAT, self._beat)

    def _greet(self, player: Player) -> bool:
        """Whether it has arrived. The first time, it is told of the objects."""
        if player.has_arrived and player not in self._places:
            self._places[player] = count(37 * player.guid)
            outbound = player.session.outbound
            for message in self._crowd.arrivals:
                outbound.enqueue(message, Queue.SMARTBOX)
            while outbound.has_messages:
                outbound.flush_one_queue()
        return player.has_arrived

    def _send_quickly(self, outbound: Outbound, messages: list[Prepared]) -> None:
        """The server's own way takes as long as a farm does to read it. This packet cannot be resent."""
        body, body_hash = b"", 0
        for rest, partial_hash in messages:
            number = next(outbound._message_numbers)
            body, body_hash = body + _NUMBER.pack(number) + rest, body_hash + partial_hash + number
        sequence = outbound._latest = outbound._latest + 1
        header_hash = _HEADER_HASH + sequence + len(body)
        checksum = header_hash + (body_hash & MASK ^ next(outbound._keys)) & MASK
        self.send_to(
            _HEADER.pack(sequence, _FLAGS, checksum, 0, 0, len(body), 0) + body, outbound.destination
        )


class Traffic:
    """The benchmark's end of the line to that process."""

    def __init__(self, line: Connection) -> None:
        self._line = line
        self.port: int = line.recv()

    def ask(self, method: str) -> Any:  # noqa: ANN401
        """Call a method of the server."""
        self._line.send(method)
        return self._line.recv()


def traffic(accounts: int, *, objects: bool) -> AbstractContextManager[Traffic]:
    """A server with a character for each of these many accounts."""
    return serving(partial(CrowdedServer, accounts, objects=objects))


@contextmanager
def serving(make: Callable[[], Server]) -> Iterator[Traffic]:
    """Make the server in a process of its own."""
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, make), daemon=True)
    process.start()
    try:
        yield Traffic(ours)
    finally:
        process.kill()
        process.join()


def _serve(line: Connection, make: Callable[[], Server]) -> None:
    with PracticeServer(core := make()) as server:
        if isinstance(core, CrowdedServer):
            core.send_to = server._sockets[SECOND_PORT].sendto
        line.send(server.port)
        while True:
            line.send(server.call(methodcaller(line.recv())))
