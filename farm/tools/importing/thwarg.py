"""Reads ThwargLauncher's folder, whose files join on the names of accounts and servers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, FailFast, RootModel, ValidationError
from pydantic.alias_generators import to_pascal

from farm.config import limits
from farm.config.files import UnreadableError, decode, filled, items_in, lines_in, read_bytes, read_text
from farm.config.limits import Tally
from farm.config.model import Selector
from farm.config.problems import listed
from farm.tools.importing import server_list
from farm.tools.importing.sources import (
    Found,
    FoundAccount,
    FoundServer,
    RefusedError,
    Skipped,
    check_count,
    check_not_empty,
    reading,
)

# Not str.splitlines, which also breaks at characters that a password can hold.
LINE_BREAK = re.compile(r"\r\n|\r|\n")

_HEADER = "Version=2"
_COMMENT_MARKS = ("#", "'")
_ESCAPES = {"^e": "=", "^c": ",", "^u": "^"}
_ESCAPE = re.compile(r"\^[ecu]")


def read_accounts(path: Path) -> Found:
    """The logins and passwords at `path`, in order and as the launcher reads them. Raises `RefusedError`."""
    with reading(path):
        text = filled(read_text(path))
        limits.ITEMS.check(lines_in(text) + items_in(text))
    numbered = enumerate(LINE_BREAK.split(text), start=1)
    lines = ((number, line) for number, line in numbered if line.strip())
    legacy = path.name.lower().startswith("usernames")
    if not legacy:
        lines = ((number, line) for number, line in lines if not line.startswith(_COMMENT_MARKS))
        number, header = next(lines, (0, _HEADER))
        if not header.startswith(_HEADER):
            raise RefusedError(
                f"{path}, line {number}: not a ThwargLauncher Accounts.txt, whose first line is {_HEADER}; "
                "add that line, or use `farm import csv` for a spreadsheet"
            )
    found = Found()
    for count, (number, line) in enumerate(lines, start=1):
        check_count(path, count)
        fields = _legacy_fields(line) if legacy else _fields(line)
        if "Name" not in fields or "Password" not in fields:
            reason = "needs exactly one comma" if legacy else "needs both Name= and Password=, spelt just so"
            found.skipped.append(Skipped(str(path), number, reason))
            continue
        login, password = fields["Name"].strip(), fields["Password"]
        found.accounts.append(FoundAccount(login=login, password=password, file=str(path), line=number))
        if not legacy and len(fields) < line.rstrip(",").count(",") + 1:
            found.notes.append(
                f"{path}, line {number}: a repeated key or a piece with no key is dropped, "
                "as by the launcher; a comma in a password is written ^c"
            )
    check_not_empty(path, len(found.accounts) + len(found.skipped), "account")
    return found


def _fields(line: str) -> dict[str, str]:
    pieces = (piece.partition("=") for piece in line.split(","))
    return {_unescaped(key): _unescaped(value) for key, equals, value in pieces if key and equals}


def _legacy_fields(line: str) -> dict[str, str]:
    name, _, password = line.partition(",")
    return {"Name": name, "Password": password} if line.count(",") == 1 else {}


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], text)


_DATE = re.compile(r"/Date\((-?[0-9]{1,18})([+-][0-9]{4})?\)/")
_COMMAND = re.compile(r"\s*Command([0-9]{1,9})\s*:(.*)", re.IGNORECASE)
_COMMAND_COUNT = re.compile(r"\s*CommandCount\s*:\s*([0-9]{1,9})\s*", re.IGNORECASE)

_Model = TypeVar("_Model", bound=BaseModel)


class _Json(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_pascal, str_strip_whitespace=True, str_max_length=255, frozen=True
    )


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
    account_states: Annotated[tuple[_AccountState, ...], FailFast()]
    character_settings: Annotated[tuple[Setting, ...], FailFast()]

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
    character_list: Annotated[tuple[Character, ...], FailFast()]


def _rosters_in(text: str) -> list[tuple[str, str, tuple[Character, ...]]]:
    """One file of `characters`: each login, its server and its characters."""
    # The key is `<server>-<account>`, and either name can hold a hyphen.
    return [
        (roster.zone_id, key.strip()[: -len(roster.zone_id) - 1], roster.character_list)
        for key, roster in _parsed(RootModel[dict[str, _Roster]], text, "a character list").root.items()
    ]


def _commands_in(text: str) -> tuple[str, ...]:
    """One file of `LoginCommands`, in the order in which the launcher runs it."""
    lines = LINE_BREAK.split(text)
    counts = [int(match[1]) for match in map(_COMMAND_COUNT.fullmatch, lines) if match]
    if not counts:
        raise UnreadableError("has no CommandCount line")
    numbered = {int(match[1]): match[2].strip() for match in map(_COMMAND.fullmatch, lines) if match}
    return tuple(command for number, command in sorted(numbered.items()) if command and number < counts[0])


def _parsed(model: type[_Model], text: str, what: str) -> _Model:
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors(include_input=False, include_url=False)[0]
        cause = ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"])))
        raise UnreadableError(f"not {what}: {cause}") from None


_NO_CHARACTER = "None"
_MOST_NAMED = 20
_NOT_IN_FILE_NAMES = str.maketrans("", "", "/\\:!'?")

_Content = TypeVar("_Content")


@dataclass(frozen=True)
class _Seat:
    """An account's place in one profile."""

    profile: str
    server: str
    character: str | None
    launched: bool
    """Whether the account is ticked too, and not only its server."""


