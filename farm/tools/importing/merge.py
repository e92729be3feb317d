"""Plans what an import adds. An account that the config has, under any label, stays as it was written."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from farm.config.accounts import PASSWORD_KEYS, merge_accounts, read_layers
from farm.config.limits import IMPORTED_VALUES, NAME, SERVERS, Expansion, LimitError
from farm.config.model import Online, Selector
from farm.config.passwords import password_fault
from farm.config.problems import ConfigError, Findings, Severity, listed
from farm.config.targets import MAX_ACCOUNTS
from farm.config.values import composed, server_command
from farm.model.passwords import HIDDEN, PASSWORD_COMMAND, without_password
from farm.tools.importing.destination import Destination
from farm.tools.importing.placement import Answers, NewServer, Placement, names_for, slug
from farm.tools.importing.sources import Found, FoundAccount, RefusedError, Skipped

# The game's client takes `@` for `/`, so a line that begins with it can still be meant for a plugin.
_PLUGIN_COMMAND = re.compile(r"@(vt|ub|mt|tf)\b", re.IGNORECASE)
_NOT_IN_TAGS = re.compile(r"\s*[,/]\s*")
_ESSENTIAL_KEYS = ("login", "password_env")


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
    """Give an account's keys. Raises `ValueError`, which quotes no password, if it cannot be imported."""
    if not account.password_env and (fault := password_fault(account.password or "")):
        raise ValueError(f"the password {fault}")
    runs = {command: _runs(command, account) for command in account.on_login}
    keys = {
        "password_env": account.password_env,
        "character": as_written(account.character),
        "tags": list(dict.fromkeys(_NOT_IN_TAGS.sub("-", tag.strip()) for tag in account.tags)),
        "options": {option.title: on for option, on in account.options.items()},
        "on_login": [command.strip() for command in account.on_login if runs[command]],
    }
    given = {"login": composed(account.login.strip()), **{key: value for key, value in keys.items() if value}}
    faults = _faults(given)
    if essential := next((key for key in _ESSENTIAL_KEYS if key in faults), None):
        raise ValueError(f"{essential}: {faults[essential]}")
    idle = (*(command for command in account.on_login if not runs[command]), *account.comments)
    dropped = []
    for key, fault in faults.items():
        # Without its `character`, an account would play its default one, which may be somebody's main.
        given[key] = "ask" if key == "character" else None
        dropped.append(f'{key} becomes "ask": {fault}' if given[key] else f"{key} is left out: {fault}")
    kept = {key: value for key, value in given.items() if value}
    return Entry(kept, tuple(_discreet(command, account) for command in idle), tuple(dropped))


def _faults(keys: dict[str, object]) -> dict[str, str]:
    """What `farm check` would say of each key."""
    findings = Findings()
    try:
        merge_accounts(read_layers({}, {"new": keys}, findings), ())
    except ConfigError:
        raise ValueError("it has too many faults to list") from None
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
    try:
        server_command(command)
    except ValueError:
        return False
    return not _PLUGIN_COMMAND.match(command.strip())


def _discreet(command: str, account: FoundAccount) -> str:
    shown = without_password(command)
    if (password := (account.password or "").strip()) and password in shown:
        return re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", HIDDEN, shown)
    return shown


@dataclass(frozen=True)
class NewAccount:
    """An `[accounts.*]` table to add."""

    label: str
    server: str
    entry: Entry


@dataclass
class Plan:
    """All that an import adds, and all that it has to say."""

    servers: list[NewServer] = field(default_factory=list)
    accounts: list[NewAccount] = field(default_factory=list)
    passwords: dict[str, str] = field(default_factory=dict, repr=False)
    """The lines to add to the secrets file."""
    kept: list[str] = field(default_factory=list)
    """The labels of the accounts that the config has already."""
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    online: Online = Online.MANUAL
    """That of the new accounts."""

    @property
    def changes(self) -> bool:
        return bool(self.servers or self.accounts or self.passwords)


def plan_server(found: Found, destination: Destination, answers: Answers) -> Plan:
    """Add the one server of a list that the user picks. Raises `RefusedError`."""
    placement = Placement(destination.servers, found.servers, answers)
    placement.chosen("servers are imported one at a time, as each has its own rules")
    return Plan(placement.added, skipped=list(found.skipped), notes=[*found.notes, *placement.notes])


def plan_accounts(found: Found, destination: Destination, answers: Answers) -> Plan:
    """Add every new account, and the servers that those are on. Raises `RefusedError`."""
    _check_size(found)
    merge = _Merge(
        destination, Plan(skipped=list(found.skipped), notes=list(found.notes), online=answers.online)
    )
    usable = []
    for account in found.accounts:
        try:
            usable.append((account, entry_for(account)))
        except ValueError as error:
            merge.skip(account, str(error))
    placement = Placement(destination.servers, found.servers, answers)
    mentioned = list(dict.fromkeys(each.server for each, _ in usable if each.server))
    servers = placement.named(mentioned, bare_hosts=found.bare_hosts)
    homes = (
        {} if answers.server else {_folded(each.login): each.server for each in destination.accounts.values()}
    )
    homeless = [each.login for each, _ in usable if not each.server and _folded(each.login) not in homes]
    rest = placement.for_the_rest(listed(homeless)) if homeless else ""
    for account, entry in usable:
        server = servers[account.server] if account.server else homes.get(_folded(account.login), rest)
        merge.take(account, entry, server)
    plan = merge.plan
    if len(destination.accounts) + len(plan.accounts) > MAX_ACCOUNTS:
        raise RefusedError(f"{destination.path}: would pass the limit of {MAX_ACCOUNTS:,} accounts")
    plan.servers = placement.added
    plan.notes = list(dict.fromkeys((*plan.notes, *placement.notes)))
    return plan


