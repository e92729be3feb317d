"""Works out which fellowships are on when, and checks the week for clashes and for too many sessions.

All schedules share one zone, so for the checks the week on the clock stands for every real week.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from farm.config.limits import PLAN_ENTRIES, PLAN_WINDOWS, Tally
from farm.config.model import Config, FellowshipConfig, Member, Online
from farm.config.problems import Findings, dotted, listed
from farm.config.schedule import DAYS, MINUTES_PER_DAY, MINUTES_PER_HOUR, MINUTES_PER_WEEK
from farm.model.views import MAX_FELLOWS

Week = int
"""A set of minutes of the week, as the bits of a number. Monday 00:00 is the lowest."""

_WHOLE_WEEK: Week = (1 << MINUTES_PER_WEEK) - 1
_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True, kw_only=True)
class Interval:
    """A span of Unix time in which the same fellowships are on. `start` is inside it and `end` is not."""

    start: float
    end: float
    fellowships: Mapping[str, tuple[Member, ...]]
    """Each one that is on, a split pool as one, with the members it keeps. Manual accounts are left out."""
    lost: Mapping[str, Mapping[str, str]]
    """For each of them, the labels that it loses, and to which fellowship."""
    sessions: Mapping[str, int]
    """How many accounts are wanted on each server, whether or not they fit."""


def timeline(config: Config, start: float, end: float) -> list[Interval]:
    """The intervals from `start` to `end`, in order and with no gaps. Raises `LimitError`."""
    if start >= end:
        return []
    fellowships = list(config.fellowships.values())
    windows, entries = Tally(PLAN_WINDOWS), Tally(PLAN_ENTRIES)
    turns: dict[float, set[int]] = {start: set(), end: set()}
    for index, fellowship in enumerate(fellowships):
        for opens, closes in (
            fellowship.schedule.windows(start, end) if fellowship.schedule else [(start, end)]
        ):
            windows.add(math.ceil((closes - opens) / _SECONDS_PER_DAY))
            for edge in (opens, closes):
                turns.setdefault(edge, set()).add(index)
    always = Counter(each.server for each in config.accounts.values() if each.online is Online.ALWAYS)
    intervals = []
    on: set[int] = set()
    for since, until in pairwise(sorted(turns)):
        on ^= turns[since]
        active = [fellowships[index] for index in sorted(on)]
        # A fellowship's own entry costs as much as several seats, however few it fills.
        entries.add(len(config.servers) + sum(max(len(each.members), MAX_FELLOWS) for each in active))
        intervals.append(_interval(config, always, active, since, until))
    return intervals


def _interval(
    config: Config, always: Counter[str], active: Collection[FellowshipConfig], start: float, end: float
) -> Interval:
    winners: dict[str, str] = {}
    for fellowship in sorted(active, key=lambda each: -each.priority):
        for member in fellowship.members:
            winners.setdefault(member.label, fellowship.name)
    kept, lost = {}, {}
    for fellowship in active:
        name = fellowship.name
        asked = [
            each for each in fellowship.members if config.accounts[each.label].online is not Online.MANUAL
        ]
        kept[name] = tuple(each for each in asked if winners[each.label] == name)
        lost[name] = {each.label: winners[each.label] for each in asked if winners[each.label] != name}
    seated = (config.accounts[label] for label in winners)
    on_demand = Counter(each.server for each in seated if each.online is Online.ON_DEMAND)
    sessions = {server: always[server] + on_demand[server] for server in config.servers}
    return Interval(start=start, end=end, fellowships=kept, lost=lost, sessions=sessions)


def check_clashes(fellowships: Iterable[FellowshipConfig], findings: Findings) -> None:
    """Refuse two fellowships of one priority that want an account at the same time."""
    by_priority = defaultdict(list)
    for fellowship in fellowships:
        by_priority[fellowship.priority].append(fellowship)
    for rivals in by_priority.values():
        taken: defaultdict[str, Week] = defaultdict(Week)
        earlier: list[tuple[FellowshipConfig, Week]] = []
        for fellowship in rivals:
            week, labels = _week_of(fellowship), {member.label for member in fellowship.members}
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
    """Warn of each server that, at its busiest, cannot hold all the accounts that are wanted on it."""
    seated: defaultdict[str, Week] = defaultdict(Week)
    for fellowship in config.fellowships.values():
        week = _week_of(fellowship)
        for member in fellowship.members:
            seated[member.label] |= week
    wanted = defaultdict(list)
    for label, account in config.accounts.items():
        if account.online is not Online.MANUAL:
            wanted[account.server].append(_WHOLE_WEEK if account.online is Online.ALWAYS else seated[label])
    for name, server in config.servers.items():
        if server.room is None or not 0 < server.room < len(wanted[name]):
            continue
        most, minutes = _busiest(wanted[name])
        if most > server.room:
            when = "" if minutes == _WHOLE_WEEK else f" {_first_start(minutes)}"
            findings.at("servers", name, "max_sessions").warn(
                f"{most} accounts are wanted online{when}, but max_sessions less reserve leaves "
                f'room for {server.room}; the rest will wait, unless fewer are online = "always" '
                "or fewer fellowships are on at once"
            )


def _week_of(fellowship: FellowshipConfig) -> Week:
    if not fellowship.schedule:
        return _WHOLE_WEEK
    return sum((1 << int(closes)) - (1 << int(opens)) for opens, closes in fellowship.schedule.week)


def _busiest(weeks: Iterable[Week]) -> tuple[int, Week]:
    """The most of these weeks that share a minute, and the minutes at which so many do.

    All minutes are counted at once, in binary: `digits[n]` holds those whose count has bit n set.
    """
    digits: list[Week] = []
    for week in weeks:
        carry = week
        for place, digit in enumerate(digits):
            digits[place], carry = digit ^ carry, digit & carry
        if carry:
            digits.append(carry)
    most, minutes = 0, _WHOLE_WEEK
    for place in reversed(range(len(digits))):
        if busier := minutes & digits[place]:
            most, minutes = most + (1 << place), busier
    return most, minutes


def _first_start(week: Week) -> str:
    """Say when the first span begins. Monday 00:00 comes last: it is often within a Sunday's window."""
    starts = week & ~(week << 1) & ~1
    first = (starts & -starts).bit_length() - 1 if starts else 0
    day, minutes = divmod(first, MINUTES_PER_DAY)
    hour, minute = divmod(minutes, MINUTES_PER_HOUR)
    return f"on {DAYS[day]} at {hour:02}:{minute:02}"
