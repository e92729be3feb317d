"""Follows how fast the own character may run, and how high it may jump.

See docs/internals/protocol/movement.md, sections 2 and 6.
"""

import math
from typing import NamedTuple, Self

from farm.model.skills import AttributeId, SkillId
from farm.runtime.owner import Owner, State, handles
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.skills import SkillsState
from farm.wire.movement import PEACE_STANCE, UpdateMotion

RUN_FORWARD, DEAD = 0x07, 0x11
"""Forward commands of a motion."""
RUN_SPEED = 4.0
"""Metres a second at a run rate of 1."""
MAX_RUN_RATE = 3.2
"""ACE grants 4.5 from a Run skill of 800, which the retail client does not take."""
GRAVITY = 9.8
LOWEST_JUMP = 0.35


class Jumper(NamedTuple):
    """What a jump depends on: the Jump skill, and the burden as a share of the capacity."""

    skill: int
    burden: float

    @classmethod
    def of(cls, skills: SkillsState, inventory: InventoryState) -> Self:
        capacity = inventory.capacity(skills.attribute(AttributeId.STRENGTH))
        return cls(skills.value(SkillId.JUMP), max(0, inventory.burden) / max(1, capacity))

    @property
    def highest(self) -> float:
        """The metres that a jump at full power rises."""
        load = min(1.0, max(0.0, 2 - self.burden))
        return max(LOWEST_JUMP, load * (22.2 * self.skill / (self.skill + 1300) + 0.05))

    def cost(self, power: float) -> int:
        """The stamina that a jump takes."""
        return math.ceil((self.burden + 0.5) * power * 8 + 2)


class MobilityState(State):
    """The run rate and the stance that the server last gave."""

    run_rate: float = 1.0
    stance: int = PEACE_STANCE

    @property
    def speed(self) -> float:
        """The metres a second at which the character runs."""
        return RUN_SPEED * self.run_rate


class Mobility(Owner[MobilityState]):
    """Takes the run rate from the server, which has counted spells, vitae and burden in."""

    wakes_planner = False

    @handles(UpdateMotion, own=True)
    def _motion(self, motion: UpdateMotion) -> None:
        # The stance 0 of a relayed command is no change of combat mode.
        self.update(stance=motion.stance or self.state.stance)
        if motion.state and motion.state.forward == RUN_FORWARD:
            rate = motion.state.forward_speed or 1.0
            self.update(run_rate=min(rate, MAX_RUN_RATE) if rate >= 1 else 1.0)
