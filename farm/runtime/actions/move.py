"""The short approach. See docs/internals/protocol/world.md, section 7.

Without the game's data files there are no walls and no ground, so this is a straight line, a few
metres long, to where something stands. MoveToState is never sent: it would cancel the server's wait.
"""

from dataclasses import dataclass, replace
from math import inf

from farm.model.events import Event
from farm.model.phase import Phase
from farm.runtime.login.lifecycle import PhaseChanged
from farm.runtime.owner import Owner, handles
from farm.runtime.world import geography
from farm.runtime.world.position import Displaced, PositionState, Stepped, is_newer
from farm.runtime.world.vitals import Died
from farm.wire.movement import AutonomousPosition, UpdateMotion
from farm.wire.position import Position

MAX_APPROACH = 20.0
"""Metres. At this pace the longest walk also fits into the 15 s that the server waits."""
STEP_METRES = 2.0
STEP_INTERVAL = 1.0
# A walk ends this far inside its radius, so that no rounding leaves it outside.
_MARGIN = 0.1


@dataclass(frozen=True)
class WalkState:
    """`goal` is None while the character stands still."""

    goal: Position | None = None
    radius: float = 0.0
    step_at: float = inf


@dataclass(frozen=True)
class WalkWanted(Event):
    """Another owner needs the character within `radius` of `goal`. `WalkEnded` follows."""

    goal: Position
    radius: float


@dataclass(frozen=True)
class WalkEnded(Event):
    """The character stands still again."""

    arrived: bool


def within_reach(here: Position, goal: Position) -> bool:
    """Whether to walk there. Indoors, two landblocks are separate spaces whatever their coordinates."""
    outdoors = not geography.is_indoors(here) and not geography.is_indoors(goal)
    connected = outdoors or geography.landblock(here) == geography.landblock(goal)
    return connected and geography.distance(here, goal) <= MAX_APPROACH


def step_towards(here: Position, goal: Position, metres: float) -> Position:
    """That far along the straight line, facing the goal."""
    start, end = geography.global_metres(here), geography.global_metres(goal)
    gap = geography.distance(here, goal)
    east, north, up = ((to - at) * metres / gap for at, to in zip(start, end, strict=True))
    if geography.is_indoors(here) or geography.is_indoors(goal):
        # Where indoor cells meet is unknown, so guess that of the nearer end.
        x, y, z = here.origin
        there = Position(
            cell=goal.cell if 2 * metres > gap else here.cell, origin=(x + east, y + north, z + up)
        )
    else:
        there = geography.outdoors_at((start[0] + east, start[1] + north, start[2] + up))
    return replace(there, facing=geography.facing(east, north))


class Walker(Owner[WalkState]):
    """Walks when another owner asks or the server orders, and reports each step."""

    empty = WalkState()
    wakes_planner = False

    @property
    def deadline(self) -> float:
        return self.state.step_at

    def on_deadline(self) -> None:
        context, goal, radius = self.context, self.state.goal, self.state.radius
        body = context.state(PositionState)
        if goal is None or body.position is None:
            return
        metres = min(STEP_METRES, geography.distance(body.position, goal) - radius + _MARGIN)
        there = step_towards(body.position, goal, metres)
        context.send(AutonomousPosition(position=there, stamps=body.stamps))
        context.publish(Stepped(there))
        if geography.distance(there, goal) <= radius:
            self._stop(arrived=True)
        else:
            self.update(step_at=context.now + STEP_INTERVAL)

    @handles(WalkWanted)
    def _wanted(self, event: WalkWanted) -> None:
        self._set_out(event.goal, event.radius)

    @handles(UpdateMotion, own=True)
    def _ordered(self, motion: UpdateMotion) -> None:
        if motion.walk is None:
            return
        stamps = self.context.state(PositionState).stamps
        if is_newer(stamps.instance, motion.instance) or stamps.server_control != motion.server_control_stamp:
            return
        self._set_out(
            Position(cell=motion.walk.cell, origin=motion.walk.origin), motion.walk.stopping_distance
        )

    @handles(PhaseChanged, Displaced, Died)
    def _interrupted(self, _: PhaseChanged | Displaced | Died) -> None:
        if self.state.goal:
            self._stop(arrived=False)

    def _set_out(self, goal: Position, radius: float) -> None:
        here, radius = self.context.state(PositionState).position, max(2 * _MARGIN, radius)
        if self.context.phase is not Phase.IN_WORLD or here is None or not within_reach(here, goal):
            self._stop(arrived=False)
        elif geography.distance(here, goal) <= radius:
            self._stop(arrived=True)
        else:
            self.become(WalkState(goal, radius, min(self.state.step_at, self.context.now + STEP_INTERVAL)))

    def _stop(self, *, arrived: bool) -> None:
        self.reset()
        self.context.publish(WalkEnded(arrived))
