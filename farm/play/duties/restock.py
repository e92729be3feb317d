"""Runs to a vendor when supplies are low, buys them, and comes back to where the character left off.

It stands above the duties that go somewhere. Back on the spot, each finds its bookmark as it left it.
"""

from collections.abc import Iterator

from farm.config.restocking import RestockTable
from farm.model.commands.verb import Command
from farm.play.course import JOIN_REACH, Course, can_join
from farm.play.errands import Trip, fault_in_errand, way_home, way_out
from farm.play.goals import Do, Duty, Goal, Problem, Wait, World
from farm.play.retracing import SIGHT_TIMEOUT, Blocked, RetracingDuty
from farm.play.role import Restocking, Role
from farm.play.steps import Route
from farm.play.tracker import SAME_PLACE
from farm.play.trading import find_vendor
from farm.runtime.actions.trade import BuyGoods, amount_called
from farm.runtime.context import Context
from farm.runtime.notices import Replies
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.world.geography import distance, is_within
from farm.runtime.world.inventory import InventoryState
from farm.wire.position import Position

NEXT_VISIT = 15 * 60.0
"""The seconds before going again for what a visit did not bring, unless the coins have doubled."""
RETRY = 2.0
MAX_TRIES = 3
"""For one item in one visit. Each buys only what is still lacking, so none buys twice."""


class _Leg(RetracingDuty):
    """The way there, or the way back."""

    def __init__(self, context: Context, course: Course) -> None:
        super().__init__(context)
        self.own_course, self._settling = course, False

    def course(self, role: Role) -> Course:  # noqa: ARG002
        return self.own_course

    def at_the_end(self, course: Course, world: World) -> Goal:  # noqa: ARG002
        """A connection may have died unnoticed, so the leg ends only when the server has caught up."""
        if not self._settling:
            self._settling = True
            self.context.settle(self._arrive)
        return Wait()

    def _arrive(self, _: Replies) -> None:
        self.own_course.bookmark.finished = True


class _Visit:
    """What is still to be bought, with the tries that are left for each."""

    def __init__(self, now: float, names: list[str]) -> None:
        self.since, self.tries = now, dict.fromkeys(names, MAX_TRIES)
        self.failures: dict[str, str] = {}


