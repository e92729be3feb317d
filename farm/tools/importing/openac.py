"""Reads OpenAC's files: a session document such as `bot.json`, or the launcher's profiles.

A message gives its place as a path, such as `sessions[0].endpoint`, and never a value, which may be secret.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from farm.config.accounts import EXCLUSIVE_OPTIONS
from farm.config.files import UnreadableError, filled, items_in, read_password, read_text
from farm.config.limits import ITEMS, REMARKS, SERVERS, Expansion
from farm.config.model import Selector
from farm.config.problems import MOST_ERRORS, dotted, listed, quoted, suggestion
from farm.config.tables import MESSAGES
from farm.config.values import MAX_PORT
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
from farm.wire.option_table import Option, option_named

# The launcher leaves its older files behind, where they go stale.
_BEST_FIRST = ("launcher-profiles.v3.json", "launcher-profiles.v2.json", "launcher-profiles.json", "bot.json")
_DEFAULT_ROOTS = tuple(
    f"{data}/{program}"
    for program in ("openac-rust", "OpenAC", "openac")
    for data in ("~/AppData/Local", "~/Library/Application Support", "~/.local/share")
)
_MAX_DEPTH = 16
_NO_PLUGIN = "none"
_BY_HAND = "gui"
_AT_ROSTER = "guiSelect"

_LEFT_OUT = {
    "loginCommandDelayMs": "the farm sends login commands half a second apart",
    "statusFile": "the farm keeps events in its history",
    "plugins": "the farm cannot run OpenAC's plugins",
    "pluginSettings": "the farm cannot run OpenAC's plugins",
    "remote": "the farm does not connect to OpenAC's relay",
    "role": "name leaders and members in a [fellowships.NAME] table",
}
_JSON_MESSAGES = MESSAGES | {
    "missing": "is missing",
    "int_type": "must be a whole number",
    "bool_type": "must be true or false",
    "list_type": "must be a list",
    "dict_type": "must be an object",
    "model_type": "must be an object",
}


def _trimmed(text: str) -> str:
    return text.strip().replace("\N{NO-BREAK SPACE}", " ")


def _name(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank")
    return _trimmed(text)


_Name = Annotated[str, AfterValidator(_name)]
_Members = dict[str, Any]
"""An object that is checked later, so that a fault in it costs only that entry."""


class _Object(BaseModel):
    """Declares an object's members. One typed `object` means nothing here; an unknown one is reported."""

    model_config = ConfigDict(strict=True, extra="allow", alias_generator=to_camel, hide_input_in_errors=True)


class _Endpoint(_Object):
    host: _Name
    port: Annotated[int, Field(ge=1, le=MAX_PORT)]


class _Choice(_Object):
    name: _Name | None = None
    id: Annotated[int, Field(ge=1, le=0xFFFFFFFF)] | None = None
    index: Annotated[int, Field(ge=0, le=0xFFFFFFFF)] | None = None


class _Policy(_Object):
    id: _Name


class _Credential(_Object):
    provider: _Name
    reference: _Name


class _Session(_Object):
    id: _Name
    account: _Name
    endpoint: _Endpoint
    credential: _Credential
    mode: Literal["probe"] | None = None
    character: _Choice | None = None
    policy: _Policy | None = None
    character_options: _Members = {}
    plugin_tags: list[str] = []
    login_commands: list[str] = []


class _Paths(_Object, extra="ignore"):
    config_directory: str = ""
    root_directory: str = ""


class _Process(_Object, extra="ignore"):
    paths: _Paths = _Paths()


class _SessionDocument(_Object):
    version: int
    process: _Process = _Process()
    sessions: list[_Members]


class _Launched(_Object):
    profiles: list[str] = []
    plugins: list[str] = []
    login_commands: list[str] = []


class _Character(_Launched):
    id: object = None
    name: _Name
    launch_mode: str | None = None


class _Account(_Launched):
    account: _Name
    password: str = Field(repr=False)
    characters: Annotated[list[_Character], Field(fail_fast=True)] = []
    selected_character: str = ""
    selected_launch_mode: str | None = None


class _Server(_Endpoint):
    name: _Name
    accounts: list[_Members] = []
    account_list_initialized: object = None


class _Profiles(_Object):
    """Declares the launcher's file. Each of its three versions only adds or drops members."""

    version: int
    servers: list[_Members]
    users: list[_Members] = []
    profiles: object = None
    show_beta_plugins: object = None


