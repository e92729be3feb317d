"""Death and suicide. See docs/internals/protocol/world.md, section 6."""

from dataclasses import replace
from functools import partial

from farm.sim.play import corpses, losses, stats, travel
from farm.sim.social import fellowships
from farm.sim.world import body, enchantments, sight, skills
from farm.sim.world.body import Motion
from farm.sim.world.entities import Player, Thing
from farm.sim.world.geography import START, coordinates, is_indoors
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire.chat import ChatType, HearSpeech
from farm.wire.magic import (
    CombatMode,
    Enchantment,
    Enchantments,
    PurgeEnchantments,
    PurgeHarmfulEnchantments,
    UpdateEnchantment,
)
from farm.wire.player import IntProperty
from farm.wire.properties import PrivatePosition
from farm.wire.recalls import PlayerKilled, Suicide, YouDied

VITAE_PER_DEATH = 0.05
LOWEST_VITAE = 0.60
REVIVAL_SECONDS = 3.0
REVIVED_SHARE = 0.75
PROTECTED_SECONDS = 60.0
LAST_WORDS_INTERVAL = 3.0
LAST_WORDS = (
    "I feel faint...",
    "My sight is growing dim...",
    "My life is flashing before my eyes...",
    "I see a light...",
    "Oh cruel, cruel world!",
)

_VITAE_POOL, _LEVEL_AT_DEATH, _SPELLS_OUTLAST_DEATH = 129, 139, 232
_LAST_OUTDOOR_DEATH = 14
_VITAE_SPELL, _VITAE_CATEGORY, _VITAE_POWER = 666, 204, 116
_SCALES_ALL_VITALS_AND_SKILLS = 0x2A06012
_NO_VITAE = Enchantment(
    spell=_VITAE_SPELL,
    category=_VITAE_CATEGORY,
    power=_VITAE_POWER,
    degrade_limit=-666.0,
    modifier_type=_SCALES_ALL_VITALS_AND_SKILLS,
    modifier_value=1.0,
)


def kill(shard: Shard, player: Player, killer: Thing | None = None) -> None:
    """Kill the player by a monster's blow or else by its own fault, as a fall does."""
    if player.dying:
        return
    ours = f"You were killed by {killer.name}!" if killer else "You died!"
    theirs = f"{player.name} was killed by {killer.name}!" if killer else f"{player.name} died!"
    player.send(YouDied(text=ours))
    player.broadcast(PlayerKilled(text=theirs, victim=player.guid, killer=(killer or player).guid))
    fellowships.announce_death(shard, player)
    _die(shard, player, killer)


def dispel_protection(shard: Shard, player: Player) -> None:
    """End the minute after a return in which no blow does harm, as the player's own attack does."""
    if shard.timers.now < player.protected_until:
        player.protected_until = shard.timers.now
        player.send(line("Your actions have dispelled the Lifestone's magic!", ChatType.MAGIC))


def commit_suicide(shard: Shard, player: Player, _: Suicide) -> None:
    """Begin a suicide. Neither the victim nor its fellows get the notices of an ordinary death."""
    if player.dying or player.in_portal_space:
        player.send(Notice.TOO_BUSY.plain())
    elif not player.suicidal:
        player.suicidal = True
        _speak_or_die(shard, player, player.character.deaths, LAST_WORDS)


def _speak_or_die(shard: Shard, player: Player, deaths: int, words: tuple[str, ...]) -> None:
    if not player.online or player.character.deaths != deaths:
        return
    if words:
        sight.within_earshot(player, HearSpeech(text=words[0], sender=player.name, guid=player.guid))
        shard.timers.after(LAST_WORDS_INTERVAL, partial(_speak_or_die, shard, player, deaths, words[1:]))
    else:
        _die(shard, player)


def _die(shard: Shard, player: Player, killer: Thing | None = None) -> None:
    character = player.character
    player.dying, player.suicidal = True, False
    character.deaths += 1
    stats.set_vitals(shard, character, character.vitals._replace(health=0))
    player.mode = CombatMode.PEACE  # of which it is told only at the lifestone
    body.show_pose(player, Motion.DEAD)
    body.show_int(player, IntProperty.DEATHS, character.deaths)
    if killer is None:
        player.send(Notice.KILLED_YOURSELF.plain())
    _add_vitae_and_purge(player)
    shard.timers.after(shard.settings.death_seconds, partial(_go_to_lifestone, shard, player, killer))


def _add_vitae_and_purge(player: Player) -> None:
    character, sheet = player.character, player.character.sheet
    before = sheet.enchantments or Enchantments()
    factor = max(LOWEST_VITAE, round((before.vitae or _NO_VITAE).modifier_value - VITAE_PER_DEATH, 2))
    vitae = replace(_NO_VITAE, caster=player.guid, modifier_value=factor)
    ints = {_LEVEL_AT_DEATH: character.level, _VITAE_POOL: 0}
    keeps = bool(skills.int_property(sheet, _SPELLS_OUTLAST_DEATH))
    kept = tuple(
        each for each in enchantments.of(sheet) if keeps and each.modifier_type & enchantments.HELPFUL
    )
    sheet = replace(sheet, ints={**(sheet.ints or {}), **ints}, enchantments=replace(before, vitae=vitae))
    stats.set_sheet(character, enchantments.with_layers(sheet, kept))
    for key, value in ints.items():
        body.show_int(player, key, value)
    player.send(
        UpdateEnchantment(enchantment=vitae), PurgeHarmfulEnchantments() if keeps else PurgeEnchantments()
    )


def _go_to_lifestone(shard: Shard, player: Player, killer: Thing | None) -> None:
    character, place = player.character, player.position
    lost = losses.take_toll(shard, player)
    corpses.leave(shard, player, lost, *((killer.guid, killer.name) if killer else (0, "")))
    shard.timers.after(REVIVAL_SECONDS, partial(_revive, shard, player))
    if not is_indoors(place):
        positions = {**(character.sheet.positions or {}), _LAST_OUTDOOR_DEATH: place}
        character.sheet = replace(character.sheet, positions=positions)
    destination = character.lifestone or START
    # The character may have logged off since it fell, and even come back.
    if (current := character.player) is None:
        character.position = destination
        return
    if not is_indoors(place):
        stamp = current.property_stamp(PrivatePosition, _LAST_OUTDOOR_DEATH)
        current.send(PrivatePosition(stamp=stamp, key=_LAST_OUTDOOR_DEATH, value=place))
    if not lost:
        current.send(line("You have retained all your items. You do not need to recover your corpse!"))
    elif not is_indoors(place):
        current.send(line(f"Your corpse is located at ({coordinates(place)})."))
    current.protected_until = shard.timers.now + PROTECTED_SECONDS
    travel.teleport(shard, current, destination)
    current.asked_mode = CombatMode.PEACE
    body.set_mode(current, CombatMode.PEACE)


def _revive(shard: Shard, player: Player) -> None:
    player.dying = False
    stats.set_vitals(shard, player.character, stats.scaled(player.character.max_vitals, REVIVED_SHARE))