class Restock(Duty):
    """Whenever it cannot go or cannot buy, it says why and leaves the character to its other duties."""

    name = "restock"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._leg: _Leg | None = None
        self._visit: _Visit | None = None
        self._low: tuple[InventoryState | None, list[str]] = None, []
        self._obstacle: tuple[Position | None, str | None] = None, None
        """What keeps the character from setting off at a place. A route can have thousands of points."""

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.restock

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        if (task := world.role.restock) is None:
            return
        goal = self._next_goal(task, world)
        if isinstance(goal, Blocked):
            yield Problem(goal.reason)
        elif goal:
            yield goal
            yield Wait()

    def _next_goal(self, task: Restocking, world: World) -> Goal | Blocked | None:
        errand = task.errand
        if errand.trip and (goal := self._on_the_way(task, errand.trip, world)):
            return goal
        if not (low := self._running_low(task, world[InventoryState])):
            errand.shortfall = ""
            return None
        if reason := self._reason_to_stay(task, world):
            return Blocked(f"low on {', '.join(low)}, but {reason}")
        errand.begin(trip := Trip(world.position))
        return self._on_the_way(task, trip, world)

    def _running_low(self, task: Restocking, inventory: InventoryState) -> list[str]:
        if self._low[0] is not inventory:
            self._low = inventory, running_low(task.table, inventory)
        return self._low[1]

    def _reason_to_stay(self, task: Restocking, world: World) -> str | None:
        errand, coins = task.errand, world[InventoryState].coins
        if coins <= 0:
            return "the character has no pyreals"
        if (
            errand.shortfall
            and coins <= 2 * errand.coins
            and not world.reached(errand.visited_at + NEXT_VISIT)
        ):
            return errand.shortfall
        if task.out is None:
            return _vendor_or_reason(task, world)[1]
        if self._obstacle[0] != world.position:
            self._obstacle = world.position, self._fault_in_routes(task.out, task.back, world.position)
        if self._obstacle[1]:
            return self._obstacle[1]
        leader = world.keeping_up_with
        return leader and f"the character keeps up with {leader} until they stand still"

    def _fault_in_routes(self, out: Route | str, back: Route | str | None, here: Position) -> str | None:
        if isinstance(out, Route) and way_out(self.context, out, here) is None:
            return f"the route {out.name} does not come within {JOIN_REACH:.0f} m on the same ground"
        return fault_in_errand(out, back)

    def _on_the_way(self, task: Restocking, trip: Trip, world: World) -> Goal | Blocked | None:
        """None means that the errand is over."""
        errand, name = task.errand, task.table.vendor
        end, leeway = errand.bookmark.at, SAME_PLACE if trip.returning else JOIN_REACH
        if errand.bookmark.finished and end and not is_within(end, world.position, leeway):
            # A death or a command has moved the character, or the server never heard of its last steps.
            errand.begin(trip)
            self._visit = None
        if not trip.returning:
            if goal := self._travel(task, trip, world) or self._shop(task, world):
                return _with_purpose(goal, f"on the way to {name}")
            errand.begin(trip := trip._replace(returning=True))
        if goal := self._travel(task, trip, world):
            return _with_purpose(goal, f"on the way back from {name}")
        errand.begin(None)
        return None

    def _travel(self, task: Restocking, trip: Trip, world: World) -> Goal | Blocked | None:
        bookmark = task.errand.bookmark
        if not self._leg or self._leg.own_course.bookmark is not bookmark:
            if not isinstance(task.out, Route) or isinstance(task.back, str):
                return None
            if (route := way_out(self.context, task.out, trip.origin)) is None:
                return None
            if trip.returning:
                route = way_home(self.context, route, task.back, trip.origin)
            self._leg = _Leg(self.context, Course.of(route, bookmark, run_hops=task.run_hops))
        return self._leg.next_goal(world)

    def _shop(self, task: Restocking, world: World) -> Goal | None:
        errand, inventory, wanted = task.errand, world[InventoryState], dict(task.table.items)
        if (visit := self._visit) is None:
            # What has run low goes first, since the coins may not do for all.
            lacking = [name for name, full in wanted.items() if amount_called(inventory, name) < full]
            low = self._running_low(task, inventory)
            visit = self._visit = _Visit(world.now, sorted(lacking, key=lambda name: name not in low))
        if name := next(iter(visit.tries), None):
            vendor, reason = _vendor_or_reason(task, world)
            if not reason:
                return Do(BuyGoods(vendor, name, wanted[name], top_up=True))
            if not world.reached(visit.since + SIGHT_TIMEOUT):
                return Wait()
            visit.failures = dict.fromkeys(visit.tries, reason) | visit.failures
        too_few = f"the character could not pay for or carry more, or {task.table.vendor} ran out"
        low = self._running_low(task, inventory)
        errand.shortfall = visit.failures.get(low[0], too_few) if low else ""
        errand.visited_at, errand.coins, self._visit = world.now, inventory.coins, None
        return None

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:
        if not isinstance(action, BuyGoods):
            if self._leg:
                self._leg.ended(goal, action, outcome)
        elif (visit := self._visit) and action.name in visit.tries:
            visit.tries[action.name] -= 1
            if outcome.ok or outcome.data.get("final") or not visit.tries[action.name]:
                del visit.tries[action.name]
                if not outcome.ok:
                    visit.failures[action.name] = outcome.detail

    def backoff(self, goal: Goal, outcome: Outcome, failures: int) -> float:
        return self._leg.backoff(goal, outcome, failures) if self._leg and not self._visit else RETRY


def running_low(table: RestockTable, inventory: InventoryState) -> list[str]:
    """The names of the supplies for which to set off."""
    return [name for name, full in table.items if amount_called(inventory, name) < table.below * full]


def _vendor_or_reason(task: Restocking, world: World) -> tuple[int, str | None]:
    """The walk up to the vendor must not lead so far that the route cannot be joined again."""
    try:
        vendor = find_vendor(world, task.table.vendor)
    except RefusedError as refusal:
        return 0, str(refusal)
    metres = distance(world.position, vendor.position)
    if metres <= vendor.use_radius or can_join(world.position, vendor.position):
        return vendor.guid, None
    start = "the end of the route" if task.out else "the character"
    return (
        0,
        f"{vendor.name} is {metres:.0f} m from {start}, and not within {JOIN_REACH:.0f} m in the same room",
    )


def _with_purpose(goal: Goal | Blocked, purpose: str) -> Goal | Blocked:
    return Blocked(f"{purpose}: {goal.reason}") if isinstance(goal, Blocked) else goal
