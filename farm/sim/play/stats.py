"""Vitals, experience and levels. See docs/internals/protocol/world.md, sections 4 and 5."""

import math
from array import array
from dataclasses import replace

from farm.sim.social import fellowships
from farm.sim.world import body, keys
from farm.sim.world.entities import Character, Player
from farm.sim.world.notices import line
from farm.sim.world.sheets import MAX_LEVEL, Vitals, attribute_level, xp_for_level
from farm.sim.world.state import Shard
from farm.wire.chat import ChatType, TransientString
from farm.wire.objects import PlayEffect
from farm.wire.player import Attributes, IntProperty

_SKILL_CREDITS = 24
_LEVEL_UP_EFFECT = 0x8A


def set_vitals(shard: Shard, character: Character, vitals: Vitals) -> None:
    """Set the current vitals, and tell the player and its fellows of any that differ."""
    before, character.vitals = character.vitals, vitals
    if character.player and vitals != before:
        body.show_vitals(character.player, before)
        fellowships.announce_vitals(shard, character.player)
        if before.stamina and not vitals.stamina:
            keys.relay_new_rate(character.player, before)
            character.send(TransientString(text="You're Exhausted!"))


def set_burden(character: Character, burden: int) -> None:
    """Set what the character carries, and tell the player."""
    character.sheet = replace(
        character.sheet, ints={**(character.sheet.ints or {}), IntProperty.BURDEN: burden}
    )
    if character.player:
        body.show_int(character.player, IntProperty.BURDEN, burden)


def max_vitals(attributes: Attributes, vitae: float) -> Vitals:
    """The maximum vitals for these attributes, with no enchantment but vitae."""
    endurance = attribute_level(attributes.endurance)
    base = Vitals(
        attribute_level(attributes.health) + (endurance + 1) // 2,
        attribute_level(attributes.stamina) + endurance,
        attribute_level(attributes.mana) + attribute_level(attributes.willpower),
    )
    return scaled(base, vitae)


def scaled(vitals: Vitals, factor: float) -> Vitals:
    """The vitals times a factor, as ACE reckons: in 32-bit floats, with halves rounded up."""
    return Vitals(*(math.floor(_single(value * _single(factor)) + 0.5) for value in vitals))


def grant_xp(shard: Shard, character: Character, amount: int) -> None:
    """Add XP and levels, up to the last level. Nothing is shared with fellows or passed up to a patron."""
    before = character.level
    character.xp = min(character.xp + amount, xp_for_level(MAX_LEVEL))
    while character.xp >= xp_for_level(character.level + 1):
        character.level += 1
    if character.level > before:
        character.vitals = character.max_vitals
    if player := character.player:
        body.show_xp(player)
        if character.level > before:
            _announce_level(shard, player)


def _single(value: float) -> float:
    return array("f", [value])[0]


def _announce_level(shard: Shard, player: Player) -> None:
    character = player.character
    level, unspent = character.level, (character.sheet.ints or {}).get(_SKILL_CREDITS, 0)
    news = f"have reached the maximum level of {level}" if level == MAX_LEVEL else f"are now level {level}"
    means = f"{character.xp:,} experience points" + (f" and {unspent} skill credits" if unspent else "")
    body.show_int(player, IntProperty.LEVEL, level)
    fellowships.announce_level(shard, player)
    body.show_vitals(player)
    player.broadcast(PlayEffect(guid=player.guid, effect=_LEVEL_UP_EFFECT))
    text = f"You {news}!\nYou have {means} available to raise skills and attributes."
    player.send(line(text, ChatType.ADVANCEMENT))
    body.show_int(player, _SKILL_CREDITS, unspent)
