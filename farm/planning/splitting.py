"""Splits a pool by level into fellowships, and moves nobody unless more characters gain by it.

`division` says how many characters can share XP evenly, and every result reaches that number with the
fewest fellowships. This module chooses among the divisions that do. It first looks for one that only
seats the newcomers. Failing that, it keeps whole groups where that costs nothing, divides the rest anew,
and swaps characters back to their old groups. Both searches have a fixed allowance of work: running out
can move someone needlessly, but never lowers the number who share evenly.
"""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from farm.planning.division import best_sharing, count_even, divide, most_even
from farm.runtime.sharing import EVEN_WITHIN, Sharing, sharing_for
from farm.wire.fellowship import MAX_FELLOWS

SEATING_ALLOWANCE = 10_000  # groups looked at while seating newcomers
KEEPING_ALLOWANCE = 2_500  # characters divided on trial while looking for groups to keep
RANK = {Sharing.OFF: 0, Sharing.PROPORTIONAL: 1, Sharing.EVEN: 2}

_Members = dict[int, list[str]]  # by group number
_Levels = tuple[int, ...]  # of one group, ascending


class Group(NamedTuple):
    """One fellowship of a split pool. The leader is among the members."""

    number: int
    leader: str
    members: tuple[str, ...]


def split_by_level(
    levels: Mapping[str, int], previous: Sequence[Group] = (), *, seats: int = MAX_FELLOWS
) -> list[Group]:
    """The fewest fellowships, in order of number, with as many characters as possible sharing evenly.

    A group keeps its number for as long as it lasts, and a new group takes the lowest free one from 1.
    """
    pool = _Pool(levels, previous, seats)
    groups = pool.with_newcomers_seated() or pool.divided_anew()
    leaders = {group.number: group.leader for group in previous}
    return [
        Group(number, _leader(members, levels, leaders.get(number)), tuple(sorted(members)))
        for number, members in sorted(groups.items())
    ]


def _leader(members: Sequence[str], levels: Mapping[str, int], incumbent: str | None) -> str:
    """Whoever gives the best sharing: the incumbent if as good, or else the nearest to the middle."""
    ends = min(levels[name] for name in members), max(levels[name] for name in members)

    def order(name: str) -> tuple[int, bool, int, str]:
        level = levels[name]
        return -RANK[sharing_for(level, ends)], name != incumbent, abs(2 * level - sum(ends)), name

    return min(members, key=order)


def _free_numbers(taken: Iterable[int]) -> Iterable[int]:
    used = set(taken)
    return (number for number in count(1) if number not in used)


