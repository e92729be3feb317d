"""Keeps a character's place on a course, and names the ground ahead of it. It is the guide of every run.

See docs/internals/protocol/movement.md, sections 4 to 7.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from farm.play.course import Course, can_join, stays_put
from farm.play.doors import DoorAhead, DoorTurns, doors_ahead
from farm.play.reckoning import offset
from farm.play.steps import Leap, Point, Step, Stop
from farm.runtime.actions.run import SAFE_FALL, Flight, JumpTo
from farm.runtime.context import Context
from farm.runtime.world import geography
from farm.runtime.world.geography import distance, level_distance
from farm.runtime.world.objects import NearbyState
from farm.wire.position import Position

HORIZON = 30.0
"""The metres to look ahead, beyond the spacing. It is more than 1.5 s at any speed."""
LONGEST_LEG = 500.0
SAME_PLACE = 0.3
"""The server may have moved a character by these metres at a login, and it is still where it was."""

_FORGOTTEN = Stop("the leader is so far ahead that this part of its trail has been forgotten")
_THERE = 0.02
# The game's steepest ground is about 50 degrees. Heights are only reckoned, so a step is generous.
_STEEPEST, _HIGHEST_STEP = 1.2, 2.0
_MAX_STEPS_AHEAD = 256
_MAX_STEPS_AT_A_POINT = 8


class Ahead(NamedTuple):
    """What a character may run now."""

    path: list[Position]
    """From where it stands, and on past where it has to stop."""
    metres: float
    """How much of that it may run."""
    step: Step | None = None
    """What comes at the end of the path, if that is within the horizon and not the end of the way."""
    door: DoorAhead | None = None
    open_ended: bool = False
    """Whether it stops for the end of the way."""


class Tracker:
    """Moves the course's bookmark as the character comes to each point."""

    def __init__(self, context: Context, course: Course, doors: DoorTurns) -> None:
        self._context = context
        self.course, self.doors = course, doors
        self.via: Position | None = None
        """The spot at which to join the way, until the character is there."""
        self._joined: tuple[Position | None, int] = None, 0
        """The obstacle that the spot is on this side of, and how long the way was when it was chosen."""
        self._hop: Leap | None = None
        """The jump that is being run instead. From halfway along, it might seem possible after all."""
        self._searched: tuple[object, int] = None, 0
        """A search that found nothing, and how long the way then was."""

    def next_point(self, here: Position) -> Position | None:
        ahead = self.ahead(here)
        if ahead.metres < _THERE:
            return None
        point = ahead.path[1]
        return (
            point
            if ahead.metres >= distance(here, point) - _THERE
            else geography.along(here, point, ahead.metres)
        )

    def knows_cell(self, here: Position) -> bool:
        way, number = self.course.way, self.course.bookmark.next or 0
        if not self._is_blind(number):
            return True
        start = way[number - 1]
        return isinstance(start, Point) and not start.blind and distance(here, start.position) < _THERE

    def _is_blind(self, number: int) -> bool:
        way = self.course.way
        return way.start < number < way.end and isinstance(step := way[number], Point) and step.blind

    def is_on_course(self, here: Position) -> bool:
        at = self.course.bookmark.at
        return at is not None and geography.same_ground(at, here) and distance(at, here) <= SAME_PLACE

    def go_on(self, number: int, here: Position | None) -> None:
        """Go to that step next, straight from here. With no position the way has to be joined first."""
        self.course.bookmark.next, self.course.bookmark.at, self.via = number, here, None

    def ahead(self, here: Position) -> Ahead:
        """Look ahead from a place on the course, to which the bookmark moves."""
        course, path, metres = self.course, [here], 0.0
        course.bookmark.at = here
        step: Step | None = None
        stops = [(0.0, 0.0)] if self.knows_cell(here) else []
        """The stretches of the path, in metres, on which the character can say what cell it stands in."""
        for place, number in self._places(here):
            if not isinstance(place, Position):
                step = place
            elif len(path) > 1 or distance(here, place) >= _THERE or not geography.same_ground(here, place):
                if step := _obstacle(path[-1], place):
                    break
                before, metres = metres, metres + max(2 * _THERE, distance(path[-1], place))
                stops += [] if self._is_blind(number - 1) else [(before, metres)]
                path.append(place)
            elif place is self.via:
                self.via = None
            if len(path) == 1:
                course.bookmark.next = number
            if metres > HORIZON + course.spacing:
                break
        else:
            if step is None:
                allowed = _last_stop(stops, metres - course.spacing, metres)
                return self._up_to_a_door(Ahead(path, allowed, open_ended=True))
        return self._up_to_a_door(Ahead(path, metres, step))

    def _places(self, here: Position) -> Iterator[tuple[Position | Step, int]]:
        """Each place to run to, with the number of the step after it. Any other step comes last."""
        way, number = self.course.way, self.course.bookmark.next or 0
        if self.via:
            yield (here := self.via), number
        for _ in range(_MAX_STEPS_AHEAD):
            if number >= way.end:
                return
            step = way[number] if number >= way.start else _FORGOTTEN
            if isinstance(step, Point):
                left = distance(here, step.position) + _THERE
                cuts = (
                    cut for cut in way.shortcuts.get(number, ()) if distance(cut[0], step.position) <= left
                )
                here, number = next(cuts, (step.position, number + 1))
            elif isinstance(step, Leap) and self._runs_hop(here, step):
                here, number = step.landing, number + 1
            elif self.course.skips(step):
                number += 1
            else:
                yield step, number
                return
            yield here, number

    def _runs_hop(self, take_off: Position, leap: Leap) -> bool:
        landing = leap.landing
        outdoors = not (geography.is_indoors(take_off) or geography.is_indoors(landing))
        slope = -SAFE_FALL <= landing.origin[2] - take_off.origin[2] <= level_distance(take_off, landing)
        if not (self.course.run_hops and outdoors and slope):
            return False
        if distance(take_off, landing) < _THERE or self._hop is leap:
            return True
        if Flight(self._context, take_off, JumpTo(landing, leap.speed, leap.upward)).obstacle:
            self._hop = leap
        return self._hop is leap

    def _up_to_a_door(self, ahead: Ahead) -> Ahead:
        if len(ahead.path) > 1:
            now = self._context.now
            for each in doors_ahead(ahead.path, self._context.state(NearbyState).objects.values()):
                if each.stop_at < ahead.metres and (
                    each.certain or not self.doors.is_stuck(each.door.guid, now)
                ):
                    return Ahead(ahead.path, each.stop_at, door=each)
        return ahead

    def join(self, here: Position) -> bool:
        """Get onto the course from nearby: where the character left off, or else wherever it can."""
        way, left_at = self.course.way, self.course.bookmark.next
        resume = max(way.start, (left_at or 0) - 1)
        if not self.course.live:
            onwards = range(resume, min(way.end, resume + len(way)))
            earlier = range(resume - 1, -1, -1) if way.end == len(way) else ()
            return self._join_once(here, None, lambda _: (onwards, earlier))
        nearby = () if left_at is None else range(resume, min(way.end, resume + 3))
        return self._join_once(here, None, lambda since: (nearby, range(way.end - 1, since - 1, -1)))

    def join_later(self, here: Position, obstacle: Position | None) -> bool:
        """Get onto a later part of the course, on this side of the obstacle if there is one."""
        way, after = self.course.way, self.course.bookmark.next or 0
        return self._join_once(here, obstacle, lambda since: (range(way.end - 1, max(after, since - 1), -1),))

    def improve_join(self, here: Position) -> None:
        """While the character waits to set off, the way may grow nearer to it than where it meant to join."""
        way, number = self.course.way, self.course.bookmark.next or 0
        if self.via and way.end > self._joined[1]:
            numbers = range(way.end - 1, max(way.start, number) - 1, -1)
            self._join_once(here, self._joined[0], lambda _: (numbers,))

    def _join_once(
        self, here: Position, obstacle: Position | None, orders: Callable[[int], Iterable[Iterable[int]]]
    ) -> bool:
        """A character that waits searches only the steps that are new."""
        way = self.course.way
        search = here, obstacle, self.course.bookmark.next, way.rewrites
        since = max(way.start, self._searched[1] if self._searched[0] == search else 0)
        if since < way.end:
            for numbers in orders(since):
                if found := self._nearest_of_first_pass(here, obstacle, numbers):
                    self.go_on(found[0], here)
                    self.via, self._joined, self._searched = found[1], (obstacle, way.end), (None, 0)
                    return True
        self._searched = search, way.end
        return False

    def _nearest_of_first_pass(
        self, here: Position, obstacle: Position | None, numbers: Iterable[int]
    ) -> tuple[int, Position] | None:
        """The nearest spot of the first run of legs that are within reach, and the point to go to from it."""
        found: list[tuple[float, int, int, Position]] = []
        beyond = offset(here, obstacle) if obstacle else 0
        for number in numbers:
            spots = [
                spot
                for spot in self._spots(number, here)
                if can_join(here, spot)
                and not (beyond and (offset(here, spot) / beyond).real * abs(beyond) > SAME_PLACE)
            ]
            if spots:
                found.append((round(distance(here, spots[0]), 1), len(found), number, spots[0]))
            elif found and not self.course.skips(self.course.way[number]):
                break
        return min(found)[2:] if found else None

    def _spots(self, number: int, here: Position) -> Iterator[Position]:
        """The spot nearest to here on the leg to that point, and then the point, whose cell can differ."""
        way = self.course.way
        if not isinstance(point := way[number], Point) or distance(here, point.position) > LONGEST_LEG:
            return
        earlier = range(number - 1, max(way.start, number - _MAX_STEPS_AT_A_POINT) - 1, -1)
        before = next((way[each] for each in earlier if not stays_put(way[each])), None)
        if isinstance(before, Point) and not _obstacle(before.position, point.position):
            yield geography.nearest_on_leg(before.position, point.position, here)
        yield point.position


def _last_stop(stops: list[tuple[float, float]], limit: float, end: float) -> float:
    """How far to run, so as not to stop on a blind leg: short of it or, from on it, to its end."""
    within = (min(limit, until) for since, until in reversed(stops) if since <= max(0.0, limit))
    return next(within, stops[0][0] if stops else end)


def _obstacle(start: Position, end: Position) -> Stop | None:
    """Why a leg must not be run. A trail has no such leg, but a route may have been written by hand."""
    fall, metres = start.origin[2] - end.origin[2], distance(start, end)
    if not geography.are_connected(start, end) or metres > LONGEST_LEG:
        return Stop("the next point is out of reach, and no portal or recall leads to it")
    if fall > max(SAFE_FALL, level_distance(start, end)):
        return Stop(f"the way drops {fall:.0f} m, which would harm the character")
    if -fall > _HIGHEST_STEP + _STEEPEST * level_distance(start, end):
        return Stop(f"the way climbs {-fall:.0f} m, more steeply than a character can run")
    return None
