"""Judges what a character has sent by the true walls and the clock. A server's acceptance is no evidence."""

import math
import statistics
from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate, pairwise, product
from typing import NamedTuple

from tests.following.ground import OUTDOORS, Spot, heading_of
from tests.following.person import Footprint

WINDOW = 5.0
"""The seconds over which speed is measured."""
CELL_TOLERANCE = 0.5
"""Metres, indoors. The leader's own word of a new cell comes up to a frame, or 0.35 m, after its edge."""
DOOR_WIDTH = 3.4
ARRIVED_WITHIN = 3.0
"""For the first in the file, which stops 2 m short and does not set off again for less than 1 m."""

_ROUNDING, _INSTANT = 0.01, 0.05
_LONGEST_SILENCE = 1.0
"""With no key held, a leg has taken no more seconds than this, however long the character stood before."""
_SQUARE = 2.0
_FURTHEST = 10
"""How many squares away the leader's path is looked for."""


def legal_speed(run):
    """Metres a second at this Run skill, with no load."""
    return 4 * (1 + 2.75 * run / (run + 200))


class Leg(NamedTuple):
    start: Spot
    end: Spot
    began: float
    ended: float
    running: bool

    @property
    def metres(self):
        return math.dist(self.start[1:], self.end[1:])

    def footprints(self, spacing):
        steps = math.ceil(self.metres / spacing)
        for share in (step / steps for step in range(1, steps + 1)):
            yield Footprint(self.when(share), self.start.towards(self.end, share))

    def when(self, share):
        return self.began + (self.ended - self.began) * share


def legs_of(stretch):
    """The server sweeps a body along the straight line between two reports, so that is where it went."""
    running = False
    for before, after in pairwise([stretch.start, *stretch.reports]):
        running = running if before.running is None else before.running
        began = before.at if running else max(before.at, after.at - _LONGEST_SILENCE)
        leg = Leg(Spot.of(before.position), Spot.of(after.position), began, after.at, running)
        if leg.metres > _ROUNDING:
            yield leg


def top_speed(legs):
    """The most metres in any window, by its seconds."""
    times = [at for leg in legs for at in (leg.began, leg.ended)]
    covered = list(accumulate(metres for leg in legs for metres in (0, leg.metres)))

    def by(time):
        index = bisect_right(times, time)
        if index in {0, len(times)}:
            return covered[index - 1] if index else 0.0
        share = (time - times[index - 1]) / (times[index] - times[index - 1])
        return covered[index - 1] + share * (covered[index] - covered[index - 1])

    starts = (start for time in times for start in (time - WINDOW, time - 1e-6))
    return max((by(start + WINDOW) - by(start) for start in starts), default=0.0) / WINDOW


def idle_reports(stretch):
    """The reports that tell nothing. One may go with each change of keys."""
    running = False
    for before, after in pairwise([stretch.start, *stretch.reports]):
        running = running if before.running is None else before.running
        moved = Spot.of(before.position).metres_to(Spot.of(after.position)) > _ROUNDING
        pressed = after.running is not None and after.running != running
        if not (moved or pressed or running or after.at - before.at < _INSTANT):
            yield after


def crossing(leg, start, end):
    """If the leg crosses this line: how far along the leg, from 0 to 1, and how far from the line's ends."""
    (x, y), (east, north) = leg.start[1:3], (leg.end.x - leg.start.x, leg.end.y - leg.start.y)
    along_x, along_y = end[0] - start[0], end[1] - start[1]
    if not (determinant := east * along_y - north * along_x):
        return None
    on_leg = ((start[0] - x) * along_y - (start[1] - y) * along_x) / determinant
    on_line = ((start[0] - x) * north - (start[1] - y) * east) / determinant
    if 0 < on_leg <= 1 and 0 <= on_line <= 1:
        return on_leg, min(on_line, 1 - on_line) * math.hypot(along_x, along_y)
    return None


class TruePath:
    """Where the leader really was, and when."""

    def __init__(self, stretches):
        self.metres = 0.0
        self._squares = defaultdict(list)
        for footprints in stretches:
            for before, after in pairwise([footprints[0], *footprints]):
                self.metres += before.spot.metres_to(after.spot)
                self._squares[_square(after.spot)].append((before.spot, after))

    def nearest(self, spot):
        """The metres to it over the ground, and when the leader was there."""
        area, column, row = _square(spot)
        for reach in (1, _FURTHEST):
            around = product(
                [area], range(column - reach, column + reach + 1), range(row - reach, row + reach + 1)
            )
            pieces = (piece for square in around for piece in self._squares.get(square, ()))
            found = min(((_beside(spot, start, end.spot), end.at) for start, end in pieces), default=None)
            if found and found[0] <= reach * _SQUARE:
                return found
        return _FURTHEST * _SQUARE, None


