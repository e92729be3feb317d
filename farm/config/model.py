"""Declares a config as the farm uses it: merged, expanded, checked and immutable.

A `Settings` class declares a table's plain keys, which reach the farm as they were read. The table in
`schema` and the `Config` class here both inherit it. It is a dataclass, which the planner reads and compares
faster than pydantic's models.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, PlainValidator, WithJsonSchema

from farm.config.buffing import BuffTable
from farm.config.durations import parse_duration
from farm.config.hunting import HuntTable
from farm.config.problems import quoted, suggestion
from farm.config.restocking import RestockOrOff
from farm.config.schedule import MINUTES_PER_DAY, Schedule, Window
from farm.config.tables import Choice, Table
from farm.config.values import (
    ANY_CASE,
    AnyBuild,
    Duration,
    GameName,
    Leader,
    MetricsAddress,
    NamePrefix,
    NewName,
    OnOrRoute,
    Others,
    Percentage,
    Retention,
    RouteName,
    ServerCommand,
    ServerPort,
    Tag,
    Text,
    TimeOfDay,
    TimeZone,
    game_name,
    on_or_table,
    written_as,
)
from farm.config.weights import WeightsOrOff
from farm.model.game_data import GameData
from farm.wire.option_table import Option

_BEHAVIOUR = re.compile(r"[\w.-]+|(.+\.py|\w+(\.\w+)*):\w+")
_BEHAVIOUR_KEYS = {
    "use": {
        "type": "string",
        "description": 'A name such as `"relay"`, `"file.py:Class"` or `"module:Class"`.',
    },
    "settings": {"type": "object", "description": "The behaviour's own keys."},
}
_BEHAVIOUR_TABLE = {
    "type": "object",
    "properties": _BEHAVIOUR_KEYS,
    "required": ["use"],
    "additionalProperties": False,
}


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


class CharacterChoice(Choice, frozen=True):
    """Picks a character by something other than its name."""

    slot: Annotated[int | None, Field(ge=0, le=0xFFFFFFFF), "Its place in the roster, from 0."] = None
    guid: Annotated[int | None, Field(ge=1, le=0xFFFFFFFF), "Its id, such as `0x50000001`."] = None
    match: Annotated[GameName | None, 'A glob for its name, such as `"Orla *"`.'] = None


def _selector(written: object) -> Selector:
    match written:
        case str() if written.strip() == "ask":
            return Selector("ask")
        case str():
            return Selector("name", game_name(written.strip()))
        case dict():
            choice = CharacterChoice.model_validate(written)
            [kind] = written
            return Selector(kind, getattr(choice, kind))
    raise ValueError(
        'must be a name in quotes, { slot = 0 }, { guid = 0x50000001 }, { match = "Orla *" } or "ask"'
    )


class Creation(Choice, frozen=True):
    """Describes the character that is made where the roster is empty."""

    extras = ("build",)
    model_config = ConfigDict(json_schema_extra={"oneOf": [{"required": ["name"]}, {"required": ["prefix"]}]})

    name: Annotated[NewName | None, "The name, for a single account."] = None
    prefix: Annotated[NamePrefix | None, "The start of the name; a generated word is added."] = None
    build: Annotated[
        AnyBuild | None,
        "Its attributes and skills. Default: 55 in each attribute, and no skill credit spent.",
    ] = None


class HealTable(Table, frozen=True):
    """Says when and whom a character heals."""

    below: Annotated[Percentage, "The share of full health below which somebody is healed."] = 0.6
    others: Annotated[Others, "Whom the character heals besides itself."] = "fellowship"


class Online(StrEnum):
    """When an account is wanted online."""

    ALWAYS = "always"
    ON_DEMAND = "on-demand"
    MANUAL = "manual"


class InviteGuests(StrEnum):
    """When a fellowship invites a guest."""

    ASKED = "asked"
    ONLINE = "online"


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


def _behaviour(written: object) -> BehaviourConfig:
    table = written if isinstance(written, dict) else {"use": written}
    if unknown := next((key for key in table if key not in _BEHAVIOUR_KEYS), None):
        way_out = suggestion(unknown, _BEHAVIOUR_KEYS) or "; a behaviour's own keys go in settings = { ... }"
        raise ValueError(f"unknown key {quoted(unknown)}{way_out}")
    use, settings = table.get("use"), table.get("settings", {})
    if not (isinstance(use, str) and use.isprintable() and _BEHAVIOUR.fullmatch(use)):
        raise ValueError(
            'must be "file.py:Class", "module:Class" or a name such as "relay", or a table with that as `use`'
        )
    if not isinstance(settings, dict):
        raise ValueError("settings must be a table")  # noqa: TRY004 - pydantic reports only this class
    return BehaviourConfig(use, settings)


_Behaviour = Annotated[
    BehaviourConfig,
    PlainValidator(_behaviour),
    WithJsonSchema({"anyOf": [{"type": "string"}, _BEHAVIOUR_TABLE]}),
]


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    """Declares the plain keys of `[servers.*]`."""

    port: Annotated[ServerPort, "1 to 65534, as a server also uses the next port."] = 9000
    max_sessions: Annotated[
        int | None,
        Field(ge=1),
        "How many sessions the server's rules allow you. Required except on loopback.",
    ] = None
    reserve: Annotated[int, Field(ge=0), "How many of `max_sessions` to keep free for your own client."] = 0
    owned: Annotated[bool, "States that you run this server, as `farm load` requires."] = False


@dataclass(frozen=True, kw_only=True)
class ServerConfig(ServerSettings):
    """Holds one `[servers.*]` table."""

    name: str
    host: str
    login_interval: float
    allow_combat: bool = False

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port

    @property
    def room(self) -> int | None:
        """How many sessions the farm may have, or None for no limit."""
        return None if self.max_sessions is None else self.max_sessions - self.reserve


@dataclass(frozen=True, kw_only=True)
class GroupDuties:
    """Declares the keys of the duties that a fellowship can also give its members."""

    follow: Annotated[Leader, "Whom to follow: a character's name, or an account's label."] = None
    route: Annotated[RouteName, "The name of a saved route to run."] = None
    run_hops: Annotated[
        bool, "Whether to run, outdoors, where the leader jumped and the character cannot jump as far."
    ] = False
    hunt: Annotated[
        HuntTable | None, on_or_table(HuntTable), "Whether to fight monsters. Default: `false`."
    ] = None


@dataclass(frozen=True, kw_only=True)
class Duties(GroupDuties):
    """Declares the keys of all duties. With no arguments, a character has none."""

    leave_academy: Annotated[
        OnOrRoute, "Whether a new character leaves the Training Academy. A saved route's name gives the way."
    ] = False
    buff: Annotated[
        BuffTable | None,
        on_or_table(BuffTable),
        "Whether the character keeps itself and its fellows buffed. Default: `false`.",
    ] = None
    heal: Annotated[
        HealTable | None,
        on_or_table(HealTable),
        "Whether the character heals itself and its fellows. Default: `false`.",
    ] = None
    restock: Annotated[
        RestockOrOff, "What the character buys when it runs low, and from whom. Default: `false`."
    ] = None
    spend: Annotated[
        WeightsOrOff, 'Weights by which XP is spent, such as `{ Focus = 3, LifeMagic = 5 }`, or `"auto"`.'
    ] = False


@dataclass(frozen=True, kw_only=True)
class AccountSettings(Duties):
    """Declares the plain keys of `[accounts.*]` and `[defaults]`. The last table that gives one decides."""

    character: Annotated[
        Selector,
        PlainValidator(_selector, json_schema_input_type=str | CharacterChoice),
        'The character to play: its name, a table that picks one, or `"ask"` to wait at the roster. '
        "Default: the first that is not being deleted.",
    ] = Selector()
    create: Annotated[Creation | None, "Creates a character if the account has none."] = None
    tags: Annotated[
        frozenset[str], written_as(list[Tag], frozenset), "Names for `tag:NAME` targets, without `,` or `/`."
    ] = frozenset()
    online: Annotated[
        Online,
        Field(strict=False),
        ANY_CASE,
        'When to log in: `"on-demand"` is while a fellowship, its schedule or its population wants it, '
        '`"manual"` after `farm up`.',
    ] = Online.ALWAYS
    on_login: Annotated[
        tuple[str, ...],
        written_as(list[ServerCommand], tuple),
        'Server commands to send after each login, such as `["@pop"]`.',
    ] = field(default=(), repr=False)  # `@passwd` holds passwords
    behaviours: Annotated[
        tuple[BehaviourConfig, ...],
        written_as(list[_Behaviour], tuple),
        "Python code that runs for the account.",
    ] = ()


@dataclass(frozen=True, kw_only=True)
class AccountConfig(AccountSettings):
    """Holds one account, with its range's values and the defaults merged in."""

    label: str
    server: str
    login: str
    password: str = field(repr=False)
    options: Mapping[Option, bool] = field(default_factory=dict)
    schedule: Schedule | None = None
    """An account that has one is on-demand."""
    duty_keys: frozenset[str] = frozenset()
    """The duties' keys that its range or its own table decides. A fellowship's do not replace those."""
    appraises_unasked: bool = True
    """False in a load test, which sends only what its scenario says."""
    patience: float = 0.0
    """The seconds for which a load test waits for a command beyond the usual limit."""

    def takes_turns(self, seat: Member) -> bool:
        """Whether a population can bring it into the world, with no command from the user."""
        return self.online is not Online.MANUAL and bool(seat.character or self.character.kind != "ask")

    @property
    def own_character(self) -> str | None:
        """The name in `character`, or else in `create`."""
        return self.character_name(Member(self.label)) or (self.create.name if self.create else None)

    def character_name(self, seat: Member) -> str | None:
        """The character that this account plays in `seat`, if the config gives it by name."""
        return seat.character or (str(self.character.value) if self.character.kind == "name" else None)


