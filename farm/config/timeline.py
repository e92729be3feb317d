"""What the config wants over time: which fellowships are on, who sits in each, and how many are online."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

from farm.config.model import Config, FellowshipConfig, Member, Online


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