def read(path: Path) -> Found:
    """The launcher's folder, or its `Accounts.txt` alone. Raises `RefusedError`."""
    if not path.is_dir():
        return read_accounts(path)
    entries = _entries(path)
    if not (logins := entries.get("accounts.txt") or entries.get("usernames.txt")):
        raise RefusedError(
            rf"{path}: holds no Accounts.txt; the launcher's folder is %APPDATA%\ThwargLauncher"
        )
    found = read_accounts(logins)
    placed: list[FoundAccount] = []
    with reading(path):
        folder = _Folder(entries, found)
        for login in found.accounts:
            for account in folder.placed(login):
                placed.append(account)
                check_count(path, len(placed))
    found.accounts = placed
    return found


def _entries(folder: Path | None) -> dict[str, Path]:
    """What a folder holds, by lower-case name, as Windows would find it."""
    try:
        return {entry.name.lower(): entry for entry in sorted(folder.iterdir())} if folder else {}
    except OSError as error:
        raise RefusedError(f"{folder}: cannot be read: {error.strerror}") from None


class _Folder:
    """All that the folder says beyond logins and passwords."""

    def __init__(self, entries: dict[str, Path], found: Found) -> None:
        self._found = found
        self._files = Tally(limits.FOLDER_FILES)
        self._items = Tally(limits.FOLDER_ITEMS)
        self._bytes = Tally(limits.FOLDER_BYTES)
        self._values = Tally(limits.VALUES)
        found.servers = self._read_servers(_entries(entries.get("servers")))
        self._seats = self._read_seats(entries.get("profiles"))
        self._commands = {
            file.stem.lower(): commands
            for file, commands in self._each(entries.get("logincommands"), _commands_in)
        }
        self._rosters: dict[str, dict[str, Sequence[Character]]] = defaultdict(dict)
        for _, rosters in self._each(entries.get("characters"), _rosters_in):
            for login, server, characters in rosters:
                if characters:
                    self._rosters[login.lower()][server] = characters

    def placed(self, account: FoundAccount) -> Iterator[FoundAccount]:
        """The account on each server where a profile has it, or else on the one where it has characters."""
        seats = self._seats[account.login.lower()]
        self._values.add(len(seats))
        servers: dict[str, list[_Seat]] = {}
        for seat in [seat for seat in seats if seat.launched] or seats:
            servers.setdefault(seat.server, []).append(seat)
        if not servers and len(seen := self._rosters[account.login.lower()]) == 1:
            servers = {server: [] for server in seen}
        if not servers:
            yield replace(account, on_login=self._commands.get("logincommandsglobal", ()))
        for server, there in servers.items():
            placed = self._on(server, account, there)
            self._values.add(len(placed.on_login))
            yield placed

    def _on(self, server: str, account: FoundAccount, seats: Sequence[_Seat]) -> FoundAccount:
        name = seats[0].character if seats else None
        self._note_others(account.login, server, name, seats)
        own = f"LoginCommands-{account.login}-{server}-{name}".translate(_NOT_IN_FILE_NAMES).lower()
        return replace(
            account,
            server=server,
            character=Selector("name", name) if name else Selector("ask" if seats else "default"),
            tags=tuple(seat.profile for seat in seats if seat.launched),
            on_login=self._commands.get("logincommandsglobal", ()) + self._commands.get(own, ()),
        )

    def _note_others(self, login: str, server: str, chosen: str | None, seats: Sequence[_Seat]) -> None:
        roster = self._rosters[login.lower()].get(server, ())
        self._values.add(len(roster))
        others = {each.name: " (being deleted)" if each.being_deleted else "" for each in roster}
        if others.get(chosen or ""):
            remark = "was being deleted when the launcher last looked"
            self._found.notes.append(f"{login} on {server}: {chosen} {remark}")
        others |= {seat.character: f" (profile {seat.profile})" for seat in seats if seat.character}
        if named := [name + remark for name, remark in others.items() if name != chosen]:
            self._found.notes.append(f"{login} on {server} also has {listed(named, _MOST_NAMED)}")

    def _read_servers(self, files: dict[str, Path]) -> list[FoundServer]:
        servers: dict[str, FoundServer] = {}
        if own := files.get("userserverlist.xml"):
            found = server_list.read_servers(own)
            self._found.skipped += found.skipped
            servers = {server.name.casefold(): server for server in found.servers}
        if cached := files.get("publishedwildwestserverlist.xml"):
            try:
                for server in server_list.read_servers(cached).servers:
                    servers.setdefault(server.name.casefold(), server)
            except RefusedError as error:
                self._found.notes.append(f"the launcher's copy of the community list is not used: {error}")
        return list(servers.values())

    def _read_seats(self, folder: Path | None) -> dict[str, list[_Seat]]:
        """Each login's seats, from the profile that was chosen last to the one that was chosen first."""
        seats = defaultdict(list)
        profiles = self._each(folder, lambda text: _parsed(Profile, text, "a profile of version VER-3.0"))
        for file, profile in sorted(profiles, key=lambda each: -each[1].activated):
            ticked = {state.account_name.lower() for state in profile.account_states if state.active}
            for setting in profile.character_settings:
                login, name = setting.account_name.lower(), setting.chosen_character
                if setting.active:
                    character = None if name == _NO_CHARACTER else name
                    seats[login].append(_Seat(file.stem, setting.server_name, character, login in ticked))
        return seats

    def _each(
        self, folder: Path | None, reader: Callable[[str], _Content]
    ) -> Iterator[tuple[Path, _Content]]:
        for name, file in _entries(folder).items():
            if name.endswith(".txt"):
                try:
                    yield file, reader(self._text_of(file))
                except UnreadableError as error:
                    self._found.skipped.append(Skipped(str(file), None, str(error)))

    def _text_of(self, file: Path) -> str:
        """Read one of the folder's files, which share their limits."""
        self._files.add()
        data = read_bytes(file)
        self._bytes.add(len(data))
        text = filled(decode(data))
        limits.ITEMS.check(items_in(text))
        self._items.add(lines_in(text) + items_in(text))
        return text
