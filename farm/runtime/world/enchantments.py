"""Follows the enchantments on the own character. See docs/internals/protocol/world.md, section 5."""

import math
from collections.abc import Iterable, Mapping
from ctypes import c_float
from dataclasses import field, replace

from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Signal
from farm.wire import magic
from farm.wire.magic import Enchantment, LayeredSpell
from farm.wire.player import PlayerDescription

VITAE_SPELL = 666
_NEVER_ENDS = -1.0
_FIRST_COOLDOWN = 0x8000

# Bits of an enchantment's modifier type.
ATTRIBUTE = 0x1
VITAL = 0x2
SKILL = 0x10
ONE_STAT = 0x1000
ALL_STATS = 0x2000
MULTIPLIES = 0x4000
ADDS = 0x8000
BENEFICIAL = 0x2000000


class EnchantmentsState(State):
    """The enchantments by spell and layer. Each one's `start` is on the session's clock."""

    active: Mapping[tuple[int, int], Enchantment] = field(default_factory=dict)

    def enchanted(self, base: int, kind: int, key: int, floor: int, extra: int = 0) -> int:
        """Compute a stat's value as the server does, in 32 bits. Vitae lowers no attribute, nor `extra`."""
        multiplier, addition = 1.0, 0.0
        for value in self._modifiers(kind | MULTIPLIES, key):
            multiplier = _f32(multiplier * value)
        for value in self._modifiers(kind | ADDS, key):
            addition = _f32(addition + value)
        vitae = self.active.get((VITAE_SPELL, 0)) if kind != ATTRIBUTE else None
        scaled = _f32(_f32(base * multiplier) * (vitae.modifier_value if vitae else 1.0))
        return max(round_half_up(_f32(_f32(scaled + extra) + addition)), floor if base >= floor else 1)

    def _modifiers(self, bits: int, key: int) -> Iterable[float]:
        """The modifiers that count: of each category the most powerful, and then the latest."""
        applying = (each for each in self.active.values() if _applies(each, bits, key))
        weakest_first = sorted(applying, key=lambda each: (each.power, each.start))
        return {each.category: each.modifier_value for each in weakest_first}.values()


class EnchantmentsChanged(Signal):
    """An enchantment has come or gone since the server described the character."""


class Enchantments(Owner[EnchantmentsState]):
    """Keeps the enchantments that the server has announced and not yet withdrawn."""

    wakes_planner = False

    @handles(PlayerDescription)
    def _described(self, description: PlayerDescription) -> None:
        given = description.enchantments or magic.Enchantments()
        vitae = (given.vitae,) if given.vitae else ()
        self.update(active=self._timed((*(given.multiplicative or ()), *(given.additive or ()), *vitae)))

    @handles(magic.UpdateEnchantment, magic.UpdateEnchantments)
    def _added(self, event: magic.UpdateEnchantment | magic.UpdateEnchantments) -> None:
        added = event.enchantments if isinstance(event, magic.UpdateEnchantments) else (event.enchantment,)
        self._keep({**self.state.active, **self._timed(added)}.values())

    @handles(magic.ExpireEnchantment, magic.DispelEnchantment)
    def _one_removed(self, event: magic.ExpireEnchantment | magic.DispelEnchantment) -> None:
        self._remove([event.spell])

    @handles(magic.ExpireEnchantments, magic.DispelEnchantments)
    def _several_removed(self, event: magic.ExpireEnchantments | magic.DispelEnchantments) -> None:
        self._remove(event.spells)

    @handles(magic.PurgeEnchantments, magic.PurgeHarmfulEnchantments)
    def _purged(self, event: magic.PurgeEnchantments | magic.PurgeHarmfulEnchantments) -> None:
        spared = BENEFICIAL if isinstance(event, magic.PurgeHarmfulEnchantments) else 0
        self._keep(
            each
            for each in self.state.active.values()
            if each.duration == _NEVER_ENDS or each.spell >= _FIRST_COOLDOWN or each.modifier_type & spared
        )

    def _timed(self, enchantments: Iterable[Enchantment]) -> dict[tuple[int, int], Enchantment]:
        """Put each start, which is relative to its message, on the session's clock."""
        return {_identity(each): replace(each, start=self.context.now + each.start) for each in enchantments}

    def _remove(self, spells: Iterable[LayeredSpell]) -> None:
        gone = set(map(_identity, spells))
        self._keep(each for identity, each in self.state.active.items() if identity not in gone)

    def _keep(self, enchantments: Iterable[Enchantment]) -> None:
        self.update(active={_identity(each): each for each in enchantments})
        self.context.publish(EnchantmentsChanged())


def end_of(enchantment: Enchantment) -> float:
    """When one of `active` runs out, on the session's clock, or inf. The server may be 5 s off."""
    return math.inf if enchantment.duration == _NEVER_ENDS else enchantment.start + enchantment.duration


def _identity(spell: Enchantment | LayeredSpell) -> tuple[int, int]:
    """An enchantment's spell and layer. There is only one vitae, whatever layer a message gives it."""
    return spell.spell, 0 if spell.spell == VITAE_SPELL else spell.layer


def _applies(enchantment: Enchantment, bits: int, key: int) -> bool:
    wanted = bits | (ONE_STAT if enchantment.modifier_key else ALL_STATS)
    return (
        enchantment.spell != VITAE_SPELL
        and enchantment.modifier_key in (key, 0)
        and enchantment.modifier_type & wanted == wanted
    )


def _f32(value: float) -> float:
    return c_float(value).value


def round_half_up(value: float) -> int:
    """Round as the server does, unlike `round`. What is negative or no number ends at a floor anyway."""
    return math.floor(value + 0.5) if math.isfinite(value) else 0