_ObjectT = TypeVar("_ObjectT", bound=_Object)


def read(path: Path) -> Found:
    """Read a file, or the newest profiles in OpenAC's folder. Raises `RefusedError`."""
    if path.is_dir():
        path = _file_in(path)
    reader = _Reader(path)
    with reading(path):
        document = _document(filled(read_text(path)))
        if ("sessions" in document) == ("servers" in document):
            raise UnreadableError(
                'must have either "sessions", as bot.json does, or "servers", as profiles do'
            )
        if "sessions" in document:
            reader.add_sessions(_versioned(_SessionDocument, document, (1,)))
        else:
            reader.add_profiles(_versioned(_Profiles, document, (1, 2, 3)))
    return reader.found


def _file_in(folder: Path) -> Path:
    for name in _BEST_FIRST:
        for path in (folder / "settings" / name, folder / name):
            if path.is_file():
                return path
    raise RefusedError(f"{folder}: holds no launcher profiles and no bot.json; name the file itself")


def _document(text: str) -> _Members:
    ITEMS.check(items_in(text))
    try:
        document = _plain(json.loads(text, object_pairs_hook=tuple), ())
    except json.JSONDecodeError as error:
        cause = (
            f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}; "
            "OpenAC allows no comments or trailing commas, and only straight double quotes"
        )
    except RecursionError:
        cause = f"nested more than the limit of {_MAX_DEPTH} deep"
    except ValueError:
        cause = "a number has too many digits"
    else:
        if isinstance(document, dict):
            return document
        cause = "must hold one JSON object, as OpenAC's files do"
    # Raised out here, so that it holds no reference to json's error, which carries the whole text.
    raise UnreadableError(cause)


def _plain(value: object, place: tuple[str | int, ...]) -> object:
    """Make a dict of each object's pairs. A null member counts as absent, and a repeated one is refused."""
    if not isinstance(value, list | tuple):
        return value
    if len(place) >= _MAX_DEPTH:
        raise RecursionError
    if isinstance(value, list):
        return [_plain(item, (*place, index)) for index, item in enumerate(value)]
    if len(dict(value)) < len(value):
        [(name, _)] = Counter(name for name, _ in value).most_common(1)
        raise UnreadableError(f"{_path(*place, name)} is given twice; keep one")
    return {name: _plain(item, (*place, name)) for name, item in value if item is not None}


def _path(*parts: str | int) -> str:
    steps = (f"[{part}]" if isinstance(part, int) else f".{dotted(part)}" for part in parts)
    return "".join(steps).removeprefix(".")


def _versioned(model: type[_ObjectT], document: _Members, versions: tuple[int, ...]) -> _ObjectT:
    if type(version := document.get("version")) is int and version not in versions:
        raise UnreadableError(f'unknown "version"; known are: {", ".join(map(str, versions))}')
    return _checked(model, document)


def _checked(model: type[_ObjectT], members: _Members) -> _ObjectT:
    try:
        return model.model_validate(members)
    except ValidationError as error:
        fault = error.errors(include_input=False, include_url=False)[0]
    template = _JSON_MESSAGES.get(fault["type"], "holds a character that is not valid")
    raise UnreadableError(f"{_path(*fault['loc']) or 'a name'} {template.format_map(fault.get('ctx', {}))}")


