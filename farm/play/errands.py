"""An errand: along a route to its end, and back to the very spot at which the character left its work."""

from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple

from farm.model.names import name_key
from farm.play.course import JOIN_REACH, Course, can_join, stays_put, way_back
from farm.play.doors import DoorTurns
from farm.play.steps import Bookmark, Point, RecallTo, Route, Step, Stop
from farm.play.tracker import Tracker
from farm.runtime.context import Context
from farm.wire.position import Position


class Trip(NamedTuple):
    """Where a character has set off, and whether it is on its way back there."""

    origin: Position
    returning: bool = False


@dataclass(eq=False)
class Errand:
    """How far a character has got. The coordinator keeps it over a relog, and stores its `trip`."""

    trip: Trip | None = None
    bookmark: Bookmark = field(default_factory=Bookmark)
    shortfall: str = ""
    """Why the last visit did not bring everything."""
    visited_at: float = -inf
    coins: int = 0
    """What the character had left after that visit."""

    def begin(self, trip: Trip | None) -> None:
        self.trip, self.bookmark = trip, Bookmark()


def up_to_vendor(route: Route | str, vendor: str) -> Route | str:
    """The way out ends at a `stop` that names the vendor, as an imported route has one."""
    if isinstance(route, str):
        return route
    stop = _first_stop(route.steps)
    at_vendor = stop and name_key(vendor) in name_key(stop.reason)
    return replace(route, steps=route.steps[: route.steps.index(stop)]) if at_vendor else route


def fault_in_errand(out: Route | str, back: Route | str | None) -> str | None:
    """Why a character that set off on these routes would not come back. Text is why one cannot be read."""
    if isinstance(out, str):
        return out
    if isinstance(back, str):
        return back
    for route in filter(None, (out, back)):
        if stop := _first_stop(route.steps):
            return f"the route {route.name} stops short: {stop.reason}"
    if back is None:
        stop = _first_stop(way_back(out.steps))
        return f"{out.name}: {stop.reason}; name a route for the return in `back`" if stop else None
    end, start = _first_move(out.steps[::-1]), _first_move(back.steps)
    if isinstance(end, Point) and isinstance(start, Point) and not can_join(end.position, start.position):
        return f"the route {back.name} does not begin within {JOIN_REACH:.0f} m of the end of {out.name}"
    return None


def way_out(context: Context, route: Route, origin: Position) -> Route | None:
    """From `origin` onto the route and on to its end, or None if the route cannot be reached from there."""
    if met := _meeting(context, route, origin):
        return replace(route, kind="once", steps=(Point(origin), Point(met[0]), *route.steps[met[1] :]))
    return replace(route, kind="once") if isinstance(_first_move(route.steps), RecallTo) else None


def way_home(context: Context, out: Route, back: Route | None, origin: Position) -> Route:
    """The way out backwards, or the route `back`: as far as `origin` if it passes that, or to its end."""
    if back is None:
        return replace(out, steps=way_back(out.steps))
    met = _meeting(context, back, origin)
    steps = (*back.steps[: met[1]], Point(met[0]), Point(origin)) if met else back.steps
    return replace(back, kind="once", steps=steps)


def _meeting(context: Context, route: Route, place: Position) -> tuple[Position, int] | None:
    """The spot at which the route is joined from that place, and the number of the step after it."""
    tracker = Tracker(context, Course.of(replace(route, kind="once"), Bookmark()), DoorTurns())
    return (tracker.via or place, tracker.course.bookmark.next or 0) if tracker.join(place) else None


def _first_stop(steps: tuple[Step, ...]) -> Stop | None:
    return next((step for step in steps if isinstance(step, Stop)), None)


def _first_move(steps: tuple[Step, ...]) -> Step | None:
    return next((step for step in steps if not stays_put(step)), None)
