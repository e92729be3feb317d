"""Experience and levels. See docs/internals/protocol/world.md, section 4."""

from farm.sim import body, fellowships
from farm.sim.characters import MAX_LEVEL, Character, xp_for_level
from farm.sim.notices import line
from farm.sim.shard import Shard
from farm.sim.world import Player
from farm.wire.chat import ChatType
from farm.wire.objects import PlayEffect

_SKILL_CREDITS = 24
_LEVEL_UP_EFFECT = 0x8A


def grant(shard: Shard, character: Character, amount: int) -> None:
    """Nothing is shared with fellows or passed up to a patron, and nothing counts beyond the last level."""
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


def _announce_level(shard: Shard, player: Player) -> None:
    character = player.character
    level, unspent = character.level, (character.sheet.ints or {}).get(_SKILL_CREDITS, 0)
    news = f"have reached the maximum level of {level}" if level == MAX_LEVEL else f"are now level {level}"
    means = f"{character.xp:,} experience points" + (f" and {unspent} skill credits" if unspent else "")
    body.show_level(player)
    fellowships.announce_level(shard, player)
    body.show_vitals(player)
    player.broadcast(PlayEffect(guid=player.guid, effect=_LEVEL_UP_EFFECT))
    text = f"You {news}!\nYou have {means} available to raise skills and attributes."
    player.send(line(text, ChatType.ADVANCEMENT))
    body.show_int(player, _SKILL_CREDITS, unspent)
