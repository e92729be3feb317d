"""The second process: the practice server, with a crowd round every character."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from multiprocessing import get_context
from multiprocessing.connection import Connection
from operator import methodcaller
from string import ascii_lowercase
from typing import Any

from benchmarks.sessions.crowd import PACKETS_PER_SECOND, Crowd
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from farm.sim.world import Player
from farm.wire.message import Queue

PASSWORD = "only-for-the-benchmark"  # noqa: S105
_BEAT = 0.001


def login_of(number: int) -> str:
    """Accounts are numbered from 1."""
    return f"b{number:04}"


class CrowdedServer(Server):
    """Its sessions take turns, so that the packets are evenly spaced and none arrive together."""

    def __init__(self, accounts: int, *, objects: bool) -> None:
        # Everyone is out of the others' sight, so that the crowd is all that is in view.
        super().__init__(Settings(max_sessions=2 * accounts, group_size=1), epoch=time.time())
        for number in range(1, accounts + 1):
            name = "Hand " + "".join(ascii_lowercase[int(digit)] for digit in f"{number:04}")
            self.world.add_character(self.world.add_account(login_of(number), PASSWORD), name)
        self._crowd = Crowd()
        self._objects = objects
        self._characters = list(self.world.characters.values())
        self._places: dict[Player, Iterator[int]] = {}
        self._busy_since: float | None = None
        self._turns = self._sent = 0
        self._beat()

    def be_busy(self) -> None:
        self._busy_since = self.now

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
        characters, bundles = self._characters, self._crowd.bundles
        due = int((self.now - self._busy_since) * PACKETS_PER_SECOND * len(characters))
        for turn in range(self._turns, due):
            player = characters[turn % len(characters)].player
            if player and self._greet(player):
                _send(player, *bundles[next(self._places[player]) % len(bundles)])
                self._sent += 1
        self._turns = due
        self._timers.after(_BEAT, self._beat)

    def _greet(self, player: Player) -> bool:
        """Whether it has arrived. The first time, it is told of the objects."""
        if player.has_arrived and player not in self._places:
            self._places[player] = count(37 * player.guid)
            _send(player, Queue.SMARTBOX, self._crowd.arrivals)
        return player.has_arrived


def _send(player: Player, queue: Queue, messages: list[bytes]) -> None:
    outbound = player.session.outbound
    for message in messages:
        outbound.enqueue(message, queue)
    while outbound.has_messages:
        outbound.flush_one_queue()


class Traffic:
    """The benchmark's end of the line to that process."""

    def __init__(self, line: Connection) -> None:
        self._line = line
        self.port: int = line.recv()

    def ask(self, method: str) -> Any:  # noqa: ANN401
        """Call a method of the `CrowdedServer`."""
        self._line.send(method)
        return self._line.recv()


@contextmanager
def traffic(accounts: int, *, objects: bool) -> Iterator[Traffic]:
    """A server with a character for each of these many accounts."""
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, accounts, objects), daemon=True)
    process.start()
    try:
        yield Traffic(ours)
    finally:
        process.kill()
        process.join()


def _serve(line: Connection, accounts: int, objects: bool) -> None:  # noqa: FBT001
    with PracticeServer(CrowdedServer(accounts, objects=objects)) as server:
        line.send(server.port)
        while True:
            line.send(server.call(methodcaller(line.recv())))
