"""Finds the closed door on a path, and says whose turn it is to open it.

See docs/internals/protocol/movement.md, section 7.
"""

import cmath
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from farm.play.reckoning import offset
from farm.runtime.world.geography import are_connected, distance, heading, level_distance, nearest_on_leg
from farm.runtime.world.objects import NearbyObject
from farm.wire.position import Position

USE_INTERVAL = 3.0
MAX_TRIES = 3
GIVE_UP_FOR = 300.0
"""The seconds after which a door that would not open is tried anew."""

# Nothing gives a door's size. These are metres from its middle.
_HALF_WIDTH = 2.5
_HEIGHT = 2.0
_TOUCHING = 0.5
_CLOSE_BY = 1.2
_LEAST_STAND_OFF, _MOST_STAND_OFF = 0.7, 1.5


class DoorAhead(NamedTuple):
    """A closed door, and the metres along the path at which to stop for it."""

    door: NearbyObject
    stop_at: float
    certain: bool
    """Whether the path goes through it. If not, the path comes close, and the door may be beside it."""


def doors_ahead(path: Sequence[Position], around: Iterable[NearbyObject]) -> list[DoorAhead]:
    """The closed doors in the way, the nearest first."""
    closed = (each for each in around if each.is_closed_door and are_connected(path[0], each.position))
    return sorted(filter(None, (_meeting(path, door) for door in closed)), key=lambda each: each.stop_at)


def _meeting(path: Sequence[Position], door: NearbyObject) -> DoorAhead | None:
    middle, front = door.position, cmath.rect(1, heading(door.position))
    stand_off = max(_LEAST_STAND_OFF, min(_MOST_STAND_OFF, 0.75 * door.use_radius))
    covered, nearest = 0.0, (_CLOSE_BY, 0.0)
    for first, last in pairwise(path):
        spot = nearest_on_leg(first, last, middle)
        if abs(spot.origin[2] - middle.origin[2]) <= _HEIGHT:
            # Seen from the door, the real part is how far in front of it, and the other how far to the side.
            start, end = offset(middle, first) / front, offset(middle, last) / front
            if (start.real > 0) != (end.real > 0):
                share = start.real / (start.real - end.real)
                if abs((start + (end - start) * share).imag) <= _HALF_WIDTH:
                    return DoorAhead(door, covered + share * distance(first, last) - stand_off, certain=True)
            nearest = min(nearest, (level_distance(spot, middle), covered + distance(first, spot)))
        covered += distance(first, last)
    gap, metres = nearest
    # A path that begins or ends at its nearest to the door does not pass it.
    passes = 0.01 < metres < covered - 0.01  # noqa: PLR2004
    return DoorAhead(door, metres - stand_off, certain=gap < _TOUCHING) if passes else None


class DoorTurns:
    """The tries at the doors of one server. A use toggles a door, so two bots would open and shut it."""

    def __init__(self) -> None:
        self._tries: dict[int, tuple[float, int]] = {}
        """By the door's guid: when the last was, and how many have not opened it."""

    def next_turn(self, door: int) -> float:
        """When anybody may use the door."""
        last, count = self._tries.get(door, (-GIVE_UP_FOR, 0))
        return last + (USE_INTERVAL if count < MAX_TRIES else GIVE_UP_FOR)

    def is_stuck(self, door: int, now: float) -> bool:
        last, count = self._tries.get(door, (now, 0))
        return count >= MAX_TRIES and USE_INTERVAL <= now - last < GIVE_UP_FOR

    def take_turn(self, door: int, now: float) -> None:
        self._tries = {guid: each for guid, each in self._tries.items() if now - each[0] < GIVE_UP_FOR}
        self._tries[door] = now, self._tries.get(door, (now, 0))[1] + 1

    def opened(self, door: int, now: float) -> None:
        """Some bot has heard it open. The others, who may hear that later, must not shut it."""
        if door in self._tries:
            self._tries[door] = now, 0
