"""The second process of a hunt: the practice server, which counts what is done and times the reactions."""

import time
from collections import Counter
from functools import partial
from itertools import cycle
from random import Random
from typing import NamedTuple

from benchmarks.sessions import grounds
from benchmarks.sessions.reactions import Reactions
from farm.model.spells import shipped_spells
from farm.model.views import MAX_FELLOWS
from farm.sim.net.outbound import Address, Outgoing
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.world.entities import Character, Player

BUFF_LASTS = 300.0
"""The seconds after which a character's buffs end. Real ones would outlast the run."""
WOUND_EVERY = 1.5
"""The mean seconds of a healer's leisure until a fellow is wounded. Monsters seldom catch a healer idle."""
_LONGEST_BUFF = 2 * 3600.0


class Tally(NamedTuple):
    """What the server has seen in so many seconds."""

    seconds: float
    cores: float
    """Of its own process."""
    counts: Counter[str]
    hunting: int
    """How many fellowships have killed something."""
    to_heal: list[float]
    to_go_on: list[float]

    def per_minute(self, what: str) -> float:
        return 60 * self.counts[what] / self.seconds


class HuntingServer(Server):
    """Keeps the buffers and the healers at work, and otherwise goes by the usual rules."""

    def __init__(self, accounts: int, now: float = 0.0) -> None:
        world = grounds.build_world(accounts)
        super().__init__(Settings(max_sessions=2 * accounts), world=world, now=now, epoch=time.time())
        healers = [world.character(name) for name in grounds.healers(accounts)]
        self._reactions = Reactions(world, healers)
        self._counts = Counter[str]()
        self._hunting: set[object] = set()
        self._since, self._cpu = now, time.process_time()
        characters = list(world.characters.values())
        self._turns = cycle([each for seat in range(MAX_FELLOWS) for each in characters[seat::MAX_FELLOWS]])
        self._beat()
        self._random = Random(0)
        for healer in healers:
            self._wound_a_fellow(healer)

    def receive(self, datagram: bytes, source: Address, port: int, now: float) -> None:
        self._counts["packets in"] += 1
        if player := self._player_at(source):
            self._reactions.received(player, datagram, now)
        super().receive(datagram, source, port, now)

    def poll(self, now: float) -> list[Outgoing]:
        outgoing = super().poll(now)
        self._counts["packets out"] += len(outgoing)
        for datagram, destination, _ in outgoing:
            if player := self._player_at(destination):
                self._reactions.sent(player, datagram, now)
        self._reactions.review(now)
        return outgoing

    def fellowships_hunting(self) -> int:
        return len(self._hunting)

    def tally(self) -> Tally:
        """Since the last call."""
        self._count_logs()
        now, cpu, reactions = self.now, time.process_time(), self._reactions
        seconds, times = now - self._since, (reactions.to_heal.take(now), reactions.to_go_on.take(now))
        tally = Tally(seconds, (cpu - self._cpu) / seconds, self._counts, len(self._hunting), *times)
        self._since, self._cpu, self._counts, self._hunting = now, cpu, Counter(), set()
        return tally

    def _player_at(self, address: Address) -> Player | None:
        session = self._shard.slots.by_address.get(address)
        return session.player if session else None

    def _beat(self) -> None:
        self._count_logs()
        if (character := next(self._turns)).player:
            self.operator.age_enchantments(character.name, _LONGEST_BUFF)
        self._timers.after(BUFF_LASTS / len(self.world.characters), self._beat)

    def _wound_a_fellow(self, healer: Character) -> None:
        if (player := healer.player) and player.fellowship and self._reactions.is_idle(player, self.now):
            fellows = [each.character for each in player.fellowship.seats.values() if each is not player]
            fellow = self._random.choice(fellows or [healer])
            if (points := fellow.vitals.health - fellow.max_vitals.health // 2) > 0:
                self.operator.hurt(fellow.name, points)
        self._timers.after(self._random.expovariate(1 / WOUND_EVERY), partial(self._wound_a_fellow, healer))

    def _count_logs(self) -> None:
        """And empty them, since they are bounded."""
        world, counts = self.world, self._counts
        counts["kills"] += len(world.kill_log)
        killers = (world.character(kill.killer).player for kill in world.kill_log)
        self._hunting.update(killer.fellowship for killer in killers if killer)
        counts["casts"] += len(world.cast_log)
        lines = Counter(
            shipped_spells()[cast.spell].line for cast in world.cast_log if cast.outcome == "cast"
        )
        counts.update(heals=lines["heal"], buffs=lines["armor"])
        counts["pick-ups"] += sum(each.deed == "picked_up" for each in world.item_log)
        for log in (world.kill_log, world.cast_log, world.item_log):
            log.clear()
