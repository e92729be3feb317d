"""What happens every five seconds to a character in the world: enchantments run down and vitals return.

A character with neither to do has no timer.
"""

from functools import partial

from farm.model.spells import shipped_spells
from farm.sim.play import stats
from farm.sim.world import enchantments, skills
from farm.sim.world.enchantments import Modifies
from farm.sim.world.entities import Character, Player
from farm.sim.world.notices import line
from farm.sim.world.sheets import Vitals
from farm.sim.world.state import Shard
from farm.wire.chat import ChatType
from farm.wire.magic import CombatMode, ExpireEnchantment, LayeredSpell
from farm.wire.objects import PlaySound

BEAT_SECONDS = 5.0

_RATES = {3: 0.3, 4: 3.0, 5: 1.0}
"""The points of health, stamina and mana for each beat, by the key of the property that spells multiply."""
_EXPIRY_SOUND = 150


def start(shard: Shard, player: Player) -> None:
    """Have the heart beat, if there is anything for it to do. The first beat comes at any moment."""
    if not player.beating and _has_work(player.character):
        player.beating = True
        shard.timers.after(shard.random.uniform(0, BEAT_SECONDS), partial(_beat, shard, player))


def run_down(character: Character, seconds: float) -> None:
    """Move the character's clock on, and remove the enchantments that have run out."""
    character.clock += seconds
    clock, sound = character.clock, partial(PlaySound, guid=character.guid, sound=_EXPIRY_SOUND)
    layers = enchantments.of(character.sheet)
    if ended := [each for each in layers if enchantments.seconds_left(each, clock) <= 0]:
        kept = tuple(each for each in layers if each not in ended)
        stats.set_sheet(character, enchantments.with_layers(character.sheet, kept))
        for each in ended:
            character.send(ExpireEnchantment(spell=LayeredSpell(spell=each.spell, layer=each.layer)), sound())
    for item in character.items.values():
        for each in item.enchantments:
            if enchantments.seconds_left(each, clock) <= 0:
                item.enchantments = tuple(other for other in item.enchantments if other is not each)
                text = f"The spell {shipped_spells()[each.spell].name} on {item.name} has expired."
                character.send(line(text, ChatType.MAGIC), sound())


def _has_work(character: Character) -> bool:
    items = character.items.values()
    return (
        character.regenerates
        or bool(enchantments.of(character.sheet))
        or any(each.enchantments for each in items)
    )


def _beat(shard: Shard, player: Player) -> None:
    character = player.character
    player.beating = player.online and _has_work(character)
    if player.beating:
        shard.timers.after(BEAT_SECONDS, partial(_beat, shard, player))
        run_down(character, BEAT_SECONDS)
        if character.vitals != character.max_vitals and not player.dying:
            _regenerate(shard, player)


def _regenerate(shard: Shard, player: Player) -> None:
    """Also brings a vital down to a maximum that has fallen."""
    character = player.character
    layers, bare = enchantments.of(character.sheet), skills.bare(character.sheet)
    sturdiness = skills.attribute(bare, skills.STRENGTH) + 2 * skills.attribute(bare, skills.ENDURANCE)
    at_ease = player.mode is CombatMode.PEACE and not (player.keys and player.keys.forward)
    stance = 1.0 if at_ease else 0.5
    factors = (stance * min(max(1 + (sturdiness - 200) / 600, 1), 2.1), stance, 1.0)
    vitals = []
    for index, (key, rate) in enumerate(_RATES.items()):
        gain = rate * factors[index] * enchantments.modifiers(layers, Modifies.FLOAT, key)[0]
        whole, player.regained[index] = divmod(player.regained[index] + gain * character.regenerates, 1)
        vitals.append(min(character.vitals[index] + int(whole), character.max_vitals[index]))
    stats.set_vitals(shard, character, Vitals(*vitals))
