"""Walks the character a few metres. See docs/internals/protocol/world.md, section 7.

Without the game's data files there are no walls and no ground, so this is a straight line, a few
metres long, to where something stands. MoveToState is never sent: it would cancel the server's wait.
"""

from dataclasses import replace
from functools import partial

from farm.model.phase import Phase
from farm.runtime.actions.action import Action
from farm.runtime.context import Context
from farm.runtime.owner import handles
from farm.runtime.world import geography
from farm.runtime.world.position import Displaced, PositionState, Stepped
from farm.wire.movement import AutonomousPosition
from farm.wire.position import Position

MAX_APPROACH = 20.0
"""Metres. At this pace the longest walk also fits into the 15 s that the server waits."""
STEP_METRES = 2.0
STEP_INTERVAL = 1.0
STEP_AFTERMATH = 1.0
"""The server moves the character in its next physics tick, some time after it has read the step."""
# A walk ends this far inside its radius, so that no rounding leaves it outside.
_MARGIN = 0.1


def within_reach(here: Position, goal: Position) -> bool:
    """Whether to walk there."""
    return geography.is_within(here, goal, MAX_APPROACH)


def step_towards(here: Position, goal: Position, metres: float) -> Position:
    """That far along the straight line, facing the goal."""
    there = geography.along(geography.turned_towards(here, goal), goal, metres)
    if geography.same_ground(here, goal) or 2 * metres <= geography.distance(here, goal):
        return there
    # Where indoor cells meet is unknown, so take that of the nearer end.
    return replace(there, cell=goal.cell)


class Move(Action):
    """Walks in a straight line, and reports each step. Actions that approach something extend it."""

    kind = "move"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._walk: tuple[Position, float] | None = None

    @property
    def doing(self) -> str:
        return "walking"

    @property
    def interruptible(self) -> bool:
        return True

    def start(self) -> None:
        """A bare move is the server's, whose order follows."""

    def ordered_to(self, goal: Position, radius: float) -> None:
        self.walk(goal, radius)

    def disturbed(self, cause: str) -> None:  # noqa: ARG002
        self._stop(arrived=False)

    def walk(self, goal: Position, radius: float) -> None:
        """Go to within `radius` of `goal`, in place of any earlier goal. `walk_ended` follows."""
        here, radius = self.context.state(PositionState).position, max(2 * _MARGIN, radius)
        if self.context.phase is not Phase.IN_WORLD or here is None or not within_reach(here, goal):
            self._stop(arrived=False)
        elif geography.distance(here, goal) <= radius:
            self._stop(arrived=True)
        else:
            due = self.context.now + STEP_INTERVAL
            self.call_at(min(due, self.deadline) if self._walk else due, self._walk_on)
            self._walk = goal, radius

    def walk_ended(self, *, arrived: bool) -> None:
        if arrived:
            self.done("arrived")
        else:
            self.fail("the walk was interrupted")

    def step_to(self, there: Position) -> None:
        self.context.send(AutonomousPosition(position=there, stamps=self.context.state(PositionState).stamps))
        self.context.publish(Stepped(there))
        self.aftermath = STEP_AFTERMATH

    def _walk_on(self) -> None:
        here = self.context.state(PositionState).position
        if self._walk is None or here is None:
            return
        goal, radius = self._walk
        there = step_towards(here, goal, min(STEP_METRES, geography.distance(here, goal) - radius + _MARGIN))
        self.step_to(there)
        if geography.distance(there, goal) <= radius:
            # By then the step is the character's position.
            self.call_at(self.context.now, partial(self._stop, arrived=True))
        else:
            self.call_at(self.context.now + STEP_INTERVAL, self._walk_on)

    @handles(Displaced)
    def _displaced(self, _: Displaced) -> None:
        if self._walk:
            self._stop(arrived=False)

    def _stop(self, *, arrived: bool) -> None:
        self._walk = None
        self.cancel_call()
        self.walk_ended(arrived=arrived)
