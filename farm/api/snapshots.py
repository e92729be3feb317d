"""What is known of an account at one moment. All of it is immutable."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from farm.wire.fellowship import MAX_FELLOWS

IN_THE_WORLD = frozenset({"in_world", "portal"})

Json = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Character:
    """The character that an account plays."""

    name: str
    guid: int
    level: int


@dataclass(frozen=True, kw_only=True)
class Gauge:
    """One vital."""

    current: int
    maximum: int


@dataclass(frozen=True, kw_only=True)
class Vitals:
    """Health, stamina and mana."""

    health: Gauge
    stamina: Gauge
    mana: Gauge


@dataclass(frozen=True, kw_only=True)
class Place:
    """A cell, and metres within its landblock."""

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


@dataclass(frozen=True, kw_only=True)
class Fellowship:
    """A fellowship as the server shows it to a member, whether or not the farm manages it."""

    name: str
    leader: str | None
    members: tuple[str, ...]
    """The names, with the leader's and the bot's own."""
    fellows: tuple[Fellow, ...]
    """The same members, with their guids and levels."""
    sharing: str
    """`even`, `proportional` or `off`."""
    open: bool
    locked: bool

    @property
    def full(self) -> bool:
        return len(self.members) >= MAX_FELLOWS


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
    """Something in view."""

    name: str
    guid: int
    kind: str
    """Such as `player`, `creature`, `vendor` or `portal`."""
    distance: float
    """In metres."""


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """One account. What belongs to a character is None or empty until the server has described it."""

    label: str
    state: str
    reason: str | None
    generation: int
    tags: frozenset[str]
    character: Character | None
    vitals: Vitals | None
    place: Place | None
    fellowship: Fellowship | None
    allegiance: Allegiance | None
    options: Mapping[str, bool]

    @property
    def in_world(self) -> bool:
        return self.state in IN_THE_WORLD


def snapshot_from(label: str, data: Json) -> Snapshot:
    """From one result of the control command `snapshot`."""
    return Snapshot(
        label=label,
        state=data["state"],
        reason=data["reason"],
        generation=data["generation"],
        tags=frozenset(data["tags"]),
        character=data["character"] and Character(**data["character"]),
        vitals=data["vitals"] and Vitals(**{name: Gauge(**each) for name, each in data["vitals"].items()}),
        place=data["place"] and Place(**data["place"]),
        fellowship=data["fellowship"] and _fellowship(data["fellowship"]),
        allegiance=data["allegiance"] and _allegiance(data["allegiance"]),
        options=data["options"],
    )


def _fellowship(data: Json) -> Fellowship:
    fellows = tuple(Fellow(**each) for each in data["fellows"])
    return Fellowship(**{**data, "fellows": fellows, "members": tuple(fellow.name for fellow in fellows)})


def _allegiance(data: Json) -> Allegiance:
    return Allegiance(**{**data, "vassals": tuple(data["vassals"])})
