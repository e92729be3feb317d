"""Attacks with a weapon."""

from farm.wire.codecs import F32, U32, Guid
from farm.wire.message import GameAction, GameEvent


class MeleeAttack(GameAction, code=0x0008):
    """Height 1 is high and 3 is low. Power runs from 0 to 1."""

    target: Guid
    height: U32 = 2
    power: F32


class AttackDone(GameEvent, code=0x01A7):
    """An attack has ended, or has been refused."""

    error: U32 = 0
