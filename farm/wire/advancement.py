"""Spending XP and skill credits. No UseDone follows. See docs/internals/protocol/magic.md, section 8."""

from farm.wire.codecs import I32, U32
from farm.wire.message import GameAction


class RaiseVital(GameAction, code=0x0044):
    """Keys 1, 3 and 5: health, stamina, mana. Answered by `PrivateVital`."""

    vital: U32
    xp: U32


class RaiseAttribute(GameAction, code=0x0045):
    """Keys 1 to 6. Answered by `PrivateAttribute`."""

    attribute: U32
    xp: U32


class RaiseSkill(GameAction, code=0x0046):
    """Answered by `PrivateSkill`."""

    skill: U32
    xp: U32


class TrainSkill(GameAction, code=0x0047):
    """`credits` must be the skill's exact cost. Answered by `PrivateSkill`."""

    skill: U32
    credits: I32