@dataclass(frozen=True, kw_only=True)
class FellowshipSettings(GroupDuties):
    """Declares the plain keys of `[fellowships.*]`."""

    share_xp: Annotated[bool, "Whether experience is shared."] = True
    share_loot: Annotated[bool, "Whether loot is shared. It always is in one that loots."] = False
    open: Annotated[bool, "Whether any member may recruit."] = False
    guests: Annotated[
        tuple[str, ...],
        written_as(list[GameName], tuple),
        "The names of characters that people play. The farm keeps a seat for each.",
    ] = ()
    invite_guests: Annotated[
        InviteGuests,
        Field(strict=False),
        ANY_CASE,
        'When a guest is invited: `"asked"` is for each tell `xp`, `"online"` also once for each login.',
    ] = InviteGuests.ASKED
    priority: Annotated[int, "When two fellowships want an account at once, the higher gets it."] = 0
    min_members: Annotated[
        int | None,
        Field(ge=1),
        "How many of its members must fit under `max_sessions` for it to go before a lower priority. "
        "Default: all.",
    ] = None
    reclaim_after: Annotated[
        Duration, "How long an outsider may hold the lead before the fellowship is formed anew."
    ] = parse_duration("2m")
    split: Annotated[
        bool,
        written_as(Annotated[Literal["by-level"], ANY_CASE], bool),
        "Makes the members a pool, divided into `NAME-1`, `NAME-2` and so on. Default: not split.",
    ] = False


