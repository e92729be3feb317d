"""The file's tables as they are written. Rules that span keys or tables are in the module of each topic."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, model_validator

from farm.config.model import BehaviourConfig, Config, FellowshipConfig, Online, Selector
from farm.config.problems import Severity, quoted, suggestion
from farm.config.values import (
    Duration,
    GameName,
    Host,
    MetricsAddress,
    NamePrefix,
    NewName,
    OptionsByTitle,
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


class _CharacterChoice(_Choice):
    slot: Annotated[int, Field(ge=0, le=0xFFFFFFFF)] | None = None
    guid: Annotated[int, Field(ge=1, le=0xFFFFFFFF)] | None = None
    match: GameName | None = None


class CreateChoice(_Choice):
    """The value of `create`."""

    name: NewName | None = None
    prefix: NamePrefix | None = None


def _selector(written: object) -> Selector:
    match written:
        case "ask":
            return Selector("ask")
        case str():
            return Selector("name", game_name(written.strip()))
        case dict():
            choice = _CharacterChoice.model_validate(written)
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

    farm: dict[str, Any] = {}
    servers: dict[str, Any] = {}
    defaults: dict[str, Any] = {}
    accounts: dict[str, Any] = {}
    fellowships: dict[str, Any] = {}
    allegiances: dict[str, Any] = {}


class FarmTable(Table):
    """`[farm]`."""

    state_dir: Text | None = None
    secrets: Text | None = None
    metrics: MetricsAddress = ("127.0.0.1", 9464)
    metrics_detail: Literal["basic", "full"] | None = None
    timezone: TimeZone | None = None
    keep_history: Retention = Config.keep_history


class ServerTable(Table):
    """`[servers.*]`."""

    host: Host | None = None
    port: ServerPort = 9000
    max_sessions: Annotated[int, Field(ge=1)] | None = None
    reserve: Annotated[int, Field(ge=0)] = 0
    login_interval: Duration | None = None
    owned: bool = False


class AccountTable(Table):
    """`[accounts.*]` and `[defaults]`."""

    server: Text | None = None
    login: GameName | None = None
    password: str | None = Field(default=None, repr=False)
    password_env: Text | None = None
    password_file: Text | None = None
    character: Annotated[Selector, PlainValidator(_selector)] = Selector()
    create: CreateChoice | None = None
    tags: list[Tag] = []
    online: Annotated[Online, Field(strict=False)] = Online.ALWAYS
    options: OptionsByTitle = {}
    on_login: list[ServerCommand] = []
    behaviours: list[Annotated[BehaviourConfig, PlainValidator(_behaviour)]] = []


class FellowshipTable(Table):
    """`[fellowships.*]`."""

    leader: Text | None = None
    members: list[Text] = []
    share_xp: bool = True
    share_loot: bool = False
    open: bool = False
    guests: list[GameName] = []
    priority: int = 0
    reclaim_after: Duration = FellowshipConfig.reclaim_after
    schedule: Any = None
    """Read window by window, so that a fault is reported with its window's number."""
    split: Literal["by-level"] | None = None


class AllegianceTable(Table):
    """`[allegiances.*]`."""

    monarch: Text | None = None
    vassals: dict[str, list[Text]] = {}


NOT_SUPPORTED: dict[tuple[type[Table], str], Severity] = {
    (AccountTable, "password_keyring"): Severity.ERROR,
}
"""Keys that belong to the format but that the farm would not honour. To support one, move it to its table."""
