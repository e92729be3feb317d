"""The bases of duties and goals: a duty chooses goals, and a goal names its next action.

Both are worked out afresh from what is known, so an interrupted goal has no place to resume from.
"""

from collections.abc import Iterator, Sequence
from math import inf
from typing import ClassVar, NamedTuple, TypeVar

from farm.model.commands.verb import Command
from farm.model.frozen import Frozen
from farm.model.spells import SpellTable
from farm.play.role import Role
from farm.runtime.actions.harm import check_harm
from farm.runtime.actions.slot import Priority
from farm.runtime.context import Context
from farm.runtime.signals import Outcome
from farm.runtime.world.position import PositionState
from farm.wire.position import Position

S = TypeVar("S")

LONGEST_BACKOFF = 60.0


class World:
    """What a character knows at one moment. `world[VitalsState]` is that owner's state."""

    def __init__(self, context: Context, role: Role, duties: Sequence["Duty"] = ()) -> None:
        self._context, self._duties = context, duties
        self.now, self.guid, self.name = context.now, context.guid, context.name or ""
        self.role = role
        self.wake_at = inf

    def __getitem__(self, kind: type[S]) -> S:
        state: S = self._context.states[kind]()
        return state

    @property
    def spells(self) -> SpellTable:
        return self._context.spells

    @property
    def position(self) -> Position:
        """Where the character stands. The arbiter chooses nothing until that is known."""
        if (position := self[PositionState].position) is None:
            raise RuntimeError("the character has no position")
        return position

    def check_harm(self, guid: int, *, named: bool = False) -> None:
        """Raise `RefusedError` now if the slot would refuse to harm this object."""
        check_harm(self._context, guid, named=named)

    @property
    def keeping_up_with(self) -> str | None:
        """The leader whom the character would lose, were it to stop for something that can wait."""
        return next(filter(None, (duty.keeps_up_with(self) for duty in self._duties)), None)

    def reached(self, moment: float) -> bool:
        """Whether `moment` has come. If not, the arbiter chooses again when it does."""
        if moment > self.now:
            self.wake_at = min(self.wake_at, moment)
        return moment <= self.now


class Goal(Frozen):
    """Something to achieve. Equal goals share their count of failures."""

    def next_action(self, world: World) -> Command | None:
        """Name the slot's next action, or None to keep the character waiting.

        Raises `RefusedError`, in the user's words, if there is no way to the goal.
        """
        raise NotImplementedError

    def ends_with(self, action: Command) -> bool:  # noqa: ARG002
        """Whether the success of this action is the goal's. If not, the action only prepares."""
        return True

    def result_after(self, action: Command, outcome: Outcome) -> Outcome | None:
        """The answer to a user's command, now that this action has ended, or None to go on."""
        return outcome if not outcome.ok or self.ends_with(action) else None


class Do(Goal):
    """A goal of one action."""

    action: Command

    def next_action(self, world: World) -> Command:  # noqa: ARG002
        return self.action


class Wait(Goal):
    """Keeps the character where it is, and from every lower duty."""

    reason: str = ""
    """In words that can follow "waiting". The status shows them if the pause is long."""

    def next_action(self, world: World) -> None:  # noqa: ARG002
        return None


class Problem(NamedTuple):
    """Why a duty, or a part of it, is not being done. The arbiter shows it, and asks for the next goal."""

    reason: str


class Duty:
    """A standing task. One is made when a role first asks for it, and lasts while the roles do.

    It sends nothing. It may publish events, and remember what the world does not show, such as its place
    on a trail.
    """

    name: ClassVar[str]
    """As `status` and the metrics show it."""
    priority: ClassVar[Priority] = Priority.DUTY

    def __init__(self, context: Context) -> None:
        self.context = context

    @classmethod
    def settings(cls, role: Role) -> object:
        """The part of a role that asks for this duty, or something false. A change makes a new duty."""
        raise NotImplementedError

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        """Yield what there is to do, the most pressing first. The arbiter takes the first that it can."""
        raise NotImplementedError

    def keeps(self, goal: Goal, world: World) -> bool:  # noqa: ARG002
        """Whether the goal whose action is running is still worth finishing."""
        return True

    def keeps_up_with(self, world: World) -> str | None:  # noqa: ARG002
        """The leader for whose sake the duty wants its turn, though a higher one may have something to do."""
        return None

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:
        """Learn the result of one of the goal's actions, unless it was interrupted."""

    def backoff(self, goal: Goal, outcome: Outcome, failures: int) -> float:  # noqa: ARG002
        """The seconds for which to leave a goal that has now failed so many times in a row."""
        return min(2.0 ** min(failures - 1, 16), LONGEST_BACKOFF)
