"""What trails and routes are made of. See docs/internals/protocol/movement.md, sections 4 to 8.

A character goes from each `Point` to the next in a straight line, which belongs to the cell of the first.
Every other step happens where the character then stands.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from farm.model.commands.travel import RecallPlace, RouteKind
from farm.model.frozen import Frozen
from farm.wire.position import Position

VisitKind = Literal["door", "portal", "lifestone", "npc"]


class Point(Frozen):
    """A place to run to. Its facing means nothing."""

    position: Position
    blind: bool = False
    """Whether the leg to it crosses an indoor cell whose id nobody has heard, and so has no reports."""


class Visit(Frozen):
    """Use the object of this name that stands at `position`. A door is used only if it is closed."""

    kind: VisitKind
    name: str
    position: Position
    arrival: Position | None = None
    """Where the character is then teleported to, if that is known."""


class RecallTo(Frozen):
    """Recall. `arrival` is where that took whoever led the way, if that is known."""

    place: RecallPlace | int
    """Or the id of the spell that recalls there."""
    arrival: Position | None = None


class Leap(Frozen):
    """Jump. `speed` and `upward` are the metres a second at the take-off, along the ground and up."""

    landing: Position
    speed: float
    upward: float


class Pause(Frozen):
    """Stand still."""

    seconds: float


class Stop(Frozen):
    """The way on is not known. A character goes on only if it can join the steps that follow."""

    reason: str


Step = Point | Visit | RecallTo | Leap | Pause | Stop


class Route(Frozen):
    """A saved way. One that is not `verified` has no cells and no true heights, and is for outdoors only."""

    name: str
    kind: RouteKind
    steps: tuple[Step, ...]
    verified: bool = True


class Way:
    """Steps that keep their numbers, from `start` up to but not including `end`. A way can grow."""

    def __init__(self, steps: Sequence[Step] = ()) -> None:
        self._steps = list(steps)
        self.start = 0
        self.shortcuts: dict[int, list[tuple[Position, int]]] = {}
        """By a point's number: spots on the leg to it, each with a later point that is next to the spot."""
        self.rewrites = 0
        """Rises whenever steps that were there already have changed."""

    @property
    def end(self) -> int:
        return self.start + len(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, number: int) -> Step:
        if number < self.start:
            raise IndexError(number)
        return self._steps[number - self.start]

    def since(self, number: int) -> tuple[Step, ...]:
        """The steps from that number on, or all that are left if it is below `start`."""
        return tuple(self._steps[max(0, number - self.start) :])


@dataclass(eq=False)
class Bookmark:
    """One character's place on a way. The coordinator keeps that of a route, so that it outlasts a relog."""

    next: int | None = None
    """The number of the first step that is not done, or None before the way has been joined."""
    at: Position | None = None
    """The last place on the way at which the character was. From there it goes straight on."""
    finished: bool = False

    def rewind(self) -> None:
        self.next, self.at, self.finished = None, None, False