class Figures(NamedTuple):
    """Of one follower. Distances are in metres."""

    mistakes: list[str]
    """Wrong cells, wrong portals and closed doors, and not arriving."""
    speed: float
    """As a multiple of the legal one."""
    off_path: float
    """For 95 % of the way."""
    furthest_off_path: float
    into_wall: float
    off_ground: float
    lag: float
    """The median, in seconds."""
    packets: float
    """A second, from its first report to its last."""
    idle_reports: int


TARGETS = {"speed": 1.05, "off_path": 0.3, "into_wall": 0.3, "lag": 3.5, "packets": 4, "idle_reports": 0}
"""The most that each figure may be on a clean link. On any link there may be no mistake."""


def missed_targets(figures):
    return {name for name, most in TARGETS.items() if getattr(figures, name) > most}


class Judge:
    def __init__(self, ground, doors):
        self._ground, self._doors = ground, doors

    def follower(self, track, path, speed, rank):
        """`path` is the leader's, `speed` the follower's legal one, and `rank` its place in the file."""
        legs = [leg for stretch in track.stretches for leg in legs_of(stretch)]
        if not legs:
            return Figures(["it never moved"], *[0] * 8)
        true_path, footprints = TruePath(path), [each for leg in legs for each in leg.footprints(1.0)]
        nearest = [true_path.nearest(each.spot) for each in footprints]
        offsets = sorted(metres for metres, _ in nearest)
        lags = [each.at - at for each, (_, at) in zip(footprints, nearest, strict=True) if at]
        first, last = legs[0].began, legs[-1].ended
        return Figures(
            mistakes=[
                *self.wrong_cells(track),
                *self.closed_doors(legs),
                *_wrong_portals(track, path),
                *_not_arrived(track, path, ARRIVED_WITHIN + rank),
            ],
            speed=top_speed(legs) / speed,
            off_path=offsets[int(0.95 * len(offsets))],
            furthest_off_path=offsets[-1],
            into_wall=max(map(self.into_wall, legs)),
            off_ground=max(abs(leg.end.z - self._ground.under(leg.end)[0]) for leg in legs),
            lag=statistics.median(lags or [math.inf]),
            packets=sum(first <= at <= last for at in track.datagrams) / max(last - first, WINDOW),
            idle_reports=sum(1 for stretch in track.stretches for _ in idle_reports(stretch)),
        )

    def wrong_cells(self, track):
        for stretch in track.stretches:
            area = Spot.of(stretch.start.position).area
            for at, position, _ in stretch.reports:
                spot, tolerance = Spot.of(position), _ROUNDING if area == OUTDOORS else CELL_TOLERANCE
                outside = self._ground.metres_outside_cell(spot, position.cell)
                # A point in a wall is in no cell, so the nearest one is right.
                if spot.area != area or outside > tolerance + self._ground.depth_in_wall(spot):
                    yield f"wrong cell at {at:.2f}: {position.cell:08X} does not hold {spot}"

    def closed_doors(self, legs):
        for door in self._doors.values():
            spot, heading = Spot.of(door.position), heading_of(door.position)
            east, north = DOOR_WIDTH / 2 * math.cos(heading), -DOOR_WIDTH / 2 * math.sin(heading)
            posts = (spot.x - east, spot.y - north), (spot.x + east, spot.y + north)
            for leg in legs:
                crosses = leg.start.area == spot.area and crossing(leg, *posts)
                if crosses and not door.is_open(at := leg.when(crosses[0])):
                    yield f"closed door at {at:.2f}: {spot}"

    def into_wall(self, leg):
        """The metres by which the middle of the body enters one."""
        spots = [each.spot for each in leg.footprints(0.2)] if leg.start.area else []
        depths = list(map(self._ground.depth_in_wall, spots))
        for wall in self._ground.walls:
            start, end = (Spot.within(wall.cell, *each) for each in (wall.start, wall.end))
            if start.area == leg.start.area and (crosses := crossing(leg, start[1:3], end[1:3])):
                depths.append(crosses[1])
        return max(depths, default=0.0)


def _wrong_portals(track, path):
    landings = [Spot.of(each.start.position) for each in track.stretches if each.teleported]
    for number, landing in enumerate(landings, 1):
        if number >= len(path) or landing.metres_to(path[number][0].spot) > 1:
            yield f"wrong portal: teleport {number} led to {landing}"


def _not_arrived(track, path, behind):
    stretch = track.stretches[-1]
    spot = Spot.of([stretch.start, *stretch.reports][-1].position)
    if spot.metres_to(path[-1][-1].spot) > behind:
        yield f"not arrived: it is at {spot}, and the leader at {path[-1][-1].spot}"
    if next((each.running for each in reversed(stretch.reports) if each.running is not None), False):
        yield "not arrived: it still holds the keys"


def _square(spot):
    return spot.area, int(spot.x // _SQUARE), int(spot.y // _SQUARE)


def _beside(spot, start, end):
    east, north, x, y = end.x - start.x, end.y - start.y, spot.x - start.x, spot.y - start.y
    share = min(1, max(0, (x * east + y * north) / (east * east + north * north or 1)))
    return math.hypot(x - share * east, y - share * north)
