"""Attacks with a weapon. Their results name creatures and give no guid.

See docs/internals/protocol/combat.md, section 1.
"""

from farm.wire.codecs import F32, F64, U32, U64, Bool, Guid
from farm.wire.message import GameAction, GameEvent
from farm.wire.text import Text

ATTACK_OVER = 0x36
"""The error of the `AttackDone` that ends an attack, however it went."""


class MeleeAttack(GameAction, code=0x0008):
    """Height 1 is high and 3 is low. Power runs from 0 to 1."""

    target: Guid
    height: U32 = 2
    power: F32


class MissileAttack(GameAction, code=0x000A):
    """Height 1 is high and 3 is low. Accuracy runs from 0 to 1."""

    target: Guid
    height: U32 = 2
    accuracy: F32


class CancelAttack(GameAction, code=0x01B7):
    """A swing that has begun still lands. With no attack under way there is no reply."""


class AttackDone(GameEvent, code=0x01A7):
    """Error 0 means that another swing follows, and `ATTACK_OVER` that the attack has ended or is refused."""

    error: U32 = 0


class CommenceAttack(GameEvent, code=0x01B8):
    """Comes before each swing but the first."""


class HitDealt(GameEvent, code=0x01B1):
    """The own blow or missile has wounded a creature. For one that kills, `YouKilled` comes."""

    name: Text
    damage_type: U32
    fraction: F64
    """Of the defender's maximum health."""
    damage: U32
    critical: Bool = False
    conditions: U64 = 0


class HitTaken(GameEvent, code=0x01B2):
    """A creature has wounded the own character."""

    name: Text
    damage_type: U32
    fraction: F64
    damage: U32
    body_part: U32
    critical: Bool = False
    conditions: U64 = 0


class TargetEvaded(GameEvent, code=0x01B3):
    """A creature has evaded the own attack."""

    name: Text


class AttackEvaded(GameEvent, code=0x01B4):
    """The own character has evaded a creature's attack."""

    name: Text
