"""Splits a pool by level into fellowships, and moves nobody unless more characters gain by it.

`most_even` says how many characters can share XP evenly, and every result reaches that number with the
fewest fellowships. `split_by_level` chooses among the divisions that do. It first looks for one that only
seats the newcomers. Failing that, it keeps whole groups where that costs nothing, divides the rest anew,
and swaps characters back to their old groups. Both searches have a fixed allowance of work: running out
can move someone needlessly, but never lowers the number who share evenly.
"""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from farm.config.model import FellowshipConfig, InviteGuests
from farm.model.sharing import ALWAYS_EVEN_FROM, EVEN_WITHIN, SHARED_WITHIN, Sharing, sharing_for
from farm.model.views import MAX_FELLOWS
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.runtime.social.fellowship import Fellowship

SEATING_ALLOWANCE = 10_000  # groups looked at while seating newcomers
KEEPING_ALLOWANCE = 2_500  # characters divided on trial while looking for groups to keep
RANK = {Sharing.OFF: 0, Sharing.PROPORTIONAL: 1, Sharing.EVEN: 2}

_Members = dict[int, list[str]]  # by group number
_Levels = tuple[int, ...]  # of one group, ascending

WAIT_FOR_LEVELS = 30.0
_UNKNOWN_LEVEL = 1


def best_sharing(levels: Sequence[int]) -> Sharing:
    """How a group with these ascending levels shares under the best of its members."""
    low, high = levels[0], levels[-1]
    if low >= ALWAYS_EVEN_FROM or levels[bisect_left(levels, high - EVEN_WITHIN)] <= low + EVEN_WITHIN:
        return Sharing.EVEN
    if levels[bisect_left(levels, high - SHARED_WITHIN)] <= low + SHARED_WITHIN:
        return Sharing.PROPORTIONAL
    return Sharing.OFF


def count_even(groups: Iterable[Sequence[int]]) -> int:
    """How many characters can share evenly in these groups of ascending levels."""
    return sum(len(group) for group in groups if group and best_sharing(group) is Sharing.EVEN)


def most_even(levels: Iterable[int], seats: int) -> int:
    """How many characters share evenly in the best division."""
    ascending = sorted(levels)
    return count_even(ascending[run] for run in _best_runs(ascending, seats))


def divide(levels: Mapping[str, int], seats: int) -> list[list[str]]:
    """The members of each group of a best division.

    Those who fit no run become each other's neighbours and may form runs that share proportionally.
    """
    groups: list[list[str]] = []
    left = sorted(levels, key=lambda name: (levels[name], name))
    while runs := _best_runs([levels[name] for name in left], seats):
        groups += [left[run] for run in runs]
        for run in reversed(runs):
            del left[run]
    return groups + [left[start : start + seats] for start in range(0, len(left), seats)]


def _best_runs(levels: Sequence[int], seats: int) -> list[slice]:
    """Disjoint runs, in order, with the most characters sharing evenly and then proportionally.

    The fewest fellowships leave fewer spare seats than one fellowship has. So the task is to pick even
    groups that leave at most that many seats empty between them; whoever is left over fits in the others.

    Some best division has only even groups that are unbroken runs of the pool in order of level:

    1. A leader accepts a range of levels, and both ends of the range rise with the leader's level. (A group
       that is even because all are 50 or more accepts the last range, with no upper end.) So the followers
       can be dealt out again, the lowest to the lowest leader, and each is still accepted.
    2. The lowest group can then overlap another only through a leader who stands above or below all their
       own followers. That leader's group spans five levels at most (or is all 50 or more), so anyone can
       lead it, and swapping the overlapping pair keeps both groups even. Such swaps give the lowest group
       the lowest characters; repeat for the rest.
    3. Where a group skips over someone who is left over, a run of its size around its leader is even too.

    Choosing the best runs takes one pass over the pool for each number of seats left empty.
    """
    count = len(levels)
    spare = -count % seats
    worth = {Sharing.EVEN: count + 1, Sharing.PROPORTIONAL: 1, Sharing.OFF: 0}
    # For levels[:end] with at most `empty` seats empty: best[end][empty] is the highest score, and
    # last[end][empty] the size of the run that ends there, or 0 if the last character is left over.
    best = [[0] * (spare + 1)]
    last = [[0] * (spare + 1)]
    for end in range(1, count + 1):
        scores, sizes = best[-1].copy(), [0] * (spare + 1)
        for size in range(seats - spare, min(seats, end) + 1):
            gain = size * worth[best_sharing(levels[end - size : end])]
            for empty, before in zip(range(seats - size, spare + 1), best[end - size], strict=False):
                if before + gain > scores[empty]:
                    scores[empty], sizes[empty] = before + gain, size
        best.append(scores)
        last.append(sizes)

    runs = []
    end = count
    while end:
        if size := last[end][spare]:
            runs.append(slice(end - size, end))
            spare -= seats - size
        end -= size or 1
    return runs[::-1]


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
    divider = _Divider(levels, previous, seats)
    groups = divider.with_newcomers_seated() or divider.divided_anew()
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


