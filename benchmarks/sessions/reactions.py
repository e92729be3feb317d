"""Times how soon hunters react, at the server: from a datagram that it sends to one that it receives.

docs/internals/performance.md says which cases count, under "Hunting".
"""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from math import inf
from typing import NamedTuple

from benchmarks.sessions.grounds import HEAL_BELOW
from farm.sim.world.creatures import Monster
from farm.sim.world.entities import Character, Player
from farm.sim.world.geography import distance
from farm.sim.world.state import World
from farm.transport.packet import parse_packet
from farm.wire import combat, items, magic, objects
from farm.wire.buffer import Direction
from farm.wire.fellowship import FellowUpdate
from farm.wire.message import Message, encode, read_body, read_header
from farm.wire.movement import MoveToState

IDLE_AFTER = 0.5
"""The seconds after its last request or its last action's end from which a healer is idle."""
NEAR = 30.0
"""The metres within which a hurt fellow or a monster calls for a reaction."""

_HEALS = {magic.CastTargetedSpell, objects.UseWithTarget}
_REQUESTS = {
    *_HEALS,
    *(combat.MeleeAttack, combat.MissileAttack, magic.ChangeCombatMode, MoveToState, objects.Use),
    *(items.PutInContainer, items.Merge, items.Wield, items.CloseContainer),
}
"""Whatever begins an action. An appraisal does not count, since those are also sent between actions."""
_NEWS = {FellowUpdate, objects.UseDone, combat.AttackDone}
_GAME_EVENT = encode(objects.UseDone())[:4]
"""Each of those starts with this. Most datagrams lack it, and need not be parsed."""


class _Wait(NamedTuple):
    since: float
    is_needed: Callable[[], bool]


class Stopwatch:
    """Times each player's wait until it reacts, or until there is no need any more."""

    def __init__(self) -> None:
        self._waits: dict[Player, _Wait] = {}
        self._seconds: list[float] = []

    def start(self, player: Player, now: float, is_needed: Callable[[], bool]) -> None:
        if player not in self._waits and is_needed():
            self._waits[player] = _Wait(now, is_needed)

    def stop(self, player: Player, now: float) -> None:
        if wait := self._waits.pop(player, None):
            self._seconds.append(now - wait.since)

    def review(self, now: float) -> None:
        for player in [player for player, wait in self._waits.items() if not wait.is_needed()]:
            self.stop(player, now)

    def take(self, now: float) -> list[float]:
        """The times since the last call. A wait that goes on counts as far as it has got."""
        for player in list(self._waits):
            self.stop(player, now)
        seconds, self._seconds = self._seconds, []
        return seconds


class Reactions:
    """Is shown the datagrams of both directions."""

    def __init__(self, world: World, healers: Collection[Character]) -> None:
        self.to_heal, self.to_go_on = Stopwatch(), Stopwatch()
        self._world, self._healers = world, set(healers)
        self._active_at: dict[Player, float] = {}
        self._shown_hurt: dict[int, bool] = {}

    def received(self, player: Player, datagram: bytes, now: float) -> None:
        for message in _messages(datagram, Direction.TO_SERVER, _REQUESTS):
            self._active_at[player] = now
            self.to_go_on.stop(player, now)
            if type(message) in _HEALS:
                self.to_heal.stop(player, now)

    def sent(self, player: Player, datagram: bytes, now: float) -> None:
        for message in _messages(datagram, Direction.TO_CLIENT, _NEWS) if _GAME_EVENT in datagram else ():
            if isinstance(message, FellowUpdate):
                if player.character in self._healers and message.guid != player.guid:
                    self._fellow_shown(player, message, now)
            elif _is_free(player) and not _only_ends_a_swing(message):
                self._active_at[player] = now
                self.to_go_on.start(player, now, partial(self._has_more_to_do, player))

    def review(self, now: float) -> None:
        for healer in self._healers:
            # No datagram says that a character has straightened up from a pick-up.
            if healer.player and healer.player.occupied:
                self._active_at[healer.player] = now
        self.to_heal.review(now)
        self.to_go_on.review(now)

    def _fellow_shown(self, healer: Player, update: FellowUpdate, now: float) -> None:
        was_hurt = self._shown_hurt.get(update.guid)
        self._shown_hurt[update.guid] = hurt = update.fellow.health < HEAL_BELOW * update.fellow.max_health
        if hurt and not was_hurt and self.is_idle(healer, now):
            self.to_heal.start(healer, now, partial(_needs_healing, self._world.players[update.guid], healer))

    def is_idle(self, healer: Player, now: float) -> bool:
        rested = now >= self._active_at.get(healer, -inf) + IDLE_AFTER
        return rested and _is_free(healer) and healer.mode is magic.CombatMode.MAGIC

    def _has_more_to_do(self, player: Player) -> bool:
        if (corpse := self._world.corpses.get(player.last_opened)) and corpse.viewer is player:
            return True
        if player.character in self._healers:
            fellows = player.fellowship.seats.values() if player.fellowship else ()
            return any(_needs_healing(fellow, player) for fellow in fellows)
        return any(
            isinstance(each, Monster) and each.target and distance(each.position, player.position) <= NEAR
            for each in player.known
        )


def _messages(datagram: bytes, direction: Direction, kinds: set[type[Message]]) -> Iterator[Message | None]:
    """Those of these kinds, each of which fits into one fragment."""
    for fragment in parse_packet(datagram).packet.fragments:
        if fragment.parts == 1 and (header := read_header(fragment.data, direction)).message_type in kinds:
            yield read_body(fragment.data, header)


def _only_ends_a_swing(message: Message | None) -> bool:
    return isinstance(message, combat.AttackDone) and message.error != combat.ATTACK_OVER


def _is_free(player: Player) -> bool:
    """Whether the server has the player standing, and doing nothing."""
    attacking, running = player.attack and not player.attack.over, player.keys and player.keys.forward
    return not (player.busy or player.approach or attacking or running)


def _needs_healing(fellow: Player, healer: Player) -> bool:
    character = fellow.character
    is_hurt = 0 < character.vitals.health < HEAL_BELOW * character.max_vitals.health
    return is_hurt and distance(fellow.position, healer.position) <= NEAR