class _Pool:
    """The characters to divide, and the groups that they were in."""

    def __init__(self, levels: Mapping[str, int], previous: Sequence[Group], seats: int) -> None:
        self._levels = levels
        self._seats = seats
        self._target = most_even(levels.values(), seats)
        self._leaders = {group.leader for group in previous}
        self._home = {name: group.number for group in previous for name in group.members if name in levels}
        self._before: _Members = {}
        for name, number in sorted(self._home.items()):
            self._before.setdefault(number, []).append(name)

    def with_newcomers_seated(self) -> _Members | None:
        """A best division in which nobody moves, if one is found."""
        missing = -(-len(self._levels) // self._seats) - len(self._before)
        if not self._before or missing < 0 or any(len(old) > self._seats for old in self._before.values()):
            return None
        groups = {number: members.copy() for number, members in self._before.items()}
        groups |= {number: [] for number, _ in zip(_free_numbers(groups), range(missing), strict=False)}
        full = [members for members in groups.values() if len(members) == self._seats]
        roomy = [members for members in groups.values() if len(members) < self._seats]
        newcomers = sorted(self._levels.keys() - self._home, key=lambda name: (self._levels[name], name))
        choices = _seat(
            self._levels_of(newcomers),
            [self._levels_of(members) for members in roomy],
            self._target - count_even(map(self._levels_of, full)),
            self._seats,
        )
        if choices is None:
            return None
        for name, choice in zip(newcomers, choices, strict=True):
            roomy[choice].append(name)
        return groups

    def divided_anew(self) -> _Members:
        """A best division that resembles the previous one."""
        kept = self._groups_to_keep()
        groups = self._numbered(kept + divide(self._without(kept), self._seats))
        self._swap_home(groups)
        return groups

    def _groups_to_keep(self) -> list[list[str]]:
        """Even groups that a best division has room for. A batch that it has no room for is halved."""
        even = [old for old in self._before.values() if self._rank(old) == RANK[Sharing.EVEN]]
        even.sort(key=self._levels_of)
        batches = deque([[old for old in even if len(old) == size] for size in range(self._seats, 0, -1)])
        kept: list[list[str]] = []
        allowance = KEEPING_ALLOWANCE
        while batches and allowance > 0:
            if not (batch := batches.popleft()):
                continue
            trial = kept + batch
            if sum(self._seats - len(old) for old in trial) <= -len(self._levels) % self._seats:
                rest = self._without(trial)
                allowance -= len(rest)
                if sum(map(len, trial)) + most_even(rest.values(), self._seats) == self._target:
                    kept = trial
                    continue
            if half := len(batch) // 2:
                batches += batch[:half], batch[half:]
        return kept

    def _numbered(self, division: Sequence[list[str]]) -> _Members:
        """Gives each old number to the group with most of its members; its leader breaks a tie."""
        claims: Counter[tuple[int, int]] = Counter()
        for index, members in enumerate(division):
            for name in members:
                if name in self._home:
                    claims[index, self._home[name]] += 3 if name in self._leaders else 2
        unnumbered = dict(enumerate(division))
        groups: _Members = {}
        for (index, number), _ in claims.most_common():
            if index in unnumbered and number not in groups:
                groups[number] = unnumbered.pop(index)
        rest = sorted(unnumbered.values(), key=self._levels_of)
        return groups | dict(zip(_free_numbers(groups), rest, strict=False))

    def _swap_home(self, groups: _Members) -> None:
        """Swaps characters back to their old groups, leaders first, where neither group shares worse."""
        where = {name: number for number, members in groups.items() for name in members}
        for name in sorted(self._home, key=lambda name: (name not in self._leaders, name)):
            home, away = self._home[name], where[name]
            if home == away or home not in groups:
                continue
            ranks = self._rank(groups[home]), self._rank(groups[away])
            visitors = [other for other in groups[home] if self._home.get(other) != home]
            for visitor in sorted(visitors, key=lambda other: self._home.get(other) != away):
                at_home = [name if other == visitor else other for other in groups[home]]
                elsewhere = [visitor if other == name else other for other in groups[away]]
                if self._rank(at_home) >= ranks[0] and self._rank(elsewhere) >= ranks[1]:
                    groups[home], groups[away] = at_home, elsewhere
                    where[name], where[visitor] = home, away
                    break

    def _without(self, groups: Iterable[list[str]]) -> dict[str, int]:
        taken = {name for members in groups for name in members}
        return {name: level for name, level in self._levels.items() if name not in taken}

    def _levels_of(self, members: Iterable[str]) -> _Levels:
        return tuple(sorted([self._levels[name] for name in members]))

    def _rank(self, members: Iterable[str]) -> int:
        return RANK[best_sharing(self._levels_of(members))]


def _seat(newcomers: _Levels, groups: Sequence[_Levels], target: int, seats: int) -> tuple[int, ...] | None:
    """The index of a group for each newcomer, such that `target` characters share evenly.

    A depth-first search that tries the most promising seat first.
    """
    total = len(newcomers) + sum(map(len, groups))
    spare = seats * len(groups) - total
    stack: list[tuple[tuple[int, ...], list[_Levels]]] = [((), list(groups))]
    seen = set()
    allowance = SEATING_ALLOWANCE
    while stack and allowance > 0:
        choices, state = stack.pop()
        allowance -= len(state)
        if (shape := tuple(sorted(state))) in seen:
            continue
        seen.add(shape)
        waiting = newcomers[len(choices) :]
        lost = [len(group) for group in state if not _may_end_even(group, waiting, seats)]
        if total - max(sum(lost), seats * len(lost) - spare) < target:
            continue
        if not waiting:
            return choices
        options = {group: index for index, group in enumerate(state) if len(group) < seats}
        for group in sorted(options, key=lambda group: _promise(group, waiting[0])):
            after = state.copy()
            after[options[group]] = tuple(sorted((*group, waiting[0])))
            stack.append(((*choices, options[group]), after))
    return None


def _may_end_even(group: _Levels, waiting: _Levels, seats: int) -> bool:
    """Whether the group is even, or has a seat for a waiting newcomer under whom it would be."""
    if not group or best_sharing(group) is Sharing.EVEN:
        return True
    first = bisect_left(waiting, group[-1] - EVEN_WITHIN)
    return len(group) < seats and first < len(waiting) and waiting[first] <= group[0] + EVEN_WITHIN


def _promise(group: _Levels, level: int) -> tuple[int, int, int]:
    """Higher for a seat that spoils less, then shares better, then is of less use to higher newcomers."""
    before = RANK[best_sharing(group or (level,))]
    joined = sorted((*group, level))
    after = RANK[best_sharing(joined)]
    return after - before, after, -joined[0] if group else -level - EVEN_WITHIN
