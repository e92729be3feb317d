"""A trail or a route as one character is to take it: circular and linear routes become ways without end."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

from farm.play.steps import Bookmark, Leap, Pause, Point, RecallTo, Route, Step, Stop, Visit, Way
from farm.runtime.world import geography
from farm.wire.position import Position

JOIN_REACH = 5.0
"""The metres of unwalked ground that a character crosses to get onto a way."""
JOIN_HEIGHT = 1.5
GATHERING_GAP = 1.0
"""The metres between characters at the end of a route."""
CLIMBABLE = 1.0
"""A leg that fell by less than these metres can be run backwards."""

_DOORWAY = 0.5


class Loop(Way):
    """Its steps again and again."""

    @property
    def end(self) -> int:
        return sys.maxsize if self._steps else 0

    def __getitem__(self, number: int) -> Step:
        return self._steps[number % len(self._steps)]


@dataclass(frozen=True, kw_only=True)
class Course:
    """A way, a character's place on it, and the rules for that character."""

    name: str
    """The route's, or the leader's."""
    way: Way
    bookmark: Bookmark
    spacing: float = 0.0
    """The metres short of the end at which to stop."""
    run_hops: bool = False
    verified: bool = True
    live: bool = False
    """Whether it is a leader's trail. Its latest part counts most, and what the leader used is left alone."""

    @classmethod
    def of(cls, route: Route, bookmark: Bookmark, *, rank: int = 0, run_hops: bool = False) -> Self:
        steps = route.steps
        if route.kind == "once":
            way = Way(steps)
        else:
            way = Loop([*steps, *(_closing(route) if route.kind == "circular" else _backwards(steps))])
        return cls(
            name=route.name,
            way=way,
            bookmark=bookmark,
            spacing=rank * GATHERING_GAP,
            run_hops=run_hops,
            verified=route.verified,
        )

    def skips(self, step: Step) -> bool:
        """Whether to run past it. Doors are opened as they are met, whether or not a step names them."""
        return isinstance(step, Visit) and (step.kind == "door" or (self.live and step.kind != "portal"))


def can_join(here: Position, spot: Position) -> bool:
    """Whether to step from here to a spot on a way."""
    level = abs(here.origin[2] - spot.origin[2]) <= JOIN_HEIGHT
    return level and geography.same_ground(here, spot) and geography.distance(here, spot) <= JOIN_REACH


def stays_put(step: Step) -> bool:
    """Whether the ground before and after the step is one."""
    return isinstance(step, Pause) or (isinstance(step, Visit) and step.kind != "portal" and not step.arrival)


def way_back(steps: Sequence[Step]) -> tuple[Step, ...]:
    """The steps from the last point to the first. They end in a `Stop` where that cannot be run."""
    last = (Point(step.position) for step in reversed(steps) if isinstance(step, Point))
    return (*islice(last, 1), *_backwards(steps))


def _closing(route: Route) -> Iterator[Step]:
    """Nobody has walked from the end of a recorded route to its start, unless the two meet."""
    moves = [step for step in route.steps if not stays_put(step)]
    if route.verified and moves and isinstance(first := moves[0], Point):
        last = moves[-1]
        end = last.position if isinstance(last, Point) else last.landing if isinstance(last, Leap) else None
        if end and not can_join(end, first.position):
            metres = geography.distance(end, first.position)
            yield Stop(f"the route ends {metres:.0f} m from its start, and the way between is not known")


def _backwards(steps: Sequence[Step]) -> Iterator[Step]:
    """The way from the last point to the first, as far as it can be run in that direction."""
    later: Point | None = None
    at_later: list[Step] = []
    between: list[Step] = []
    for step in reversed(steps):
        if isinstance(step, Point):
            # What is done at either end is done once, on the way there.
            if later:
                yield from at_later
                yield from _leg_backwards(step.position, later)
            later, at_later, between = step, between if later else [], []
        elif stays_put(step):
            between.insert(0, step)
        else:
            what = (
                "jump"
                if isinstance(step, Leap)
                else "teleport"
                if isinstance(step, Visit | RecallTo)
                else "break"
            )
            yield Stop(f"the way back is not known, because the route has a {what}")
            return


def _leg_backwards(start: Position, point: Point) -> Iterator[Step]:
    end = point.position
    fall, indoors = start.origin[2] - end.origin[2], geography.is_indoors(start)
    if fall >= CLIMBABLE and (indoors or fall >= geography.level_distance(start, end)):
        yield Stop(f"the way back would climb {fall:.1f} m where the route may have dropped off a ledge")
    elif (
        not (point.blind or geography.same_ground(start, end))
        and (metres := geography.distance(start, end)) > _DOORWAY
    ):
        # The leg belongs to the cell of its start, and `end` lies just inside the next.
        yield Point(geography.along(start, end, metres - _DOORWAY))
    yield Point(start, point.blind)
