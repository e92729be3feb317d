"""Follows who attacks whom, and which monsters are dead. See docs/internals/protocol/combat.md, section 7.

Others' motions are decoded only for a hunter. Any other character learns of the monster that it has selected.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import field
from functools import partial
from math import inf
from typing import NamedTuple, Self, TypeVar

from farm.model.events import MonstersKilled
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Signal, Tally
from farm.runtime.world.mobility import DEAD
from farm.runtime.world.objects import NearbyState
from farm.wire.combat import AttackEvaded, HitTaken
from farm.wire.movement import PEACE_STANCE, MotionKind, UpdateMotion
from farm.wire.objects import CreateObject, QueryHealth, UpdateHealth
from farm.wire.position import Position
from farm.wire.properties import PrivateInstanceId
from farm.wire.recalls import YouKilled

V = TypeVar("V")

AIM_LASTS = 20.0
"""The seconds for which a creature is taken to go on with what it last went for. Each blow renews it."""
GHOST_AFTER = 5.0
"""The seconds that the server has to give a selected monster's health. It repeats that about as often."""

_LATEST_ATTACKER = 11
# The forward commands from AimLevel to AimLow90.
_AIMING = range(0x1E, 0x2B)
_MOST_KEPT = 256
_MOST_NAMES = 100


class Aim(NamedTuple):
    """Whom a creature last chased, turned to, swung at or shot at, and when."""

    target: int
    at: float
    swinging: bool


class Fallen(NamedTuple):
    """Where and when a monster died."""

    name: str
    position: Position
    at: float


class FightsState(State):
    """The fights in view. Each table is by guid, and has the latest last."""

    aims: Mapping[int, Aim] = field(default_factory=dict)
    woken: Mapping[int, float] = field(default_factory=dict)
    """When each monster took its combat stance. It shows whom it goes for only after that animation."""
    dead: Mapping[int, Fallen] = field(default_factory=dict)
    ghosts: Mapping[int, float] = field(default_factory=dict)
    """Monsters that the server no longer knows, though it has not said that they have gone."""
    selected: int = 0
    health: float | None = None
    """The selected monster's, from 0 to 1."""
    wounded_at: float = -inf
    """When that last fell, by anybody's doing."""


class Engaged(Signal):
    """An action attacks this monster, or casts a harmful spell on it."""

    guid: int


class MonsterDied(Signal):
    """A monster in view has begun to fall."""

    guid: int


class KillsCounted(Tally):
    """The character has struck so many more killing blows, by the monster's name."""

    names: Mapping[str, int]

    @property
    def event(self) -> MonstersKilled:
        return MonstersKilled(sum(self.names.values()), dict(Counter(self.names).most_common(_MOST_NAMES)))

    def replacing(self, older: Self) -> Self:
        return type(self)(Counter(older.names) + Counter(self.names))


