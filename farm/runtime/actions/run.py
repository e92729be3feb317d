"""Runs and jumps, and reports that as a retail client does.

See docs/internals/protocol/movement.md, sections 2 and 6. The server believes any position, so the pace is
kept here. Where it is safe to run is for the `Guide` to know.
"""

import math
from dataclasses import replace
from typing import Protocol

from farm.model.commands.verb import Command
from farm.runtime.actions.action import Action
from farm.runtime.context import Context
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError, Signal
from farm.runtime.world import geography
from farm.runtime.world.enchantments import EnchantmentsChanged
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.mobility import GRAVITY, Jumper, MobilityState
from farm.runtime.world.position import Displaced, PositionState, Stepped
from farm.runtime.world.skills import SkillsState
from farm.runtime.world.vitals import VitalsState
from farm.wire.movement import PEACE_STANCE, AutonomousPosition, Jump, MoveToState
from farm.wire.player import IntProperty
from farm.wire.position import Position
from farm.wire.properties import PrivateInt

REPORT_INTERVAL = 1.0
LOOK_INTERVAL = 0.25
"""The guide is asked this often, so that a run grows with its trail and stops for a door that closes."""
LONGEST_PAUSE = 0.5
"""The seconds of a pause in the process that count as running."""
CARRIED_OVER = 0.1
"""A timer that is late at a point gives the next leg at most these seconds. More would look like hurrying."""
LEAST_GAP = 0.05
"""The seconds between two reports. Of those that come in one of its ticks the server takes only the last."""
ALMOST_THERE = 0.1
"""A report waits up to these seconds for that of a point. A leader's points often lie just beyond."""
STOP_AFTERMATH = 0.1
"""The server moves the character in its next physics tick, some time after it has read the report."""
SAFE_FALL = 12.0
"""The metres that a character falls without damage."""

_HOLDS_RUN = 2
_WALK_FORWARD = 0x45000005
_STANCE_BITS = 0x80000000
_INTO_THE_CELL = 0.05
# A take-off is only reckoned, so a jump may seem this many metres longer than it was.
_JUMP_SLACK = 2.5
_ROUNDING = 0.01


class Guide(Protocol):
    """Knows the way."""

    def next_point(self, here: Position) -> Position | None:
        """Where to run straight to, or None to stop. It is told every place that the character comes to."""

    def knows_cell(self, here: Position) -> bool:
        """Whether the cell of the place that it was last told is right, so that it can be reported."""


class Run(Command):
    """Run for as long as the guide names points."""

    guide: Guide


class JumpTo(Command):
    """Repeat a jump that took off from here, with these metres a second along the ground and up."""

    landing: Position
    speed: float
    upward: float


class Landed(Signal):
    """The character has finished a jump. The `Stepped` for the landing follows."""

    jump: JumpTo


def send_keys(context: Context, here: Position, *, running: bool) -> None:
    """Say that the character runs or stands. Without its stance, others would see it leave a combat mode."""
    stance = context.state(MobilityState).stance
    context.send(
        MoveToState(
            hold_key=_HOLDS_RUN,
            stance=None if stance == PEACE_STANCE else _STANCE_BITS | stance,
            forward=_WALK_FORWARD if running else None,
            position=here,
            stamps=context.state(PositionState).stamps,
        )
    )


class _Moving(Action):
    """Sends what both running and jumping send."""

    kind = "move"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if (here := context.state(PositionState).position) is None:
            raise RuntimeError("the character has no position")
        self._here: Position = here
        self._reported_at = context.now
        self._keys_down = False

    @property
    def _speed(self) -> float:
        return self.context.state(MobilityState).speed

    def _face(self, goal: Position) -> None:
        self._here = geography.turned_towards(self._here, goal)

    def _report(self) -> None:
        context = self.context
        context.send(AutonomousPosition(position=self._here, stamps=context.state(PositionState).stamps))
        context.publish(Stepped(self._here))
        self._reported_at = context.now

    def _change_keys(self, *, running: bool) -> None:
        """In the other order nobody else would get the position."""
        self._keys_down = running
        send_keys(self.context, self._here, running=running)
        self._report()

    def _stand(self) -> None:
        if self._keys_down:
            self._change_keys(running=False)
            self.aftermath = STOP_AFTERMATH

    @handles(Displaced)
    def _displaced(self, _: Displaced) -> None:
        self._here = self.context.state(PositionState).position or self._here
        self._stand()
        self.fail("the server put the character somewhere else")


