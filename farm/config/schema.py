"""The file's tables as they are written. Rules that span keys or tables are in the module of each topic."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, model_validator

from farm.config.model import BehaviourConfig, Config, FellowshipConfig, Online, Selector
from farm.config.problems import quoted, suggestion
from farm.config.values import (
    ANY_CASE,
    Duration,
    GameName,
    Host,
    MetricsAddress,
    NamePrefix,
    NewName,
    OptionsByTitle,
    Password,
    Retention,
    ServerCommand,
    ServerPort,
    Tag,
    Text,
    TimeZone,
    game_name,
)

_BEHAVIOUR = re.compile(r"[\w.-]+|(.+\.py|\w+(\.\w+)*):\w+")
_BEHAVIOUR_KEYS = ("use", "settings")


class Table(BaseModel):
    """A TOML table. Every key has a default, so that the good keys of a faulty table can still be checked."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, hide_input_in_errors=True)


class _Choice(Table):
    """A table that holds exactly one of its keys."""

    model_config = ConfigDict(json_schema_extra={"minProperties": 1, "maxProperties": 1})

    @model_validator(mode="before")
    @classmethod
    def _one_key(cls, written: object) -> object:
        keys = list(written) if isinstance(written, dict) else []
        rule = f"must be a table with exactly one of these keys: {', '.join(cls.model_fields)}"
        if unknown := next((key for key in keys if key not in cls.model_fields), None):
            raise ValueError(
                f"unknown key {quoted(unknown)}{suggestion(unknown, cls.model_fields) or f'; {rule}'}"
            )
        if len(keys) != 1:
            raise ValueError(rule)
        return written


class CharacterChoice(_Choice):
    """The value of `character`, where it is a table."""

    slot: Annotated[int, Field(ge=0, le=0xFFFFFFFF)] | None = Field(
        default=None, description="Its place in the roster, from 0."
    )
    guid: Annotated[int, Field(ge=1, le=0xFFFFFFFF)] | None = Field(
        default=None, description="Its id, such as 0x50000001."
    )
    match: GameName | None = Field(default=None, description='A glob for its name, such as "Orla *".')


class CreateChoice(_Choice):
    """The value of `create`."""

    name: NewName | None = Field(default=None, description="The name, for a single account.")
    prefix: NamePrefix | None = Field(
        default=None, description="The start of the name; a generated word is added."
    )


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


class FileTable(Table):
    """The top level. Each table below it is checked on its own."""

    farm: dict[str, Any] = Field(default={}, description="Settings of the farm as a whole.")
    servers: dict[str, Any] = Field(default={}, description="The servers, by a name of your choice.")
    defaults: dict[str, Any] = Field(
        default={}, description="Account keys for every account that does not give its own."
    )
    accounts: dict[str, Any] = Field(
        default={}, description='The accounts, by label or by a range such as "hand{01..27}".'
    )
    fellowships: dict[str, Any] = Field(default={}, description="The fellowships to keep formed, by name.")
    allegiances: dict[str, Any] = Field(default={}, description="The allegiances to keep sworn, by name.")


class FarmTable(Table):
    """`[farm]`."""

    state_dir: Text | None = Field(
        default=None, description="The folder for the history, the control keys and the lock."
    )
    secrets: Text | None = Field(default=None, description='A TOML file of label = "password" lines.')
    metrics: MetricsAddress = Field(
        default=("127.0.0.1", 9464),
        description='Where /metrics is served, or false. Default: "127.0.0.1:9464".',
    )
    metrics_detail: Annotated[Literal["basic", "full"], ANY_CASE] | None = Field(
        default=None,
        description='"basic" keeps fewer series per session. Default: "full" up to 200 accounts.',
    )
    timezone: TimeZone | None = Field(
        default=None, description='The zone of every schedule, such as "Europe/Stockholm".'
    )
    keep_history: Retention = Field(
        default=Config.keep_history,
        description='How long events are kept, or false to keep them all. Default: "90d".',
    )


