"""Vitals, experience and levels. See docs/internals/protocol/world.md, sections 4 and 5."""

import math

from farm.sim.social import fellowships
from farm.sim.world import body, keys, skills
from farm.sim.world.entities import Character, Player
from farm.sim.world.geography import in_metres, is_indoors, landblocks_apart
from farm.sim.world.notices import line
from farm.sim.world.sheets import MAX_LEVEL, Vitals, max_vitals, xp_for_level
from farm.sim.world.state import Shard
from farm.wire.chat import ChatType, TransientString
from farm.wire.objects import PlayEffect
from farm.wire.player import IntProperty, PlayerDescription
from farm.wire.position import Position

_LEVEL_UP_EFFECT = 0x8A
_EVEN_SHARES = (1.0, 0.75, 0.6, 0.55, 0.5, 0.45, 0.4, 0.35, 0.3)
_FULL_SHARE_METRES = 600


def set_vitals(shard: Shard, character: Character, vitals: Vitals) -> None:
    """Set the current vitals, and tell the player and its fellows of any that differ."""
    before, character.vitals = character.vitals, vitals
    if character.player and vitals != before:
        body.show_vitals(character.player, before)
        fellowships.announce_vitals(shard, character.player)
        if before.stamina and not vitals.stamina:
            keys.relay_new_rate(character.player, before)
            character.send(TransientString(text="You're Exhausted!"))


def change_vital(shard: Shard, character: Character, vital: str, points: int) -> int:
    """Add to or take from "health", "stamina" or "mana" within its bounds, and return the change."""
    before: int = getattr(character.vitals, vital)
    change = min(max(points, -before), character.missing(vital))
    set_vitals(shard, character, character.vitals._replace(**{vital: before + change}))
    return change


def set_sheet(character: Character, sheet: PlayerDescription) -> None:
    """Change a sheet in a way that can change the maximum vitals, which no message carries."""
    character.sheet, character.max_vitals = sheet, max_vitals(sheet)


def set_attribute(shard: Shard, character: Character, name: str, level: int) -> None:
    """Set an attribute or a maximum vital, before enchantments, with no ranks. Raises `ValueError`."""
    field = "willpower" if name == "self" else name
    vital = field in skills.VITALS.values()
    keys = {each: key for key, each in (skills.VITALS if vital else skills.ATTRIBUTES).items()}
    if field not in keys:
        raise ValueError(f"there is no attribute or vital {name!r}")
    sheet = skills.with_stat(character.sheet, field, start=0, ranks=0, xp=0)
    least = skills.max_vital(skills.bare(sheet), keys[field]) if vital else 0
    if level < least:
        raise ValueError(f"{name} should be at least {least}, which the attributes give")
    set_sheet(character, skills.with_stat(sheet, field, start=level - least))
    set_vitals(shard, character, Vitals(*map(min, character.vitals, character.max_vitals)))
    if character.player:
        (body.show_vital if vital else body.show_attribute)(character.player, keys[field])


def set_burden(character: Character, burden: int) -> None:
    """Set what the character carries, and tell the player."""
    character.sheet = skills.with_int(character.sheet, IntProperty.BURDEN, burden)
    if character.player:
        body.show_int(character.player, IntProperty.BURDEN, burden)


def scaled(vitals: Vitals, factor: float) -> Vitals:
    """The vitals times a factor, as ACE reckons."""
    return Vitals(*(skills.half_up(skills.times(value, factor)) for value in vitals))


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


def earn_xp(shard: Shard, earner: Player, amount: int) -> None:
    """Grant the XP of a kill, shared as docs/internals/protocol/fellowship.md, section 3, says."""
    fellowship = earner.fellowship
    if fellowship is None or not fellowship.share_xp:
        grant_xp(shard, earner.character, amount)
        return
    members = fellowships.fellows(shard, earner)
    spans = [xp_for_level(each.character.level + 1) - xp_for_level(each.character.level) for each in members]
    for member, span in zip(members, spans, strict=True):
        even = round(amount * _EVEN_SHARES[len(fellowship.seats) - 1])
        share = even if fellowship.even_split else amount * span / sum(spans)
        if points := round(share * _nearness(earner.position, member.position)):
            grant_xp(shard, member.character, points)


def _nearness(one: Position, other: Position) -> float:
    if is_indoors(one) or is_indoors(other):
        return float(is_indoors(one) == is_indoors(other) and not landblocks_apart(one, other))
    metres = math.dist(in_metres(one)[:2], in_metres(other)[:2])
    return min(max(2 - metres / _FULL_SHARE_METRES, 0), 1)


def _announce_level(shard: Shard, player: Player) -> None:
    character = player.character
    level, unspent = character.level, (character.sheet.ints or {}).get(IntProperty.SKILL_CREDITS, 0)
    news = f"have reached the maximum level of {level}" if level == MAX_LEVEL else f"are now level {level}"
    means = f"{character.unspent_xp:,} experience points" + (
        f" and {unspent} skill credits" if unspent else ""
    )
    body.show_int(player, IntProperty.LEVEL, level)
    fellowships.announce_level(shard, player)
    body.show_vitals(player)
    player.broadcast(PlayEffect(guid=player.guid, effect=_LEVEL_UP_EFFECT))
    text = f"You {news}!\nYou have {means} available to raise skills and attributes."
    player.send(line(text, ChatType.ADVANCEMENT))
    body.show_int(player, IntProperty.SKILL_CREDITS, unspent)