class _Divider:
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


class Pool:
    """Keeps a pool's division into groups until the members or their levels change."""

    def __init__(self) -> None:
        self.groups: Sequence[Group] = ()
        self._levels: Mapping[str, int] = {}
        self._seats = MAX_FELLOWS
        self._last_seen: dict[str, int] = {}
        self._known = 0
        self._learnt_at = 0.0

    def divide(self, levels: Mapping[PlannedAccount, int | None], guests: int, agenda: Agenda) -> None:
        """Divide anew if needed, leaving seats for `guests` in each group.

        The first division waits for levels, known after a first entry.
        """
        known = sum(level is not None for level in levels.values())
        if known != self._known:
            self._known, self._learnt_at = known, agenda.now
        coming = any(level is None and bot.hold is None for bot, level in levels.items())
        if coming and not self.groups and not (known and agenda.reached(self._learnt_at + WAIT_FOR_LEVELS)):
            return
        self._last_seen |= {bot.label: level for bot, level in levels.items() if level}
        latest = {bot.label: self._last_seen.get(bot.label, _UNKNOWN_LEVEL) for bot in levels}
        seats = MAX_FELLOWS - guests
        if (latest, seats) != (self._levels, self._seats):
            self._levels, self._seats = latest, seats
            self.groups = split_by_level(latest, self.groups, seats=seats)

    def parts(self, config: FellowshipConfig) -> Iterator[FellowshipConfig]:
        """Each group as a fellowship. Only the one with the highest leader invites a guest unasked."""
        members = {member.label: member for member in config.members}
        highest = max(self.groups, key=lambda group: self._levels[group.leader], default=None)
        for group in self.groups:
            if seated := tuple(members[label] for label in group.members if label in members):
                yield replace(
                    config,
                    name=f"{config.name}-{group.number}",
                    members=seated,
                    leader=group.leader,
                    invite_guests=config.invite_guests if group is highest else InviteGuests.ASKED,
                )


def is_worse(sharing: Sharing, than: Sharing) -> bool:
    """Whether `sharing` is worse than `than`. Even is best, and off is worst."""
    return RANK[sharing] < RANK[than]


def best_leader(candidates: Sequence[PlannedAccount], seats: Sequence[PlannedAccount]) -> PlannedAccount:
    """The first of `candidates` under whom the seats would share best."""
    levels = [bot.level for bot in seats if bot.level] or [1]
    return max(candidates, key=lambda bot: RANK[sharing_for(bot.level or 1, levels)])


def allowed_sharing(view: Fellowship) -> Sharing | None:
    """What the levels allow, if the leader is among the members."""
    leader = view.members.get(view.leader)
    return sharing_for(leader.level, [fellow.level for fellow in view.members.values()]) if leader else None


def why_not_even(view: Fellowship, *, wanted: bool) -> str | None:
    """Why XP is not shared evenly, for `status`. `wanted` is the config's `share_xp`."""
    if view.sharing is Sharing.EVEN or len(view.members) == 1:
        return None
    if not wanted:
        return "share_xp is off in the config"
    leader, allowed = view.members.get(view.leader), allowed_sharing(view)
    if leader is None or allowed is Sharing.EVEN:
        return "the levels allow even sharing, but the server has not recomputed it"
    limit = SHARED_WITHIN if allowed is Sharing.OFF else EVEN_WITHIN
    culprits = [fellow for fellow in view.members.values() if abs(fellow.level - leader.level) > limit]
    names = ", ".join(f"{fellow.name} (level {fellow.level})" for fellow in culprits)
    verb = "is" if len(culprits) == 1 else "are"
    return f"{names} {verb} more than {limit} levels from the leader, {leader.name} (level {leader.level})"
