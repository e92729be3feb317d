"""What the farm must still know after a restart. Each kind of fact is a small table in the database."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Fact:
    """A stored row. Its first `key_size` fields identify it."""

    key_size: ClassVar[int] = 1

    @property
    def key(self) -> tuple[object, ...]:
        return tuple(vars(self).values())[: self.key_size]


@dataclass(frozen=True)
class KnownCharacter(Fact):
    """A character last seen on an account's roster."""

    key_size = 2

    account: str
    guid: int
    name: str
    deleting: bool
    level: int | None


@dataclass(frozen=True)
class AssignedSelector(Fact):
    """The character that a selector was resolved to. ACE reorders rosters, so that is done only once."""

    account: str
    source: str
    """The server, login and config value that it was resolved for. It is void once any of them changes."""
    guid: int


@dataclass(frozen=True)
class ChosenCharacter(Fact):
    """The character that `farm characters select` named."""

    account: str
    source: str
    """As for `AssignedSelector`: editing the config's `character` takes the choice back."""
    name: str


@dataclass(frozen=True)
class Override(Fact):
    """A manual change to a fellowship, which the planner keeps to."""

    key_size = 3

    fellowship: str
    topic: str
    who: str
    """A label or a character's name; empty where there can be only one of the topic."""
    value: str
    until: float | None
    """Unix time."""


@dataclass(frozen=True)
class Switch(Fact):
    """The last `farm up` or `farm down` for an account."""

    account: str
    up: bool


@dataclass(frozen=True)
class StoredHold(Fact):
    """A release, or a failure that must not be tried again unasked."""

    account: str
    source: str
    """The server and login that it is about."""
    state: str
    reason: str
    cause: str
    until: float | None
    """Unix time."""


@dataclass(frozen=True)
class OriginalOption(Fact):
    """What an option was before the farm changed it."""

    key_size = 3

    account: str
    character: str
    option: str
    was_on: bool


@dataclass(frozen=True)
class KnownGuest(Fact):
    """A guest's guid."""

    key_size = 2

    server: str
    name_key: str
    name: str
    guid: int


@dataclass(frozen=True)
class BrokenOath(Fact):
    """An oath that `farm allegiance break` ended, and that is not to be sworn again unasked."""

    key_size = 3

    server: str
    vassal: str
    patron: str


@dataclass(frozen=True)
class OpenSession(Fact):
    """A session of the farm's own that the server may still hold."""

    account: str
    held_until: float
    """The Unix time until which it may take up one of the server's places."""
    ours_until: float
    """The Unix time until which "account in use" may mean this session, and not a person."""


@dataclass(frozen=True)
class Remember:
    """Store a fact, replacing any with the same key."""

    fact: Fact


@dataclass(frozen=True)
class Forget:
    """Remove the fact with this one's key."""

    fact: Fact


Change = Remember | Forget
