"""ThwargLauncher's folder, whose files join on the names of accounts and servers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from farm.config.decoding import UnreadableError
from farm.config.model import Selector
from farm.tools.importing import server_list
from farm.tools.importing.model import Found, FoundAccount, FoundServer, Skipped, SourceError, check_count
from farm.tools.importing.thwarg_accounts import read_accounts
from farm.tools.importing.thwarg_files import Character, read_commands, read_profile, read_rosters

_NO_CHARACTER = "None"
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
    """The launcher's folder, or its `Accounts.txt` alone. Raises `SourceError`."""
    if not path.is_dir():
        return read_accounts(path)
    entries = _entries(path)
    if not (listed := entries.get("accounts.txt") or entries.get("usernames.txt")):
        raise SourceError(
            rf"{path}: holds no Accounts.txt; the launcher's folder is %APPDATA%\ThwargLauncher"
        )
    logins = read_accounts(listed)
    folder = _Folder(entries)
    accounts = tuple(account for login in logins.accounts for account in folder.placed(login))
    check_count(path, len(accounts))
    return Found(
        servers=folder.servers,
        accounts=accounts,
        skipped=(*logins.skipped, *folder.skipped),
        notes=(*logins.notes, *folder.notes),
    )


def _entries(folder: Path | None) -> dict[str, Path]:
    """What a folder holds, by lower-case name, as Windows would find it."""
    try:
        return {entry.name.lower(): entry for entry in sorted(folder.iterdir())} if folder else {}
    except OSError as error:
        raise SourceError(f"{folder}: cannot be read: {error.strerror}") from None


class _Folder:
    """All that the folder says beyond logins and passwords."""

    def __init__(self, entries: dict[str, Path]) -> None:
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self.servers = self._read_servers(_entries(entries.get("servers")))
        self._seats = self._read_seats(entries.get("profiles"))
        self._commands = {
            file.stem.lower(): commands
            for file, commands in self._each(entries.get("logincommands"), read_commands)
        }
        self._rosters: dict[str, dict[str, Sequence[Character]]] = defaultdict(dict)
        for _, rosters in self._each(entries.get("characters"), read_rosters):
            for login, server, characters in rosters:
                if characters:
                    self._rosters[login.lower()][server] = characters

    def placed(self, account: FoundAccount) -> list[FoundAccount]:
        """The account on each server where a profile has it, or else on the one where it has characters."""
        seats = self._seats[account.login.lower()]
        seats = [seat for seat in seats if seat.launched] or seats
        servers = list(dict.fromkeys(seat.server for seat in seats))
        if not servers and len(seen := self._rosters[account.login.lower()]) == 1:
            servers = list(seen)
        return [
            self._on(server, account, [seat for seat in seats if seat.server == server]) for server in servers
        ] or [replace(account, on_login=self._commands.get("logincommandsglobal", ()))]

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
        others = {each.name: " (being deleted)" if each.being_deleted else "" for each in roster}
        if others.get(chosen or ""):
            self.notes.append(
                f"{login} on {server}: {chosen} was being deleted when the launcher last looked"
            )
        others |= {seat.character: f" (profile {seat.profile})" for seat in seats if seat.character}
        if named := [name + remark for name, remark in others.items() if name != chosen]:
            self.notes.append(f"{login} on {server} also has {', '.join(named)}")

    def _read_servers(self, files: dict[str, Path]) -> tuple[FoundServer, ...]:
        servers: dict[str, FoundServer] = {}
        if own := files.get("userserverlist.xml"):
            found = server_list.read(own)
            self.skipped += found.skipped
            servers = {server.name.casefold(): server for server in found.servers}
        if cached := files.get("publishedwildwestserverlist.xml"):
            try:
                for server in server_list.read(cached).servers:
                    servers.setdefault(server.name.casefold(), server)
            except SourceError as error:
                self.notes.append(f"the launcher's copy of the community list is not used: {error}")
        return tuple(servers.values())

    def _read_seats(self, folder: Path | None) -> dict[str, list[_Seat]]:
        """Each login's seats, from the profile that was chosen last to the one that was chosen first."""
        seats = defaultdict(list)
        for file, profile in sorted(self._each(folder, read_profile), key=lambda each: -each[1].activated):
            ticked = {state.account_name.lower() for state in profile.account_states if state.active}
            for setting in profile.character_settings:
                login, name = setting.account_name.lower(), setting.chosen_character
                if setting.active:
                    character = None if name == _NO_CHARACTER else name
                    seats[login].append(_Seat(file.stem, setting.server_name, character, login in ticked))
        return seats

    def _each(
        self, folder: Path | None, reader: Callable[[Path], _Content]
    ) -> Iterator[tuple[Path, _Content]]:
        for name, file in _entries(folder).items():
            if name.endswith(".txt"):
                try:
                    yield file, reader(file)
                except UnreadableError as error:
                    self.skipped.append(Skipped(str(file), None, str(error)))
