"""The OpenAC launcher's profiles. Each of the three versions only adds or drops members."""

from dataclasses import dataclass
from pathlib import Path

from farm.config.model import Selector
from farm.config.problems import listed, quoted
from farm.tools.importing.openac_json import JsonObject, MemberError
from farm.tools.importing.sources import Found, FoundAccount, FoundServer, Skipped, check_count

_NO_PLUGIN = "none"
_BY_HAND = "gui"
_AT_ROSTER = "guiSelect"


@dataclass(frozen=True)
class _Character:
    name: str
    mode: str | None
    profiles: list[str]
    commands: list[str]


def read_profiles(document: JsonObject) -> Found:
    """The servers, and each account on each of them."""
    document.ignore("profiles", "showBetaPlugins")
    servers, users = document.items("servers", JsonObject), document.items("users", JsonObject)
    entries = sum(max(len(server.items("accounts", JsonObject)), len(users)) for server in servers)
    check_count(Path(document.file), entries)
    reader = _ProfileReader({user.name("account").casefold(): user for user in users})
    for server in servers:
        try:
            reader.add_server(server)
        except MemberError as error:
            reader.skipped.append(server.skipped(f"the server is left out, with its accounts: {error}"))
    return Found(
        servers=tuple(reader.servers.values()),
        accounts=tuple(reader.accounts),
        skipped=(*document.leftovers({}), *reader.skipped),
        notes=tuple(reader.notes),
    )


class _ProfileReader:
    """Gathers servers and accounts. Version 1's `users` are on every server, and their spelling wins."""

    def __init__(self, users: dict[str, JsonObject]) -> None:
        self.servers: dict[str, FoundServer] = {}
        self.accounts: list[FoundAccount] = []
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self._users = users

    def add_server(self, server: JsonObject) -> None:
        name = server.name("name")
        if name.casefold() in self.servers:
            raise MemberError("an earlier server has the same name")
        self.servers[name.casefold()] = FoundServer(name, *server.address())
        server.ignore("accountListInitialized")
        self.skipped += server.leftovers({})
        unlisted = dict(self._users)
        for entry in server.items("accounts", JsonObject):
            self._add_account(name, entry, unlisted)
        for user in list(unlisted.values()):
            self._add_account(name, user, unlisted)

    def _add_account(self, server: str, entry: JsonObject, unlisted: dict[str, JsonObject]) -> None:
        try:
            user = unlisted.pop(entry.name("account").casefold(), entry)
            self.accounts.append(self._account(server, entry, user))
        except MemberError as error:
            self.skipped.append(entry.skipped(f"the account is left out: {error}"))

    def _account(self, server: str, entry: JsonObject, user: JsonObject) -> FoundAccount:
        login, password = user.name("account"), user.required("password", str)
        characters = [self._character(character) for character in entry.items("characters", JsonObject)]
        profiles = entry.items("profiles", str) + [name for each in characters for name in each.profiles]
        chosen = _chosen(entry, characters)
        # OpenAC's code and its release notes disagree on whether an account's own commands still run.
        comments = entry.items("loginCommands", str)
        entry.ignore("password")
        self._report_leftovers(entry)
        if password:
            self.notes += (f"{quoted(login)} on {quoted(server)} {n}." for n in _remarks(chosen, characters))
        return FoundAccount(
            login=login,
            password=password,
            server=server,
            character=Selector("name", chosen.name) if chosen else Selector("ask"),
            tags=tuple({name.casefold(): name for name in profiles}.values()),
            on_login=tuple(chosen.commands if chosen else ()),
            comments=tuple(comments),
            file=entry.file,
            line=entry.line,
        )

    def _character(self, entry: JsonObject) -> _Character:
        character = _Character(
            entry.name("name"),
            entry.optional("launchMode", str),
            entry.items("profiles", str),
            entry.items("loginCommands", str),
        )
        entry.ignore("id")
        self._report_leftovers(entry)
        return character

    def _report_leftovers(self, entry: JsonObject) -> None:
        if set(entry.items("plugins", str)) - {_NO_PLUGIN}:
            self.skipped.append(entry.skipped('"plugins" is left out: the farm cannot run OpenAC\'s plugins'))
        self.skipped += entry.leftovers({})


def _chosen(entry: JsonObject, characters: list[_Character]) -> _Character | None:
    """The character that the launcher would play, if that is clear."""
    mode = entry.optional("selectedLaunchMode", str)
    if (entry.optional("selectedCharacter", str) or "").strip():
        selected = entry.name("selectedCharacter")
        known = (each for each in characters if each.name.casefold() == selected.casefold())
        return next(known, _Character(selected, mode, [], []))
    return characters[0] if len(characters) == 1 and mode != _AT_ROSTER else None


def _remarks(chosen: _Character | None, characters: list[_Character]) -> list[str]:
    """What to tell the user about an account's characters."""
    remarks = []
    if not characters:
        remarks.append("has no known characters and may not exist there; logging in could create it")
    if chosen and chosen.mode == _BY_HAND:
        remarks.append(f"plays {quoted(chosen.name)} in a window, probably by hand; keep it manual")
    if others := [quoted(each.name) for each in characters if each is not chosen]:
        verb = "also has" if chosen else "will wait at the roster, as none is selected of"
        remarks.append(f"{verb} {listed(others, most=11)}, whose login commands are not imported")
    return remarks
