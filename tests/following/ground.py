"""The true ground, as the judge and the person know it. None of this geometry is the client's."""

import math
from collections import defaultdict
from typing import NamedTuple

from farm.wire.position import Position

LANDBLOCK, OUTDOOR_CELL = 192, 24
OUTDOORS = 0
STOREY = 3.0


class Spot(NamedTuple):
    """Metres from the corner of the map. `area` is the landblock of a dungeon, or `OUTDOORS`."""

    area: int
    x: float
    y: float
    z: float

    @classmethod
    def of(cls, position):
        return cls.within(position.cell, *position.origin)

    @classmethod
    def within(cls, cell, x, y, z=0.0):
        """From the metres within that cell's landblock."""
        west, south = corner(cell)
        return cls(cell >> 16 if cell & 0xFF00 else OUTDOORS, west + x, south + y, z)

    def metres_to(self, other):
        return math.dist(self[1:], other[1:]) if self.area == other.area else math.inf

    def towards(self, other, share):
        _, x, y, z = self
        return Spot(
            self.area, x + (other.x - x) * share, y + (other.y - y) * share, z + (other.z - z) * share
        )

    def __str__(self):
        return f"({self.x:.2f}, {self.y:.2f}, {self.z:.2f})" + (f" in {self.area:04X}" if self.area else "")


def corner(cell):
    return LANDBLOCK * (cell >> 24), LANDBLOCK * (cell >> 16 & 0xFF)


def outdoor_cell(x, y):
    (east, x), (north, y) = divmod(x, LANDBLOCK), divmod(y, LANDBLOCK)
    return int(east) << 24 | int(north) << 16 | int(8 * (x // OUTDOOR_CELL) + y // OUTDOOR_CELL + 1)


def facing_of(heading):
    """A heading is in radians, clockwise from north."""
    return math.cos(heading / 2), 0.0, 0.0, -math.sin(heading / 2)


def heading_of(position):
    w, _, _, z = position.facing
    return -2 * math.atan2(z, w)


class Ground:
    """`floors` are a dungeon's free ground, and all else in it is wall. `walls` stand anywhere.

    `heights` gives the outdoor height at the corners of the cells. Two flat triangles span each cell.
    """

    def __init__(self, heights, floors=(), walls=()):
        self.floors, self.walls = list(floors), list(walls)
        self._heights = heights
        self._dungeons = defaultdict(list)
        for floor in self.floors:
            self._dungeons[floor.cell >> 16].append(floor)
        self._closest = {}

    def hills(self, x, y):
        return self._triangle(x, y)[0]

    def under(self, spot):
        """The height and the cell of the ground there, and a value that changes with its plane."""
        if spot.area == OUTDOORS:
            height, slope = self._triangle(spot.x, spot.y)
            return height, outdoor_cell(spot.x, spot.y), slope
        floor = min(self._floors_near(spot), key=lambda each: _metres_outside(each, spot))
        return floor.height(*_within(floor.cell, spot)), floor.cell, (floor.rise_east, floor.rise_north)

    def position(self, spot, heading=0.0):
        """The place on the ground there, as the protocol gives it."""
        height, cell, _ = self.under(spot)
        return Position(cell=cell, origin=(*_within(cell, spot), height), facing=facing_of(heading))

    def depth_in_wall(self, spot):
        return min((_metres_outside(floor, spot) for floor in self._floors_near(spot)), default=0.0)

    def metres_outside_cell(self, spot, cell):
        if spot.area != OUTDOORS:
            pieces = (floor for floor in self._dungeons[spot.area] if floor.cell == cell)
            return min((_metres_outside(floor, spot) for floor in pieces), default=math.inf)
        east, north = divmod((cell & 0xFF) - 1, 8)
        x, y = _within(cell, spot)
        x, y = x - OUTDOOR_CELL * east, y - OUTDOOR_CELL * north
        return max(0.0, -x, -y, x - OUTDOOR_CELL, y - OUTDOOR_CELL)

    def _floors_near(self, spot):
        """Those that can be the nearest to any spot in the same cubic metre."""
        cube = spot.area, spot.x // 1, spot.y // 1, spot.z // 1
        if cube not in self._closest:
            gaps = [(_metres_outside(floor, spot), floor) for floor in self._dungeons[spot.area]]
            least = min((gap for gap, _ in gaps), default=0)
            self._closest[cube] = [floor for gap, floor in gaps if gap < least + 2 * math.sqrt(2)]
        return self._closest[cube]

    def _triangle(self, x, y):
        (column, east), (row, north) = divmod(x / OUTDOOR_CELL, 1), divmod(y / OUTDOOR_CELL, 1)
        south_west, north_east = self._heights(column, row), self._heights(column + 1, row + 1)
        if east > north:
            third = self._heights(column + 1, row)
            slope = third - south_west, north_east - third
        else:
            third = self._heights(column, row + 1)
            slope = north_east - third, third - south_west
        return south_west + slope[0] * east + slope[1] * north, slope


def _within(cell, spot):
    west, south = corner(cell)
    return spot.x - west, spot.y - south


def _metres_outside(floor, spot):
    x, y = _within(floor.cell, spot)
    beside = math.hypot(max(floor.west - x, 0, x - floor.east), max(floor.south - y, 0, y - floor.north))
    if beside < STOREY and abs(floor.height(x, y) - spot.z) > STOREY:
        return STOREY
    return beside
