"""Reads `[accounts.*]`: merges `[defaults]`, a range and an account's own table, and checks the result."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from farm.config.limits import ACCOUNTS, BEHAVIOURS, Expansion, Tally
from farm.config.model import AccountConfig, AccountSettings
from farm.config.problems import Findings, Place, listed, quoted, suggestion
from farm.config.schema import AccountTable
from farm.config.tables import Section, read_section, settings_from, without
from farm.config.targets import labels_of
from farm.wire.option_table import Option

PASSWORD_KEYS = ("password", "password_env", "password_file", "password_keyring")

_NUMBER = "{n}"

Layer = Section[AccountTable]


@dataclass(frozen=True)
class Layers:
    """One account's tables, from the most general to the most particular."""

    label: str
    tables: tuple[Layer, ...]

    def deciding(self, *keys: str) -> Layer:
        """The last table that gives any of `keys`. If none does, the account's own, where they belong."""
        giving = (layer for layer in reversed(self.tables) if any(layer.gives(key) for key in keys))
        return next(giving, self.tables[-1])

    @property
    def password_place(self) -> Place | None:
        """The key that gives the account its password, or None if that is left to the secrets file."""
        layer = self.deciding(*PASSWORD_KEYS)
        return next((layer.at(key) for key in PASSWORD_KEYS if layer.gives(key)), None)

    def options_at(self, *options: Option) -> Place:
        """The last `options` table that sets any of `options`. One must."""
        setting = [layer for layer in self.tables if layer.values.options.keys() & options]
        return setting[-1].at("options")


def read_layers(defaults: object, tables: Mapping[str, object], findings: Findings) -> list[Layers]:
    """Every account, in the order in which the file first names it."""
    base = _plain_layer(defaults, findings.at("defaults"))
    expanded = _expand(defaults, tables, findings)
    ranges: dict[str, Layer] = {}
    own: dict[str, Layer] = {}
    for name, numbers in expanded.items():
        place = findings.at("accounts", name)
        if name in numbers:
            own[name] = _plain_layer(tables[name], place)
            continue
        if shared := [label for label in numbers if label in ranges]:
            place.error(f"overlaps {ranges[shared[0]].key()} in {listed(shared)}; ranges must be apart")
        ranges.update(_range_layers(tables[name], place, numbers))
    labels = dict.fromkeys(label for numbers in expanded.values() for label in numbers)
    return [Layers(label, (base, *(by[label] for by in (ranges, own) if label in by))) for label in labels]