def _check_size(found: Found) -> None:
    """Refuse a source whose accounts come to too much, before any is looked at."""
    lists = [(each.tags, each.on_login, each.comments) for each in found.accounts]
    servers = {each.server or "" for each in found.accounts}
    try:
        IMPORTED_VALUES.check(
            sum(len(each.options) for each in found.accounts) + sum(map(len, chain(*lists)))
        )
        Expansion().add(lists)
        SERVERS.check(len(servers))
        NAME.check(max(map(len, servers), default=0))
    except LimitError as error:
        raise RefusedError(f"the source {error}") from None


def _folded(login: str) -> str:
    return composed(login.strip()).lower()


class _Merge:
    def __init__(self, destination: Destination, plan: Plan) -> None:
        self.plan = plan
        self._destination = destination
        self._configured: Mapping[tuple[str, str], str] = {
            (each.server, _folded(each.login)): label for label, each in destination.accounts.items()
        }
        self._labels = set(destination.accounts)
        self._candidates: dict[str, Iterator[str]] = {}
        self._seen: dict[tuple[str, str], FoundAccount] = {}

    def take(self, account: FoundAccount, entry: Entry, server: str) -> None:
        identity = server, _folded(account.login)
        if (first := self._seen.setdefault(identity, account)) is not account:
            earlier = f"line {first.line}" if first.line else first.entry or "an earlier entry"
            other = ", with another password" if first.password != account.password else ""
            self.skip(account, f"the same login on the same server as {earlier}{other}; the first counts")
        elif label := self._configured.get(identity):
            self._keep(label, account, entry)
        else:
            self._add(account, entry, server)

    def skip(self, account: FoundAccount, reason: str) -> None:
        placed = f"{account.entry}: {reason}" if account.entry else reason
        self.plan.skipped.append(Skipped(account.file, account.line, placed))

    def _add(self, account: FoundAccount, entry: Entry, server: str) -> None:
        label = self._label_for(account)
        self.plan.accounts.append(NewAccount(label, server, entry))
        self.plan.notes += [f"{label}: {reason}" for reason in entry.dropped]
        if entry.comments:
            self.plan.notes.append(f"{label}: commands kept only as comments: {len(entry.comments)}")
        if account.password_env:
            self.plan.notes.append(
                f"{label}: the password must be in the environment, as its password_env says"
            )
            return
        if key := next((key for key in PASSWORD_KEYS if key in self._destination.file.defaults), None):
            raise RefusedError(
                f"{self._destination.path}: defaults.{key}: would take the place of the imported passwords; "
                f"{self._way_out_of_default(key)}, then import again"
            )
        self._store(label, account)

    def _way_out_of_default(self, key: str) -> str:
        places = {label: layers.password_place for label, layers in self._destination.layers.items()}
        users = [label for label, place in places.items() if place and place.parts == ("defaults", key)]
        if not users:
            return f"no account uses it, so delete the {key} line from [defaults]"
        tables = f"the [accounts.*] table of each of {listed(users)} (once for a range)"
        return f"move the {key} line from [defaults] into {tables}"

    def _label_for(self, account: FoundAccount) -> str:
        """A free label. One that has a line in the secrets file is free only for that same password."""
        desired = account.label or account.login
        secrets, password = self._destination.secrets, account.password
        names = self._candidates.setdefault(slug(desired) or "account", names_for(desired, "account"))
        unused = (label for label in names if label not in self._labels)
        label = next(label for label in unused if secrets.get(label, password) == password)
        self._labels.add(label)
        return label

    def _store(self, label: str, account: FoundAccount) -> None:
        if account.password and label not in self._destination.secrets:
            self.plan.passwords[label] = account.password
            if account.password != account.password.strip():
                self.plan.notes.append(f"{label}: the password begins or ends with a space, which is kept")

    def _keep(self, label: str, account: FoundAccount, entry: Entry) -> None:
        self.plan.kept.append(label)
        present = self._destination.accounts[label]
        wanted = entry.keys.get("character")
        tags = {tag.casefold() for tag in present.tags}
        agrees = {
            "character": wanted is None or wanted == as_written(present.character),
            "tags": all(tag.casefold() in tags for tag in entry.items("tags")),
            "options": account.options.items() <= present.options.items() or "options" not in entry.keys,
            "on_login": set(entry.items("on_login")) <= set(present.on_login),
        }
        if place := self._destination.layers[label].password_place:
            if account.password and not account.password_env:
                note = f"keeps the password of {place.key()}; the source's is not stored"
                self.plan.notes.append(f"{label}: {note}")
        elif account.password:
            self._store(label, account)
            agrees["password"] = self._destination.secrets.get(label, account.password) == account.password
        if differing := [key for key, same in agrees.items() if not same]:
            self.plan.notes.append(f"{label}: the source differs in {', '.join(differing)}; yours is kept")
