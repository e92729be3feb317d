"""Rebuilds the ground that a leader covered between two positions, from the commands relayed in between.

See docs/internals/protocol/movement.md, section 5. The straight line between the two would cut corners.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from farm.play.steps import Point
from farm.runtime.world import geography
from farm.runtime.world.mobility import RUN_FORWARD, RUN_SPEED
from farm.wire.movement import MotionState
from farm.wire.position import Position

LONGEST_STEP = 0.05
TOLERANCE = 0.15
"""The metres by which leaving out points may move the line."""
WELL_TIMED = 2.0
"""A reckoning that misses by more metres has had late commands. A wall or the mouse explains less."""
FASTEST = 18.0
"""No character runs more metres a second."""

_SQUARE = 10.0
# A client's first report from a cell is at most these metres inside it.
_INTO_A_CELL = 0.7
_AT_ONCE = 0.005
_REPORTS_WITHIN = 1.1
_EXPLAINED = 1.0
_ROUNDS = 12
_DAMPING = 1.0
_MOST_GUESSES = 5
_DETOUR_WEIGHT = 0.3
_MOST_DELAY = 1.5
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
    goal, headings = offset(start, end), (geography.heading(start), geography.heading(end))
    spots = _turning_to(headings, spans)
    if abs(goal - spots[-1]) > (TOLERANCE if _came_at_once(spans) else WELL_TIMED) and any(
        pace.turn for pace, _ in spans
    ):
        timings = [spans, *(_retimed(headings, guess, goal) for guess in _guesses(spans, goal))]
        spots = _turning_to(headings, min(timings, key=lambda each: _unlikeliness(headings, each, goal)))
    covered = _lengths(spots)
    miss = goal - spots[-1]
    if not covered[-1] or abs(miss) > max(1.0, covered[-1] / 2):
        return [end]
    shifted = [spot + miss * metres / covered[-1] for spot, metres in zip(spots, covered, strict=True)]
    return [*_placed(start, _simplified(shifted), end.origin[2])[1:-1], end]


def can_explain(start: Position, end: Position, spans: Sequence[Span]) -> bool:
    """Whether the commands, however late they came, lead from the one position to the other."""
    goal, headings = offset(start, end), (geography.heading(start), geography.heading(end))
    timings = (_retimed(headings, guess, goal) for guess in _guesses(spans, goal))
    return any(abs(goal - _turning_to(headings, each)[-1]) <= _EXPLAINED for each in timings)


def shows_a_stall(spans: Sequence[Span]) -> bool:
    """Whether the times at which the commands came show that a lost packet has held reports back."""
    return _came_at_once(spans) or any(pace.velocity and seconds > _REPORTS_WITHIN for pace, seconds in spans)


def _came_at_once(spans: Sequence[Span]) -> bool:
    return any(pace.turn and seconds < _AT_ONCE for pace, seconds in spans[1:-1])


def is_at_an_edge(position: Position) -> bool:
    """Whether a report from here can be the first from a cell that keeps to a square."""
    return any(abs(math.remainder(at, _SQUARE)) >= _SQUARE / 2 - _INTO_A_CELL for at in position.origin[:2])


def with_cells(start: Position, points: Sequence[Position]) -> Iterator[Point]:
    """The steps of a rebuilt leg, which belongs to the cell of `start` unless a report is missing.

    A client reports as it enters a cell, but of the reports that a lost packet has held back the server
    relays only the last. That shows in a dungeon, whose cells keep to squares: the leg ends well outside the
    square in which it began. Its last square is then in the cell of its end, and any other is unknown.
    """
    end = points[-1]
    in_a_dungeon = geography.is_indoors(start) and geography.is_indoors(end) and start.origin[1] < 0
    doubtful = in_a_dungeon and start.cell != end.cell and not _shares_square(start, end, _INTO_A_CELL)
    if not doubtful:
        yield from map(Point, points)
        return
    there = False
    for before, point in pairwise([start, *points]):
        if not there and _shares_square(end, point):
            there = True
            entry = replace(_entry(before, point, end), cell=end.cell)
            # A point between two blind legs is not reported. This one is to be, whatever follows.
            yield from (Point(entry, blind=True), Point(entry))
        yield (
            Point(replace(point, cell=end.cell)) if there else Point(point, not _shares_square(start, point))
        )


def _entry(before: Position, point: Position, end: Position) -> Position:
    """The first spot of a line that is well inside the square of `end`. A door may stop a bot beyond it."""
    count = int(geography.distance(before, point) / _INTO_A_CELL)
    spots = (geography.along(before, point, number * _INTO_A_CELL) for number in range(count + 1))
    return next((spot for spot in spots if _shares_square(end, spot, -_INTO_A_CELL)), point)


def _shares_square(first: Position, second: Position, margin: float = 0.0) -> bool:
    """Whether the second lies in the square of the first. They are centred on multiples of their width."""
    pairs = zip(first.origin[:2], second.origin[:2], strict=True)
    return all(abs(to - round(at / _SQUARE) * _SQUARE) <= _SQUARE / 2 + margin for at, to in pairs)


def reckon(start: Position, spans: Sequence[Span]) -> list[Position]:
    """`start`, and the points to which the commands lead from there. All have the height of `start`."""
    spots = _walk(geography.heading(start), _in_steps(spans), 0.0)
    return _placed(start, _simplified(spots), start.origin[2])


def offset(start: Position, end: Position) -> Spot:
    """Where `end` lies, seen from `start` and from above."""
    (east, north, _), (to_east, to_north, _) = geography.global_metres(start), geography.global_metres(end)
    return complex(to_north - north, to_east - east)


def _turning_to(headings: tuple[float, float], spans: Sequence[Span]) -> list[Spot]:
    """Follow the commands from the first heading, with the turning made to end at the second."""
    turned = sum(pace.turn * seconds for pace, seconds in spans)
    return _walk(headings[0], _in_steps(spans), math.remainder(headings[1] - headings[0] - turned, math.tau))


def _unlikeliness(headings: tuple[float, float], spans: Sequence[Span], goal: Spot) -> float:
    """The miss. Of two ways that both end at the goal, the one with the smaller detour is likelier."""
    spots = _turning_to(headings, spans)
    return abs(goal - spots[-1]) + _DETOUR_WEIGHT * _lengths(spots)[-1]


def _guesses(spans: Sequence[Span], goal: Spot) -> Iterator[list[Span]]:
    """The spans as heard; cut to the distance; and with half of the longest given to each later one."""
    active = [span for span in spans if span.pace != Pace()]
    yield active
    if (metres := sum(abs(pace.velocity) * seconds for pace, seconds in active)) > 2 * abs(goal):
        # The leader stopped, and that too was held back.
        yield [Span(pace, seconds * abs(goal) / metres) for pace, seconds in active]
    longest = max(range(len(active)), key=lambda number: active[number].seconds, default=0)
    for later in range(longest + 1, min(len(active), longest + _MOST_GUESSES)):
        changes = {longest: -active[longest].seconds / 2, later: active[longest].seconds / 2}
        yield [Span(pace, seconds + changes.get(n, 0)) for n, (pace, seconds) in enumerate(active)]


def _retimed(headings: tuple[float, float], spans: Sequence[Span], goal: Spot) -> list[Span]:
    """Change the spans' lengths as little as will make the commands end at the goal and its heading.

    A packet of the leader's that is lost holds back its later commands, which then all arrive at once. Their
    order still holds. Each round takes the shortest step that mends the three errors (Gauss-Newton).
    """
    paces = [pace for pace, _ in spans]
    times = [seconds for _, seconds in spans]
    longest = sum(times) + _MOST_DELAY
    for _ in range(_ROUNDS):
        heading, spot, ends = headings[0], 0j, []
        for (velocity, turn), seconds in zip(paces, times, strict=True):
            before, heading = cmath.rect(1, heading), heading + turn * seconds
            after = cmath.rect(1, heading)
            spot += velocity * ((after - before) / (1j * turn) if turn else before * seconds)
            ends.append((spot, velocity * after, turn))
        # A longer span carries on in its last direction, and swings all that follows round its end.
        shifts = [onward + 1j * turn * (spot - end) for end, onward, turn in ends]
        errors = (
            (math.remainder(headings[1] - heading, math.tau), [pace.turn for pace in paces]),
            ((goal - spot).real, [shift.real for shift in shifts]),
            ((goal - spot).imag, [shift.imag for shift in shifts]),
        )
        changes = _least_changes(errors)
        times = [max(0.0, min(longest, each + change)) for each, change in zip(times, changes, strict=True)]
    return list(map(Span, paces, times)) if sum(times) <= longest else list(spans)


def _least_changes(errors: Sequence[tuple[float, list[float]]]) -> list[float]:
    """Each error comes with the effect of each change on it. A mend leaves the earlier errors mended."""
    changes = [0.0] * len(errors[0][1])
    earlier: list[list[float]] = []
    for error, effects in errors:
        free = effects
        for other in earlier:
            overlap = _dot(free, other) / (_dot(other, other) or 1.0)
            free = [each - overlap * its for each, its in zip(free, other, strict=True)]
        share = (error - _dot(effects, changes)) / (_dot(free, free) + _DAMPING)
        changes = [each + share * effect for each, effect in zip(changes, free, strict=True)]
        earlier.append(free)
    return changes


def _dot(first: Sequence[float], second: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(first, second, strict=True))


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
            spots.append(spots[-1] + pace.velocity * seconds * cmath.rect(1, midway))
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
