"""Declares the file's tables: the plain keys that `model` has, and those that the loader must work on.

Rules that span keys or tables are in the module of each topic.
"""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from farm.config.durations import parse_duration
from farm.config.model import (
    AccountSettings,
    FarmSettings,
    FellowshipSettings,
    NotifySettings,
    ServerSettings,
)
from farm.config.schedule import WINDOW_SCHEMA
from farm.config.tables import Table
from farm.config.values import ANY_CASE, Duration, GameName, Host, Options, Password, Text

# Read window by window, so that a fault is reported with its window's number.
_Windows = Annotated[object, WithJsonSchema({"type": "array", "minItems": 1, "items": WINDOW_SCHEMA})]


class FarmTable(Table, FarmSettings, frozen=True):
    """Declares `[farm]`."""

    state_dir: Annotated[
        Text | None,
        "The folder for history, control keys and the lock. Default: `farm.state` for `farm.toml`.",
    ] = None
    secrets: Annotated[Text | None, 'A TOML file of `label = "password"` lines.'] = None
    log_file: Annotated[
        Text | None, "A file that gets a copy of the log of `farm run`, and is rotated. Default: none."
    ] = None
    game_data: Annotated[
        Text | None,
        "Your own `client_portal.dat`, for its spells and XP tables. Default: none.",
    ] = None
    metrics_detail: Annotated[
        Literal["basic", "full"] | None,
        ANY_CASE,
        '`"basic"` has fewer series per account. Default: `"full"` up to 200 accounts, then `"basic"`.',
    ] = None


class NotifyTable(Table, NotifySettings, frozen=True):
    """Declares `[notify]`."""

    urls: Annotated[
        list[str],
        Field(repr=False),
        "Where messages go: Apprise URLs, or Discord or Slack webhooks as copied. Default: none.",
    ] = []
    urls_env: Annotated[Text | None, "The environment variable that holds the URLs."] = None
    urls_file: Annotated[Text | None, "The file that holds the URLs, one on each line."] = None


class ServerTable(Table, ServerSettings, frozen=True):
    """Declares `[servers.*]`."""

    host: Annotated[Host | None, "An IPv4 address or a host name. Required."] = None
    login_interval: Annotated[
        Duration | None, 'The least time between two logins. Default: `"1s"`, or `"50ms"` on loopback.'
    ] = None
    allow_combat: Annotated[
        bool | None,
        "Whether its rules let a bot harm monsters. Default: true only on loopback or where `owned`.",
    ] = None


class AccountTable(Table, AccountSettings, frozen=True):
    """Declares `[accounts.*]` and `[defaults]`."""

    server: Annotated[Text | None, "The name of a `[servers.*]` table. Default: the only one."] = None
    login: Annotated[GameName | None, "The account's name on the server. Default: the label."] = None
    password: Annotated[Password | None, Field(repr=False), "The password itself, in quotes."] = None
    password_env: Annotated[Text | None, "The environment variable that holds the password."] = None
    password_file: Annotated[Text | None, "The file that holds the password."] = None
    password_keyring: Annotated[
        Text | None,
        'The system keyring\'s entry: `"SERVICE/USER"`, or `"SERVICE"` with the label as the user.',
    ] = None
    options: Annotated[Options, "Character options, such as `{ AllowGive = false }`."] = {}
    schedule: Annotated[_Windows, "The weekly windows in which it is online. Default: none."] = None


class FellowshipTable(Table, FellowshipSettings, frozen=True):
    """Declares `[fellowships.*]`."""

    leader: Annotated[
        Text | None, "A label or `label/Character`. The leader is a member even if not listed."
    ] = None
    members: Annotated[
        list[Text], 'Targets, such as `"tag:mages"`. `"pell/Pell Packs"` asks for that character of `pell`.'
    ] = []
    schedule: Annotated[_Windows, "The weekly windows in which it is on. Default: always."] = None


class PopulationTable(Table, frozen=True):
    """Declares `[populations.*]`."""

    members: Annotated[list[Text], 'Targets, such as `"tag:townsfolk"`. Required.'] = []
    online: Annotated[
        dict[str, Annotated[int, Field(ge=0)]],
        'How many are online from each time of day, such as `{ "08:00" = 5, "18:00" = 25 }`. Required.',
    ] = {}
    spread: Annotated[
        Duration, 'The time over which the logins or logoffs for a new number are spread. Default: `"10m"`.'
    ] = parse_duration("10m")
    rotate: Annotated[
        Duration, 'About how long a member stays online before another takes over. Default: `"2h"`.'
    ] = parse_duration("2h")


class AllegianceTable(Table, frozen=True):
    """Declares `[allegiances.*]`."""

    monarch: Annotated[Text | None, "A label or `label/Character`. Required."] = None
    vassals: Annotated[
        dict[str, list[Text]],
        "For each patron, as a label or `label/Character`, the targets that swear to it. Required.",
    ] = {}


def _read_later(form: object) -> BeforeValidator:
    """Describe a key as `form`, but leave its tables to be checked one by one."""
    return BeforeValidator(lambda written: written, json_schema_input_type=form)


_Tables = dict[str, Any]


class FileTable(Table, frozen=True):
    """Declares the top level."""

    farm: Annotated[_Tables, _read_later(FarmTable), "Settings of the farm as a whole."] = {}
    notify: Annotated[_Tables, _read_later(NotifyTable), "Where the farm sends messages, and of what."] = {}
    servers: Annotated[
        _Tables, _read_later(dict[str, ServerTable]), "The servers, by a name of your choice. Required."
    ] = {}
    defaults: Annotated[
        _Tables, _read_later(AccountTable), "Account keys for every account that does not give its own."
    ] = {}
    accounts: Annotated[
        _Tables,
        _read_later(dict[str, AccountTable]),
        'The accounts, by label or by a range such as `"hand{01..27}"`. Required.',
    ] = {}
    fellowships: Annotated[
        _Tables, _read_later(dict[str, FellowshipTable]), "The fellowships to keep formed, by name."
    ] = {}
    populations: Annotated[
        _Tables, _read_later(dict[str, PopulationTable]), "The groups of which so many are online, by name."
    ] = {}
    allegiances: Annotated[
        _Tables, _read_later(dict[str, AllegianceTable]), "The allegiances to keep sworn, by name."
    ] = {}
