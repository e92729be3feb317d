"""Works out what a config asks of each server at one moment, and who must then wait for a place.

It foretells `farm.planning.logins.ranking`, as far as the config alone can.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from farm.config.model import AccountConfig, Config, FellowshipConfig, Online
from farm.config.places import seat_order
from farm.model.views import MAX_FELLOWS


@dataclass(frozen=True)
class WaitingList:
    """Holds who gets no place. Levels decide who that is in a split pool, and turns in a population."""

    accounts: tuple[str, ...] = ()
    pools: tuple[tuple[str, int], ...] = ()
    populations: tuple[tuple[str, int], ...] = ()

    @property
    def unnamed(self) -> list[str]:
        """The words for those who are only counted."""
        return [
            *(f"{count} of the pool {name}" for name, count in self.pools),
            *(f"{count} of the population {name}" for name, count in self.populations),
        ]


class Demand:
    """Holds who is wanted while these fellowships and scheduled accounts are on, at these numbers."""

    def __init__(
        self,
        config: Config,
        active: Iterable[FellowshipConfig],
        scheduled: Iterable[str],
        numbers: Mapping[str, int],
    ) -> None:
        self._config = config
        self._active = sorted(active, key=lambda each: -each.priority)
        self.winners: dict[str, str] = {}
        """The fellowship that gets each account."""
        for fellowship in self._active:
            for member in fellowship.members:
                self.winners.setdefault(member.label, fellowship.name)
        accounts = config.accounts
        self._called = {
            label for label in (*self.winners, *scheduled) if accounts[label].online is Online.ON_DEMAND
        }
        self.on_demand = Counter(accounts[label].server for label in self._called)
        """How many are wanted on each server, beside those that always are."""
        self._turns: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for name, number in numbers.items():
            members = config.populations[name].members
            able = [accounts[each.label] for each in members if accounts[each.label].takes_turns(each)]
            if (lacking := min(number, len(able)) - sum(map(self._is_wanted, able))) > 0:
                self._turns[able[0].server][name] = lacking
                self.on_demand[able[0].server] += lacking

    def waiting(self, accounts: Sequence[AccountConfig], room: int) -> WaitingList:
        """Say who waits of `accounts`, which are all those of one server, in the file's order."""
        seats: defaultdict[str | None, list[AccountConfig]] = defaultdict(list)
        for account in filter(self._is_wanted, accounts):
            seats[self.winners.get(account.label)].append(account)
        fellowships = [
            (part, fellowship.min_members)
            for fellowship in self._active
            if fellowship.name in seats
            for part in _parts(fellowship, [each.label for each in seats[fellowship.name]])
        ]
        turns = self._turns[accounts[0].server]
        waiting = [
            *seat_order(fellowships, room),
            *(("account", each.label) for each in seats[None] if each.character.kind != "ask"),
            *(("population", name) for name, lacking in turns.items() for _ in range(lacking)),
            *(("account", each.label) for each in seats[None] if each.character.kind == "ask"),
        ][room:]
        labels, pools, populations = (
            Counter(name for its, name in waiting if its == kind)
            for kind in ("account", "pool", "population")
        )
        return WaitingList(tuple(labels), tuple(pools.items()), tuple(populations.items()))

    def _is_wanted(self, account: AccountConfig) -> bool:
        return account.online is Online.ALWAYS or account.label in self._called


def _parts(fellowship: FellowshipConfig, labels: Sequence[str]) -> list[list[tuple[str, str]]]:
    """Give the seats of a fellowship, or of each part of a pool as if its members were of one level."""
    if not fellowship.split:
        return [[("account", label) for label in sorted(labels, key=lambda each: each != fellowship.leader)]]
    seats = [("pool", fellowship.name)] * len(labels)
    return [seats[start : start + MAX_FELLOWS] for start in range(0, len(seats), MAX_FELLOWS)]
