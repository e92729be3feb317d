"""Cells, distances and map coordinates. See docs/internals/protocol/world.md, section 2."""

import math
from dataclasses import replace

from farm.model.views import Place
from farm.wire.position import Position, Quaternion

LANDBLOCK_METRES = 192
CELL_METRES = 24
CELLS_PER_SIDE = LANDBLOCK_METRES // CELL_METRES
FIRST_INDOOR_CELL = 0x0100
METRES_PER_MAP_UNIT = 240
MAP_CENTRE = 102
_LAST_LANDBLOCK = 0xFF
_MAP_ROUNDING = 0.05

Landblock = tuple[int, int]
Point = tuple[float, float, float]


def landblock(position: Position) -> Landblock:
    """The position's landblock, counted eastwards and northwards."""
    return position.cell >> 24, position.cell >> 16 & 0xFF


def is_indoors(position: Position) -> bool:
    """Whether it is in a building or a dungeon, whose cells only the game's data files describe."""
    return position.cell & 0xFFFF >= FIRST_INDOOR_CELL


def is_finite(position: Position) -> bool:
    """Whether the position is a place at all. The wire can carry NaN and infinity."""
    return math.isfinite(sum(position.origin))


def are_neighbours(first: Landblock, second: Landblock) -> bool:
    """Whether two landblocks touch, or are the same."""
    return abs(first[0] - second[0]) <= 1 and abs(first[1] - second[1]) <= 1


def global_metres(position: Position) -> Point:
    """The metres east and north of the world's south-west corner, and up."""
    cell, (x, y, z) = position.cell, position.origin
    return LANDBLOCK_METRES * (cell >> 24) + x, LANDBLOCK_METRES * (cell >> 16 & 0xFF) + y, z


def distance(first: Position, second: Position) -> float:
    """Metres in a straight line, between centres."""
    return math.dist(global_metres(first), global_metres(second))


def level_distance(first: Position, second: Position) -> float:
    """Metres in a straight line, seen from above."""
    return math.dist(global_metres(first)[:2], global_metres(second)[:2])


def are_connected(first: Position, second: Position) -> bool:
    """Whether one might walk between them. Indoors, two landblocks are apart whatever their coordinates."""
    return not (is_indoors(first) or is_indoors(second)) or landblock(first) == landblock(second)


def is_within(first: Position, second: Position, metres: float) -> bool:
    """Whether they are connected, and no further apart than that."""
    return are_connected(first, second) and distance(first, second) <= metres


def same_ground(first: Position, second: Position) -> bool:
    """Whether both are outdoors, or in one indoor cell. Between two cells there can be a wall."""
    return first.cell == second.cell or not (is_indoors(first) or is_indoors(second))


def moved(position: Position, by: Point) -> Position:
    """So many metres east, north and up. Indoors the cell stays, since nothing says where it ends."""
    x, y, z = position.origin if is_indoors(position) else global_metres(position)
    there = x + by[0], y + by[1], z + by[2]
    if is_indoors(position):
        return Position(cell=position.cell, origin=there, facing=position.facing)
    return replace(outdoors_at(there), facing=position.facing)


def along(start: Position, end: Position, metres: float) -> Position:
    """That far along the straight line, which belongs to the cell of `start`."""
    (x, y, z), (to_x, to_y, to_z) = global_metres(start), global_metres(end)
    share = metres / (distance(start, end) or 1.0)
    return moved(start, ((to_x - x) * share, (to_y - y) * share, (to_z - z) * share))


def nearest_on_leg(start: Position, end: Position, to: Position) -> Position:
    """The spot between `start` and `end` that is nearest to a third position."""
    first, last, spot = global_metres(start), global_metres(end), global_metres(to)
    length = math.dist(first, last)
    product = sum((b - a) * (c - a) for a, b, c in zip(first, last, spot, strict=True))
    return along(start, end, max(0.0, min(length, product / length))) if length else start


def outdoors_at(point: Point) -> Position:
    """The inverse of `global_metres`. A point beyond the edge of the world goes to the nearest cell."""
    (east, column, x), (north, row, y) = _along_axis(point[0]), _along_axis(point[1])
    return Position(
        cell=east << 24 | north << 16 | CELLS_PER_SIDE * column + row + 1, origin=(x, y, point[2])
    )


def _along_axis(metres: float) -> tuple[int, int, float]:
    cells = min(max(0, int(metres // CELL_METRES)), (_LAST_LANDBLOCK + 1) * CELLS_PER_SIDE - 1)
    block, cell = divmod(cells, CELLS_PER_SIDE)
    return block, cell, metres - LANDBLOCK_METRES * block


def facing(east: float, north: float) -> Quaternion:
    """The rotation that looks along this direction."""
    half_angle = math.atan2(-east, north) / 2
    return math.cos(half_angle), 0.0, 0.0, math.sin(half_angle)


def turned_towards(position: Position, goal: Position) -> Position:
    """The position, facing the goal. One that is straight above or below leaves the facing as it is."""
    (x, y, _), (to_x, to_y, _) = global_metres(position), global_metres(goal)
    return replace(position, facing=facing(to_x - x, to_y - y)) if (x, y) != (to_x, to_y) else position


def heading(position: Position) -> float:
    """The direction that it faces, in radians clockwise from north."""
    w, _, _, z = position.facing
    return -2 * math.atan2(z, w) if math.isfinite(w + z) else 0.0


def map_coordinates(position: Position) -> str | None:
    """The coordinates as the game prints them, such as "33.5S, 72.7E". There are none indoors."""
    if is_indoors(position):
        return None
    east, north, _ = global_metres(position)
    return f"{_map_axis(north, 'N', 'S')}, {_map_axis(east, 'E', 'W')}"


def _map_axis(metres: float, positive: str, negative: str) -> str:
    value = metres / METRES_PER_MAP_UNIT - MAP_CENTRE
    return f"{max(0, abs(value) - _MAP_ROUNDING):.1f}{positive if value >= 0 else negative}"


def place_of(position: Position | None) -> Place | None:
    """Return the position as users see it, to the centimetre."""
    if position is None:
        return None
    x, y, z = (round(metres, 2) for metres in position.origin)
    return Place(cell=position.cell, x=x, y=y, z=z, coordinates=map_coordinates(position))
