"""Landblocks, distances and the places that this server knows.

See docs/internals/protocol/world.md, section 2.
"""

import math
from array import array
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from farm.wire.position import Position, Quaternion

LANDBLOCK_METRES = 192
START = Position(cell=0xA9B40019, origin=(84.0, 7.1, 94.005))
"""Holtburg."""
MARKETPLACE = Position(cell=0x016C01BC, origin=(49.206, -31.935, 0.005))

Landblock = tuple[int, int]

_FIRST_INDOOR_CELL = 0x0100
_CELL_METRES, _CELLS_PER_SIDE = 24, 8
_FACING_TOLERANCE = 0.0001
_GROUPS_PER_ROW = 64
_LANDBLOCKS_BETWEEN_GROUPS = 2
_MEMBERS_PER_ROW = 3


def landblock(position: Position) -> Landblock:
    """The numbers of the position's landblock, eastwards and northwards."""
    return position.cell >> 24, position.cell >> 16 & 0xFF


def around(position: Position) -> Iterator[Landblock]:
    """The position's landblock and its eight neighbours."""
    east, north = landblock(position)
    return product(range(east - 1, east + 2), range(north - 1, north + 2))


def landblocks_apart(one: Position, other: Position) -> int:
    """How many landblocks apart two places are: 0 for the same one and 1 for neighbours."""
    return max(abs(a - b) for a, b in zip(landblock(one), landblock(other), strict=True))


def is_indoors(position: Position) -> bool:
    """Whether the cell is indoors. Without the game's data, every such cell counts as a dungeon."""
    return position.cell & 0xFFFF >= _FIRST_INDOOR_CELL


def are_neighbours(one: Position, other: Position) -> bool:
    """Whether two places are in the same landblock or, outdoors, in adjacent ones."""
    return landblocks_apart(one, other) <= (0 if is_indoors(one) or is_indoors(other) else 1)


def distance(one: Position, other: Position) -> float:
    """The distance between two places, in metres."""
    return math.dist(in_metres(one), in_metres(other))


def turned_towards(position: Position, target: Position) -> Position:
    """The same place, facing the target.

    If ACE's 32-bit floats cannot tell the two apart, it normalises a zero vector and the facing is NaN.
    """
    here, there = in_metres(position), in_metres(target)
    if array("f", here) == array("f", there):
        return replace(position, facing=(math.nan, math.nan, math.nan, math.nan))
    (x, y, _), (target_x, target_y, _) = here, there
    angle = math.atan2(x - target_x, target_y - y)
    return replace(position, facing=(math.cos(angle / 2), 0.0, 0.0, math.sin(angle / 2)))


def heading(position: Position) -> float:
    """The way that the position faces, in radians clockwise from north."""
    w, _, _, z = position.facing
    return -2 * math.atan2(z, w)


def facing(degrees: float) -> Quaternion:
    """The facing for a heading in degrees clockwise from north."""
    half = -math.radians(degrees) / 2
    return math.cos(half), 0.0, 0.0, math.sin(half)


def angle_to(position: Position, target: Position) -> float:
    """The radians, from 0 to π, between the way that the position faces and the way to the target."""
    (x, y, _), (target_x, target_y, _) = in_metres(position), in_metres(target)
    return abs(math.remainder(math.atan2(target_x - x, target_y - y) - heading(position), math.tau))


def shifted(position: Position, east: float, north: float, up: float) -> Position:
    """The place so many metres away. Outdoors it has its own cell; indoors it keeps the position's."""
    x, y, z = position.origin
    if is_indoors(position):
        return replace(position, origin=(x + east, y + north, z + up))
    (across, x), (along, y) = divmod(x + east, LANDBLOCK_METRES), divmod(y + north, LANDBLOCK_METRES)
    block = (position.cell >> 16) + (int(across) << 8) + int(along)
    cell = int(x // _CELL_METRES) * _CELLS_PER_SIDE + int(y // _CELL_METRES) + 1
    return replace(position, cell=block << 16 | cell, origin=(x, y, z + up))


def has_sound_facing(position: Position) -> bool:
    """Whether the facing is a rotation by ACE's measure, which is a length of 1."""
    return abs(math.hypot(*position.facing) - 1) <= _FACING_TOLERANCE


def starting_place(number: int, group_size: int) -> Position:
    """Where the world's nth character begins: a metre from its neighbours, and out of other groups' view."""
    group, member = divmod(number, group_size)
    south, west = divmod(group % _GROUPS_PER_ROW**2, _GROUPS_PER_ROW)
    north, east = divmod(member % _MEMBERS_PER_ROW**2, _MEMBERS_PER_ROW)
    x, y, z = START.origin
    cell = START.cell - _LANDBLOCKS_BETWEEN_GROUPS * (west << 24 | south << 16)
    return Position(cell=cell, origin=(x + east, y + north, z))


def in_metres(position: Position) -> tuple[float, float, float]:
    """The metres east, north and up from the corner of the map."""
    (east, north), (x, y, z) = landblock(position), position.origin
    return LANDBLOCK_METRES * east + x, LANDBLOCK_METRES * north + y, z


def coordinates(position: Position) -> str:
    """An outdoor place as the game's map gives it, such as "37.5S, 47.1W"."""
    east, north = (metres / 240 - 102 for metres in in_metres(position)[:2])
    return f"{abs(north) - 0.05:.1f}{'NS'[north < 0]}, {abs(east) - 0.05:.1f}{'EW'[east < 0]}"
