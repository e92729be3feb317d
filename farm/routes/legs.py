"""Measures a route's straight stretches, from one place to the next."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from farm.play.steps import Leap, Point, RecallTo, Route, Step, Stop, Visit
from farm.play.tracker import LONGEST_LEG
from farm.runtime.world.geography import distance
from farm.wire.position import Position

LONG_LEG = 25.0
"""On a longer one, a straight line is often a metre off the real ground."""
TOO_FAR = f"over the limit of {LONGEST_LEG:.0f} m with no teleport before it"


class Leg(NamedTuple):
    """A straight line that ends at the step of index `step`."""

    step: int
    start: Position
    end: Position

    @property
    def metres(self) -> float:
        return distance(self.start, self.end)


def teleports(step: Step) -> bool:
    """Whether the step is known to take the character elsewhere."""
    return isinstance(step, RecallTo) or (
        isinstance(step, Visit) and (step.kind == "portal" or step.arrival is not None)
    )


def legs_of(route: Route) -> Iterator[Leg]:
    """Yield the legs in their order, and last the one that closes a circular route."""
    steps = route.steps
    first_point = next((index for index, step in enumerate(steps) if isinstance(step, Point)), -1)
    here: Position | None = None
    for index in chain(range(len(steps)), range(first_point + 1 if route.kind == "circular" else 0)):
        match step := steps[index]:
            case Point(end) | Leap(end):
                if here:
                    yield Leg(index, here, end)
                here = end
            case Visit() | RecallTo() if teleports(step):
                here = step.arrival
            case Stop():
                here = None


def first_one_way(route: Route) -> int | None:
    """The index of the first teleport or jump, which nobody can take backwards."""
    return next((n for n, step in enumerate(route.steps) if teleports(step) or isinstance(step, Leap)), None)
