"""What a world's author puts in it to be used: doors, portals, lifestones, NPCs, vendors and pets."""

from dataclasses import dataclass

from farm.sim.world.catalogue import ItemType
from farm.wire.position import Position


@dataclass(frozen=True, kw_only=True)
class Door:
    """A door, which begins closed. Its front is the side that its position faces."""

    position: Position
    name: str = "Door"
    locked: bool = False
    """A locked door opens only from behind."""
    closes_after: float = 30.0
    """The seconds from its last use."""


@dataclass(frozen=True, kw_only=True)
class Portal:
    """A portal. Any can be used, and one that works `by_touch` also takes whoever runs into it."""

    position: Position
    destination: Position
    name: str = "Portal"
    by_touch: bool = True
    min_level: int = 1
    max_level: int | None = None
    refusal: int | None = None
    """The error with which it refuses everybody, such as 0x0474 for a quest that is not done."""
    recallable: bool = True
    """Whether it can be tied, and reached again by Portal Recall."""
    summonable: bool = True


@dataclass(frozen=True, kw_only=True)
class Lifestone:
    """A lifestone."""

    position: Position
    name: str = "Life Stone"


@dataclass(frozen=True, kw_only=True)
class Token:
    """An item that an NPC hands to whoever uses it, and the reward for giving the item back."""

    name: str
    class_id: int
    destination: Position
    """The giver is teleported here, has its lifestone here, and may recall from then on."""
    xp: int = 0
    gifts: tuple[str, ...] = ()
    """The names of items that the giver gets."""


@dataclass(frozen=True, kw_only=True)
class Npc:
    """A person who stands still, and answers a use with a tell, a token, or both."""

    position: Position
    name: str
    class_id: int = 1
    says: str = ""
    token: Token | None = None
    takes_anything: bool = False
    """Whether it accepts, and destroys, one of whatever it is given."""


@dataclass(frozen=True, kw_only=True)
class Vendor:
    """A person who buys and sells for coins. The rates multiply an item's value."""

    position: Position
    name: str
    sells: tuple[str, ...] = ()
    """Names from the catalogue."""
    buys: int = 0xFFFFFFFF & ~ItemType.MONEY.value
    """Item types."""
    buy_rate: float = 0.9
    sell_rate: float = 1.35


@dataclass(frozen=True, kw_only=True)
class Pet:
    """A summoned creature, which stands still. Only its owner's guid tells it from a monster."""

    position: Position
    name: str
    owner: int = 0x50000001


Fixture = Door | Portal | Lifestone | Npc | Vendor | Pet