class ServerTable(Table):
    """`[servers.*]`."""

    host: Host | None = Field(default=None, description="An IPv4 address or a host name. Required.")
    port: ServerPort = Field(default=9000, description="The first of the server's two ports.")
    max_sessions: Annotated[int, Field(ge=1)] | None = Field(
        default=None,
        description="How many sessions the server's rules allow you. Required unless the host is loopback.",
    )
    reserve: Annotated[int, Field(ge=0)] = Field(
        default=0, description="How many of those sessions to keep free for your own client."
    )
    login_interval: Duration | None = Field(
        default=None, description='The time between logins. Default: "1s", or "50ms" on loopback.'
    )
    owned: bool = Field(default=False, description="States that you run this server.")


class AccountTable(Table):
    """`[accounts.*]` and `[defaults]`."""

    server: Text | None = Field(default=None, description="The name of a server. Default: the only one.")
    login: GameName | None = Field(
        default=None, description="The account's name on the server. Default: the label."
    )
    password: Password | None = Field(default=None, repr=False, description="The password itself, in quotes.")
    password_env: Text | None = Field(
        default=None, description="The environment variable that holds the password."
    )
    password_file: Text | None = Field(default=None, description="The file that holds the password.")
    password_keyring: Text | None = Field(
        default=None,
        description='The system keyring\'s entry: "SERVICE/USER", or "SERVICE" with the label as the user.',
    )
    character: Annotated[Selector, PlainValidator(_selector)] = Field(
        default=Selector(),
        description='A name, a table that picks one, or "ask". Default: the first that is not being deleted.',
    )
    create: CreateChoice | None = Field(
        default=None, description="Makes a character where the roster is empty."
    )
    tags: list[Tag] = Field(default=[], description="Names for tag:NAME targets.")
    online: Annotated[Online, Field(strict=False), ANY_CASE] = Field(
        default=Online.ALWAYS,
        description='"on-demand" is while a fellowship wants it; "manual" is after `farm up`.',
    )
    options: OptionsByTitle = Field(
        default={}, description="Character options, by name or alias, in any case."
    )
    on_login: list[ServerCommand] = Field(
        default=[], description='Server commands to send after each login, such as "@pop".'
    )
    behaviours: list[Annotated[BehaviourConfig, PlainValidator(_behaviour)]] = Field(
        default=[], description="Python code that runs for the account."
    )


class FellowshipTable(Table):
    """`[fellowships.*]`."""

    leader: Text | None = Field(
        default=None, description="A label or label/Character. The leader is a member."
    )
    members: list[Text] = Field(
        default=[], description='Targets, such as "orla", "hand01..hand08" or "tag:mages".'
    )
    share_xp: bool = Field(default=True, description="Whether experience is shared.")
    share_loot: bool = Field(default=False, description="Whether loot is shared.")
    open: bool = Field(default=False, description="Whether any member may recruit.")
    guests: list[GameName] = Field(default=[], description="Characters that people play. Each keeps a seat.")
    priority: int = Field(
        default=0, description="The higher wins an account that two fellowships want at once."
    )
    reclaim_after: Duration = Field(
        default=FellowshipConfig.reclaim_after,
        description='How long an outsider may lead before it is formed anew. Default: "2m".',
    )
    schedule: Any = Field(default=None, description="The weekly windows in which it is on. Default: always.")
    """Read window by window, so that a fault is reported with its window's number."""
    split: Annotated[Literal["by-level"], ANY_CASE] | None = Field(
        default=None, description="Makes the members a pool, divided into NAME-1, NAME-2 and so on."
    )


class AllegianceTable(Table):
    """`[allegiances.*]`."""

    monarch: Text | None = Field(default=None, description="A label or label/Character. Required.")
    vassals: dict[str, list[Text]] = Field(
        default={}, description="For each patron, the targets that swear to it. Required."
    )
