"""Reads `[populations.*]`: picks the members of each, and checks that its numbers can be kept."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from farm.config.accounts import Layers
from farm.config.fellowships import check_one_server, one_seat_each, pick
from farm.config.model import AccountConfig, Online, PopulationConfig, Stage
from farm.config.problems import Findings, Place, dotted, listed, quoted
from farm.config.schedule import MINUTES_PER_DAY, has_am_or_pm, parse_time
from farm.config.schema import PopulationTable
from farm.config.tables import Section, read_section
from farm.config.targets import Directory
from farm.config.timetables import ScheduleReader

_EXAMPLE = '{ "08:00" = 5, "18:00" = 25 }'
_SHORTEST_ROTATION = 60


def read_populations(
    tables: Mapping[str, object],
    accounts: Mapping[str, AccountConfig],
    directory: Directory,
    schedules: ScheduleReader,
    findings: Findings,
) -> dict[str, PopulationConfig]:
    """Give every population, with its targets expanded."""
    populations = {}
    homes: dict[str, str] = {}
    for name, written in tables.items():
        section = read_section(PopulationTable, written, findings.at("populations", name))
        table, key = section.values, section.at("members")
        if not (name and name.isprintable()):
            section.error("as a name: must be printable text; rename it")
        if not (table.members or "members" in section.refused):
            key.error('no members; list some, as in members = ["tag:townsfolk"]')
        if table.rotate < _SHORTEST_ROTATION:
            section.at("rotate").error('must be at least "1m"')
        members = one_seat_each(pick(table.members, key, directory), key)
        check_one_server(members, accounts, key)
        if shared := [each.label for each in members if homes.setdefault(each.label, name) != name]:
            other = homes[shared[0]]
            key.error(
                f"clash with {dotted('populations', other)}: both have "
                f"{listed([label for label in shared if homes[label] == other])}; "
                "an account can be in one population only"
            )
        populations[name] = PopulationConfig(
            name=name,
            members=members,
            timezone=schedules.zone_for(len(table.online), section.at("online")),
            stages=_stages(section, len(members)),
            spread=table.spread,
            rotate=table.rotate,
        )
    return populations


def _stages(section: Section[PopulationTable], members: int) -> tuple[Stage, ...]:
    written = section.values.online
    if not (written or "online" in section.refused):
        section.at("online").error(f"no numbers; say how many from when, as in online = {_EXAMPLE}")
    times: dict[int, str] = {}
    twelve_hour = any(map(has_am_or_pm, written))
    for time, number in written.items():
        key = section.at("online", time)
        try:
            start = parse_time(time, twelve_hour=twelve_hour)
        except ValueError as error:
            key.error(str(error))
            continue
        if (other := times.setdefault(start % MINUTES_PER_DAY, time)) != time:
            key.error(f"is the same time as {quoted(other)}; keep one")
        if 0 < members < number:
            key.error(f"{number} cannot be online, as there are {members} members; lower it, or add members")
    starts = sorted(times)
    ends = starts[1:] + starts[:1]
    return tuple(Stage(start, end, written[times[start]]) for start, end in zip(starts, ends, strict=True))


def with_members_on_demand(
    accounts: Mapping[str, AccountConfig], populations: Iterable[PopulationConfig], declared: Sequence[Layers]
) -> dict[str, AccountConfig]:
    """Make a population's members on-demand, unless a table gives their `online`."""
    members = {member.label for population in populations for member in population.members}
    return dict(accounts) | {
        layers.label: replace(accounts[layers.label], online=Online.ON_DEMAND)
        for layers in declared
        if layers.label in members and not layers.deciding("online").gives("online")
    }


def warn_of_fixed_members(
    population: PopulationConfig, accounts: Mapping[str, AccountConfig], key: Place
) -> None:
    """Warn where members that are always online, or manual, put one of the numbers out of reach."""
    labels = [member.label for member in population.members]
    numbers = [min(stage.number, len(labels)) for stage in population.stages]
    always, manual = (
        [label for label in labels if accounts[label].online is online]
        for online in (Online.ALWAYS, Online.MANUAL)
    )
    way_out = 'set online = "on-demand" for them'
    if len(always) > (least := min(numbers, default=len(labels))):
        key.warn(f'never falls to {least}, because of online = "always" for {listed(always)}; {way_out}')
    if len(labels) - len(manual) < (most := max(numbers, default=0)):
        key.warn(f'never reaches {most}, because of online = "manual" for {listed(manual)}; {way_out}')
