"""Reads a file into a `Config`. Every check runs, whatever the others found, so one run reports it all."""

import os.path
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from farm.config.accounts import Layers, TooManyAccountsError, merge_accounts, read_layers
from farm.config.allegiances import read_allegiances
from farm.config.fellowships import read_fellowships, warn_of_overruled_options
from farm.config.files import read_config, state_dir_from
from farm.config.model import Config, FarmSettings
from farm.config.passwords import Passwords
from farm.config.problems import ConfigError, Findings, Problem
from farm.config.schema import FarmTable, FileTable
from farm.config.servers import read_servers
from farm.config.tables import Section, by_trimmed_name, read_section, settings_from
from farm.config.targets import Directory
from farm.config.timeline import warn_of_crowding
from farm.config.values import metrics_address

_METRICS_VARIABLE = "FARM_METRICS"
_NAMED_TABLES = ("servers", "accounts", "fellowships", "allegiances")
_MOST_ACCOUNTS_IN_FULL_DETAIL = 200


Check = Callable[[Config, Findings], object]
"""A check that only a higher layer can make, such as `load_behaviours`. Its config may have faults."""


def load_config(path: Path, environ: Mapping[str, str], *checks: Check) -> Config:
    """Read the config at `path`, with its passwords, and make the further `checks`. Raises `ConfigError`."""
    config, _ = check_config(path, environ, *checks)
    return config


def check_config(
    path: Path, environ: Mapping[str, str], *checks: Check
) -> tuple[Config, tuple[Problem, ...]]:
    """Do as `load_config` does, and also give the warnings as data."""
    findings = Findings()
    draft = _read_draft(path, findings)
    passwords = Passwords(path, draft.farm, environ, findings)
    accounts = {
        layers.label: replace(draft.config.accounts[layers.label], password=passwords.of(layers))
        for layers in draft.declared
    }
    passwords.warn_of_open_config(draft.declared)
    metrics = _metrics(draft.config.metrics, environ, findings)
    # Unlike Path.is_file, this never raises.
    if os.path.isfile(draft.config.state_dir):  # noqa: PTH113
        findings.error("farm.state_dir", f"{draft.config.state_dir} is a file; name a folder")
    for check in checks:
        check(draft.config, findings)
    findings.raise_errors(path)
    warnings = tuple(problem.line(path) for problem in findings.problems)
    return replace(draft.config, accounts=accounts, metrics=metrics, warnings=warnings), findings.problems


def load_without_passwords(path: Path, *, needs_accounts: bool = True) -> Config:
    """All that the file at `path` says by itself. Every password is empty. Raises `ConfigError`."""
    findings = Findings()
    draft = _read_draft(path, findings, needs_accounts=needs_accounts)
    findings.raise_errors(path)
    return replace(draft.config, warnings=tuple(problem.line(path) for problem in findings.problems))


def load_directory(path: Path) -> Directory:
    """What targets can pick from in the config at `path`. Looks for no password. Raises `ConfigError`."""
    return directory_of(load_without_passwords(path))


def directory_of(config: Config) -> Directory:
    """What targets can pick from in a loaded config."""
    return Directory(
        {label: account.tags for label, account in config.accounts.items()},
        {name: [member.label for member in each.members] for name, each in config.fellowships.items()},
    )


@dataclass(frozen=True)
class _Draft:
    """All that the file says by itself: no password, and nothing from the environment."""

    config: Config
    farm: Section[FarmTable]
    declared: Sequence[Layers]


def _read_draft(path: Path, findings: Findings, *, needs_accounts: bool = True) -> _Draft:
    file = read_section(FileTable, read_config(path), (), findings)
    if not file.values.servers and "servers" not in file.refused:
        findings.error("servers", 'no server; add a table such as [servers.home] with host = "127.0.0.1"')
    if needs_accounts and not file.values.accounts and "accounts" not in file.refused:
        findings.error("accounts", "no account; add a table such as [accounts.orla]")
    farm = read_section(FarmTable, file.values.farm, ("farm",), findings)
    tables = {kind: by_trimmed_name(getattr(file.values, kind), kind, findings) for kind in _NAMED_TABLES}
    servers = read_servers(tables["servers"], findings)
    try:
        declared = read_layers(file.values.defaults, tables["accounts"], findings)
    except TooManyAccountsError:
        raise ConfigError(path, findings.problems) from None
    accounts = merge_accounts(declared, servers, findings)
    fellowships = read_fellowships(tables["fellowships"], accounts, farm, findings)
    warn_of_overruled_options(fellowships.values(), accounts, declared, findings)

    few = len(accounts) <= _MOST_ACCOUNTS_IN_FULL_DETAIL
    config = Config(
        path=path,
        state_dir=state_dir_from(farm.values.state_dir, path),
        metrics_detail=farm.values.metrics_detail or ("full" if few else "basic"),
        servers=servers,
        accounts=accounts,
        fellowships=fellowships,
        **settings_from(FarmSettings, lambda _: farm.values),
    )
    allegiances = read_allegiances(tables["allegiances"], accounts, directory_of(config), findings)
    warn_of_crowding(config, findings)
    return _Draft(replace(config, allegiances=allegiances), farm, declared)


def _metrics(
    configured: tuple[str, int] | None, environ: Mapping[str, str], findings: Findings
) -> tuple[str, int] | None:
    override = environ.get(_METRICS_VARIABLE, "").strip()
    try:
        return metrics_address(override) if override else configured
    except ValueError as error:
        findings.error(_METRICS_VARIABLE, str(error))
        return None