@dataclass(frozen=True, kw_only=True)
class FellowshipConfig(FellowshipSettings):
    """Holds one `[fellowships.*]` table, with its targets expanded."""

    name: str
    members: tuple[Member, ...]
    """In the file's order, but the leader first."""
    leader: str | None = None
    schedule: Schedule | None = None
    """None for always."""
    duty_keys: frozenset[str] = frozenset()
    """The duties' keys that its table decides."""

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
class Stage:
    """Holds a part of every day, in minutes after midnight, and how many of a population are online in it."""

    start: int
    until: int
    number: int

    @property
    def seconds(self) -> int:
        """How long it lasts on a day with no clock change."""
        return 60 * ((self.until - self.start) % MINUTES_PER_DAY or MINUTES_PER_DAY)


@dataclass(frozen=True, kw_only=True)
class PopulationConfig:
    """Holds one `[populations.*]` table, with its targets expanded."""

    name: str
    members: tuple[Member, ...]
    timezone: str
    stages: tuple[Stage, ...]
    """In the order of the clock. The last one lasts until the first one of the next day."""
    spread: float
    rotate: float

    def schedule_of(self, stage: Stage) -> Schedule:
        return Schedule(self.timezone, (Window(stage.start, stage.until),))


@dataclass(frozen=True)
class AllegianceConfig:
    """One `[allegiances.*]` table, with its targets expanded."""

    name: str
    monarch: Member
    oaths: tuple[tuple[Member, Member], ...]
    """Each vassal with its patron, from the top down."""


Topic = Literal["problems", "tells", "deaths", "levels", "report"]


@dataclass(frozen=True, kw_only=True)
class NotifySettings:
    """Declares the plain keys of `[notify]`."""

    on: Annotated[
        tuple[Topic, ...], written_as(list[Annotated[Topic, ANY_CASE]], tuple), "What you are told of."
    ] = ("problems", "tells")
    after: Annotated[Duration, "How long a problem that may mend itself must last."] = parse_duration("2m")
    report_at: Annotated[
        TimeOfDay, 'When `"report"` is sent, on the clock of `farm.timezone` or else of the machine.'
    ] = 8 * 60


@dataclass(frozen=True, kw_only=True)
class NotifyConfig(NotifySettings):
    """Holds `[notify]`, with its URLs looked up."""

    urls: tuple[str, ...] = field(default=(), repr=False)
    source: str | None = None
    """The key that gives the URLs."""


@dataclass(frozen=True, kw_only=True)
class FarmSettings:
    """Declares the plain keys of `[farm]`."""

    metrics: Annotated[
        MetricsAddress, "Where `/metrics` is served, or `false`. Port 0 takes any free port."
    ] = ("127.0.0.1", 9464)
    keep_history: Annotated[
        Retention, "How long events are kept: a day or more, or `false` to keep them all."
    ] = parse_duration("90d")
    timezone: Annotated[
        TimeZone | None,
        'The IANA zone of every schedule, such as `"Europe/Stockholm"`. '
        "Required with a schedule or a population.",
    ] = None
    routes: Annotated[Text, "The folder of saved routes."] = "routes"


@dataclass(frozen=True, kw_only=True)
class Config(FarmSettings):
    """Holds a whole file. Every mapping is in the file's order."""

    path: Path
    state_dir: Path
    metrics_detail: Literal["basic", "full"]
    servers: Mapping[str, ServerConfig]
    accounts: Mapping[str, AccountConfig]
    fellowships: Mapping[str, FellowshipConfig]
    allegiances: Mapping[str, AllegianceConfig] = field(default_factory=dict)
    populations: Mapping[str, PopulationConfig] = field(default_factory=dict)
    notify: NotifyConfig | None = None
    log_file: Path | None = None
    game_data: GameData | None = None
    """Only `load_config` and `check_config` read it."""
    warnings: tuple[str, ...] = ()
