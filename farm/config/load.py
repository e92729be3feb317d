"""Reads a file into a `Config`. Every check runs, whatever the others found, so one run reports it all."""

import os.path
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from farm.config import limits
from farm.config.accounts import Layers, merge_accounts, read_layers
from farm.config.allegiances import read_allegiances
from farm.config.duties import check_hunts, check_leaders, with_duties
from farm.config.fellowships import read_fellowships, warn_of_manual_members, warn_of_overruled_options
from farm.config.files import UnreadableError, beside, read_config, state_dir_from
from farm.config.game_data import load_game_data
from farm.config.model import AccountConfig, Config, FarmSettings, Member
from farm.config.names import UNKNOWN_NAME, characters_of, seats_in
from farm.config.notify import find_urls, read_notify
from farm.config.passwords import Passwords
from farm.config.populations import read_populations, warn_of_fixed_members, with_members_on_demand
from farm.config.problems import Findings, Problem
from farm.config.schema import FarmTable, FileTable, NotifyTable
from farm.config.servers import read_servers
from farm.config.tables import Section, by_trimmed_name, read_section, settings_from
from farm.config.targets import Directory, Tallies
from farm.config.time_limit import load_in_time
from farm.config.timeline import warn_of_crowding
from farm.config.timetables import ScheduleReader, with_schedules
from farm.config.values import metrics_address

_METRICS_VARIABLE = "FARM_METRICS"
_NAMED_TABLES = {
    "servers": limits.SERVERS,
    "accounts": None,  # counted once the ranges are expanded
    "fellowships": limits.FELLOWSHIPS,
    "populations": limits.POPULATIONS,
    "allegiances": limits.ALLEGIANCES,
}
_IF_NONE = {
    "servers": 'no server; add a table such as [servers.home] with host = "127.0.0.1"',
    "accounts": "no account; add a table such as [accounts.orla]",
}
_MOST_ACCOUNTS_IN_FULL_DETAIL = 200


Check = Callable[[Config, Findings], object]
"""A check that only a higher layer can make, such as `load_behaviours`. Its config may have faults."""


def load_config(path: Path, environ: Mapping[str, str], *checks: Check) -> Config:
    """Read the config at `path`, with its passwords, and make the further `checks`. Raises `ConfigError`."""
    return check_config(path, environ, *checks)[0]


def check_config(
    path: Path, environ: Mapping[str, str], *checks: Check
) -> tuple[Config, tuple[Problem, ...]]:
    """Do as `load_config` does, and also give the warnings as data."""
    findings = Findings(path)
    declared = read_declared(path, read_config(path), findings)
    passwords = Passwords(path, declared.farm, environ)
    accounts = {
        layers.label: replace(declared.config.accounts[layers.label], password=passwords.of(layers))
        for layers in declared.layers
    }
    passwords.warn_of_open_config(declared.layers)
    metrics = declared.config.metrics
    if override := environ.get(_METRICS_VARIABLE, "").strip():
        try:
            metrics = metrics_address(override)
        except ValueError as error:
            findings.error(_METRICS_VARIABLE, str(error))
    # Unlike Path.is_file, this never raises.
    if os.path.isfile(declared.config.state_dir):  # noqa: PTH113
        findings.error("farm.state_dir", f"{declared.config.state_dir} is a file; name a folder")
    config = _with_urls(declared, environ)
    if written := declared.farm.values.game_data:
        try:
            config = replace(config, game_data=load_game_data(beside(path, written)))
        except UnreadableError as error:
            findings.error("farm.game_data", f"{beside(path, written)}: {error}")
    for check in checks:
        load_in_time(check, config, findings)
    findings.raise_errors(path)
    warnings = tuple(problem.line(path) for problem in findings.problems)
    return replace(config, accounts=accounts, metrics=metrics, warnings=warnings), findings.problems


def load_for_notifying(path: Path, environ: Mapping[str, str], *checks: Check) -> Config:
    """Read only `[farm]` and `[notify]`, with its URLs, so that no fault elsewhere is in the way.

    Raises `ConfigError`.
    """
    findings = Findings(path)
    tables = {name: table for name, table in read_config(path).items() if name in {"farm", "notify"}}
    config = _with_urls(read_declared(path, tables, findings, ()), environ)
    for check in checks:
        check(config, findings)
    findings.raise_errors(path)
    return config


def _with_urls(declared: "Declared", environ: Mapping[str, str]) -> Config:
    config = declared.config
    if not (config.notify and config.notify.source):
        return config
    urls = find_urls(declared.notify, config.notify.source, config.path, environ)
    return replace(config, notify=replace(config.notify, urls=urls))


