"""The lie of the land: slopes, indoor cells and walls, which ACE takes from the game's data files.

See docs/internals/protocol/movement.md, sections 3 and 4.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from farm.sim.world.geography import in_metres, is_indoors
from farm.wire.position import Position

CELLS_IN_VIEW = 3
"""How many cells away a cell still sees."""
HEADROOM = 3.0
"""The height of a storey. A floor further above a point than this is not the point's own."""

_GAP = 0.01


@dataclass(frozen=True, kw_only=True)
class Floor:
    """A flat or sloping rectangle of ground, in metres within the landblock of `cell`.

    With an outdoor `cell` it is a slope. With an indoor one it is that cell, or one piece of it.
    """

    cell: int
    west: float
    south: float
    east: float
    north: float
    z: float = 0.0
    """The height of the south-west corner."""
    rise_east: float = 0.0
    """Metres up for each metre east."""
    rise_north: float = 0.0

    def holds(self, x: float, y: float) -> bool:
        return self.west <= x <= self.east and self.south <= y <= self.north

    def height(self, x: float, y: float) -> float:
        return self.z + self.rise_east * (x - self.west) + self.rise_north * (y - self.south)

    def joins(self, other: "Floor") -> bool:
        """Whether the two touch or overlap, on one storey."""
        west, east = max(self.west, other.west), min(self.east, other.east)
        south, north = max(self.south, other.south), min(self.north, other.north)
        middle = (west + east) / 2, (south + north) / 2
        touch = west <= east + _GAP and south <= north + _GAP
        return touch and abs(self.height(*middle) - other.height(*middle)) < HEADROOM


@dataclass(frozen=True, kw_only=True)
class Wall:
    """A wall between two points (x, y) in the landblock of `cell`.

    Like ACE, the server accepts a report from beyond it. Walls are there for a test to judge by.
    """

    cell: int
    start: tuple[float, float]
    end: tuple[float, float]


class Terrain:
    """What is known of the ground. Where nothing is, every height and every cell will do."""

    def __init__(self) -> None:
        self.walls: list[Wall] = []
        self.hills: Callable[[float, float], float] | None = None
        """The height outdoors where there is no floor, from the metres east and north of the map's corner."""
        self._floors: defaultdict[tuple[int, bool], list[Floor]] = defaultdict(list)
        self._cells: defaultdict[int, list[Floor]] = defaultdict(list)
        self._views: dict[int, frozenset[int]] = {}

    def add(self, *parts: Floor | Wall) -> None:
        for part in parts:
            if isinstance(part, Wall):
                self.walls.append(part)
            else:
                self._floors[_area(Position(cell=part.cell))].append(part)
                self._cells[part.cell].append(part)
        self._views.clear()

    def floors(self, place: Position) -> list[Floor]:
        """The floors of the place's dungeon or, outdoors, of its landblock."""
        return self._floors.get(_area(place), [])

    def floor_under(self, place: Position) -> Floor | None:
        """The floor that the point is on or above, whichever cell the place names."""
        x, y, z = place.origin
        below = (
            each for each in self.floors(place) if each.holds(x, y) and each.height(x, y) <= z + HEADROOM
        )
        return min(below, key=lambda each: abs(each.height(x, y) - z), default=None)

    def height(self, place: Position) -> float | None:
        """The height of the ground at a place, if it is known."""
        if floor := self.floor_under(place):
            return floor.height(*place.origin[:2])
        return self.hills(*in_metres(place)[:2]) if self.hills and not is_indoors(place) else None

    def has_cell(self, place: Position) -> bool:
        """Whether the place's cell exists. Only a dungeon with floors lacks any."""
        return place.cell in self._cells or not is_indoors(place) or not self.floors(place)

    def is_in_its_cell(self, place: Position) -> bool:
        """False only for an indoor cell that is known not to hold the point."""
        pieces = self._cells.get(place.cell) if is_indoors(place) else None
        return not pieces or any(each.holds(*place.origin[:2]) for each in pieces)

    def is_by_its_cell(self, place: Position) -> bool:
        """Whether the place's cell holds the point, or joins the floor that does."""
        if self.is_in_its_cell(place):
            return True
        floor = self.floor_under(place)
        return floor is not None and any(map(floor.joins, self._cells[place.cell]))

    def sees(self, here: Position, there: Position) -> bool:
        """Whether the cell of one place has that of another in view, given that the two are neighbours."""
        if here.cell not in self._cells or not is_indoors(here):
            return there.cell not in self._cells or not is_indoors(there)
        if here.cell not in self._views:
            self._views[here.cell] = self._view_from(here)
        return there.cell in self._views[here.cell]

    def _view_from(self, place: Position) -> frozenset[int]:
        seen, edge = {place.cell}, {place.cell}
        for _ in range(CELLS_IN_VIEW):
            pieces = [piece for cell in edge for piece in self._cells[cell]]
            unseen = (each for each in self.floors(place) if each.cell not in seen)
            edge = {each.cell for each in unseen if any(map(each.joins, pieces))}
            seen |= edge
        return frozenset(seen)


def _area(place: Position) -> tuple[int, bool]:
    return place.cell >> 16, is_indoors(place)
