"""Keeps the part of a leader's trail that has been walked since a recording began."""

from collections.abc import Sequence
from typing import NamedTuple

from farm.play.steps import Point, Step, Stop
from farm.play.trail import Trail


class Walked(NamedTuple):
    """A copy of a recording's steps. Unlike the trail, it may go to another thread."""

    name: str
    leader: str
    steps: tuple[Step, ...]
    heard: bool
    """Whether the leader has been in view at all."""
    forgotten: int
    """How many steps came first that the trail no longer has."""


class Recording:
    """The trail that the account `label` hears, from the moment that this is made."""

    def __init__(self, name: str, label: str, trail: Trail) -> None:
        self.name, self.label, self.trail = name, label, trail
        self._start, self._head = trail.end, trail.head

    def so_far(self) -> Walked:
        steps, forgotten = self.trail.since(self._start), max(0, self.trail.start - self._start)
        if self._head and not forgotten and steps[:1] != (Point(self._head),):
            steps = (Point(self._head), *steps)
        return Walked(self.name, self.trail.leader, _between_breaks(steps), bool(steps), forgotten)


def _between_breaks(steps: Sequence[Step]) -> tuple[Step, ...]:
    """Leave out where the leader was only glimpsed, before it set off and after it was last followed."""
    moves = [
        index
        for index in range(len(steps) - 1)
        if not (isinstance(steps[index], Stop) or isinstance(steps[index + 1], Stop))
    ]
    return tuple(steps[moves[0] : moves[-1] + 2]) if moves else ()
