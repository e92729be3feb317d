"""Current and maximum vitals. See docs/internals/protocol/world.md, section 5."""

import math
from struct import pack, unpack

from farm.sim import body, fellowships
from farm.sim.characters import Character, Vitals
from farm.sim.shard import Shard
from farm.wire.player import Attribute, Attributes


def change(shard: Shard, character: Character, vitals: Vitals) -> None:
    """Set the current vitals, and tell the player and its fellows of any that differ."""
    before, character.vitals = character.vitals, vitals
    if character.player and vitals != before:
        body.show_vitals(character.player, before)
        fellowships.announce_vitals(shard, character.player)


def maximums(attributes: Attributes, vitae: float) -> Vitals:
    """With no enchantment but vitae."""
    endurance = _level(attributes.endurance)
    base = Vitals(
        _level(attributes.health) + (endurance + 1) // 2,
        _level(attributes.stamina) + endurance,
        _level(attributes.mana) + _level(attributes.willpower),
    )
    return scaled(base, vitae)


def scaled(vitals: Vitals, factor: float) -> Vitals:
    """As ACE reckons: in 32-bit floats, with halves rounded up."""
    return Vitals(*(math.floor(_single(value * _single(factor)) + 0.5) for value in vitals))


def _level(attribute: Attribute | None) -> int:
    return attribute.start + attribute.ranks if attribute else 0


def _single(value: float) -> float:
    return float(unpack("f", pack("f", value))[0])
