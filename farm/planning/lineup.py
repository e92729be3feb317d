"""A fellowship as it is wanted at this moment: its config, with any overrides applied."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from farm.config.model import FellowshipConfig, Member
from farm.planning.facts import Override
from farm.planning.overrides import DISBAND, RECRUIT, Topic


@dataclass(frozen=True, kw_only=True)
class Lineup:
    """`leader` and those in `barred` are labels, or the names of characters that people play."""

    config: FellowshipConfig
    active: bool
    members: tuple[Member, ...]
    leader: str | None
    guests: tuple[str, ...]
    barred: tuple[str, ...]
    overrides: tuple[Override, ...]

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def labels(self) -> list[str]:
        return [member.label for member in self.members]


def line_up(config: FellowshipConfig, overrides: Sequence[Override], accounts: Container[str]) -> Lineup:
    """`accounts` tells labels from names."""
    settings = {override.topic: override.value for override in overrides if override.topic != Topic.SEAT}
    seats = {
        override.who: override.value == RECRUIT for override in overrides if override.topic == Topic.SEAT
    }
    members = {member.label: member for member in config.members}
    members |= {who: Member(who) for who in seats if who in accounts and who not in members}
    leader = settings.get(Topic.LEADER, config.leader)
    return Lineup(
        config=config,
        active=settings.get(Topic.STATE) != DISBAND,
        members=tuple(member for label, member in members.items() if seats.get(label, True)),
        leader=leader if leader is not None and seats.get(leader, True) else None,
        guests=tuple(who for who, seated in seats.items() if seated and who not in accounts),
        barred=tuple(who for who, seated in seats.items() if not seated),
        overrides=tuple(overrides),
    )
