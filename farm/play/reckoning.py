"""Rebuilds the ground that a leader covered between two positions, from the commands relayed in between.

See docs/internals/protocol/movement.md, section 5. The straight line between the two would cut corners.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from farm.runtime.world import geography
from farm.runtime.world.mobility import RUN_FORWARD, RUN_SPEED
from farm.wire.movement import MotionState
from farm.wire.position import Position

LONGEST_STEP = 0.05
TOLERANCE = 0.15
"""The metres by which leaving out points may move the line."""
FASTEST = 18.0
"""No character runs more metres a second."""

# What each command does at speed 1: metres a second, or radians a second clockwise.
_FORWARD = {RUN_FORWARD: RUN_SPEED, 0x05: 2.6, 0x06: -2.6 * 0.65}
_SIDESTEP = {0x0F: 1.25, 0x10: -1.25}
_TURN = {0x0D: 1.5, 0x0E: -1.5}

Spot = complex
"""Metres from the start of a leg: north is real and east is imaginary, so that angles run clockwise."""


class Pace(NamedTuple):
    """What a character's commands make it do."""

    velocity: complex = 0
    """Forwards is real, and to the right is imaginary."""
    turn: float = 0.0

    @classmethod
    def of(cls, state: MotionState | None) -> "Pace":
        if state is None:
            return cls()
        forward = _rate(_FORWARD, state.forward, state.forward_speed)
        velocity = complex(forward, _rate(_SIDESTEP, state.sidestep, state.sidestep_speed))
        if state.forward == RUN_FORWARD and forward:
            # A sidestep adds nothing to the speed of a run.
            velocity *= abs(forward) / abs(velocity)
        return cls(velocity, _rate(_TURN, state.turn, state.turn_speed))


class Span(NamedTuple):
    """A time in which the commands did not change."""

    pace: Pace
    seconds: float


def _rate(rates: dict[int, float], command: int | None, speed: float | None) -> float:
    rate = rates.get(command or 0, 0.0) * (1.0 if speed is None else speed)
    return max(-FASTEST, min(FASTEST, rate)) if math.isfinite(rate) else 0.0


def rebuild(start: Position, end: Position, spans: Sequence[Span]) -> list[Position]:
    """The points of the leg after `start`. The last is `end`."""
    goal, steps = offset(start, end), _in_steps(spans)
    turned = sum(pace.turn * seconds for pace, seconds in steps)
    surplus = math.remainder(geography.heading(end) - geography.heading(start) - turned, math.tau)
    spots = _walk(geography.heading(start), steps, surplus)
    covered = _lengths(spots)
    miss = goal - spots[-1]
    if not covered[-1] or abs(miss) > max(1.0, covered[-1] / 2):
        return [end]
    shifted = [spot + miss * metres / covered[-1] for spot, metres in zip(spots, covered, strict=True)]
    return [*_placed(start, _simplified(shifted), end.origin[2])[1:-1], end]


def reckon(start: Position, spans: Sequence[Span]) -> list[Position]:
    """`start`, and the points to which the commands lead from there. All have the height of `start`."""
    spots = _walk(geography.heading(start), _in_steps(spans), 0.0)
    return _placed(start, _simplified(spots), start.origin[2])


def offset(start: Position, end: Position) -> Spot:
    """Where `end` lies, seen from `start` and from above."""
    (east, north, _), (to_east, to_north, _) = geography.global_metres(start), geography.global_metres(end)
    return complex(to_north - north, to_east - east)


def _in_steps(spans: Sequence[Span]) -> list[Span]:
    """Cut each curve into short steps. A straight run, and a turn on the spot, need only one."""
    steps: list[Span] = []
    for pace, seconds in spans:
        count = math.ceil(seconds / LONGEST_STEP) if pace.velocity else int(bool(pace.turn))
        steps += [Span(pace, seconds / count)] * count if count else []
    return steps


def _walk(heading: float, steps: Sequence[Span], surplus: float) -> list[Spot]:
    """Take the steps. `surplus` is more turning, shared among those that turn, or else those that move."""
    shares = [abs(pace.turn) * seconds for pace, seconds in steps]
    if not any(shares):
        shares = [seconds for _, seconds in steps]
    total, spots = sum(shares) or 1.0, [0j]
    for (pace, seconds), share in zip(steps, shares, strict=True):
        turn = pace.turn * seconds + surplus * share / total
        midway, heading = heading + turn / 2, heading + turn
        if pace.velocity:
            spots.append(spots[-1] + pace.velocity * seconds * complex(math.cos(midway), math.sin(midway)))
    return spots


def _lengths(spots: Sequence[Spot]) -> list[float]:
    return list(accumulate((abs(to - at) for at, to in pairwise(spots)), initial=0.0))


def _simplified(spots: list[Spot]) -> list[Spot]:
    """Douglas and Peucker's method."""
    first, *inner, last = spots if len(spots) > 1 else spots * 2
    gap, index = max(((_gap(spot, first, last), n) for n, spot in enumerate(inner, 1)), default=(0.0, 0))
    if gap <= TOLERANCE:
        return [first, last]
    return _simplified(spots[: index + 1])[:-1] + _simplified(spots[index:])


def _gap(spot: Spot, first: Spot, last: Spot) -> float:
    share = max(0.0, min(1.0, ((spot - first) / (last - first)).real)) if last != first else 0.0
    return abs(spot - first - (last - first) * share)


def _placed(start: Position, spots: Sequence[Spot], height: float) -> list[Position]:
    """Put the spots into the world, in the cell of `start`, sloping evenly to that height."""
    covered = _lengths(spots)
    slope = (height - start.origin[2]) / (covered[-1] or 1.0)
    return [
        geography.moved(start, (spot.imag, spot.real, slope * metres))
        for spot, metres in zip(spots, covered, strict=True)
    ]
