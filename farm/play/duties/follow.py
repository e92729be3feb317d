"""Follows a leader in single file. See docs/internals/protocol/movement.md, section 5."""

import math
from dataclasses import replace
from typing import NamedTuple

from farm.model.commands.verb import Command
from farm.model.events import Arrived, LeaderLost, LeaderRegained
from farm.play.course import JOIN_REACH, Course
from farm.play.goals import Do, Goal, Wait, World
from farm.play.retracing import LEAST_RUN, Blocked, RetracingDuty
from farm.play.role import Role
from farm.play.steps import Bookmark
from farm.play.tracker import Ahead
from farm.play.trail import SILENCE, Trail
from farm.runtime.actions.run import Run
from farm.runtime.context import Context
from farm.runtime.signals import Outcome
from farm.runtime.world.geography import are_connected, distance
from farm.runtime.world.mobility import MobilityState
from farm.runtime.world.position import PositionState
from farm.wire.position import Position

FIRST_GAP = 2.0
"""The metres of trail between the leader and the first in the file."""
GAP = 1.0
IN_HAND = 1.5
"""The seconds of running to have in hand before setting off behind a leader who moves."""
WORTH_MOVING = 1.0
"""The metres for which to set off once the leader stands."""
SETTLED = 2.0
"""The seconds for which a leader stands before the followers count as arrived."""
ANNOUNCED_WITHIN = 1.5
"""The seconds after a teleport by which the server has said who is there."""
# Another bot may be the one that hears the leader, so nothing in this session says that the trail has grown.
_LOOK_WHILE_HEARD, _LOOK_WHILE_QUIET = 0.25, 1.0


class _Rest(NamedTuple):
    """Where a follower and its leader have been since the follower last had anywhere to go."""

    since: float
    here: Position
    leader: Position | None

    def lasts(self, here: Position, leader: Position | None) -> bool:
        places = (self.here, here), (self.leader, leader)
        return all(
            are_connected(then, now) and distance(then, now) < WORTH_MOVING if then and now else then is now
            for then, now in places
        )


