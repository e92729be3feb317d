"""OpenAC's session document, usually `bot.json`: one account for each session."""

import os
import re
from pathlib import Path

from farm.config.files import UnreadableError, read_text
from farm.config.model import Selector
from farm.config.problems import quoted, suggestion
from farm.tools.importing.openac_json import JsonObject, MemberError
from farm.tools.importing.sources import Found, FoundAccount, Skipped, check_count
from farm.wire.option_table import Option, option_named

_LEFT_OUT = {
    "loginCommandDelayMs": "the farm sends login commands half a second apart",
    "statusFile": "the farm keeps events in its history",
    "plugins": "the farm cannot run OpenAC's plugins",
    "pluginSettings": "the farm cannot run OpenAC's plugins",
    "remote": "the farm does not connect to OpenAC's relay",
    "role": "name leaders and members in a [fellowships.NAME] table",
}
_GUIDS = range(1, 1 << 32)
_SLOTS = range(1 << 32)
_CONTRADICTORY = (Option.IGNORE_FELLOWSHIP_REQUESTS, Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS)
_DEFAULT_ROOTS = tuple(
    f"{data}/{program}"
    for program in ("openac-rust", "OpenAC", "openac")
    for data in ("~/AppData/Local", "~/Library/Application Support", "~/.local/share")
)


def read_sessions(document: JsonObject) -> Found:
    """The accounts of the sessions. One that contradicts itself or an earlier one is skipped."""
    sessions = document.items("sessions", JsonObject)
    check_count(Path(document.file), len(sessions))
    reader = _SessionReader(_settings_folder(document))
    accounts = []
    for session in sessions:
        try:
            accounts.append(reader.account(session))
        except MemberError as error:
            reader.skipped.append(session.skipped(f"the session is left out: {error}"))
    skipped = (*document.leftovers({}), *reader.skipped)
    return Found(accounts=tuple(accounts), skipped=skipped, notes=tuple(reader.notes))


class _SessionReader:
    """Reads session after session, and gathers what there is to report."""

    def __init__(self, settings: Path | None) -> None:
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self._settings = settings
        self._credential_lines: dict[tuple[str, str], int] = {}

    def account(self, session: JsonObject) -> FoundAccount:
        label, login = session.name("id"), session.name("account")
        endpoint = session.required("endpoint", JsonObject)
        host, port = endpoint.address()
        choice = session.optional("character", JsonObject)
        character = _character(session, choice)
        options = self._options(session.optional("characterOptions", JsonObject))
        tags, commands = session.items("pluginTags", str), session.items("loginCommands", str)
        if policy := session.optional("policy", JsonObject):
            if policy.name("id") != "idle":
                self.skipped.append(policy.skipped("the policy is a test routine; the account idles instead"))
            self.skipped += policy.leftovers(_LEFT_OUT)
        credential = session.required("credential", JsonObject)
        password, variable = self._credential(credential, label)
        for part in filter(None, (session, endpoint, choice, credential)):
            self.skipped += part.leftovers(_LEFT_OUT)
        return FoundAccount(
            login=login,
            password=password,
            password_env=variable,
            server=f"{host}:{port}",
            label=label,
            character=character,
            tags=tuple(tags),
            options=options,
            on_login=tuple(commands),
            file=session.file,
            line=session.line,
        )

    def _options(self, written: JsonObject | None) -> dict[Option, bool]:
        options: dict[Option, bool] = {}
        if written is None:
            return options
        for name in written.names:
            if option := option_named(name.strip()):
                on = written.required(name, bool)
                if options.setdefault(option, on) != on:
                    raise MemberError(f"{option.title} is both on and off, under two names; keep one")
            else:
                way_out = suggestion(name, (option.title for option in Option))
                self.skipped.append(written.skipped(f"unknown option {quoted(name)}{way_out}"))
        if all(map(options.get, _CONTRADICTORY)):
            names = " and ".join(option.title for option in _CONTRADICTORY)
            raise MemberError(f"{names} cannot both be on; turn one off")
        return options

    def _credential(self, credential: JsonObject, label: str) -> tuple[str | None, str | None]:
        """The password, or else the environment variable that is to hold it."""
        provider, reference = pair = credential.name("provider"), credential.name("reference")
        if line := self._credential_lines.get(pair):
            raise MemberError(f"it shares the credential at line {line}; give each session its own")
        self._credential_lines[pair] = credential.line
        match provider:
            case "environment":
                return None, reference
            case "standardInput":
                cause = "OpenAC read its password from standard input"
            case "file":
                try:
                    return _password_in(self._settings, reference), None
                except UnreadableError as error:
                    cause = f"its password file was not read ({error})"
            case _:
                raise MemberError('"provider" must be "environment", "file" or "standardInput"')
        variable = re.sub(r"^(?=[0-9])|[^A-Z0-9]+", "_", label.upper()) + "_PASSWORD"
        self.notes.append(f"Session {quoted(label)}: {cause}; set the environment variable {variable} to it.")
        return None, variable


def _character(session: JsonObject, choice: JsonObject | None) -> Selector:
    mode = session.optional("mode", str)
    if mode not in {None, "probe"}:
        raise MemberError('"mode" can only be "probe"')
    if mode and (choice or "policy" in session.names):
        raise MemberError('a probe takes no "character" or "policy"; remove them, or remove "mode"')
    if choice is None:
        return Selector("ask")
    match [name for name in choice.names if name in {"name", "id", "index"}]:
        case ["name"]:
            return Selector("name", choice.name("name"))
        case ["id"] if (guid := choice.required("id", int)) in _GUIDS:
            return Selector("guid", guid)
        case ["index"] if (slot := choice.required("index", int)) in _SLOTS:
            return Selector("slot", slot)
    raise MemberError('"character" must have exactly one of "name", "id" (from 1) and "index" (from 0)')


def _settings_folder(document: JsonObject) -> Path | None:
    """The folder that password files are relative to."""
    process = document.optional("process", JsonObject)
    if paths := process and process.optional("paths", JsonObject):
        beside = Path(document.file).parent
        if settings := paths.optional("configDirectory", str):
            return beside / settings
        if root := paths.optional("rootDirectory", str):
            return beside / root / "settings"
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
    return read_text(path).removesuffix("\n").removesuffix("\r")