class Running(_Moving):
    """Advances by the clock. It reports at each point, in each new outdoor cell, and once a second."""

    is_hurried = False

    def __init__(self, context: Context, command: Run) -> None:
        super().__init__(context)
        self._guide = command.guide
        self._keys_outdated = True
        self._moment = context.now
        """When the character was at `_here`."""

    @property
    def doing(self) -> str:
        return "running"

    @property
    def interruptible(self) -> bool:
        return True

    def start(self) -> None:
        self._go_on(report=False)

    def interrupt(self, reason: str) -> None:
        self._advance()
        self._guide.next_point(self._here)
        self._stand()
        self.fail(reason)

    def teleported(self) -> None:
        """That is how a run into a portal ends."""
        self.done("was teleported")

    @handles(EnchantmentsChanged, PrivateInt)
    def _load_changed(self, change: EnchantmentsChanged | PrivateInt) -> None:
        """The server gives the new run rate only in answer to a MoveToState."""
        if isinstance(change, EnchantmentsChanged) or change.key == IntProperty.BURDEN:
            self._keys_outdated = True

    def _tick(self) -> None:
        cell = self._here.cell
        reached = self._advance()
        due = self.context.now >= self._reported_at + REPORT_INTERVAL
        self._go_on(report=reached or due or self._here.cell != cell)

    def _advance(self) -> bool:
        """Cover the ground since the last time, and return whether that has brought it to a point."""
        now, speed = self.context.now, self._speed
        moment, self._moment = max(self._moment, now - LONGEST_PAUSE), now
        if (goal := self._guide.next_point(self._here)) is None:
            return False
        seconds = geography.distance(self._here, goal) / speed
        if moment + seconds > now + 1e-6:
            self._here = geography.along(self._here, goal, (now - moment) * speed)
            return False
        self._here = replace(goal, facing=self._here.facing)
        self._moment = max(moment + seconds, now - CARRIED_OVER)
        return True

    def _go_on(self, *, report: bool) -> None:
        if (goal := self._guide.next_point(self._here)) is None:
            self._stand()
            self.done("arrived")
            return
        self._face(goal)
        if self._keys_down and not self._guide.knows_cell(self._here):
            self._reported_at = self.context.now
        elif self._keys_outdated:
            self._keys_outdated = False
            self._change_keys(running=True)
        elif report:
            self._report()
        now, speed = self.context.now, self._speed
        at_the_goal = self._moment + geography.distance(self._here, goal) / speed
        in_a_new_cell = self._moment + _to_the_next_cell(self._here, goal) / speed
        due = min(in_a_new_cell, self._reported_at + REPORT_INTERVAL, now + LOOK_INTERVAL)
        due = at_the_goal if at_the_goal < due + ALMOST_THERE else due
        self.call_at(max(due, self._reported_at + LEAST_GAP, now + 1e-3), self._tick)


def _to_the_next_cell(here: Position, goal: Position) -> float:
    """The metres towards the goal after which the outdoor cell is another."""
    if geography.is_indoors(here):
        return math.inf
    side, start, end = geography.CELL_METRES, geography.global_metres(here), geography.global_metres(goal)
    shares = [
        (side - at % side if to > at else at % side) / abs(to - at)
        for at, to in zip(start[:2], end[:2], strict=True)
        if to != at
    ]
    return min(shares, default=math.inf) * math.dist(start, end) + _INTO_THE_CELL


class Flight:
    """A jump as this character would make it from where it stands."""

    def __init__(self, context: Context, here: Position, jump: JumpTo) -> None:
        self._mobility = context.state(MobilityState)
        self._jumper = Jumper.of(context.state(SkillsState), context.state(InventoryState))
        self._stamina = context.state(VitalsState).stamina.current
        self._jump = jump
        self._apex = jump.upward**2 / (2 * GRAVITY)
        self._fall = self._apex + here.origin[2] - jump.landing.origin[2]
        self._length = geography.level_distance(here, jump.landing)
        self._airborne = jump.upward / GRAVITY + math.sqrt(2 * max(0, self._fall) / GRAVITY)
        self.power = self._apex / self._jumper.highest
        self.seconds = max(self._airborne, self._length / self._mobility.speed, LEAST_GAP)
        self.speed = self._length / self.seconds

    @property
    def obstacle(self) -> str | None:
        """Why the character cannot make it, in words that can follow "the jump"."""
        speed = self._mobility.speed
        if self._fall > SAFE_FALL:
            return f"falls {self._fall:.0f} m, and more than {SAFE_FALL:.0f} m does harm"
        if self.power > 1 + _ROUNDING or self._fall < -1:
            return "is higher than the character can jump"
        if self._jump.speed > speed + _ROUNDING or self._length > speed * self._airborne + _JUMP_SLACK:
            return "needs a faster run than the character's"
        if self._stamina < self._jumper.cost(min(1, self.power)):
            return "takes more stamina than the character has"
        return None


class Jumping(_Moving):
    """Stands for as long as the power takes to build, takes off, and reports nothing until the landing."""

    def __init__(self, context: Context, command: JumpTo) -> None:
        super().__init__(context)
        self._jump = command
        self._flight = Flight(context, self._here, command)

    @property
    def doing(self) -> str:
        return "jumping"

    @property
    def interruptible(self) -> bool:
        return not self._keys_down

    def check(self) -> None:
        if obstacle := self._flight.obstacle:
            raise RefusedError(f"the jump {obstacle}")

    def start(self) -> None:
        self.call_at(self.context.now + self._flight.power, self._take_off)

    def _take_off(self) -> None:
        context, flight = self.context, self._flight
        self._face(self._jump.landing)
        self._change_keys(running=True)
        velocity, stamps = (0.0, flight.speed, self._jump.upward), context.state(PositionState).stamps
        context.send(Jump(power=min(1, flight.power), velocity=velocity, position=self._here, stamps=stamps))
        self.call_at(context.now + flight.seconds, self._land)

    def _land(self) -> None:
        self._here = replace(self._jump.landing, facing=self._here.facing)
        self.context.publish(Landed(self._jump))
        self._stand()
        self.done("landed")
