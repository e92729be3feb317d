"""The base of the duties that take a character along a trail or a route.

See docs/internals/protocol/movement.md, sections 5 to 8. Where the way is not known, it stops and says why.
"""

from collections.abc import Iterator
from typing import NamedTuple

from farm.model.commands.travel import Recall
from farm.model.commands.verb import Command
from farm.model.events import Arrived
from farm.model.names import same_name
from farm.play.casting import CastOn, best_for
from farm.play.course import JOIN_REACH, Course, stays_put
from farm.play.goals import Do, Duty, Goal, Problem, Wait, World
from farm.play.role import Role
from farm.play.steps import Leap, Pause, Point, RecallTo, Step, Stop, Visit
from farm.play.tracker import Ahead, Tracker
from farm.runtime.actions.cast import CastResult, result_of
from farm.runtime.actions.run import Flight, JumpTo, Run
from farm.runtime.actions.slot import SlotState
from farm.runtime.actions.use import UseObject
from farm.runtime.context import Context
from farm.runtime.signals import Outcome, RefusedError
from farm.runtime.world.geography import are_connected, distance, is_indoors, is_within
from farm.runtime.world.objects import NearbyObject, NearbyState
from farm.runtime.world.position import PositionState
from farm.runtime.world.vitals import VitalsState
from farm.wire.position import Position

OBJECT_REACH = 2.5
"""The metres by which an object may stand from where its step says."""
TOUCH_TIMEOUT = 1.0
"""The seconds that a portal has to take a character that stands in it, before it is used."""
PORTAL_RETRY = 4.0
MAX_RECALLS = 3
"""The tries at a recall of the leader's."""
SIGHT_TIMEOUT = 3.0
"""The seconds that the server has to announce a step's object."""
LEAST_RUN = 0.05
FIRST_LEG = 50.0
"""An imported route goes on from the end of a teleport only if its next point is within these metres."""
RECALL_CHANCE = 0.2
"""A recall has no lower level to fall back on, so it is worth some fizzles."""

# A portal fires at its edge, or anywhere on the way between two reports.
_PORTAL_AHEAD = 25.0
_STEPS_TO_A_PORTAL = 32
_OWN_PLACES = {"lifestone", "house"}
_MAX_TURNS = 64


class Blocked(NamedTuple):
    """Why the character cannot go on, and the place of the obstacle if it is one that could be crossed."""

    reason: str
    obstacle: Position | None = None


class Open(Goal):
    """Use a closed door, which takes the turn at it from all other bots."""

    door: int

    def next_action(self, world: World) -> Command:  # noqa: ARG002
        return UseObject(self.door)