def load_without_passwords(path: Path, *, needs_accounts: bool = True) -> Config:
    """All that the file at `path` says by itself. Every password is empty. Raises `ConfigError`."""
    findings = Findings(path)
    declared = read_declared(path, read_config(path), findings, _IF_NONE if needs_accounts else ["servers"])
    findings.raise_errors(path)
    return replace(declared.config, warnings=tuple(problem.line(path) for problem in findings.problems))


def load_directory(path: Path) -> Directory:
    """What targets can pick from in the config at `path`. Looks for no password. Raises `ConfigError`."""
    return directory_of(load_without_passwords(path))


def directory_of(config: Config) -> Directory:
    """What targets can pick from in a loaded config."""
    members = {name: [each.label for each in group.members] for name, group in config.fellowships.items()}
    return replace(_directory(config.accounts, lambda: _seats(config)), fellowships=members)


def _directory(accounts: Mapping[str, AccountConfig], seats: Callable[[], Iterable[Member]]) -> Directory:
    return Directory(
        {label: account.tags for label, account in accounts.items()},
        characters=lambda: characters_of(accounts, seats()),
        servers={label: account.server for label, account in accounts.items()},
    )


def _seats(config: Config) -> Iterator[Member]:
    for fellowship in config.fellowships.values():
        yield from fellowship.members
    for population in config.populations.values():
        yield from population.members
    for allegiance in config.allegiances.values():
        yield allegiance.monarch
        yield from (vassal for vassal, _ in allegiance.oaths)


@dataclass(frozen=True)
class Declared:
    """All that the file says by itself: no password, and nothing from the environment."""

    config: Config
    file: FileTable
    farm: Section[FarmTable]
    layers: Sequence[Layers]
    notify: Section[NotifyTable]


def read_declared(
    path: Path, document: object, findings: Findings, required: Collection[str] = tuple(_IF_NONE)
) -> Declared:
    """Read a config's `document`, which must have a table of each `required` kind."""
    file = read_section(FileTable, document, findings.at())
    for kind in required:
        if not getattr(file.values, kind) and kind not in file.refused:
            findings.error(kind, _IF_NONE[kind])
    farm = read_section(FarmTable, file.values.farm, findings.at("farm"))
    notify = read_section(NotifyTable, file.values.notify, findings.at("notify"))
    tables = {
        kind: by_trimmed_name(getattr(file.values, kind), limit, findings.at(kind))
        for kind, limit in _NAMED_TABLES.items()
    }
    servers = read_servers(tables["servers"], findings)
    declared = read_layers(file.values.defaults, tables["accounts"], findings)
    schedules = ScheduleReader(farm)
    accounts = with_schedules(merge_accounts(declared, servers), declared, schedules)
    accounts = with_duties(accounts, declared)
    groups = [tables["fellowships"], tables["populations"], tables["allegiances"]]
    directory = replace(_directory(accounts, lambda: seats_in(groups)), unknown_name=UNKNOWN_NAME)
    fellowships = read_fellowships(tables["fellowships"], accounts, directory, schedules, findings)
    warn_of_overruled_options(fellowships.values(), accounts, declared)
    warn_of_manual_members(fellowships.values(), accounts, declared)
    check_leaders(accounts, fellowships.values(), declared, findings)

    few = len(accounts) <= _MOST_ACCOUNTS_IN_FULL_DETAIL
    config = Config(
        path=path,
        state_dir=state_dir_from(farm.values.state_dir, path),
        log_file=beside(path, farm.values.log_file) if farm.values.log_file else None,
        metrics_detail=farm.values.metrics_detail or ("full" if few else "basic"),
        notify=read_notify(notify) if "notify" in file.values.model_fields_set else None,
        servers=servers,
        accounts=accounts,
        fellowships=fellowships,
        **settings_from(FarmSettings, lambda _: farm.values),
    )
    directory = replace(directory, fellowships=directory_of(config).fellowships, tallies=Tallies())
    allegiances = read_allegiances(tables["allegiances"], accounts, directory, findings)
    populations = read_populations(tables["populations"], accounts, directory, schedules, findings)
    accounts = with_members_on_demand(accounts, populations.values(), declared)
    for name, population in populations.items():
        warn_of_fixed_members(population, accounts, findings.at("populations", name, "online"))
    config = replace(config, accounts=accounts, populations=populations)
    warn_of_crowding(config, findings)
    check_hunts(config, findings)
    return Declared(replace(config, allegiances=allegiances), file.values, farm, declared, notify)