class _Reader:
    """Gathers one file's servers and accounts, and what there is to report."""

    def __init__(self, path: Path) -> None:
        self.found = Found()
        self._server_names: set[str] = set()
        self._path = path
        self._credentials: dict[tuple[str, str], str] = {}
        self._expansion = Expansion()

    def add_sessions(self, document: _SessionDocument) -> None:
        """Add an account for each session. One that contradicts itself or an earlier one is skipped."""
        check_count(self._path, len(document.sessions))
        check_not_empty(self._path, len(document.sessions), "session")
        self._report_unused("", document)
        settings = _settings_folder(self._path.parent, document.process.paths)
        for index, members in enumerate(document.sessions):
            with self._entry(place := _path("sessions", index), "the session is left out"):
                self._add_session(place, _checked(_Session, members), settings)

    def add_profiles(self, document: _Profiles) -> None:
        """Add each server and its accounts. Version 1's `users` are on every server, and their logins win."""
        SERVERS.check(len(document.servers))
        check_not_empty(self._path, len(document.servers), "server")
        self._report_unused("", document)
        users = {_login_of(user): (_path("users", index), user) for index, user in enumerate(document.users)}
        entries = 0
        for number, members in enumerate(document.servers):
            with self._entry(place := _path("servers", number), "the server is left out, with its accounts"):
                server = _checked(_Server, members)
                entries += max(len(server.accounts), len(users))
                check_count(self._path, entries)
                self._add_server(place, server, dict(users))

    @contextmanager
    def _entry(self, place: str, outcome: str) -> Iterator[None]:
        try:
            yield
        except UnreadableError as error:
            self._skip(place, f"{outcome}: {error}")

    def _skip(self, place: str, reason: str) -> None:
        self.found.skipped.append(Skipped(str(self._path), None, f"{place}: {reason}" if place else reason))
        REMARKS.check(len(self.found.skipped))

    def _report_unused(self, place: str, entry: _Object) -> None:
        """Report each member that holds something and is not imported, in the objects below too."""
        unused = [name for name, value in (entry.model_extra or {}).items() if value != []]
        if isinstance(entry, _Launched) and set(entry.plugins) - {_NO_PLUGIN}:
            unused.append("plugins")
        for name in unused:
            why = _LEFT_OUT.get(name, "it is not a known member")
            self._skip(place, f"{quoted(name)} is left out: {why}")
        for name, value in entry:
            if isinstance(value, _Object):
                self._report_unused(f"{place}.{name}", value)

    def _add_session(self, place: str, session: _Session, settings: Path | None) -> None:
        character, options = _selector(session), self._options(place, session.character_options)
        pair = session.credential.provider, session.credential.reference
        if (first := self._credentials.setdefault(pair, place)) != place:
            raise UnreadableError(f"it shares the credential of {first}; give each session its own")
        password, variable = self._password(session, settings)
        if session.policy and session.policy.id != "idle":
            self._skip(place, "the policy is a test routine; the account idles instead")
        self._report_unused(place, session)
        self.found.accounts.append(
            FoundAccount(
                login=session.account,
                password=password,
                password_env=variable,
                server=f"{session.endpoint.host}:{session.endpoint.port}",
                label=session.id,
                character=character,
                tags=tuple(session.plugin_tags),
                options=options,
                on_login=tuple(session.login_commands),
                file=str(self._path),
                entry=place,
            )
        )

    def _options(self, place: str, written: _Members) -> dict[Option, bool]:
        options: dict[Option, bool] = {}
        for name, on in written.items():
            if not (option := option_named(name.strip())):
                few = len(self.found.skipped) < MOST_ERRORS
                way_out = suggestion(name, (option.title for option in Option)) if few else ""
                self._skip(place, f"unknown option {quoted(name)}{way_out}")
            elif not isinstance(on, bool):
                raise UnreadableError(f"{_path('characterOptions', name)} must be true or false")
            elif options.setdefault(option, on) != on:
                raise UnreadableError(f"{option.title} is both on and off, under two names; keep one")
        if all(map(options.get, EXCLUSIVE_OPTIONS)):
            names = " and ".join(option.title for option in EXCLUSIVE_OPTIONS)
            raise UnreadableError(f"{names} cannot both be on; turn one off")
        return options

    def _password(self, session: _Session, settings: Path | None) -> tuple[str | None, str | None]:
        """Give the password, or else the environment variable that is to hold it."""
        label, reference = session.id, session.credential.reference
        match session.credential.provider:
            case "environment":
                return None, reference
            case "standardInput":
                cause = "OpenAC read its password from standard input"
            case "file":
                try:
                    return _password_in(settings, reference), None
                except UnreadableError as error:
                    cause = f"its password file was not read ({error})"
            case _:
                raise UnreadableError('credential.provider must be "environment", "file" or "standardInput"')
        variable = re.sub(r"^(?=[0-9])|[^A-Z0-9]+", "_", label.upper()) + "_PASSWORD"
        way_out = f"set the environment variable {variable} to it"
        self.found.notes.append(f"Session {quoted(label)}: {cause}; {way_out}.")
        return None, variable

    def _add_server(self, place: str, server: _Server, users: dict[str, tuple[str, _Members]]) -> None:
        if server.name.casefold() in self._server_names:
            raise UnreadableError("an earlier server has the same name")
        self._server_names.add(server.name.casefold())
        self.found.servers.append(FoundServer(server.name, server.host, server.port))
        self._report_unused(place, server)
        for index, own in enumerate(server.accounts):
            _, user = users.pop(_login_of(own), (place, own))
            login = {key: user.get(key) for key in ("account", "password") if key in user or key in own}
            self._add_account(f"{place}.accounts[{index}]", server.name, own | login)
        for user_place, user in users.values():
            self._add_account(user_place, server.name, user)

    def _add_account(self, place: str, server: str, members: _Members) -> None:
        self._expansion.add(members)
        with self._entry(place, "the account is left out"):
            entry = _checked(_Account, members)
            for index, character in enumerate(entry.characters):
                self._report_unused(f"{place}.characters[{index}]", character)
            self._report_unused(place, entry)
            chosen = _chosen(entry)
            if entry.password:
                who = f"{quoted(entry.account)} on {quoted(server)}"
                self.found.notes += (f"{who} {remark}." for remark in _remarks(chosen, entry.characters))
            profiles = (name for each in (entry, *entry.characters) for name in each.profiles)
            self.found.accounts.append(
                FoundAccount(
                    login=entry.account,
                    password=entry.password,
                    server=server,
                    character=Selector("name", chosen.name) if chosen else Selector("ask"),
                    tags=tuple({name.casefold(): name for name in profiles}.values()),
                    on_login=tuple(chosen.login_commands if chosen else ()),
                    # OpenAC's code and release notes disagree on whether an account's own commands still run.
                    comments=tuple(entry.login_commands),
                    file=str(self._path),
                    entry=place,
                )
            )


