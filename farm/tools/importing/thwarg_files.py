"""ThwargLauncher's profiles, character lists and login commands. Each reader raises `UnreadableError`."""

import re
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, RootModel, ValidationError
from pydantic.alias_generators import to_pascal

from farm.config.decoding import UnreadableError, read_text
from farm.tools.importing.thwarg_accounts import LINE_BREAK

_DATE = re.compile(r"/Date\((-?[0-9]{1,18})([+-][0-9]{4})?\)/")
_COMMAND = re.compile(r"\s*Command([0-9]{1,9})\s*:(.*)", re.IGNORECASE)
_COMMAND_COUNT = re.compile(r"\s*CommandCount\s*:\s*([0-9]{1,9})\s*", re.IGNORECASE)

_Model = TypeVar("_Model", bound=BaseModel)


class _Json(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, str_strip_whitespace=True, frozen=True)


class _AccountState(_Json):
    account_name: str
    active: bool


class Setting(_Json):
    """What a profile says of one account on one server."""

    account_name: str
    server_name: str
    active: bool
    chosen_character: str | None = None


class Profile(_Json):
    """Which accounts are launched together, and as whom."""

    file_version: Literal["VER-3.0"]
    last_activated_date: str | None = None
    account_states: tuple[_AccountState, ...]
    character_settings: tuple[Setting, ...]

    @property
    def activated(self) -> int:
        """When it was last chosen, in milliseconds since 1970, or 0 for never."""
        date = _DATE.fullmatch(self.last_activated_date or "")
        return max(int(date[1]), 0) if date else 0


class Character(_Json):
    """One entry of a roster, as the launcher last saw it."""

    name: str
    delete_timeout: str = ""

    @property
    def being_deleted(self) -> bool:
        return bool(self.delete_timeout.strip("0:."))


class _Roster(_Json):
    zone_id: str
    character_list: tuple[Character, ...]


class _Rosters(RootModel[dict[str, _Roster]]):
    pass


def read_profile(path: Path) -> Profile:
    """One file of `Profiles`."""
    return _parsed(Profile, path, "a profile of version VER-3.0")


def read_rosters(path: Path) -> list[tuple[str, str, tuple[Character, ...]]]:
    """One file of `characters`: each login, its server and its characters."""
    # The key is `<server>-<account>`, and either name can hold a hyphen.
    return [
        (roster.zone_id, key.strip()[: -len(roster.zone_id) - 1], roster.character_list)
        for key, roster in _parsed(_Rosters, path, "a character list").root.items()
    ]


def read_commands(path: Path) -> tuple[str, ...]:
    """One file of `LoginCommands`, in the order in which the launcher runs it."""
    lines = LINE_BREAK.split(read_text(path))
    counts = [int(match[1]) for match in map(_COMMAND_COUNT.fullmatch, lines) if match]
    if not counts:
        raise UnreadableError("has no CommandCount line")
    numbered = {int(match[1]): match[2].strip() for match in map(_COMMAND.fullmatch, lines) if match}
    return tuple(command for number, command in sorted(numbered.items()) if command and number < counts[0])


def _parsed(model: type[_Model], path: Path, what: str) -> _Model:
    try:
        return model.model_validate_json(read_text(path))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"])))
        raise UnreadableError(f"not {what}: {cause}") from None
