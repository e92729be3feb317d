"""Works out which fellowships are on when, and checks the week for clashes and for too many sessions.

All schedules share one zone, so for the checks the week on the clock stands for every real week.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from farm.config.model import Config, FellowshipConfig, Member, Online
from farm.config.problems import Findings, dotted, listed
from farm.config.schedule import DAYS, MINUTES_PER_DAY, MINUTES_PER_HOUR, MINUTES_PER_WEEK, Span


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
    """The intervals from `start` to `end`, in order and with no gaps."""
    if start >= end:
        return []
    turns: dict[float, set[str]] = {start: set(), end: set()}
    for name, fellowship in config.fellowships.items():
        for span in fellowship.schedule.windows(start, end) if fellowship.schedule else [(start, end)]:
            for edge in span:
                turns.setdefault(edge, set()).add(name)
    intervals = []
    on: set[str] = set()
    for since, until in pairwise(sorted(turns)):
        on ^= turns[since]
        active = [each for name, each in config.fellowships.items() if name in on]
        intervals.append(_interval(config, active, since, until))
    return intervals


def sessions_wanted(config: Config, active: Collection[FellowshipConfig]) -> Counter[str]:
    """How many accounts are wanted on each server while just these fellowships are on."""
    seated = {member.label for fellowship in active for member in fellowship.members}
    return Counter(
        account.server
        for account in config.accounts.values()
        if account.online is Online.ALWAYS or (account.online is Online.ON_DEMAND and account.label in seated)
    )


def _interval(config: Config, active: Collection[FellowshipConfig], start: float, end: float) -> Interval:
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
    wanted = sessions_wanted(config, active)
    sessions = {server: wanted[server] for server in config.servers}
    return Interval(start=start, end=end, fellowships=kept, lost=lost, sessions=sessions)


def check_clashes(fellowships: Iterable[FellowshipConfig], findings: Findings) -> None:
    """Refuse two fellowships of one priority that want an account at the same time."""
    rivals = defaultdict(list)
    for fellowship in fellowships:
        for member in fellowship.members:
            rivals[member.label, fellowship.priority].append(fellowship)
    # Pairs are looked at once for each set of rivals, which most accounts share with many others.
    contested: dict[tuple[str, ...], tuple[list[FellowshipConfig], list[str]]] = {}
    for (label, _), wanting in rivals.items():
        contested.setdefault(tuple(each.name for each in wanting), (wanting, []))[1].append(label)
    shared: dict[tuple[str, str, int, str], list[str]] = defaultdict(list)
    for wanting, labels in contested.values():
        for first, second in combinations(wanting, 2):
            if when := _when_both_are_on(first, second):
                shared[second.name, first.name, first.priority, when] += labels
    for (name, other, priority, when), labels in shared.items():
        findings.at("fellowships", name, "members").error(
            f"clash with {dotted('fellowships', other)}: both want {listed(labels)} {when}, and both have "
            f"priority {priority}; give one a higher priority, or schedules that do not overlap"
        )


def warn_of_crowding(config: Config, findings: Findings) -> None:
    """Warn of each server that, at its busiest, cannot hold all the accounts that are wanted on it."""
    fellowships = config.fellowships.values()
    # The number wanted rises only when a window opens.
    openings = {opens for each in fellowships for opens, _ in _week_of(each)}
    wanted = {
        minute: sessions_wanted(config, [each for each in fellowships if _is_on(each, minute)])
        for minute in _in_order({0, *openings})
    }
    unscheduled = sessions_wanted(config, [each for each in fellowships if not each.schedule])
    for name, server in config.servers.items():
        counts = {minute: on_server[name] for minute, on_server in wanted.items()}
        busiest = max(counts, key=counts.__getitem__)
        if server.room is not None and 0 < server.room < counts[busiest]:
            when = f" {_spoken(busiest)}" if counts[busiest] > unscheduled[name] else ""
            findings.at("servers", name, "max_sessions").warn(
                f"{counts[busiest]} accounts are wanted online{when}, but max_sessions less reserve leaves "
                f'room for {server.room}; the rest will wait, unless fewer are online = "always" '
                "or fewer fellowships are on at once"
            )


def _when_both_are_on(first: FellowshipConfig, second: FellowshipConfig) -> str | None:
    if not (first.schedule or second.schedule):
        return "at all times"
    starts = _in_order(
        max(opens, other_opens)
        for opens, closes in _week_of(first)
        for other_opens, other_closes in _week_of(second)
        if opens < other_closes and other_opens < closes
    )
    return _spoken(starts[0]) if starts else None


def _week_of(fellowship: FellowshipConfig) -> Sequence[Span]:
    return fellowship.schedule.week if fellowship.schedule else [(0, MINUTES_PER_WEEK)]


def _is_on(fellowship: FellowshipConfig, minute: float) -> bool:
    return any(opens <= minute < closes for opens, closes in _week_of(fellowship))


def _in_order(minutes: Iterable[float]) -> list[float]:
    """Sort minutes of the week. Monday 00:00 comes last: it is often the middle of a Sunday's window."""
    return sorted(minutes, key=lambda minute: minute or MINUTES_PER_WEEK)


def _spoken(minute_of_week: float) -> str:
    day, minutes = divmod(int(minute_of_week), MINUTES_PER_DAY)
    hour, minute = divmod(minutes, MINUTES_PER_HOUR)
    return f"on {DAYS[day]} at {hour:02}:{minute:02}"
