"""The base of the actions on a nearby object, to which the server may first send the character.

See docs/internals/protocol/world.md, section 7. A retail client runs straight at the object, and walls stop
it. Nothing here knows the walls, so it goes only where there is unlikely to be one, and otherwise says so.
"""

import math
from collections.abc import Iterable

from farm.runtime.actions.move import MAX_APPROACH, STEP_AFTERMATH, Move, step_towards
from farm.runtime.actions.run import send_keys
from farm.runtime.context import Context
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.geography import (
    are_connected,
    distance,
    global_metres,
    heading,
    is_indoors,
    level_distance,
    moved,
)
from farm.runtime.world.objects import NearbyObject, NearbyState
from farm.runtime.world.position import NO_POSITION, PositionState
from farm.wire.movement import MotionKind, UpdateMotion
from farm.wire.position import Position

ANSWER_TIMEOUT = 25.0
"""The server waits 15 s for an approach, and an animation may follow."""
BEYOND_THE_CELL = 1.5
"""The metres to walk, at most, towards something in another indoor cell. A cell has no wall inside it."""
HIGHEST_STEP = 1.5
CLEARANCE = 1.5
"""The metres to keep between the way and a closed door or a portal."""
# The server turns the character towards the object. On its very spot that gives a facing of NaN.
SAME_SPOT = 0.05
STEP_BACK = 0.3


def obstacle(
    here: Position,
    goal: NearbyObject,
    radius: float,
    others: Iterable[NearbyObject],
    furthest: float = MAX_APPROACH,
) -> str | None:
    """Why not to walk straight to within `radius` of the goal, or None if that is all right."""
    there = goal.position
    metres = distance(here, there)
    walk, where = metres - max(radius, 0), f"{goal.name} is {metres:.1f} m away"
    if metres > furthest or not are_connected(here, there):
        return f"{where}; bring the character within {furthest:.0f} m of it"
    if walk <= 0:
        return None
    if here.cell != there.cell and (is_indoors(here) or is_indoors(there)) and walk > BEYOND_THE_CELL:
        return f"{where}, and a wall may be in between; lead the character to it"
    start, end = global_metres(here), global_metres(there)
    if abs(end[2] - start[2]) > max(HIGHEST_STEP, level_distance(here, there)):
        return f"{where}, too steeply above or below; lead the character to it"
    for other in others:
        if other.guid != goal.guid and (other.is_closed_door or other.fires_on_touch):
            spot = global_metres(other.position)
            along = sum((b - a) * (c - a) for a, b, c in zip(start, end, spot, strict=True)) / metres
            if (
                0 < along < metres
                and distance(step_towards(here, there, min(along, walk)), other.position) < CLEARANCE
            ):
                return f"{where}, and {other.name} is in the way"
    return None


class Approach(Move):
    """Sends a request about a nearby object, and walks up to it if the server says so."""

    def __init__(self, context: Context, guid: int) -> None:
        super().__init__(context)
        self.guid, self.name = guid, f"0x{guid:08X}"
        self.sent = False
        self._within_range = False
        """Whether the server has begun to act, which nothing can then stop."""

    def send_request(self) -> None:
        raise NotImplementedError

    @property
    def interruptible(self) -> bool:
        return not self._within_range

    @property
    def target(self) -> NearbyObject:
        """The object. Raises `RefusedError` if it is not in view."""
        if (target := self.context.state(NearbyState).objects.get(self.guid)) is None:
            raise RefusedError(f"{self.name} is not in view")
        return target

    @property
    def _here(self) -> Position:
        if (here := self.context.state(PositionState).position) is None:
            raise RefusedError(NO_POSITION)
        return here

    def check(self) -> None:
        target = self.target
        self.name = target.name
        self._check_way(target, target.use_radius)

    def _check_way(self, target: NearbyObject, radius: float) -> None:
        if reason := obstacle(self._here, target, radius, self.context.state(NearbyState).objects.values()):
            raise RefusedError(reason)

    def start(self) -> None:
        here, there = self._here, self.target.position
        self.expect_answer(ANSWER_TIMEOUT)
        if level_distance(here, there) < SAME_SPOT:
            self.step_to(_step_back(here))
            self.after(STEP_AFTERMATH, self._send)
        else:
            self._send()

    def _send(self) -> None:
        self.sent, self.aftermath = True, 0
        self.send_request()

    def ordered_to(self, goal: Position, radius: float) -> None:
        if not self.sent:
            return
        self.cancel_after()
        self._within_range = False
        try:
            self._check_way(self.target._replace(position=goal), radius)
        except RefusedError as refusal:
            self.call_off()
            self.fail(str(refusal))
        else:
            self.walk(goal, radius)

    def walk_ended(self, *, arrived: bool) -> None:
        if not arrived:
            self.fail(f"the walk to {self.name} was interrupted")

    @handles(UpdateMotion, own=True)
    def _turned(self, motion: UpdateMotion) -> None:
        if motion.kind == MotionKind.TURN_TO_OBJECT and motion.target == self.guid:
            self._within_range = True

    def interrupt(self, reason: str) -> None:
        self.call_off()
        self.fail(reason)

    def disturbed(self, cause: str) -> None:
        self.fail(cause)

    def stop_walking(self) -> None:
        """The server has acted. It measures between the edges of the bodies, so it may do that early."""
        self._walk, self._within_range = None, True
        self.cancel_after()

    def call_off(self) -> None:
        """Any MoveToState ends the wait of the server, which would else act if the character came by."""
        if self.sent:
            send_keys(self.context, self._here, running=False)
            self.aftermath = STEP_AFTERMATH


def _step_back(here: Position) -> Position:
    """A little way back along the ground by which the character came."""
    angle = heading(here)
    return step_towards(here, moved(here, (-math.sin(angle), -math.cos(angle), 0)), STEP_BACK)
