"""What is known of an account at one moment, as replies carry it and `farm.api` hands it out.

An owner builds each view, and `farm.model.plain` writes and reads its JSON. All of it is immutable.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

MAX_FELLOWS = 9

StateName = Literal[
    "offline",
    "queued",
    "backoff",
    "released",
    "failed",
    "connecting",
    "selecting",
    "entering",
    "portal",
    "in_world",
    "logging_off",
]
FellowshipStateName = Literal["idle", "forming", "formed", "disbanding"]
SharingName = Literal["even", "proportional", "off"]
TrainingName = Literal["untrained", "trained", "specialized"]
NearbyKind = Literal[
    "player", "vendor", "door", "corpse", "lifestone", "portal", "creature", "container", "item"
]


@dataclass(frozen=True, kw_only=True)
class Character:
    """The character that an account plays."""

    name: str
    guid: int
    level: int


@dataclass(frozen=True)
class RosterEntry:
    """One of an account's characters, as the server lists it."""

    guid: int
    name: str
    slot: int
    """Its place on the wire. ACE reorders the roster at every login."""
    deleting: bool = False


@dataclass(frozen=True, kw_only=True)
class ListedCharacter:
    """One of an account's characters, as `farm characters list` shows it."""

    name: str
    guid: int
    slot: int | None
    """None while the account is not connected."""
    level: int | None
    """None until the farm has played it."""
    deleting: bool
    playing: bool
    selected: bool
    actions: tuple[Literal["enter", "delete", "restore"], ...]


@dataclass(frozen=True)
class Gauge:
    """The present value and the maximum of one vital."""

    current: int = 0
    maximum: int = 0


@dataclass(frozen=True, kw_only=True)
class Vitals:
    """A character's health, stamina and mana."""

    health: Gauge
    stamina: Gauge
    mana: Gauge


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where a character is: a cell, and metres within its landblock."""

    cell: int
    x: float
    y: float
    z: float
    coordinates: str | None
    """As the game prints them, such as "33.5S, 72.7E". There are none indoors."""

    def __str__(self) -> str:
        return self.coordinates or f"indoors, in cell 0x{self.cell:08X}"


@dataclass(frozen=True, kw_only=True)
class Fellow:
    """A member of a fellowship."""

    name: str
    guid: int
    level: int
    share_loot: bool = field(default=False, compare=False)
    """What the server last said. ACE says yes for everyone whenever it lists the whole fellowship."""


@dataclass(frozen=True, kw_only=True)
class FellowReading(Fellow):
    """A member of a fellowship, with vitals that have just been asked for."""

    leader: bool
    vitals: Vitals


@dataclass(frozen=True, kw_only=True)
class Fellowship:
    """A fellowship as the server shows it to a member, whether or not the farm manages it."""

    name: str
    leader: str | None
    members: tuple[str, ...]
    """The names, with the leader's and the bot's own."""
    fellows: tuple[Fellow, ...]
    """The same members, with their guids and levels."""
    sharing: SharingName
    open: bool
    locked: bool

    @property
    def full(self) -> bool:
        return len(self.members) >= MAX_FELLOWS


@dataclass(frozen=True)
class Member:
    """A member of an allegiance. `online` is as old as the profile."""

    guid: int
    name: str
    level: int | None
    rank: int
    online: bool
    passes_up_xp: bool = False


@dataclass(frozen=True, kw_only=True)
class Allegiance:
    """A character's place in its allegiance. People are given by name."""

    name: str
    rank: int
    monarch: str | None
    patron: str | None
    vassals: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Nearby:
    """Something that the character has in view."""

    name: str
    guid: int
    kind: NearbyKind
    distance: float
    """In metres."""
    allied: bool = False
    """Whether it is a player in the character's allegiance."""


@dataclass(frozen=True, kw_only=True)
class Attribute:
    """One of the six attributes."""

    name: str
    base: int
    value: int
    """With its enchantments."""


@dataclass(frozen=True, kw_only=True)
class Skill:
    """One of a character's skills."""

    id: int
    name: str
    training: TrainingName
    base: int
    value: int
    """With enchantments and vitae."""


@dataclass(frozen=True, kw_only=True)
class KnownSpell:
    """A spell in the spellbook. Of one that the table of spells lacks, only the id is known."""

    id: int
    name: str
    line: str | None = None
    level: int | None = None
    target: str | None = None
    mana: int | None = None
    chance: float | None = None
    """Of not fizzling, from 0 to 1."""
    lacks: str | None = None
    """The components that are missing, in words."""


@dataclass(frozen=True, kw_only=True)
class ActiveSpell:
    """An enchantment on a character, or a bane that the farm has cast on its gear."""

    spell: str
    line: str | None
    """None for a spell that the table lacks."""
    seconds_left: int | None
    """None for one that does not run out, such as a worn item's."""


@dataclass(frozen=True)
class MissingBuff:
    """A line of buffs that a character is to have and lacks."""

    line: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class BuffRound:
    """A round of buffs that somebody has asked for."""

    on: str
    done: int
    total: int
    """Without those that have `failed`."""
    seconds_left: int
    """An estimate, which includes what the character has to cast first."""
    failed: tuple[MissingBuff, ...] = ()


@dataclass(frozen=True)
class Play:
    """What a character is doing. `problem` says in words why a duty is not being done."""

    duty: str | None = None
    action: str | None = None
    problem: str | None = None
    waiting: str | None = None
    """The reason for a pause that has lasted 10 s. It need not be a problem."""


@dataclass(frozen=True, kw_only=True)
class Possession:
    """An item or a stack that a character carries, wears or wields."""

    guid: int
    name: str
    count: int
    wielded: bool
    pack: str | None
    """The name of the side pack, or "main pack". None while it is wielded."""
    value: int
    """Of the whole stack, as is the burden."""
    burden: int


@dataclass(frozen=True)
class Raise:
    """XP that went to an attribute, a vital or a skill, or in a dry run would."""

    name: str
    xp: int
    total: int
    """All that it then holds."""
    ranks: int | None
    """Those gained. A dry run knows them only with `farm.game_data`."""


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """All that is known of one account. A character's parts are None or empty until it is described."""

    label: str
    state: StateName
    reason: str | None
    generation: int
    tags: frozenset[str]
    character: Character | None
    vitals: Vitals | None
    place: Place | None
    fellowship: Fellowship | None
    allegiance: Allegiance | None
    options: Mapping[str, bool]
    play: Play = Play()
    following: str | None = None
    """The character that it is to follow."""
    keeping_up: bool = False
    """Whether it follows, and is not yet at rest in its place behind a leader who stands."""

    @property
    def in_world(self) -> bool:
        return self.state in {"in_world", "portal"}
