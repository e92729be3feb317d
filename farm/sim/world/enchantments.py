"""Layers of enchantments: how they stack and what they add up to.

See docs/internals/protocol/magic.md, section 5.
A stored record's `start` is a reading of its character's `clock`. The wire has it relative to the present.
"""

import math
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from farm.wire.magic import Enchantment, Enchantments
from farm.wire.player import PlayerDescription

Layers = tuple[Enchantment, ...]

HELPFUL = 0x2000000
_MULTIPLIES = 0x4000


class Modifies(IntEnum):
    """The bit of a modifier's type that says what its key means."""

    ATTRIBUTE = 0x01
    VITAL = 0x02
    INT = 0x04
    FLOAT = 0x08
    SKILL = 0x10


class Stacked(NamedTuple):
    """The layers after a cast, the one that it added or restarted, and how that compares with another."""

    layers: Layers
    record: Enchantment
    relation: str = ""
    rival: int = 0
    """The other's spell."""


def of(sheet: PlayerDescription) -> Layers:
    """A character's layers, without vitae."""
    held = sheet.enchantments
    return (*(held.multiplicative or ()), *(held.additive or ())) if held else ()


def with_layers(sheet: PlayerDescription, layers: Layers) -> PlayerDescription:
    """The sheet with these layers in place of its own."""
    held = replace(
        sheet.enchantments or Enchantments(),
        flags=0,
        multiplicative=tuple(each for each in layers if each.modifier_type & _MULTIPLIES) or None,
        additive=tuple(each for each in layers if not each.modifier_type & _MULTIPLIES) or None,
    )
    return replace(sheet, vector_flags=0, enchantments=None if held == Enchantments() else held)


def vitae(sheet: PlayerDescription) -> float:
    """The factor on all skills and vitals."""
    return sheet.enchantments.vitae.modifier_value if sheet.enchantments and sheet.enchantments.vitae else 1.0


def as_sent(record: Enchantment, clock: float) -> Enchantment:
    """The record as the wire has it."""
    return replace(record, start=record.start - clock)


def seconds_left(record: Enchantment, clock: float) -> float:
    """Infinite for one that never ends."""
    return math.inf if record.duration < 0 else record.start + record.duration - clock


def modifiers(layers: Layers, kind: Modifies, key: int) -> tuple[float, float]:
    """The factor and the addition for one value. Of each category only the strongest layer counts."""
    matching = (each for each in layers if each.modifier_key == key and each.modifier_type & kind)
    strongest = {each.category: each for each in sorted(matching, key=lambda each: (each.power, each.start))}
    factor, addition = 1.0, 0.0
    for each in strongest.values():
        if each.modifier_type & _MULTIPLIES:
            factor *= each.modifier_value
        else:
            addition += each.modifier_value
    return factor, addition


def stack(layers: Layers, new: Enchantment) -> Stacked:
    """Add a layer, or restart the one that the same caster has of the same spell. None is ever replaced."""
    rivals = sorted((each for each in layers if each.category == new.category), key=lambda each: -each.power)
    same = [each for each in rivals if each.spell == new.spell]
    stronger = [each for each in rivals if each not in same and _strength(each) > _strength(new)]
    if own := next((each for each in same if each.caster == new.caster), None):
        record = replace(new, layer=own.layer) if new.duration > seconds_left(own, new.start) else own
        layers = tuple(record if each is own else each for each in layers)
    else:
        record = replace(new, layer=max((each.layer for each in rivals), default=0) + 1)
        layers = (*layers, record)
    for relation, found in ("but it is surpassed by", stronger), ("refreshing", same), ("surpassing", rivals):
        if found:
            return Stacked(layers, record, relation, found[0].spell)
    return Stacked(layers, record)


def _strength(record: Enchantment) -> tuple[int, float]:
    return record.power, seconds_left(record, record.start)
