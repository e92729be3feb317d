"""Works out what is on when, and checks the week for clashes and for too many sessions.

All schedules share one zone, so for the checks the week on the clock stands for every real week.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise

from farm.config.demand import Demand, WaitingList
from farm.config.limits import ACCOUNTS, PLAN_ENTRIES, PLAN_WINDOWS, Tally
from farm.config.model import AccountConfig, Config, FellowshipConfig, Member, Online
from farm.config.problems import Findings, dotted, listed
from farm.config.schedule import DAYS, MINUTES_PER_DAY, MINUTES_PER_HOUR, MINUTES_PER_WEEK, Schedule
from farm.model.views import MAX_FELLOWS

Week = int
"""A set of minutes of the week, as the bits of a number. Monday 00:00 is the lowest."""

_WHOLE_WEEK: Week = (1 << MINUTES_PER_WEEK) - 1
_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True, kw_only=True)
class Interval:
    """A span of Unix time in which the config wants the same. `start` is inside it and `end` is not."""

    start: float
    end: float
    fellowships: Mapping[str, tuple[Member, ...]]
    """Each one that is on, a split pool as one, with the members it keeps. Manual accounts are left out."""
    lost: Mapping[str, Mapping[str, str]]
    """For each of them, the labels that it loses, and to which fellowship."""
    sessions: Mapping[str, int]
    """How many accounts are wanted on each server, whether or not they fit."""
    waiting: Mapping[str, WaitingList]
    """Who does not fit, for each server that is too small."""
    scheduled: tuple[tuple[str, ...], ...]
    """The accounts that are within a window of their own, grouped by schedule."""
    populations: Mapping[str, int]
    """The number that each is to have online."""


def timeline(config: Config, start: float, end: float) -> list[Interval]:
    """The intervals from `start` to `end`, in order and with no gaps. Raises `LimitError`."""
    if start >= end:
        return []
    fellowships, groups = list(config.fellowships.values()), by_schedule(config.accounts.values())
    stages = [(each, stage) for each in config.populations.values() for stage in each.stages]
    labels = list(groups.values())
    schedules: tuple[Sequence[Schedule | None], ...] = (
        [each.schedule for each in fellowships],
        list(groups),
        [population.schedule_of(stage) for population, stage in stages],
    )
    windows, entries = Tally(PLAN_WINDOWS), Tally(PLAN_ENTRIES)
    turns: dict[float, list[tuple[int, int]]] = {start: [], end: []}
    for kind, of_kind in enumerate(schedules):
        for index, schedule in enumerate(of_kind):
            for opens, closes in schedule.windows(start, end) if schedule else [(start, end)]:
                windows.add(math.ceil((closes - opens) / _SECONDS_PER_DAY))
                for edge in (opens, closes):
                    turns.setdefault(edge, []).append((kind, index))
    always = Counter(each.server for each in config.accounts.values() if each.online is Online.ALWAYS)
    accounts = _by_server(config)
    residents = sum(len(each.members) for each in config.populations.values())
    intervals = []
    on: list[set[int]] = [set() for _ in schedules]
    for since, until in pairwise(sorted(turns)):
        for kind, index in turns[since]:
            on[kind] ^= {index}
        fellowships_on, groups_on, stages_on = map(sorted, on)
        active = [fellowships[index] for index in fellowships_on]
        scheduled = tuple(labels[index] for index in groups_on)
        numbers = {stages[index][0].name: stages[index][1].number for index in stages_on}
        # A fellowship's own entry costs as much as several seats, however few it fills.
        entries.add(len(config.servers) + sum(max(len(each.members), MAX_FELLOWS) for each in active))
        entries.add(residents + MAX_FELLOWS * len(numbers) + sum(map(len, scheduled)))
        demand = Demand(config, active, chain.from_iterable(scheduled), numbers)
        sessions = {server: always[server] + demand.on_demand[server] for server in config.servers}
        waiting = {}
        for name, server in config.servers.items():
            if server.room is not None and sessions[name] > server.room:
                entries.add(len(accounts[name]))
                waiting[name] = demand.waiting(accounts[name], server.room)
        kept, lost = _shares(config, active, demand.winners)
        intervals.append(
            Interval(
                start=since,
                end=until,
                fellowships=kept,
                lost=lost,
                sessions=sessions,
                waiting=waiting,
                scheduled=scheduled,
                populations=numbers,
            )
        )
    return intervals


def by_schedule(accounts: Iterable[AccountConfig]) -> dict[Schedule, tuple[str, ...]]:
    """Group the labels of the accounts that have a schedule."""
    groups = defaultdict(list)
    for account in accounts:
        if account.schedule:
            groups[account.schedule].append(account.label)
    return {schedule: tuple(labels) for schedule, labels in groups.items()}


def _by_server(config: Config) -> Mapping[str, Sequence[AccountConfig]]:
    accounts = defaultdict(list)
    for account in config.accounts.values():
        accounts[account.server].append(account)
    return accounts


def _shares(
    config: Config, active: Collection[FellowshipConfig], winners: Mapping[str, str]
) -> tuple[dict[str, tuple[Member, ...]], dict[str, dict[str, str]]]:
    """The members that each fellowship keeps, and those that it loses."""
    kept, lost = {}, {}
    for fellowship in active:
        name = fellowship.name
        asked = [
            each for each in fellowship.members if config.accounts[each.label].online is not Online.MANUAL
        ]
        kept[name] = tuple(each for each in asked if winners[each.label] == name)
        lost[name] = {each.label: winners[each.label] for each in asked if winners[each.label] != name}
    return kept, lost


def check_clashes(fellowships: Iterable[FellowshipConfig], findings: Findings) -> None:
    """Refuse two fellowships of one priority that want an account at the same time."""
    by_priority = defaultdict(list)
    for fellowship in fellowships:
        by_priority[fellowship.priority].append(fellowship)
    for rivals in by_priority.values():
        taken: defaultdict[str, Week] = defaultdict(Week)
        earlier: list[tuple[FellowshipConfig, Week]] = []
        for fellowship in rivals:
            week, labels = _week_of(fellowship.schedule), {member.label for member in fellowship.members}
            if any(taken[label] & week for label in labels):
                for other, other_week in earlier:
                    if both := week & other_week:
                        _report_clash(fellowship, other, labels, both, findings)
            for label in labels:
                taken[label] |= week
            earlier.append((fellowship, week))


def _report_clash(
    fellowship: FellowshipConfig, other: FellowshipConfig, labels: set[str], both: Week, findings: Findings
) -> None:
    if shared := [member.label for member in other.members if member.label in labels]:
        when = _first_start(both) if fellowship.schedule or other.schedule else "at all times"
        findings.at("fellowships", fellowship.name, "members").error(
            f"clash with {dotted('fellowships', other.name)}: both want {listed(shared)} {when}, "
            f"and both have priority {other.priority}; "
            "give one a higher priority, or schedules that do not overlap"
        )


def warn_of_crowding(config: Config, findings: Findings) -> None:
    """Warn of each server that, at its busiest, cannot hold all that is wanted, and say who waits then."""
    week_of = cache(_week_of)
    fellowships, populations = defaultdict(list), defaultdict(list)
    called: defaultdict[str, Week] = defaultdict(Week)
    for fellowship in (each for each in config.fellowships.values() if each.members):
        week = week_of(fellowship.schedule)
        fellowships[config.accounts[fellowship.members[0].label].server].append((fellowship, week))
        for member in fellowship.members:
            called[member.label] |= week
    for population in (each for each in config.populations.values() if each.members):
        populations[config.accounts[population.members[0].label].server].append(population)
    for name, accounts in _by_server(config).items():
        room = config.servers[name].room if name in config.servers else None
        if room is None or not 0 < room < len(accounts):
            continue
        own = {each.label: week_of(each.schedule) for each in accounts if each.schedule}
        wanted = {
            each.label: _WHOLE_WEEK
            if each.online is Online.ALWAYS
            else called[each.label] | own.get(each.label, 0)
            for each in accounts
            if each.online is not Online.MANUAL
        }
        sessions, stages = _Counts(), []
        for population in populations[name]:
            weeks = [
                wanted.pop(each.label)
                for each in population.members
                if config.accounts[each.label].takes_turns(each) and each.label in wanted
            ]
            online = _Counts(weeks)
            for stage in population.stages:
                stages.append((population.name, stage.number, week := week_of(population.schedule_of(stage))))
                online.raise_to(min(stage.number, len(weeks)), week)
            sessions.add_all(online)
        sessions.add_all(_Counts(wanted.values()))
        most, minutes = sessions.busiest()
        if most > room:
            then = 1 << _first_minute(minutes)
            waiting = Demand(
                config,
                [each for each, week in fellowships[name] if week & then],
                [label for label, week in own.items() if week & then],
                {population: number for population, number, week in stages if week & then},
            ).waiting(accounts, room)
            when = "" if minutes == _WHOLE_WEEK else f" {_first_start(minutes)}"
            who = " and ".join(filter(None, [listed(waiting.accounts), listed(waiting.unnamed)]))
            findings.at("servers", name, "max_sessions").warn(
                f"{most} accounts are wanted online{when}, but max_sessions less reserve leaves "
                f"room for {room}; {who} will wait, unless fewer are wanted at once; "
                "`farm fellowship plan` shows who waits when"
            )


def _week_of(schedule: Schedule | None) -> Week:
    if not schedule:
        return _WHOLE_WEEK
    return sum((1 << int(closes)) - (1 << int(opens)) for opens, closes in schedule.week)


class _Counts:
    """Holds a count for every minute of the week, in binary: digit n has the minutes whose bit n is set."""

    def __init__(self, weeks: Iterable[Week] = ()) -> None:
        self.digits: list[Week] = [0] * ACCOUNTS.most.bit_length()
        for week in weeks:
            self._add(week, 0)

    def _add(self, carry: Week, place: int) -> None:
        while carry:
            self.digits[place], carry = self.digits[place] ^ carry, self.digits[place] & carry
            place += 1

    def add_all(self, other: "_Counts") -> None:
        for place, digit in enumerate(other.digits):
            self._add(digit, place)

    def raise_to(self, number: int, minutes: Week) -> None:
        """Make the count at least `number` in those minutes."""
        below, level = 0, minutes
        for place, digit in reversed(list(enumerate(self.digits))):
            if number >> place & 1:
                below, level = below | level & ~digit, level & digit
            else:
                level &= ~digit
        self.digits = [
            digit | below if number >> place & 1 else digit & ~below
            for place, digit in enumerate(self.digits)
        ]

    def busiest(self) -> tuple[int, Week]:
        """The highest count, and the minutes that have it."""
        most, minutes = 0, _WHOLE_WEEK
        for place, digit in reversed(list(enumerate(self.digits))):
            if busier := minutes & digit:
                most, minutes = most + (1 << place), busier
        return most, minutes


def _first_minute(week: Week) -> int:
    """Find where the first span begins. Monday 00:00 comes last: it is often within a Sunday's window."""
    starts = week & ~(week << 1) & ~1
    return (starts & -starts).bit_length() - 1 if starts else 0


def _first_start(week: Week) -> str:
    day, minutes = divmod(_first_minute(week), MINUTES_PER_DAY)
    hour, minute = divmod(minutes, MINUTES_PER_HOUR)
    return f"on {DAYS[day]} at {hour:02}:{minute:02}"
