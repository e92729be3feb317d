"""Follows how fast the own character may run, and how high it may jump.

See docs/internals/protocol/movement.md, sections 2 and 6.
"""

import math
from collections.abc import Mapping
from dataclasses import field
from typing import NamedTuple

from farm.runtime.owner import Owner, State, handles
from farm.runtime.world.enchantments import ATTRIBUTE, EnchantmentsState, round_half_up
from farm.runtime.world.inventory import InventoryState
from farm.wire.movement import PEACE_STANCE, UpdateMotion
from farm.wire.player import PlayerDescription, Skill
from farm.wire.properties import PrivateAttribute, PrivateSkill

RUN_FORWARD = 0x07
RUN_SPEED = 4.0
"""Metres a second at a run rate of 1."""
MAX_RUN_RATE = 3.2
"""ACE grants 4.5 from a Run skill of 800, which the retail client does not take."""
GRAVITY = 9.8
LOWEST_JUMP = 0.35

_STRENGTH, _COORDINATION = 1, 4
_JUMP_SKILL = 22
_SKILL = 0x10


class Jumper(NamedTuple):
    """What a jump depends on: the Jump skill, and the burden as a share of the capacity."""

    skill: int
    burden: float

    @property
    def highest(self) -> float:
        """The metres that a jump at full power rises."""
        load = min(1.0, max(0.0, 2 - self.burden))
        return max(LOWEST_JUMP, load * (22.2 * self.skill / (self.skill + 1300) + 0.05))

    def cost(self, power: float) -> int:
        """The stamina that a jump takes."""
        return math.ceil((self.burden + 0.5) * power * 8 + 2)


class MobilityState(State):
    """The run rate and the stance that the server last gave, and what a jump depends on."""

    run_rate: float = 1.0
    stance: int = PEACE_STANCE
    attributes: Mapping[int, int] = field(default_factory=dict)
    """Without enchantments."""
    jump_training: int = 0

    @property
    def speed(self) -> float:
        """The metres a second at which the character runs."""
        return RUN_SPEED * self.run_rate

    def jumping(self, enchantments: EnchantmentsState, inventory: InventoryState) -> Jumper:
        strength, coordination = (
            enchantments.enchanted(self.attributes.get(key, 0), ATTRIBUTE, key, floor=10)
            for key in (_STRENGTH, _COORDINATION)
        )
        base = round_half_up((strength + coordination) / 2) + self.jump_training
        skill = enchantments.enchanted(base, _SKILL, _JUMP_SKILL, floor=0)
        return Jumper(skill, max(0, inventory.burden) / max(1, inventory.capacity(strength)))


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

    @handles(PlayerDescription)
    def _described(self, description: PlayerDescription) -> None:
        given = description.attributes
        both = {_STRENGTH: given.strength, _COORDINATION: given.coordination} if given else {}
        self.update(
            attributes={key: each.start + each.ranks for key, each in both.items() if each},
            jump_training=_training((description.skills or {}).get(_JUMP_SKILL)),
        )

    @handles(PrivateAttribute)
    def _attribute_changed(self, update: PrivateAttribute) -> None:
        if update.key in {_STRENGTH, _COORDINATION}:
            value = update.value.start + update.value.ranks
            self.update(attributes={**self.state.attributes, update.key: value})

    @handles(PrivateSkill)
    def _skill_changed(self, update: PrivateSkill) -> None:
        if update.key == _JUMP_SKILL:
            self.update(jump_training=_training(update.value))


def _training(skill: Skill | None) -> int:
    return skill.ranks + skill.bonus if skill else 0
