"""The short straight runs by which a hunter leaves walked ground, and the record of them for the way back."""

from collections.abc import Callable

from farm.runtime.actions.move import step_towards
from farm.runtime.world.geography import distance, is_within
from farm.wire.position import Position

_SAME_PLACE = 0.05
_LONGEST_LEG = 150.0
"""Twice the largest radius and more. Anything further is a teleport."""
_MOST_POINTS = 256
_WORTH_TURNING = 1.0
"""The metres by which a goal has to move before a run turns after it."""


class Excursion:
    """Where one hunter has been since it left walked ground. The coordinator keeps it across a relog."""

    def __init__(self) -> None:
        self.points: list[Position] = []
        """The first is on walked ground, and a straight leg was run from each to the next."""

    def start(self, here: Position) -> Position:
        """Where the character left walked ground, or where it is if it has not."""
        last = self.points[-1] if self.points else here
        if not is_within(last, here, _LONGEST_LEG):
            self.points.clear()
        return self.points[0] if self.points else here

    def turn_at(self, here: Position) -> None:
        """A leg begins or ends here. Coming back to an earlier point drops the loop."""
        self.start(here)
        seen = (at for at, each in enumerate(self.points) if distance(each, here) < _SAME_PLACE)
        del self.points[next(seen, _MOST_POINTS - 1) :]
        self.points.append(here)


class Towards:
    """Guides a `Run` straight to within some metres of a goal, which may move, or vanish as None."""

    def __init__(
        self, excursion: Excursion, goal: Callable[[Position], Position | None], within: float
    ) -> None:
        self._excursion, self._goal, self._within = excursion, goal, within
        self._leg: tuple[Position, Position] | None = None
        """Where the goal was when the leg began, and the leg's end."""

    def next_point(self, here: Position) -> Position | None:
        goal = self._goal(here)
        if goal is None or distance(here, goal) <= self._within + _SAME_PLACE:
            if self._leg:
                self._excursion.turn_at(here)
            return None
        leg = self._leg
        if leg is None or distance(leg[0], goal) > _WORTH_TURNING or distance(leg[1], here) < _SAME_PLACE:
            self._excursion.turn_at(here)
            self._leg = leg = goal, step_towards(here, goal, distance(here, goal) - self._within)
        return leg[1]

    def knows_cell(self, here: Position) -> bool:  # noqa: ARG002
        return True


class Back:
    """Guides a `Run` back along an excursion, which is over at its start."""

    def __init__(self, excursion: Excursion) -> None:
        self._excursion = excursion

    def next_point(self, here: Position) -> Position | None:
        self._excursion.start(here)
        points = self._excursion.points
        while points and distance(points[-1], here) < _SAME_PLACE:
            points.pop()
        return points[-1] if points else None

    def knows_cell(self, here: Position) -> bool:  # noqa: ARG002
        return True
