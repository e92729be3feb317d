"""The Training Academy, as far as the short way out. See docs/internals/protocol/movement.md, section 9.

The start, the door and Jonathan are where the stock world has them. The rooms around them are invented.
"""

from itertools import pairwise

from farm.sim.world import sight
from farm.sim.world.entities import Character
from farm.sim.world.fixtures import Door, Npc, Token
from farm.sim.world.geography import START, facing
from farm.sim.world.state import Shard
from farm.sim.world.terrain import Floor, Wall
from farm.wire.position import Position

LANDBLOCKS = (0x8602, 0x7F03, 0x8C04, 0x7203)
"""A copy for each start area."""
TOKEN = Token(
    name="Academy Exit Token",
    class_id=29335,
    destination=START,
    xp=11_000,
    gifts=("Oil of Rendering", "Oil of Rendering", "Academy Coat", "Facility Hub Portal Gem"),
)

_FIRST_ROOM, _DOORWAY, _SECOND_ROOM, _JONATHANS_ROOM = 0x01AD, 0x01B4, 0x01B1, 0x01B0
_ROOMS = {
    _FIRST_ROOM: (5.0, -35.0, 14.7, -25.0),
    _DOORWAY: (14.7, -31.5, 15.3, -28.5),
    _SECOND_ROOM: (15.3, -35.0, 25.0, -25.0),
    _JONATHANS_ROOM: (15.3, -25.0, 25.0, -15.0),
}
"""West, south, east and north."""
_OUTLINE = (
    *((5.0, -25.0), (14.7, -25.0), (14.7, -28.5), (15.3, -28.5), (15.3, -15.0), (25.0, -15.0)),
    *((25.0, -35.0), (15.3, -35.0), (15.3, -31.5), (14.7, -31.5), (14.7, -35.0), (5.0, -35.0), (5.0, -25.0)),
)
_JONATHANS_CLASS = 29324
_FEET = 0.005


def enrol(shard: Shard, character: Character, landblock: int) -> None:
    """Put a character that is offline at the start of a copy, which is built for the first who comes."""
    start = Position(cell=landblock << 16 | _FIRST_ROOM, origin=(12.32, -28.482, _FEET))
    if not shard.world.terrain.floors(start):
        _build(shard, landblock << 16)
    character.position = character.lifestone = start
    character.recalls = False


def _build(shard: Shard, block: int) -> None:
    world = shard.world
    for cell, (west, south, east, north) in _ROOMS.items():
        world.terrain.add(Floor(cell=block | cell, west=west, south=south, east=east, north=north))
    world.terrain.add(*(Wall(cell=block | _FIRST_ROOM, start=a, end=b) for a, b in pairwise(_OUTLINE)))
    door = Door(position=Position(cell=block | _DOORWAY, origin=(15.05, -29.99, _FEET), facing=facing(270)))
    jonathan = Npc(
        position=Position(cell=block | _JONATHANS_ROOM, origin=(22.11, -19.14, _FEET), facing=facing(209)),
        name="Jonathan",
        class_id=_JONATHANS_CLASS,
        says="Hand this token back to me if you would rather leave without training.",
        token=TOKEN,
    )
    for fixture in (door, jonathan):
        sight.install(shard, world.add_fixture(fixture))
