"""The duty of spending XP."""

from collections.abc import Iterator

from farm.play.budget import untrained_in
from farm.play.goals import Duty, Problem, World
from farm.play.role import Role
from farm.play.spending import SpendingState, not_accepted, not_trained
from farm.runtime.world.skills import SkillsState


class SpendXp(Duty):
    """Reports what is in the way. It has no goals, as `Spending` does the work without the slot."""

    name = "spend"

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.spend

    def goals(self, world: World) -> Iterator[Problem]:
        if refused := world[SpendingState].refused:
            yield Problem(not_accepted(refused))
        if untrained := untrained_in(world.role.spend or {}, world[SkillsState]):
            yield Problem(not_trained(untrained))