def _expand(
    defaults: object, tables: Mapping[str, object], findings: Findings
) -> dict[str, dict[str, str | None]]:
    """The labels of each table. All that they come to is counted here, before any of it is checked."""
    expanded = {}
    mentions = 0
    labels: set[str] = set()
    expansion = Expansion()
    for name, table in tables.items():
        place = findings.at("accounts", name)
        try:
            expanded[name] = labels_of(name)
        except ValueError as error:
            place.error(str(error))
            continue
        labels.update(expanded[name])
        mentions += len(expanded[name])
        with place.within_limits():
            # An account is named at most twice, by a range and by its own table, which also bounds overlaps.
            ACCOUNTS.check(max(len(labels), mentions // 2))
            expansion.add(table, len(expanded[name]))
    with findings.at("defaults").within_limits():
        expansion.add(defaults, len(labels))
    return expanded


def _plain_layer(written: object, place: Place) -> Layer:
    if not isinstance(written, dict):
        return _layer(written, place)
    # A password may hold any text. Anywhere else, a `{n}` that stayed would make a wrong name in silence.
    stray = {key for key, value in written.items() if key != "password" and _NUMBER in repr(value)}
    for key in sorted(stray):
        place.at(key).error('{n} has a meaning only in a range, such as [accounts."hand{01..27}"]')
    return _layer(written, place, frozenset(stray))


def _range_layers(
    written: object, place: Place, numbers: Mapping[str, str | None]
) -> Iterator[tuple[str, Layer]]:
    refused: frozenset[str] = frozenset()
    for label, number in numbers.items():
        layer = _layer(_numbered(written, str(number)), place, refused)
        refused = layer.refused
        yield label, layer


def _layer(written: object, place: Place, refused: frozenset[str] = frozenset()) -> Layer:
    """Read one table, less the keys that have been reported already."""
    unreported = without(written, refused) if isinstance(written, dict) else written
    layer = read_section(AccountTable, unreported, place)
    given = [key for key in PASSWORD_KEYS if key in layer.values.model_fields_set]
    if len(given) > 1:
        layer.error(f"gives {' and '.join(given)}; keep one")
        refused = refused.union(given)
    return replace(layer, refused=layer.refused | refused)


def _numbered(value: object, number: str) -> object:
    match value:
        case str():
            return value.replace(_NUMBER, number)
        case list():
            return [_numbered(item, number) for item in value]
        case dict():
            return {key: _numbered(item, number) for key, item in value.items()}
    return value


EXCLUSIVE_OPTIONS = (Option.IGNORE_FELLOWSHIP_REQUESTS, Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS)


def merge_accounts(declared: Sequence[Layers], servers: Collection[str]) -> dict[str, AccountConfig]:
    """Every account, as yet with no password. One whose server is in doubt has an empty `server`."""
    behaviours = Tally(BEHAVIOURS)
    for layer in (layers.deciding("behaviours") for layers in declared):
        with layer.at("behaviours").within_limits():
            behaviours.add(len(layer.values.behaviours))
    cause_for = cache(partial(_why_no_server, servers))
    accounts = {layers.label: _account(layers, _server(layers, servers, cause_for)) for layers in declared}
    tables = {layers.label: layers for layers in declared}
    for labels in _sharing_a_name(accounts.values(), lambda each: each.login):
        tables[labels[-1]].deciding("login").at("login").error(
            f"{listed(labels)} have the same login on one server, and would keep throwing each other out; "
            "give each its own (in a range, use {n})"
        )
    for labels in _sharing_a_name(accounts.values(), lambda each: each.create.name if each.create else None):
        tables[labels[-1]].deciding("create").at("create", "name").error(
            f'a name is for a single account, but {listed(labels)} have this one; use {{ prefix = "..." }}'
        )
    return accounts


def _account(layers: Layers, server: str) -> AccountConfig:
    settings = settings_from(AccountSettings, lambda key: layers.deciding(key).values)
    settings["behaviours"] = tuple(
        replace(each, key=layers.deciding("behaviours").key("behaviours")) for each in settings["behaviours"]
    )
    return AccountConfig(
        label=layers.label,
        server=server,
        login=layers.deciding("login").values.login or layers.label,
        password="",
        options=_options(layers),
        **settings,
    )


def _server(layers: Layers, servers: Collection[str], cause_for: Callable[[str | None], str]) -> str:
    layer = layers.deciding("server")
    name = layer.values.server
    if not servers or "server" in layer.refused:
        return ""
    if name is None and len(servers) == 1:
        return next(iter(servers))
    if name is not None and name in servers:
        return name
    layer.at("server").error(cause_for(name))
    return ""


def _why_no_server(servers: Collection[str], name: str | None) -> str:
    choices = f"; the servers are {listed(list(servers))}"
    if name is None:
        return f"missing, and needed with more than one server{choices}"
    return f"unknown server {quoted(name)}{suggestion(name, servers) or choices}"


def _options(layers: Layers) -> dict[Option, bool]:
    options = {option: on for layer in layers.tables for option, on in layer.values.options.items()}
    if all(options.get(option) for option in EXCLUSIVE_OPTIONS):
        layers.options_at(*EXCLUSIVE_OPTIONS).error(
            f"{' and '.join(option.title for option in EXCLUSIVE_OPTIONS)} cannot both be on, "
            "as each turns the other off; set one to false"
        )
    return options


def _sharing_a_name(
    accounts: Iterable[AccountConfig], name_of: Callable[[AccountConfig], str | None]
) -> list[list[str]]:
    """The labels of each group of accounts that have one name on one server. ACE ignores case."""
    groups = defaultdict(list)
    for account in accounts:
        if account.server and (name := name_of(account)):
            groups[account.server, name.lower()].append(account.label)
    return [group for group in groups.values() if len(group) > 1]
