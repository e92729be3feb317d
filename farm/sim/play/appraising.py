"""What an appraisal shows. See docs/internals/protocol/items.md, section 6."""

from dataclasses import replace

from farm.sim.play import corpses, inventory
from farm.sim.world import enchantments, sight
from farm.sim.world.catalogue import ARMOUR_LEVEL, AURA_DAMAGE
from farm.sim.world.creatures import Corpse, Monster
from farm.sim.world.enchantments import Layers, Modifies
from farm.sim.world.entities import Item, Player, Thing
from farm.sim.world.state import Shard
from farm.wire.appraisal import ENCHANTED, Appraisal, Appraise, CreatureProfile
from farm.wire.player import IntProperty

_VALUE, _MAX_USES = 19, 91
_LONG_DESCRIPTION = 16
_ARMOUR_LEVEL_BIT, _DAMAGE_BIT = 0x1, 0x8


def appraise(shard: Shard, player: Player, action: Appraise) -> None:
    """Describe an object. Only an item, a monster and a corpse have anything to show, and nothing resists."""
    other = sight.find(shard, player, action.guid)
    if found := inventory.find(shard, player, action.guid):
        item, owner = found
        player.send(_appraisal(item, enchantments.of(owner.character.sheet) if item.in_hand else ()))
    elif isinstance(other, Thing) and other.bundle:
        player.send(_appraisal(other.bundle[0], ()))
    elif (corpse := corpses.open_for(shard, player)) and action.guid in corpse.items:
        player.send(_appraisal(corpse.items[action.guid], ()))
    elif isinstance(other, Corpse):
        ints = {_VALUE: 0, IntProperty.BURDEN: sum(each.burden for each in other.items.values())}
        rare = " This corpse generated a rare item!" * other.rare
        strings = {_LONG_DESCRIPTION: f"Killed by {other.killer_name or 'misadventure'}.{rare}"}
        player.send(Appraisal(guid=other.guid, success=True, ints=ints, strings=strings))
    elif isinstance(other, Monster):
        ints = {IntProperty.LEVEL: other.camp.level}
        profile = CreatureProfile(health=other.health, max_health=other.strength.health)
        player.send(Appraisal(guid=other.guid, success=True, ints=ints, creature=profile))
    elif action.guid:
        player.send(Appraisal(guid=action.guid, success=bool(other)))


def _appraisal(item: Item, auras: Layers) -> Appraisal:
    """The numbers include the item's enchantments and its wielder's auras."""
    description, kind = item.description, item.kind
    shown: dict[int, int | None] = {
        _VALUE: description.value,
        IntProperty.BURDEN: description.burden,
        _MAX_USES: description.max_uses,
        IntProperty.USES_LEFT: description.uses,
    }
    ints = {**kind.ints, **{key: value for key, value in shown.items() if value is not None}}
    armour = _addition(item.enchantments, ARMOUR_LEVEL) if ARMOUR_LEVEL in ints else 0
    if armour:
        ints[ARMOUR_LEVEL] += armour
    damage = _addition(auras, AURA_DAMAGE) if kind.weapon else 0
    own = (description.spell,) if description.spell else ()
    return Appraisal(
        guid=item.guid,
        success=True,
        ints=ints,
        bools=kind.bools or None,
        floats=kind.floats or None,
        strings=kind.strings or None,
        spells=(*own, *kind.spells, *(each.spell | ENCHANTED for each in item.enchantments)) or None,
        armour=kind.armour,
        weapon=kind.weapon and replace(kind.weapon, damage=max(kind.weapon.damage + damage, 0)),
        armour_highlight=_highlight(_ARMOUR_LEVEL_BIT, armour),
        weapon_highlight=_highlight(_DAMAGE_BIT, damage),
    )


def _addition(layers: Layers, key: int) -> int:
    return round(enchantments.modifiers(layers, Modifies.INT, key)[1])


def _highlight(bit: int, change: int) -> tuple[int, int] | None:
    return (bit, bit if change > 0 else 0) if change else None
