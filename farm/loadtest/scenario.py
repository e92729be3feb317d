"""What a load test is to do: who plays which role, and when each arrives. The seed decides it all."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from random import Random

from farm.loadtest.measures import Measure
from farm.loadtest.mix import Role, share_out
from farm.model.views import MAX_FELLOWS

# The planner can begin a login one pass late, and counts `login_interval` from then.
_LOGIN_MARGIN = 0.025
_PAIR = 2


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """The plan of a run. Times are in seconds from the first login."""

    count: int
    asked_ramp: float
    hold: float
    mix: Mapping[Role, int]
    seed: int = 0
    timeout: float = 60.0
    login_interval: float = 0.0

    def check(self) -> None:
        """Raise `ValueError` if a role that the mix asks for cannot be played."""
        shares, way_out = self.shares, "raise --count or change the shares"
        if unplayed := [role for role, weight in self.mix.items() if weight and not shares[role]]:
            raise ValueError(f"{unplayed[0]} gets none of the {self.count} accounts; {way_out}")
        if shares[Role.FELLOWSHIP] == 1:
            raise ValueError(f"fellowship gets one account, which has nobody to recruit; {way_out}")
        if shares[Role.CHAT] and self.count - shares[Role.RELOG] < _PAIR:
            raise ValueError(f"chat needs a second account that stays online to hear it; {way_out}")

    @property
    def login_spacing(self) -> float:
        """The gap between logins at which none waits for the server's `login_interval`."""
        return self.login_interval + _LOGIN_MARGIN if self.login_interval else 0.0

    @property
    def ramp(self) -> float:
        return max(self.asked_ramp, self.count * self.login_spacing)

    @property
    def end(self) -> float:
        """The time after which nothing is due."""
        return self.ramp + self.hold

    @cached_property
    def shares(self) -> dict[Role, int]:
        return share_out(self.mix, self.count)

    @cached_property
    def roles(self) -> dict[str, Role]:
        """Each label's role, in order of arrival."""
        roles = [role for role, share in self.shares.items() for _ in range(share)]
        self.random("roles").shuffle(roles)
        return {f"load{number:04}": role for number, role in enumerate(roles, 1)}

    @cached_property
    def fellowships(self) -> dict[str, list[str]]:
        """Each fellowship's members, in order of arrival: as few groups as hold all, of even size."""
        members = self.playing(Role.FELLOWSHIP)
        size, groups = len(members), ceil(len(members) / MAX_FELLOWS)
        return {
            f"load-{n + 1}": members[n * size // groups : (n + 1) * size // groups] for n in range(groups)
        }

    @property
    def measures(self) -> set[Measure]:
        """The measures that can have samples."""
        needs = {Measure.TELL: Role.CHAT, Measure.SAY: Role.CHAT, Measure.FELLOWSHIP: Role.FELLOWSHIP}
        return {measure for measure in Measure if measure not in needs or self.shares[needs[measure]]}

    def playing(self, role: Role) -> list[str]:
        return [label for label, its in self.roles.items() if its is role]

    def random(self, purpose: str) -> Random:
        """A generator of its own for each purpose, so that the server's timing cannot reorder the draws."""
        return Random(f"{self.seed}/{purpose}")