def _selector(session: _Session) -> Selector:
    if session.mode and (session.character or session.policy):
        raise UnreadableError('a probe takes no "character" or "policy"; remove them, or remove "mode"')
    match session.character:
        case None:
            return Selector("ask")
        case _Choice(name=str(name), id=None, index=None):
            return Selector("name", name)
        case _Choice(name=None, id=int(guid), index=None):
            return Selector("guid", guid)
        case _Choice(name=None, id=None, index=int(slot)):
            return Selector("slot", slot)
    raise UnreadableError('character must have exactly one of "name", "id" (from 1) and "index" (from 0)')


def _settings_folder(beside: Path, paths: _Paths) -> Path | None:
    """Find the folder that password files are relative to."""
    if paths.config_directory:
        return beside / paths.config_directory
    if paths.root_directory:
        return beside / paths.root_directory / "settings"
    if root := os.environ.get("OPENAC_ROOT_DIR"):
        return Path(root, "settings")
    return next(filter(Path.is_dir, (Path(root, "settings").expanduser() for root in _DEFAULT_ROOTS)), None)


def _password_in(settings: Path | None, reference: str) -> str:
    if settings is None:
        raise UnreadableError("OpenAC's settings folder was not found; OPENAC_ROOT_DIR names its parent")
    path = settings / reference
    try:
        usable = path.is_file() and not path.is_symlink() and settings.resolve() in path.resolve().parents
    except OSError:
        usable = False
    if not usable:
        raise UnreadableError(f"it is not an ordinary file within {quoted(str(settings))}")
    return read_password(path).removesuffix("\n").removesuffix("\r")


def _login_of(account: _Members) -> str:
    return _trimmed(str(account.get("account", ""))).casefold()


def _chosen(entry: _Account) -> _Character | None:
    """Give the character that the launcher would play, if that is clear."""
    mode, characters = entry.selected_launch_mode, entry.characters
    if selected := _trimmed(entry.selected_character):
        known = (each for each in characters if each.name.casefold() == selected.casefold())
        return next(known, _Character.model_construct(name=selected, launch_mode=mode))
    return characters[0] if len(characters) == 1 and mode != _AT_ROSTER else None


def _remarks(chosen: _Character | None, characters: list[_Character]) -> list[str]:
    """Say what the user should know of an account's characters."""
    remarks = []
    if not characters:
        remarks.append("has no known characters and may not exist there; logging in could create it")
    if chosen and chosen.launch_mode == _BY_HAND:
        remarks.append(f"plays {quoted(chosen.name)} in a window, probably by hand; keep it manual")
    if others := [quoted(each.name) for each in characters if each is not chosen]:
        verb = "also has" if chosen else "will wait at the roster, as none is selected of"
        remarks.append(f"{verb} {listed(others, most=11)}, whose login commands are not imported")
    return remarks
