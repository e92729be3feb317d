"""Takes a new character out of the Training Academy. See docs/internals/protocol/movement.md, section 9.

The server does not say at entry whether recalls are disabled, so the duty goes by where the character is.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from farm.model.commands.verb import Command
from farm.play.course import Course, stays_put
from farm.play.goals import Do, Goal, Wait, World
from farm.play.retracing import Blocked, RetracingDuty
from farm.play.role import Role
from farm.play.steps import Bookmark, Leap, Point, Route, Step
from farm.runtime.actions.give import GiveItem
from farm.runtime.actions.use import UseObject
from farm.runtime.context import Context
from farm.runtime.signals import Outcome
from farm.runtime.world.geography import distance, is_indoors
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.objects import NearbyObject, NearbyState
from farm.wire.position import Position

ACADEMIES = {
    *(0x8602, 0x8603, 0x8604, 0x8702, 0x8703),
    *(0x7F03, 0x7F04, 0x8002, 0x8003, 0x8004),
    *(0x8C04, 0x8D02, 0x8D03, 0x8D04, 0x8E02),
    *(0x7202, 0x7203, 0x7204, 0x7302, 0x7303),
}
"""The landblocks of the stock world's copies, five for each town. They have one layout."""
JONATHANS = {29317, 29324, 29325, 29326}
TOKEN = 29335
SCRIPT_TIMEOUT = 30.0
"""The seconds for which Jonathan is left alone after he has answered, unless he has given the token."""
LONGEST_QUEUE = 20.0

BUILT_IN_WAY = Route(
    "Academy",
    "once",
    tuple(
        Point(Position(cell=0x86020000 | cell, origin=(x, y, 0.005)))
        for cell, x, y in (
            (0x01AD, 12.32, -28.48),
            (0x01AD, 13.2, -30.0),
            (0x01B4, 14.9, -30.0),
            (0x01B1, 15.4, -30.0),
            (0x01B1, 20.0, -30.0),
            (0x01B0, 20.0, -24.5),
            (0x01B0, 21.0, -21.0),
        )
    ),
)
"""Made from where the stock world's objects stand. Nobody has walked it between the real walls."""

_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def in_an_academy(position: Position) -> bool:
    """Whether the position is in any of the copies."""
    return position.cell >> 16 in ACADEMIES and is_indoors(position)


def moved_to(route: Route, landblock: int) -> Route:
    """The part of a route that is run inside an Academy, in the copy of that landblock."""
    return Route(route.name, "once", tuple(_steps_within(route, landblock)))


def fault_in_way_out(route: Route) -> str | None:
    """Why no part of the route can be run in an Academy."""
    return (
        None
        if any(_steps_within(route, 0))
        else f"the route {route.name} does not begin in the Training Academy"
    )


def _steps_within(route: Route, landblock: int) -> Iterator[Step]:
    def move(position: Position) -> Position:
        return replace(position, cell=landblock << 16 | position.cell & 0xFFFF)

    for step in route.steps:
        if isinstance(step, Point) and in_an_academy(step.position):
            yield replace(step, position=move(step.position))
        elif isinstance(step, Leap) and in_an_academy(step.landing):
            yield replace(step, landing=move(step.landing))
        elif not stays_put(step):
            return


class LeaveAcademy(RetracingDuty):
    """Runs to Jonathan, gets his token and hands it back, for which he sends the character to its town."""

    name = "leave_academy"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._course: Course | None = None
        self._landblock = 0
        self._answered_at = -math.inf
        self._gave = False

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.leave_academy

    def course(self, role: Role) -> Course:
        if self._course is None:
            route = role.leave_academy if isinstance(role.leave_academy, Route) else BUILT_IN_WAY
            self._course = Course.of(moved_to(route, self._landblock), Bookmark())
        return self._course

    def next_goal(self, world: World) -> Goal | Blocked | None:
        here = world.position
        if not in_an_academy(here):
            return None
        self._landblock = here.cell >> 16
        jonathan = _jonathan(world)
        if jonathan and distance(here, jonathan.position) <= jonathan.use_radius:
            return self._deal_with(jonathan, world)
        way = world.role.leave_academy
        fault = fault_in_way_out(way) if isinstance(way, Route) else way
        return Blocked(fault) if isinstance(fault, str) else super().next_goal(world)

    def at_the_end(self, course: Course, world: World) -> Goal | Blocked:
        if jonathan := _jonathan(world):
            return self._deal_with(jonathan, world)
        return Blocked(f"Jonathan is not in view at the end of the route {course.name}")

    def _deal_with(self, jonathan: NearbyObject, world: World) -> Goal | Blocked:
        if tokens := world[InventoryState].of_class(TOKEN):
            return Do(GiveItem(tokens[0].guid, jonathan.guid))
        if world.reached(self._answered_at + SCRIPT_TIMEOUT):
            return Do(UseObject(jonathan.guid))
        return Wait() if self._gave else Blocked("Jonathan gave no token; the character's packs may be full")

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:
        if not _is_with_jonathan(goal):
            super().ended(goal, action, outcome)
        elif outcome.ok:
            self._answered_at, self._gave = self.context.now, isinstance(action, GiveItem)

    def backoff(self, goal: Goal, outcome: Outcome, failures: int) -> float:
        """Jonathan attends to one character at a time, so each of a crowd tries again at its own moment."""
        if not _is_with_jonathan(goal):
            return super().backoff(goal, outcome, failures)
        return 1 + (self.context.guid * failures * _GOLDEN_RATIO) % 1 * min(5 * failures, LONGEST_QUEUE)


def _jonathan(world: World) -> NearbyObject | None:
    """A neighbouring copy has one too."""
    landblock = world.position.cell >> 16
    found = (each for each in world[NearbyState].objects.values() if each.class_id in JONATHANS)
    return next((each for each in found if each.position.cell >> 16 == landblock), None)


def _is_with_jonathan(goal: Goal) -> bool:
    """The way has no visits, and its doors are opened by a goal of another kind."""
    return isinstance(goal, Do) and isinstance(goal.action, UseObject | GiveItem)
