"""Camps, their monsters and corpses, and how these are announced: as ACE announces its stock ones."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from farm.sim.timers import Timer
from farm.sim.world.body import (
    ATTACKABLE,
    ETHEREAL,
    FIXED,
    GRAVITY,
    IGNORES_COLLISIONS,
    REPORTS_COLLISIONS,
    Motion,
    stored_pose,
)
from farm.sim.world.catalogue import ItemType
from farm.sim.world.entities import CREATURE, Item, Player, Thing, Visible
from farm.sim.world.fixtures import Npc, Pet, Vendor
from farm.sim.world.geography import shifted
from farm.wire.object_parts import Description, Physics
from farm.wire.position import Position

TargetKind = Literal["monster", "dead", "player", "pet", "npc", "corpse", "thing", "nothing"]

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_OPENABLE, _IS_CORPSE = 0x1, 0x2000
_MONSTER = Description(
    name="",
    class_id=223,
    icon=0x06001223,
    item_type=CREATURE,
    behaviour=FIXED | ATTACKABLE,
    item_capacity=255,
    pack_capacity=255,
    usability=0x1,
    use_radius=0.5,
    radar_behaviour=2,
)
_CORPSE = Description(
    name="",
    class_id=21,
    icon=0x06001070,
    item_type=ItemType.CONTAINER,
    behaviour=_OPENABLE | FIXED | ATTACKABLE | _IS_CORPSE,
    item_capacity=120,
    pack_capacity=10,
    usability=0x30,
    use_radius=2.0,
)
_STANDING = Physics(state=GRAVITY | REPORTS_COLLISIONS, movement=stored_pose(Motion.READY))
_FALLEN = Physics(state=GRAVITY | IGNORES_COLLISIONS | ETHEREAL, movement=stored_pose(Motion.DEAD))


class Strength(NamedTuple):
    """A monster's numbers. `skill` is that of its attack, and `defence` that against every kind."""

    health: int
    damage: int
    skill: int
    defence: int
    xp: int


@dataclass(frozen=True, kw_only=True)
class Camp:
    """Monsters of one kind, spread over a disc. A number that is None follows from the level."""

    position: Position
    name: str
    count: int = 1
    level: int = 20
    radius: float = 8.0
    respawn: float | None = None
    """The seconds from a monster's corpse to its successor. None is never."""
    health: int | None = None
    damage: int | None = None
    """The most of an ordinary blow."""
    skill: int | None = None
    defence: int | None = None
    xp: int | None = None
    sight: float = 18.0
    """How near a player must come to wake one, and how far it then wakes its kin."""
    speed: float = 6.0
    """In metres a second."""
    fights: bool = True
    """One that does not never wakes, like a training dummy."""
    radar_colour: int | None = None
    loot: Mapping[str, int] | None = None
    """Names from the catalogue, and amounts. None is some coins and one item, by chance."""

    @property
    def strength(self) -> Strength:
        level = self.level
        usual = Strength(5 * level, max(level // 5, 1), 8 * level, 3 * level, max(5 * level**2 // 2, 10))
        given = {name: getattr(self, name) for name in Strength._fields}
        return usual._replace(**{name: each for name, each in given.items() if each is not None})

    def spot(self, number: int) -> Position:
        """Where the nth monster lives. The first is in the middle, and the others spiral outwards."""
        metres, angle = self.radius * math.sqrt(number / self.count), number * _GOLDEN_ANGLE
        return shifted(self.position, metres * math.sin(angle), metres * math.cos(angle), 0)


@dataclass(eq=False, kw_only=True)
class Monster(Thing):
    """One life of a monster. Its successor has another guid."""

    camp: Camp = field(repr=False)
    home: Position = field(repr=False)
    strength: Strength
    health: int
    awake: bool = False
    target: Player | None = field(default=None, repr=False)
    heading_for: Player | Position | None = field(default=None, repr=False)
    """What its latest motion has it run to."""
    chooses_at: float = 0.0
    timer: Timer | None = field(default=None, repr=False)
    """Its next step. One that sleeps has none."""
    wounds: Counter[int] = field(default_factory=Counter, repr=False)
    """The damage done to it, by the attacker's guid."""

    @classmethod
    def of(cls, guid: int, camp: Camp, home: Position) -> "Monster":
        description = replace(_MONSTER, name=camp.name, radar_colour=camp.radar_colour)
        full = camp.strength
        return cls(
            guid, description, home, _STANDING, camp=camp, home=home, strength=full, health=full.health
        )

    @property
    def alive(self) -> bool:
        return self.health > 0


@dataclass(eq=False, kw_only=True)
class Corpse(Thing):
    """What is left of a monster or a character."""

    victim: int
    """A guid, like `killer`, who is whoever did the most damage."""
    killer: int
    killer_name: str
    of_player: bool
    items: dict[int, Item] = field(repr=False)
    rots_at: float
    """A Unix time."""
    viewer: Player | None = field(default=None, repr=False)
    looted: bool = False
    """Whether it has been opened and closed."""
    rare: bool = False
    """Whether it is the killer's alone until then. Only a test makes it so."""


def remains(victim: Visible) -> tuple[Description, Position, Physics]:
    """How a corpse is announced."""
    return replace(_CORPSE, name=f"Corpse of {victim.name}"), victim.position, _FALLEN


def kind_of(target: Visible | None) -> TargetKind:
    """What something truly is, whatever its announcement suggests."""
    match target:
        case Monster():
            return "monster" if target.alive else "dead"
        case Corpse():
            return "corpse"
        case Thing(fixture=Pet()):
            return "pet"
        case Thing(fixture=Npc() | Vendor()):
            return "npc"
    return "player" if isinstance(target, Player) else "thing" if target else "nothing"


def is_alive(target: Visible) -> bool:
    """Whether it is a creature that has not fallen."""
    if isinstance(target, Player):
        return target.online and not target.dying
    return target.alive if isinstance(target, Monster) else target.description.item_type == CREATURE
