"""Casting, the spellbook and the own enchantments. See docs/internals/protocol/magic.md."""

from enum import IntEnum
from typing import Annotated

from farm.wire.codecs import F32, F64, U16, U32, Guid
from farm.wire.layout import If, When
from farm.wire.message import GameAction, GameEvent
from farm.wire.record import Record


class Enchantment(Record):
    """One active spell, identified by `spell` and `layer`."""

    spell: U16
    layer: U16 = 0
    category: U16 = 0
    has_set: U16 = 1
    power: U32 = 0
    start: F64 = 0.0
    """Zero or negative: the seconds that it has already run."""
    duration: F64 = -1.0
    """Seconds; -1 never ends."""
    caster: Guid = 0
    degrade_modifier: F32 = 0.0
    degrade_limit: F32 = 0.0
    last_degraded: F64 = 0.0
    modifier_type: U32
    modifier_key: U32 = 0
    modifier_value: F32
    set_id: Annotated[U32, If("has_set", bool)] = 0


class Enchantments(Record):
    """All of them, as PlayerDescription lists them."""

    flags: U32 = 0
    multiplicative: Annotated[tuple[Enchantment, ...] | None, When("flags", 0x1)] = None
    additive: Annotated[tuple[Enchantment, ...] | None, When("flags", 0x2)] = None
    cooldowns: Annotated[tuple[Enchantment, ...] | None, When("flags", 0x8)] = None
    vitae: Annotated[Enchantment | None, When("flags", 0x4)] = None


class LayeredSpell(Record):
    """Names one enchantment."""

    spell: U16
    layer: U16 = 0


class UpdateEnchantment(GameEvent, code=0x02C2):
    """Adds or replaces one."""

    enchantment: Enchantment


class UpdateEnchantments(GameEvent, code=0x02C4):
    """Adds or replaces several."""

    enchantments: tuple[Enchantment, ...]


class ExpireEnchantment(GameEvent, code=0x02C3):
    """One has run out."""

    spell: LayeredSpell


class DispelEnchantment(GameEvent, code=0x02C7):
    """One was dispelled."""

    spell: LayeredSpell


class ExpireEnchantments(GameEvent, code=0x02C5):
    """Several have run out."""

    spells: tuple[LayeredSpell, ...]


class DispelEnchantments(GameEvent, code=0x02C8):
    """Several were dispelled."""

    spells: tuple[LayeredSpell, ...]


class PurgeEnchantments(GameEvent, code=0x02C6):
    """At death. Those that never end, vitae among them, and cooldowns stay."""


class PurgeHarmfulEnchantments(GameEvent, code=0x0312):
    """The same purge, of the harmful ones only."""


class LearnSpell(GameEvent, code=0x02C1):
    """A spell enters the spellbook."""

    spell: LayeredSpell


class ForgetSpell(GameEvent, code=0x01A8):
    """A spell leaves the spellbook."""

    spell: LayeredSpell


class RemoveSpell(GameAction, code=0x01A8):
    """Answered by `ForgetSpell`."""

    spell: U32


class CombatMode(IntEnum):
    """The values of `ChangeCombatMode` and of the property that answers it."""

    PEACE = 1
    MELEE = 2
    MISSILE = 4
    MAGIC = 8


class ChangeCombatMode(GameAction, code=0x0053):
    """Answered by the property `COMBAT_MODE`. Magic mode needs a wielded caster."""

    mode: U32


class CastTargetedSpell(GameAction, code=0x004A):
    """Answered by `UseDone`, whose error 0 does not say that the spell worked."""

    target: Guid
    spell: U32


class CastUntargetedSpell(GameAction, code=0x0048):
    """Like `CastTargetedSpell`, with no checks on a target."""

    spell: U32
