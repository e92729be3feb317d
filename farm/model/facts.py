"""What the farm must still know after a restart. Each kind of fact is a small table in the database."""

from dataclasses import dataclass
from typing import ClassVar

from farm.model.frozen import Frozen


class Fact(Frozen):
    """A row of `table`, with a column for each field. Its first `key_size` fields identify it."""

    table: ClassVar[str]
    key_size: ClassVar[int]

    def __init_subclass__(cls, table: str, key_size: int = 1) -> None:
        super().__init_subclass__()
        cls.table, cls.key_size = table, key_size

    @property
    def key(self) -> tuple[object, ...]:
        return tuple(vars(self).values())[: self.key_size]


class KnownCharacter(Fact, table="known_characters", key_size=2):
    """A character last seen on an account's roster."""

    account: str
    guid: int
    name: str
    deleting: bool
    level: int | None


class Holder(Fact, table="holders", key_size=2):
    """A character whose items are stored."""

    server: str
    guid: int
    account: str
    login: str
    name: str
    seen_at: float
    """The Unix time at which it had those items."""


class AssignedSelector(Fact, table="assigned_selectors"):
    """The character that a selector was resolved to. ACE reorders rosters, so that is done only once."""

    account: str
    source: str
    """The server, login and config value that it was resolved for. It is void once any of them changes."""
    guid: int


class ChosenCharacter(Fact, table="chosen_characters"):
    """The character that `farm characters select` named."""

    account: str
    source: str
    """As for `AssignedSelector`: editing the config's `character` takes the choice back."""
    name: str


class Override(Fact, table="overrides", key_size=3):
    """A manual change to a fellowship, which the planner keeps to."""

    fellowship: str
    topic: str
    who: str
    """A label or a character's name; empty where there can be only one of the topic."""
    value: str
    until: float | None
    """Unix time."""


class Switch(Fact, table="switches"):
    """The last `farm up` or `farm down` for an account."""

    account: str
    up: bool


class StandingDuty(Fact, table="standing_duties"):
    """The last command that replaced an account's configured duties. `farm auto` ends it."""

    account: str
    duty: str
    """The duty's key in the config, such as `follow`, or else `stay` or `halt`."""
    subject: str
    """That key's value, such as whom to follow."""
    given_at: float
    """Unix time."""


class StoredTrip(Fact, table="trips"):
    """The place that a character has left for a vendor, and is to come back to."""

    account: str
    source: str
    """The server, character and routes that it is about. It is void once any of them changes."""
    cell: int
    x: float
    y: float
    z: float
    homeward: bool


class OpenDeed(Fact, table="open_deeds"):
    """The entry that history is to get if the farm ends before an item's request has its answer."""

    account: str
    time: float
    """The Unix time of the request."""
    kind: str
    generation: int
    character: str | None
    fellowship: str | None
    data: str
    """A JSON object."""


class StoredHold(Fact, table="holds"):
    """A release, or a failure that must not be tried again unasked."""

    account: str
    source: str
    """The server and login that it is about."""
    state: str
    reason: str
    cause: str
    until: float | None
    """Unix time."""


class OriginalOption(Fact, table="original_options", key_size=3):
    """What an option was before the farm changed it."""

    account: str
    character: str
    option: str
    was_on: bool


class KnownGuest(Fact, table="guests", key_size=2):
    """A guest's guid."""

    server: str
    name_key: str
    name: str
    guid: int


class BrokenOath(Fact, table="broken_oaths", key_size=3):
    """An oath that `farm allegiance break` ended, and that is not to be sworn again unasked."""

    server: str
    vassal: str
    patron: str


class OpenSession(Fact, table="open_sessions", key_size=2):
    """A session of the farm's own that the server may still hold."""

    account: str
    began: float
    """The Unix time of its login."""
    held_until: float
    """The Unix time until which it may take up one of the server's places."""
    ours_until: float
    """The Unix time until which "account in use" may mean this session, and not a person."""
    login: str = ""
    host: str = ""
    port: int = 0
    address: str | None = None
    """What the host was found to mean."""
    local_port: int | None = None
    lingers: float = 0.0
    """For how many seconds it may last once the server runs."""
    has_the_account: bool = True
    """False for a login that got no answer, which a later one's success does not prove gone."""


class BehaviourStore(Fact, table="behaviour_stores", key_size=2):
    """All that one behaviour of one account has stored."""

    account: str
    behaviour: str
    """Its `use`, as the config has it."""
    content: str
    """A JSON object."""


@dataclass(frozen=True)
class Remember:
    """Store a fact, replacing any with the same key."""

    fact: Fact


@dataclass(frozen=True)
class Forget:
    """Remove the fact with this one's key."""

    fact: Fact


Change = Remember | Forget
