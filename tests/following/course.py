"""The way that the person takes: hills, a portal beside a decoy, a dungeon with a door, and a way out."""

import math
from itertools import count
from typing import NamedTuple

from farm.sim.world.fixtures import Door, Portal
from farm.sim.world.terrain import Floor
from tests.following.ground import Ground, Spot
from tests.following.person import Enter, Go, Open, Rest

CELL, CORRIDOR = 10, 10 / 3
"""The widths of a dungeon's cell, and of its corridors."""
MEADOW, DUNGEON, SHORE, ELSEWHERE = 0x6A910001, 0x01D90100, 0x7C640001, 0x30900001
"""The first cell of each."""

_RAMP_FALLS = 4.0
_STRIDES = {"N": (0, 1), "E": (1, 0), "S": (0, -1), "W": (-1, 0)}


class Plan(NamedTuple):
    hills: tuple
    """The places that the person makes for before the dungeon. The last is the portal's."""
    dungeon: str
    """The way from each cell to the next."""
    ramp: int
    door: int
    """Which of the cells have those."""
    shore: tuple
    off_the_grid: float = 0.0
    """The metres by which the dungeon's cells are shifted. Nearly all of the game's lie on a grid."""


FULL = Plan(
    hills=((150, 100), (200, 120), (215, 170), (250, 205), (300, 190), (290, 150), (335, 125), (395, 110)),
    dungeon="EESEESSWWWSSEESEEENNESSSW",
    ramp=8,
    door=16,
    shore=((60, 40), (20, 55), (-15, 35), (-45, 60)),
)
SHORT = Plan(
    hills=((170, 100), (195, 105), (205, 125)), dungeon="ESSEEN", ramp=2, door=4, shore=((10, 40), (-8, 50))
)


def rolling(column, row):
    return 40 + 5 * math.sin(1.1 * column) + 4 * math.cos(0.9 * row + 0.5 * column)


def corridors(strides, ramp=None, shift=0.0):
    """A dungeon's floors, and the middle of each cell. The cell numbered `ramp` must be a straight one."""
    steps = [_STRIDES[each] for each in strides]
    floors, middles, x, y, z = [], [], CELL + shift, -CELL - shift, 0.0
    for number, came, goes in zip(count(), [None, *steps], [*steps, None]):
        fall = _RAMP_FALLS if number == ramp else 0.0
        rise_east, rise_north = (-fall / CELL * each for each in goes or (0, 0))
        middles.append(Spot.within(DUNGEON, x, y, z - fall / 2))
        for east, north in filter(None, [came and (-came[0], -came[1]), goes]):
            west, south = x - CORRIDOR * (0.5 + (east < 0)), y - CORRIDOR * (0.5 + (north < 0))
            floor = Floor(
                cell=DUNGEON + number,
                west=west,
                south=south,
                east=west + CORRIDOR * (1 + abs(east)),
                north=south + CORRIDOR * (1 + abs(north)),
                z=z - fall / 2 + rise_east * (west - x) + rise_north * (south - y),
                rise_east=rise_east,
                rise_north=rise_north,
            )
            floors.append(floor)
        if goes:
            x, y, z = x + CELL * goes[0], y + CELL * goes[1], z - fall
    return floors, middles


def heading(start, end):
    return math.atan2(end.x - start.x, end.y - start.y)


class Course:
    """`way` is what the person does from `start`. It passes `portals`, and leaves the decoy alone."""

    def __init__(self, plan=FULL, heights=rolling):
        floors, middles = corridors(plan.dungeon, plan.ramp, plan.off_the_grid)
        self.ground = Ground(heights, floors)
        place = self.ground.position
        hills = [Spot.within(MEADOW, *each) for each in plan.hills]
        shore = [Spot.within(SHORE, *each) for each in plan.shore]

        self.start = place(hills[0], heading(*hills[:2]))
        way_in = Portal(
            name="Old Mine", position=place(hills[-1]), destination=place(middles[0], heading(*middles[:2]))
        )
        way_out = Portal(
            name="Surface", position=place(middles[-1]), destination=place(shore[0]), by_touch=False
        )
        # Beside the last stretch, where the person's last position is likely to be heard.
        back = heading(hills[-1], hills[-2]) + math.radians(40)
        beside = hills[-1]._replace(x=hills[-1].x + 6 * math.sin(back), y=hills[-1].y + 6 * math.cos(back))
        decoy = Portal(
            name="Far Marsh", position=place(beside), destination=place(Spot.within(ELSEWHERE, 90, 90))
        )
        door = Door(
            position=place(middles[plan.door], heading(*middles[plan.door : plan.door + 2])), closes_after=3.0
        )
        self.portals = way_in, way_out
        self.fixtures = way_in, decoy, door, way_out

        self.way = [*map(Go, hills[1:-1]), Enter(way_in)]
        self.way.insert(len(hills) // 2, Rest(2.0))
        for number, middle in enumerate(middles[1:-1], 1):
            if number == plan.door:
                self.way.append(Open(door))
            elif plan.dungeon[number - 1] != plan.dungeon[number]:
                self.way.append(Go(middle))
        self.way += [Enter(way_out), *map(Go, shore[1:])]

    def beside_the_start(self, number):
        """Where a follower waits."""
        start, angle = Spot.of(self.start), 0.7 * number
        return self.ground.position(
            start._replace(x=start.x - 2 * math.sin(angle), y=start.y - 2 * math.cos(angle))
        )

    def build(self, server):
        """Lay it out on a practice server."""
        server.operator.build(*self.ground.floors)
        server.world.terrain.hills = self.ground.hills
        for fixture in self.fixtures:
            server.operator.place(fixture)