class Follow(RetracingDuty):
    """Retraces the leader's trail up to the character's place in the file."""

    name = "follow"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._bookmark = Bookmark()
        self._trail = Trail("")
        self._joined = self._lost = self._under_way = False
        self._waited = True
        self._in_file = False
        """Whether the character stands at its place in the file."""
        self._set_off_at: float | None = None
        self._landed = context.state(PositionState).stamps.teleport, -math.inf
        """The stamp of the latest teleport and, if it was unexpected, when the character had arrived."""
        self._rest: _Rest | None = None

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.follow and role.follow.trail

    def course(self, role: Role) -> Course:
        if (following := role.follow) is None:
            raise RuntimeError("the role has no leader")
        self._trail = following.trail
        return Course(
            name=following.leader,
            way=following.trail,
            bookmark=self._bookmark,
            spacing=FIRST_GAP + GAP * following.rank,
            run_hops=following.run_hops,
            live=True,
        )

    def next_goal(self, world: World) -> Goal | Blocked | None:
        self._keep_distance(world)
        rest, self._rest = self._rest, None
        if self._is_looking_round(world):
            return Wait()
        goal, trail = super().next_goal(world), self._trail
        if isinstance(goal, Blocked):
            self._rest = _Rest(-math.inf, world.position, trail.head)
        elif self._rest and rest and rest.lasts(world.position, trail.head):
            self._rest = rest
        lively = world.now - trail.heard_at < 2 * SILENCE
        interval = _LOOK_WHILE_HEARD if lively else _LOOK_WHILE_QUIET
        world.reached((world.now // interval + 1) * interval)
        if isinstance(goal, Blocked):
            if self._joined and not self._lost:
                self.context.publish(LeaderLost(trail.leader, goal.reason))
            self._lost = self._joined
        else:
            if self._lost:
                self.context.publish(LeaderRegained(trail.leader))
            self._joined, self._lost = True, False
            if hunt := world.role.hunt:
                hunt.memory.astray = False
            self._under_way |= isinstance(goal, Do)
        return self._in_turn(goal, world)

    def _is_looking_round(self, world: World) -> bool:
        """After a teleport that is no step of the trail, wait to be told whether the leader is here too.

        If both have recalled, the trail of their last outing begins here, and would be joined.
        """
        tracker, teleport = self.tracker(world), world[PositionState].stamps.teleport
        if teleport != self._landed[0]:
            expected = tracker.is_on_course(world.position) or self._teleport_ahead(tracker.course)
            self._landed = teleport, -math.inf if expected else world.now
        return not world.reached(self._landed[1] + ANNOUNCED_WITHIN)

    def _in_turn(self, goal: Goal | Blocked | None, world: World) -> Goal | Blocked | None:
        """After a wait all set off on the same beat, and from one spot, as at a door, one after another."""
        if not (isinstance(goal, Do) and isinstance(goal.action, Run)):
            self._waited, self._set_off_at = not isinstance(goal, Do), None
            return goal
        if self._waited and self._set_off_at is None:
            beat = math.ceil(world.now / _LOOK_WHILE_HEARD) * _LOOK_WHILE_HEARD
            self._set_off_at = beat + self._to_fall_back(world) / world[MobilityState].speed
        if self._set_off_at is not None and not world.reached(self._set_off_at):
            return Wait()
        self._waited, self._set_off_at = False, None
        return goal

    def _to_fall_back(self, world: World) -> float:
        """The metres that the first in the file has to gain on the character."""
        return GAP * world.role.follow.rank if world.role.follow and not self._in_file else 0.0

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:
        super().ended(goal, action, outcome)
        self._in_file = False

    def keeps(self, goal: Goal, world: World) -> bool:  # noqa: ARG002
        self._keep_distance(world)
        return True

    def keeps_up_with(self, world: World) -> str | None:
        rest, trail = self._rest, self._trail
        rested = rest and rest.lasts(world.position, trail.head) and world.reached(rest.since + SETTLED)
        return None if rested or not world.role.follow else world.role.follow.leader

    def _keep_distance(self, world: World) -> None:
        """Where the leader was last heard is the best place to hear it again, so all run right up to that."""
        tracker = self.tracker(world)
        course = self.course(world.role)
        tracker.course = replace(course, spacing=0.0) if self._trail.is_silent(world.now) else course

    def out_of_reach(self, course: Course, here: Position) -> str:
        trail = self._trail
        if trail.head is None:
            return f"{course.name} is not in sight"
        if trail.logged_off:
            return f"{course.name} has logged off"
        metres = distance(here, trail.head)
        where = f"was last {metres:.0f} m away" if are_connected(here, trail.head) else "is somewhere else"
        return f"{course.name} {where}, and has to come within {JOIN_REACH:.0f} m, into the same room"

    def sets_off(self, ahead: Ahead, world: World) -> bool:
        moving = self._trail.moving and not self._trail.is_silent(world.now)
        self._in_file |= abs(ahead.metres) < LEAST_RUN
        in_hand = (ahead.metres + self._to_fall_back(world)) / world[MobilityState].speed
        return ahead.metres >= WORTH_MOVING and (in_hand >= IN_HAND or not moving)

    def at_the_end(self, course: Course, world: World) -> Goal | Blocked:
        trail = self._trail
        self._rest = None if trail.moving else _Rest(world.now, world.position, trail.head)
        if trail.logged_off:
            return Blocked(f"{course.name} has logged off")
        if trail.is_silent(world.now):
            return Blocked(f"{course.name} went out of sight")
        if self._under_way and not trail.moving and world.reached(trail.heard_at + SETTLED):
            self._under_way = False
            self.context.publish(Arrived(self.name, course.name))
        return Wait(f"for {course.name} to move on")