class RetracingDuty(Duty):
    """Joins its course, runs it, and does each step. A subclass says which course."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._role: Role | None = None
        self._tracker: Tracker | None = None
        self._lives = self._teleports_and_deaths()
        """As they were when the character was last on the course."""
        self._waiting: tuple[int | None, float] = None, 0.0
        """The step that the character stands at, and since when."""
        self._trouble: tuple[int | None, str] = None, ""
        """A step that has failed for good, and why."""
        self._failed_at, self._failures = -1, 0
        """A portal or a recall that is being tried again. Meanwhile the leader may come back."""
        self._gap: tuple[Position | None, float | None] = None, None
        """A place off the course, and the metres to its nearest point. A route can have thousands."""

    def course(self, role: Role) -> Course:
        """The course that the role asks for. It is asked again whenever the role changes."""
        raise NotImplementedError

    def tracker(self, world: World) -> Tracker:
        if self._tracker is None:
            self._tracker = Tracker(self.context, self.course(world.role), world.role.doors)
        elif world.role is not self._role:
            self._tracker.course = self.course(world.role)
        self._role = world.role
        return self._tracker

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        match self.next_goal(world):
            case Blocked(reason):
                yield Problem(reason)
            case Goal() as goal:
                yield goal
                yield Wait()

    def next_goal(self, world: World) -> Goal | Blocked | None:
        """What to do now, why nothing can be done, or None once the course is finished."""
        tracker, here = self.tracker(world), world.position
        course = tracker.course
        if course.bookmark.finished:
            return None
        if not tracker.is_on_course(here) and (astray := self._find_course(tracker, here)):
            return astray
        self._lives = self._teleports_and_deaths()
        if course.live:
            tracker.improve_join(here)
            if course.bookmark.next == self._failed_at:
                tracker.join_later(here, None)
        for _ in range(_MAX_TURNS):
            before = course.bookmark.next
            goal = self._from_here(tracker, world)
            if isinstance(goal, Blocked) and course.live and tracker.join_later(here, goal.obstacle):
                continue
            # No goal means that a step took no action, so the next one is due.
            if goal or course.bookmark.finished or course.bookmark.next == before:
                return goal
        world.reached(world.now + TOUCH_TIMEOUT)
        return Wait()

    def out_of_reach(self, course: Course, here: Position) -> str:
        """Why the character cannot get onto the course."""
        if self._gap[0] != here:
            points = (step.position for step in course.way.since(0) if isinstance(step, Point))
            gaps = (distance(here, point) for point in points if are_connected(here, point))
            self._gap = here, min(gaps, default=None)
        hint = "" if (nearest := self._gap[1]) is None else f"; its nearest point is {nearest:.0f} m away"
        return f"the route {course.name} does not come within {JOIN_REACH:.0f} m on the same ground{hint}"

    def sets_off(self, ahead: Ahead, world: World) -> bool:  # noqa: ARG002
        """Whether to begin a run that, as far as is known, stops for the end of the way."""
        return ahead.metres >= LEAST_RUN

    def at_the_end(self, course: Course, world: World) -> Goal | Blocked | None:  # noqa: ARG002
        """The character has run all that it may."""
        if course.way.end != len(course.way):
            # An endless way with nowhere to go.
            return Wait()
        course.bookmark.finished = True
        self.context.publish(Arrived(self.name, course.name))
        return None

    def _teleports_and_deaths(self) -> tuple[int, int]:
        return self.context.state(PositionState).stamps.teleport, self.context.state(VitalsState).deaths

    def _find_course(self, tracker: Tracker, here: Position) -> Blocked | None:
        course = tracker.course
        way, bookmark = course.way, course.bookmark
        if teleport := self._teleport_ahead(course):
            (teleports, deaths), (number, step) = self._teleports_and_deaths(), teleport
            if _is_near(here, step.arrival) or (teleports != self._lives[0] and deaths == self._lives[1]):
                self._lives = teleports, deaths
                self._passed(tracker, number, here)
                if tracker.is_on_course(here):
                    return None
        number = bookmark.next or 0
        if (
            not course.live
            and bookmark.at is None
            and (number >= way.end or not isinstance(way[number], Point | Leap))
        ):
            # A route can begin with a recall, which needs no ground.
            bookmark.next = number
            return None
        if not course.verified and is_indoors(here):
            return self._indoors(course)
        if tracker.join(here):
            return None
        return Blocked(self._trouble[1] if self._trouble[0] == number else self.out_of_reach(course, here))

    def _teleport_ahead(self, course: Course) -> tuple[int, Visit | RecallTo] | None:
        """The portal or recall that the character had almost come to."""
        at, first, metres = course.bookmark.at, course.bookmark.next, 0.0
        if at is None or first is None or first < course.way.start:
            return None
        for number in range(first, min(course.way.end, first + _STEPS_TO_A_PORTAL)):
            step = course.way[number]
            if isinstance(step, Point):
                at, metres = step.position, metres + distance(at, step.position)
            elif not stays_put(step):
                is_due = metres <= (_PORTAL_AHEAD if isinstance(step, Visit) else LEAST_RUN)
                return (number, step) if isinstance(step, Visit | RecallTo) and is_due else None
        return None

    def _passed(self, tracker: Tracker, number: int, here: Position) -> None:
        """A step is done, and has brought the character here."""
        course, step = tracker.course, tracker.course.way[number]
        arrival = step.arrival if isinstance(step, Visit | RecallTo) else None
        astray = not _is_near(here, arrival) if arrival else _has_strayed(course, number, here)
        if astray:
            what = (step.name or "the portal") if isinstance(step, Visit) else "the recall"
            who = course.name if course.live else "the route"
            self._trouble = number, f"{what} took the character somewhere other than where {who} goes on"
            course.bookmark.next = number
        elif stays_put(step) or isinstance(step, Leap):
            tracker.go_on(number + 1, here if course.bookmark.at else None)
        else:
            # An imported route goes straight on from wherever a teleport ends.
            tracker.go_on(number + 1, here if arrival or not course.verified else None)

    def _indoors(self, course: Course) -> Blocked:
        done = course.bookmark.next
        where = (
            f"step {(done - 1) % len(course.way) + 1} has led indoors" if done else "the character is indoors"
        )
        return Blocked(f"{where}, and {course.name} was imported, so it is for outdoors only")

    def _from_here(self, tracker: Tracker, world: World) -> Goal | Blocked | None:
        course, here = tracker.course, world.position
        way, number = course.way, course.bookmark.next or 0
        if not course.verified and is_indoors(here) and 0 < number < way.end:
            return self._indoors(course)
        if course.bookmark.at is None:
            if number < way.end and isinstance(way[number], Point | Leap):
                return self._find_course(tracker, here) or self._run(tracker, world)
            return (
                self._do(way[number], tracker, world) if number < way.end else self.at_the_end(course, world)
            )
        return self._run(tracker, world)

    def _run(self, tracker: Tracker, world: World) -> Goal | Blocked | None:
        course, here = tracker.course, world.position
        ahead = tracker.ahead(here)
        if self.sets_off(ahead, world) if ahead.open_ended else tracker.next_point(here):
            return Do(Run(tracker))
        if ahead.door:
            return self._open(ahead.door.door, tracker, world)
        return self._do(ahead.step, tracker, world) if ahead.step else self.at_the_end(course, world)

    def _open(self, door: NearbyObject, tracker: Tracker, world: World) -> Goal | Blocked:
        turns = tracker.doors
        # A goal is dropped if the slot is not free, and the turn would be lost with it.
        if world.reached(turns.next_turn(door.guid)) and world[SlotState].admits(self.priority):
            turns.take_turn(door.guid, world.now)
            return Open(door.guid)
        if turns.is_stuck(door.guid, world.now):
            return Blocked(
                f"{door.name} does not open; it may be locked, or worked by a lever", door.position
            )
        world.reached(world.now + TOUCH_TIMEOUT)
        return Wait(f"for {door.name} to open")

    def _do(self, step: Step, tracker: Tracker, world: World) -> Goal | Blocked | None:
        course = tracker.course
        number = course.bookmark.next or 0
        if self._waiting[0] != number:
            self._waiting = number, world.now
        if self._trouble[0] == number:
            return Blocked(self._trouble[1])
        goal: Goal | Blocked | None = None
        match step:
            case Stop(reason):
                goal = Blocked(reason)
            case Pause(seconds) if not world.reached(self._waiting[1] + seconds):
                goal = Wait(f"out the route's pause of {seconds:g} s")
            case RecallTo(int(spell)):
                goal = _recall_by(spell, world)
            case RecallTo(place) if course.live and place in _OWN_PLACES:
                goal = Blocked(f"{course.name} recalled to its own {place}")
            case RecallTo(str(place)):
                goal = Do(Recall(place))
            case Leap(landing, speed, upward):
                jump = JumpTo(landing, speed, upward)
                obstacle = Flight(self.context, world.position, jump).obstacle
                goal = Blocked(f"the jump ahead {obstacle}", landing) if obstacle else Do(jump)
            case Visit() if not course.skips(step):
                goal = self._visit(step, world)
            case _:
                self._passed(tracker, number, world.position)
        return goal

    def _visit(self, visit: Visit, world: World) -> Goal | Blocked:
        since = self._waiting[1]
        if (target := _object_of(visit, world)) is None:
            missing = Blocked(f"{visit.name or 'the portal'} is not where it should be")
            return missing if world.reached(since + SIGHT_TIMEOUT) else Wait()
        if target.fires_on_touch and not world.reached(since + TOUCH_TIMEOUT):
            return Wait()
        return Do(UseObject(target.guid))

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:
        tracker, here = self._tracker, self.context.state(PositionState).position
        if not (tracker and here) or isinstance(action, Run) or isinstance(goal, Open):
            return
        number = tracker.course.bookmark.next or 0
        if not goal.ends_with(action):
            return
        if outcome.ok:
            self._lives = self._teleports_and_deaths()
            self._passed(tracker, number, here)
            return
        walked_up = isinstance(action, UseObject) and self._lives == self._teleports_and_deaths()
        if walked_up and tracker.course.bookmark.at:
            # The walk up to the object is part of the way, and may have ended out of reach of the rest.
            tracker.go_on(number, here)
        if isinstance(action, JumpTo):
            return
        self._failed_at, self._failures = number, 1 + self._failures * (self._failed_at == number)
        gives_up = tracker.course.live and isinstance(action, Recall) and self._failures >= MAX_RECALLS
        if gives_up or outcome.data.get("final"):
            step = tracker.course.way[number]
            what = step.name or "the portal" if isinstance(step, Visit) else "the recall"
            self._trouble = number, f"{what} did not take the character: {outcome.detail}"
        elif result_of(outcome) is CastResult.NO_TIE:
            self._trouble = number, outcome.detail

    def backoff(self, goal: Goal, outcome: Outcome, failures: int) -> float:
        if isinstance(goal, Open):
            return 0.0
        usual = super().backoff(goal, outcome, failures)
        return (
            max(PORTAL_RETRY, usual) if isinstance(goal, Do) and isinstance(goal.action, UseObject) else usual
        )


def _is_near(here: Position, arrival: Position | None) -> bool:
    return arrival is not None and is_within(here, arrival, JOIN_REACH)


def _has_strayed(course: Course, number: int, here: Position) -> bool:
    """Whether an imported route's teleport has ended far from its next point. Each has its own lifestone."""
    way = course.way
    if course.verified or stays_put(way[number]) or is_indoors(here):
        return False
    later = (way[each] for each in range(number + 1, min(way.end, number + len(way) + 1)))
    step = next((step for step in later if not stays_put(step)), None)
    return isinstance(step, Point) and distance(here, step.position) > FIRST_LEG


def _recall_by(spell: int, world: World) -> Goal | Blocked:
    try:
        return CastOn(best_for(world, world.spells[spell].line, "self", RECALL_CHANCE).id, world.guid)
    except RefusedError as refusal:
        return Blocked(f"the route recalls by a spell: {refusal}")


def _object_of(visit: Visit, world: World) -> NearbyObject | None:
    """A step with no name means any portal."""
    found = [
        (distance(each.position, visit.position), each.guid, each)
        for each in world[NearbyState].objects.values()
        if (same_name(each.name, visit.name) if visit.name else each.kind == "portal") and not each.is_player
    ]
    return min(found)[2] if found and min(found)[0] <= OBJECT_REACH else None
