"""A found account as the keys of an `[accounts.*]` table, held to the config's own rules."""

import re
from dataclasses import dataclass, field

from farm.config.accounts import merge_accounts
from farm.config.layers import read_layers
from farm.config.model import Online, Selector
from farm.config.passwords import password_fault
from farm.config.problems import Findings, Severity
from farm.config.values import composed
from farm.model.passwords import HIDDEN, PASSWORD_COMMAND, without_password
from farm.tools.importing.model import FoundAccount

# The game's client takes `@` for `/`, so a line that begins with it can still be meant for a plugin.
_PLUGIN_COMMAND = re.compile(r"@(vt|ub|mt|tf)\b", re.IGNORECASE)
_NOT_IN_TAGS = re.compile(r"\s*[,/]\s*")
_ESSENTIAL_KEYS = ("login", "password_env")
# Without its `character`, an account would play its default one, which may be somebody's main.
_STAND_INS = {"character": "ask"}


@dataclass(frozen=True)
class Entry:
    """An account's keys, less its server."""

    keys: dict[str, object] = field(repr=False)
    comments: tuple[str, ...] = field(repr=False)
    """The commands that will not run, with passwords hidden."""
    dropped: tuple[str, ...]
    """Why each key that the config would refuse is left out or replaced."""

    def items(self, key: str) -> list[str]:
        """The value of a key that holds a list."""
        value = self.keys.get(key)
        return value if isinstance(value, list) else []


def entry_for(account: FoundAccount) -> Entry:
    """Raises `ValueError`, with a reason that quotes no password, if the account cannot be imported."""
    if not account.password_env and (fault := password_fault(account.password or "")):
        raise ValueError(f"the password {fault}")
    runs = {command: _runs(command, account) for command in account.on_login}
    keys = {
        "password_env": account.password_env,
        "character": as_written(account.character),
        "tags": list(dict.fromkeys(_NOT_IN_TAGS.sub("-", tag.strip()) for tag in account.tags)),
        "online": Online.MANUAL.value,
        "options": {option.title: on for option, on in account.options.items()},
        "on_login": [command.strip() for command in account.on_login if runs[command]],
    }
    given = {"login": composed(account.login.strip()), **{key: value for key, value in keys.items() if value}}
    faults = _faults(given)
    if essential := next((key for key in _ESSENTIAL_KEYS if key in faults), None):
        raise ValueError(f"{essential}: {faults[essential]}")
    idle = (*(command for command in account.on_login if not runs[command]), *account.comments)
    return Entry(
        {
            key: _STAND_INS[key] if key in faults else value
            for key, value in given.items()
            if key not in faults or key in _STAND_INS
        },
        tuple(_discreet(command, account) for command in idle),
        tuple(f"{key} {_fate_of(key)}: {fault}" for key, fault in faults.items()),
    )


def _fate_of(key: str) -> str:
    return f'becomes "{_STAND_INS[key]}"' if key in _STAND_INS else "is left out"


def _faults(keys: dict[str, object]) -> dict[str, str]:
    """What `farm check` would say of each key."""
    findings = Findings()
    merge_accounts(read_layers({}, {"new": keys}, findings), (), findings)
    errors = [problem for problem in findings.problems if problem.severity is Severity.ERROR]
    return {
        key: error.message for error in errors for key in keys if error.key.startswith(f"accounts.new.{key}")
    }


def as_written(selector: Selector) -> object:
    """The value of `character` for a selector."""
    match selector.kind:
        case "default":
            return None
        case "ask":
            return "ask"
        case "name":
            # A bare "ask" would mean waiting at the roster.
            return {"match": selector.value} if str(selector.value).lower() == "ask" else selector.value
    return {selector.kind: selector.value}


def _runs(command: str, account: FoundAccount) -> bool:
    if PASSWORD_COMMAND.search(command) or _discreet(command, account) != command:
        return False
    return not _PLUGIN_COMMAND.match(command.strip()) and not _faults({"on_login": [command]})


def _discreet(command: str, account: FoundAccount) -> str:
    shown = without_password(command)
    if (password := (account.password or "").strip()) and password in shown:
        return re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", HIDDEN, shown)
    return shown
