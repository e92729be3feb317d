"""A config as the farm uses it: merged, expanded, checked and immutable."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal

from farm.config.schedule import Schedule
from farm.wire.option_table import Option


@dataclass(frozen=True)
class Selector:
    """Says which character of a roster is meant."""

    kind: Literal["default", "ask", "name", "guid", "slot", "match"] = "default"
    value: str | int | None = None

    def __str__(self) -> str:
        """The form that is shown and stored, such as `name Orla Venn`."""
        if self.value is None:
            return self.kind
        return f"guid 0x{self.value:08X}" if self.kind == "guid" else f"{self.kind} {self.value}"


@dataclass(frozen=True)
class Creation:
    """How to name the character that is made where the roster is empty. Exactly one field is set."""

    name: str | None = None
    prefix: str | None = None


class Online(StrEnum):
    """When an account is wanted online."""

    ALWAYS = "always"
    ON_DEMAND = "on-demand"
    MANUAL = "manual"


@dataclass(frozen=True, kw_only=True)
class ServerConfig:
    """One `[servers.*]` table."""

    name: str
    host: str
    port: int
    max_sessions: int | None
    """None, for no limit, only on loopback."""
    reserve: int
    login_interval: float
    owned: bool

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port

    @property
    def room(self) -> int | None:
        """How many sessions the farm may have, or None for no limit."""
        return None if self.max_sessions is None else self.max_sessions - self.reserve


@dataclass(frozen=True)
class Member:
    """One of a fellowship or an allegiance: an account and, for `label/Character`, that character."""

    label: str
    character: str | None = None

    def __str__(self) -> str:
        return f"{self.label}/{self.character}" if self.character else self.label


@dataclass(frozen=True)
class BehaviourConfig:
    """One item of an account's `behaviours`, as it is written."""

    use: str
    settings: dict[str, object] = field(default_factory=dict, repr=False)
    """They are never shown: a webhook's URL is a secret."""
    key: str = field(default="", compare=False)
    """Where the list stands in the file."""


@dataclass(frozen=True, kw_only=True)
class AccountConfig:
    """One account, with its range's values and the defaults merged in."""

    label: str
    server: str
    login: str
    password: str = field(repr=False)
    character: Selector = Selector()
    create: Creation | None = None
    tags: frozenset[str] = frozenset()
    online: Online = Online.ALWAYS
    options: Mapping[Option, bool] = field(default_factory=dict)
    on_login: tuple[str, ...] = field(default=(), repr=False)
    """Server commands, each with its `@`. They are never shown: `@passwd` holds passwords."""
    behaviours: tuple[BehaviourConfig, ...] = ()

    def character_name(self, seat: Member) -> str | None:
        """The character that this account plays in `seat`, if the config gives it by name."""
        return seat.character or (str(self.character.value) if self.character.kind == "name" else None)


@dataclass(frozen=True, kw_only=True)
class FellowshipConfig:
    """One `[fellowships.*]` table, with its targets expanded."""

    name: str
    members: tuple[Member, ...]
    """In the file's order, but the leader first."""
    leader: str | None = None
    share_xp: bool = True
    share_loot: bool = False
    open: bool = False
    guests: tuple[str, ...] = ()
    """Characters that people play. Each keeps a seat."""
    priority: int = 0
    reclaim_after: float = 120.0
    schedule: Schedule | None = None
    """None for always."""
    split: bool = False
    """Whether the members are a pool, to be divided by level into `NAME-1`, `NAME-2` and so on."""

    @property
    def options(self) -> Mapping[Option, bool]:
        """What the farm sets on each member: it is asked about every offer, and creates as configured."""
        return {
            Option.IGNORE_FELLOWSHIP_REQUESTS: False,
            Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS: False,
            Option.FELLOWSHIP_SHARE_XP: self.share_xp,
            Option.FELLOWSHIP_SHARE_LOOT: self.share_loot,
        }


@dataclass(frozen=True)
class AllegianceConfig:
    """One `[allegiances.*]` table, with its targets expanded."""

    name: str
    monarch: Member
    oaths: tuple[tuple[Member, Member], ...]
    """Each vassal with its patron, from the top down."""


@dataclass(frozen=True, kw_only=True)
class Config:
    """A whole file. Every mapping is in the file's order."""

    path: Path
    state_dir: Path
    metrics: tuple[str, int] | None
    """The host and port to serve `/metrics` on. Port 0 takes any free one."""
    metrics_detail: Literal["basic", "full"]
    servers: Mapping[str, ServerConfig]
    accounts: Mapping[str, AccountConfig]
    fellowships: Mapping[str, FellowshipConfig]
    allegiances: Mapping[str, AllegianceConfig] = field(default_factory=dict)
    timezone: str | None = None
    keep_history: float | None = 90 * 86_400.0
    """Seconds, or None to keep every event."""
    warnings: tuple[str, ...] = ()
