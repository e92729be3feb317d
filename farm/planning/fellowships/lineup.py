"""A fellowship as it is wanted at this moment: its config, its schedule and its overrides together."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from farm.config.model import FellowshipConfig, Member
from farm.model.facts import Override
from farm.model.holds import FORM, RECRUIT, Topic
from farm.model.status import Reason


@dataclass(frozen=True, kw_only=True)
class Lineup:
    """A fellowship as wanted now. `leader` and `barred` hold labels, or names of people's characters."""

    config: FellowshipConfig
    pool: str
    """Its name in the config. That of a part of a split pool differs from its own."""
    server: str
    active: bool
    members: tuple[Member, ...]
    leader: str | None
    guests: tuple[str, ...]
    barred: tuple[str, ...]
    overrides: tuple[Override, ...]
    undecided: Reason | None = None
    """Why nothing is to be formed yet, although its members are wanted."""
    borrowed: frozenset[str] = frozenset()
    """Accounts that are in it through an override, which may have ended since."""

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def labels(self) -> list[str]:
        return [member.label for member in self.members]

    @property
    def disbanded(self) -> bool:
        """Whether a user has disbanded it."""
        return any(override.topic == Topic.STATE and override.value != FORM for override in self.overrides)

    @property
    def declared(self) -> set[str]:
        """Every account that it has to do with, seated now or not."""
        return {*(member.label for member in self.config.members), *self.labels, *self.barred, *self.borrowed}


def line_up(
    config: FellowshipConfig,
    overrides: Sequence[Override],
    accounts: Container[str],
    *,
    server: str,
    due: bool,
) -> Lineup:
    """Apply the overrides to the config. `accounts` tells labels from names; `due` is by the schedule."""
    settings = {override.topic: override.value for override in overrides if override.topic != Topic.SEAT}
    seats = {
        override.who: override.value == RECRUIT for override in overrides if override.topic == Topic.SEAT
    }
    members = {member.label: member for member in config.members}
    members |= {who: Member(who) for who in seats if who in accounts and who not in members}
    guests = dict.fromkeys([*config.guests, *(who for who in seats if who not in accounts)])
    leader = settings.get(Topic.LEADER, config.leader)
    return Lineup(
        config=config,
        pool=config.name,
        server=server,
        active=settings[Topic.STATE] == FORM if Topic.STATE in settings else due,
        members=tuple(member for label, member in members.items() if seats.get(label, True)),
        leader=leader if leader is not None and seats.get(leader, True) else None,
        guests=tuple(name for name in guests if seats.get(name, True)),
        barred=tuple(who for who, seated in seats.items() if not seated),
        overrides=tuple(overrides),
    )


def by_precedence(lineups: Iterable[Lineup]) -> list[Lineup]:
    """Who wins an account that several want: the higher priority, and then the earlier in the file."""
    return sorted(lineups, key=lambda lineup: -lineup.config.priority)
