"""Maximum health, stamina and mana, which no message carries.

See docs/internals/protocol/world.md, section 5.
"""

import math
from collections.abc import Iterable
from ctypes import c_float
from dataclasses import dataclass, field, replace
from enum import IntEnum

from farm.wire.magic import Enchantment, LayeredSpell
from farm.wire.player import Attribute, IntProperty

VITAE_SPELL = 666
_NEVER_ENDS = -1.0
_FIRST_COOLDOWN = 0x8000
_ATTRIBUTE_FLOOR = 10
_VITAL_FLOOR = 5
_HEALTH_PER_ENLIGHTENMENT = 2

# Bits of an enchantment's modifier type.
ATTRIBUTE = 0x1
VITAL = 0x2
ONE_STAT = 0x1000
ALL_STATS = 0x2000
MULTIPLIES = 0x4000
ADDS = 0x8000
BENEFICIAL = 0x2000000


class AttributeKey(IntEnum):
    """The attributes on which the vitals depend."""

    ENDURANCE = 2
    SELF = 6


class VitalKey(IntEnum):
    """The key of a vital's maximum. That of its current value is one more."""

    HEALTH = 1
    STAMINA = 3
    MANA = 5


# The attribute behind each vital, and its divisor.
_FORMULAS = {
    VitalKey.HEALTH: (AttributeKey.ENDURANCE, 2),
    VitalKey.STAMINA: (AttributeKey.ENDURANCE, 1),
    VitalKey.MANA: (AttributeKey.SELF, 1),
}


@dataclass
class Constitution:
    """Everything that the maximums are computed from. Each mapping is by the server's key."""

    attributes: dict[int, Attribute] = field(default_factory=dict)
    vitals: dict[int, Attribute] = field(default_factory=dict)
    ints: dict[int, int] = field(default_factory=dict)
    _enchantments: dict[tuple[int, int], Enchantment] = field(default_factory=dict)

    def enchant(self, enchantments: Iterable[Enchantment], now: float) -> None:
        """Add or replace. A start is relative to its message, so it is put on the session's clock."""
        for each in enchantments:
            self._enchantments[_identity(each)] = replace(each, start=now + each.start)

    def remove(self, spells: Iterable[LayeredSpell]) -> None:
        for each in spells:
            self._enchantments.pop(_identity(each), None)

    def purge(self, *, harmful_only: bool) -> None:
        self._enchantments = {
            identity: each
            for identity, each in self._enchantments.items()
            if each.duration == _NEVER_ENDS
            or each.spell >= _FIRST_COOLDOWN
            or (harmful_only and each.modifier_type & BENEFICIAL)
        }

    def maximum(self, vital: VitalKey) -> int:
        attribute_key, divisor = _FORMULAS[vital]
        attribute = _points(self.attributes.get(attribute_key))
        attribute = self._enchanted(attribute, ATTRIBUTE, attribute_key, _ATTRIBUTE_FLOOR)
        base = _points(self.vitals.get(vital)) + _round(attribute / divisor)
        if vital is VitalKey.HEALTH:
            base += _HEALTH_PER_ENLIGHTENMENT * self.ints.get(IntProperty.ENLIGHTENMENT, 0)
            base += self.ints.get(IntProperty.HEALTH_FROM_GEAR, 0)
        vitae = self._enchantments.get((VITAE_SPELL, 0))
        return self._enchanted(base, VITAL, vital, _VITAL_FLOOR, vitae.modifier_value if vitae else 1.0)

    def _enchanted(self, base: int, kind: int, key: int, floor: int, vitae: float = 1.0) -> int:
        multiplier, addition = 1.0, 0.0
        for value in self._modifiers(kind | MULTIPLIES, key):
            multiplier = _f32(multiplier * value)
        for value in self._modifiers(kind | ADDS, key):
            addition = _f32(addition + value)
        total = _f32(_f32(_f32(base * multiplier) * vitae) + addition)
        return max(_round(total), floor if base >= floor else 1)

    def _modifiers(self, bits: int, key: int) -> Iterable[float]:
        """Of each category only the most powerful counts, and then the latest."""
        applying = (each for each in self._enchantments.values() if _applies(each, bits, key))
        weakest_first = sorted(applying, key=lambda each: (each.power, each.start))
        return {each.category: each.modifier_value for each in weakest_first}.values()


def _identity(spell: Enchantment | LayeredSpell) -> tuple[int, int]:
    """There is only one vitae, whatever layer a message gives it."""
    return spell.spell, 0 if spell.spell == VITAE_SPELL else spell.layer


def _applies(enchantment: Enchantment, bits: int, key: int) -> bool:
    wanted = bits | (ONE_STAT if enchantment.modifier_key else ALL_STATS)
    return (
        enchantment.spell != VITAE_SPELL
        and enchantment.modifier_key in (key, 0)
        and enchantment.modifier_type & wanted == wanted
    )


def _points(attribute: Attribute | None) -> int:
    return attribute.start + attribute.ranks if attribute else 0


def _f32(value: float) -> float:
    return c_float(value).value


def _round(value: float) -> int:
    """Halves go up, unlike with `round`. What is negative or no number ends at a floor anyway."""
    return math.floor(value + 0.5) if math.isfinite(value) else 0
