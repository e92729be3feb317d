"""What stops a monster, a blow or a projectile: walls and closed doors. Nothing stops a player's report."""

import math
from collections.abc import Iterator

from farm.sim.world.entities import Thing
from farm.sim.world.fixtures import Door
from farm.sim.world.geography import in_metres, landblock
from farm.sim.world.state import Shard
from farm.sim.world.terrain import HEADROOM
from farm.wire.position import Position

DOOR_RADIUS = 1.5


def clear_share(shard: Shard, start: Position, end: Position) -> float:
    """How much of the straight way is free, from 0 to 1."""
    return min(_crossings(shard, start, end), default=1.0)


def _crossings(shard: Shard, start: Position, end: Position) -> Iterator[float]:
    origin = _flat(start)
    way = _flat(end) - origin
    if not way:
        return
    for wall in shard.world.terrain.walls:
        corner = _flat(Position(cell=wall.cell)) - origin
        # Seen from the way, which then runs from 0 to 1 along the real axis.
        one, other = ((corner + complex(*point)) / way for point in (wall.start, wall.end))
        if one.imag * other.imag <= 0 and one.imag != other.imag:
            share = one.real + (other.real - one.real) * one.imag / (one.imag - other.imag)
            if 0 <= share < 1:
                yield share
    for block in {landblock(start), landblock(end)}:
        for door in shard.landblocks.get(block, {}).values():
            if isinstance(door, Thing) and isinstance(door.fixture, Door) and not door.open:
                seen = (_flat(door.position) - origin) / way
                on_this_storey = math.isclose(door.position.origin[2], start.origin[2], abs_tol=HEADROOM)
                if 0 < seen.real < 1 and abs(seen.imag * way) <= DOOR_RADIUS and on_this_storey:
                    yield seen.real


def _flat(place: Position) -> complex:
    return complex(*in_metres(place)[:2])