class Fights(Owner[FightsState]):
    """Selects what the character attacks, as a retail client does, and so hears of its health."""

    wakes_planner = False

    def clear(self) -> None:
        self._asked_at, self._answered_at = inf, -inf
        self._attacker = 0

    @property
    def deadline(self) -> float:
        return self._asked_at + GHOST_AFTER

    def on_deadline(self) -> None:
        # A stalled link says nothing about the monster.
        self.context.settle(partial(self._judge_silence, self.state.selected, self._asked_at))
        self._asked_at = inf

    def _judge_silence(self, guid: int, asked_at: float, _: object) -> None:
        if guid == self.state.selected and self._answered_at < asked_at:
            self.update(ghosts=_with(self.state.ghosts, guid, self.context.now))

    @handles(Engaged)
    def _engaged(self, event: Engaged) -> None:
        context = self.context
        if event.guid != self.state.selected:
            context.watched.discard(self.state.selected)
            context.watched.add(event.guid)
            self.update(selected=event.guid, health=None, wounded_at=-inf)
            self._asked_at, self._answered_at = inf, -inf
        if self._asked_at == inf and context.now > self._answered_at + GHOST_AFTER:
            context.send(QueryHealth(guid=event.guid))
            self._asked_at = context.now

    @handles(UpdateHealth)
    def _health_told(self, update: UpdateHealth) -> None:
        state, now = self.state, self.context.now
        if update.guid == state.selected:
            self._asked_at, self._answered_at = inf, now
            wounded = state.health is not None and update.fraction < state.health
            self.update(health=update.fraction, wounded_at=now if wounded else state.wounded_at)
        self._exists(update.guid)
        if update.fraction <= 0:
            self._fell(update.guid)

    @handles(UpdateMotion, watched=True)
    def _motion(self, motion: UpdateMotion) -> None:
        guid = motion.guid
        self._exists(guid)
        if motion.state and motion.state.forward == DEAD:
            if self._fell(guid):
                self.context.publish(MonsterDied(guid))
        elif target := motion.stuck_to or motion.target:
            if guid != self.context.guid:
                self._aim(guid, target, swinging=bool(motion.stuck_to))
        elif motion.state and motion.state.forward in _AIMING and (aim := self.state.aims.get(guid)):
            # An archer turns to its target once, and names it in none of its shots.
            # After a longer pause it has another, to which it turned out of view.
            if self.context.now < aim.at + AIM_LASTS:
                self._aim(guid, aim.target, swinging=False)
        elif motion.kind == MotionKind.GO_TO_POSITION and guid in self.state.aims:
            self.update(aims=_without(self.state.aims, guid))
        elif motion.state:
            self._stance_shown(guid, motion.stance)

    def _stance_shown(self, guid: int, stance: int) -> None:
        woken, seen = self.state.woken, self.context.state(NearbyState).objects.get(guid)
        if stance == PEACE_STANCE:
            if guid in woken:
                self.update(woken=_without(woken, guid))
        elif guid not in woken and seen and seen.kind == "creature":
            self.update(woken=_with(woken, guid, self.context.now))

    @handles(PrivateInstanceId)
    def _attacker_changed(self, update: PrivateInstanceId) -> None:
        if update.key == _LATEST_ATTACKER:
            self._attacker = update.value
            self._attacked()

    @handles(HitTaken, AttackEvaded)
    def _attacked(self, _: HitTaken | AttackEvaded | None = None) -> None:
        """A monster that shoots from where it stands names its target in no motion."""
        known = self.state.aims.get(self._attacker)
        if self._attacker and not (known and known.swinging and self.context.now - known.at < GHOST_AFTER):
            self._aim(self._attacker, self.context.guid, swinging=False)

    @handles(CreateObject)
    def _announced(self, message: CreateObject) -> None:
        """The server uses guids again."""
        self._exists(guid := message.guid)
        if guid in self.state.dead:
            self.update(dead=_without(self.state.dead, guid))
        if guid in self.state.woken:
            self.update(woken=_without(self.state.woken, guid))
        if guid == self.state.selected:
            self._answered_at = -inf

    @handles(YouKilled)
    def _killed(self, blow: YouKilled) -> None:
        """The text has many forms, and each holds the name."""
        names = (
            each.name for each in self.context.state(NearbyState).objects.values() if each.kind == "creature"
        )
        fallen = (each.name for each in self.state.dead.values())
        name = max((name for name in {*names, *fallen} if name in blow.text), key=len, default="a monster")
        self.context.counters.kills += 1
        self.context.publish(KillsCounted({name: 1}))

    def _aim(self, guid: int, target: int, *, swinging: bool) -> None:
        self.update(aims=_with(self.state.aims, guid, Aim(target, self.context.now, swinging)))

    def _exists(self, guid: int) -> None:
        if guid in self.state.ghosts:
            self.update(ghosts=_without(self.state.ghosts, guid))

    def _fell(self, guid: int) -> bool:
        """Note a death, and return whether it is a monster's."""
        state, monster = self.state, self.context.state(NearbyState).objects.get(guid)
        if monster is None or monster.kind != "creature":
            return False
        if guid not in state.dead:
            fallen = Fallen(monster.name, monster.position, self.context.now)
            self.update(dead=_with(state.dead, guid, fallen), aims=_without(state.aims, guid))
        return True


def _without(table: Mapping[int, V], guid: int) -> dict[int, V]:
    return {each: value for each, value in table.items() if each != guid}


def _with(table: Mapping[int, V], guid: int, value: V) -> dict[int, V]:
    return dict([*_without(table, guid).items(), (guid, value)][-_MOST_KEPT:])
