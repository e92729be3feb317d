"""`[accounts.*]`: merging each account's tables, and the rules between accounts."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from farm.config.layers import Layers
from farm.config.model import AccountConfig, Creation
from farm.config.problems import Findings, listed, quoted, suggestion
from farm.wire.option_table import Option

_OPTIONS_BY_TITLE = {option.title: option for option in Option}
_EXCLUSIVE_OPTIONS = (Option.IGNORE_FELLOWSHIP_REQUESTS, Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS)


def merge_accounts(
    declared: Sequence[Layers], servers: Collection[str], findings: Findings
) -> dict[str, AccountConfig]:
    """Every account, as yet with no password. One whose server is in doubt has an empty `server`."""
    accounts = {layers.label: _account(layers, servers, findings) for layers in declared}
    for sharing in _sharing_a_name(
        {label: account.login for label, account in accounts.items()}, accounts, declared
    ):
        findings.error(
            sharing[-1].deciding("login").key("login"),
            f"{_labels(sharing)} have the same login on one server, and would keep throwing each other out; "
            "give each its own (in a range, use {n})",
        )
    new_names = {
        label: account.create.name
        for label, account in accounts.items()
        if account.create and account.create.name
    }
    for sharing in _sharing_a_name(new_names, accounts, declared):
        findings.error(
            sharing[-1].deciding("create").key("create", "name"),
            f'a name is for a single account, but {_labels(sharing)} have this one; use {{ prefix = "..." }}',
        )
    return accounts


def _account(layers: Layers, servers: Collection[str], findings: Findings) -> AccountConfig:
    create = layers.deciding("create").values.create
    scripted = layers.deciding("behaviours")
    return AccountConfig(
        label=layers.label,
        server=_server(layers, servers, findings),
        login=layers.deciding("login").values.login or layers.label,
        password="",
        character=layers.deciding("character").values.character,
        create=Creation(create.name, create.prefix) if create else None,
        tags=frozenset(layers.deciding("tags").values.tags),
        online=layers.deciding("online").values.online,
        options=_options(layers, findings),
        on_login=tuple(layers.deciding("on_login").values.on_login),
        behaviours=tuple(
            replace(each, key=scripted.key("behaviours")) for each in scripted.values.behaviours
        ),
    )


def _server(layers: Layers, servers: Collection[str], findings: Findings) -> str:
    layer = layers.deciding("server")
    name = layer.values.server
    if not servers or "server" in layer.refused:
        return ""
    if name is None and len(servers) == 1:
        return next(iter(servers))
    if name is not None and name in servers:
        return name
    choices = f"; the servers are {listed(list(servers))}"
    if name is None:
        findings.error(layer.key("server"), f"missing, and needed with more than one server{choices}")
    else:
        findings.error(
            layer.key("server"), f"unknown server {quoted(name)}{suggestion(name, servers) or choices}"
        )
    return ""


def _options(layers: Layers, findings: Findings) -> dict[Option, bool]:
    options = {
        _OPTIONS_BY_TITLE[title]: on for layer in layers.tables for title, on in layer.values.options.items()
    }
    if all(options.get(option) for option in _EXCLUSIVE_OPTIONS):
        findings.error(
            layers.options_key(*_EXCLUSIVE_OPTIONS),
            f"{' and '.join(option.title for option in _EXCLUSIVE_OPTIONS)} cannot both be on, "
            "as each turns the other off; set one to false",
        )
    return options


def _sharing_a_name(
    names: Mapping[str, str], accounts: Mapping[str, AccountConfig], declared: Sequence[Layers]
) -> list[list[Layers]]:
    """The groups of accounts that have one name on one server. ACE ignores case."""
    groups = defaultdict(list)
    for layers in declared:
        if layers.label in names and (server := accounts[layers.label].server):
            groups[server, names[layers.label].lower()].append(layers)
    return [group for group in groups.values() if len(group) > 1]


def _labels(group: Sequence[Layers]) -> str:
    return listed([layers.label for layers in group])
