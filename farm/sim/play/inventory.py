"""Items coming, going and being appraised. See docs/internals/protocol/items.md, and magic.md, section 5."""

from farm.sim.world import body, catalogue, enchantments, possessions, sight, skills
from farm.sim.world.catalogue import ItemType, Kind
from farm.sim.world.enchantments import Modifies
from farm.sim.world.entities import Character, Item, Player
from farm.sim.world.state import Shard
from farm.wire.appraisal import ENCHANTED, Appraisal, Appraise
from farm.wire.items import ItemContained
from farm.wire.objects import RemovePossession, SetStackSize
from farm.wire.player import IntProperty

_VALUE, _MAX_USES = 19, 91


def receive(shard: Shard, character: Character, kind: Kind, amount: int = 1) -> list[Item]:
    """Give a character new items, online or not. Raises `ValueError` at the first that finds no room."""
    most, added = kind.description.max_stack or 1, []
    for done in range(0, amount, most):
        (item,) = possessions.add(character, kind, min(most, amount - done), shard.world.take_object_guid)
        character.send(body.create_item(item), contained(item))
        _show_load(character, item)
        added.append(item)
    return added


def consume(character: Character, item: Item, amount: int = 1) -> None:
    """Destroy some of a stack, or a whole item."""
    left = item.amount - amount
    possessions.resize(character, item, left)
    if left:
        stamp, value = item.property_stamp(SetStackSize, 0), item.description.value or 0
        character.send(SetStackSize(stamp=stamp, guid=item.guid, size=left, value=value))
    else:
        character.send(RemovePossession(guid=item.guid))
    _show_load(character, item)


def contained(item: Item) -> ItemContained:
    """The message that says which pack an item is in."""
    container = item.description.container or 0
    return ItemContained(item=item.guid, container=container, kind=possessions.slot_kind(item))


def find(shard: Shard, player: Player, guid: int) -> tuple[Item, Player] | None:
    """An item and its owner, if it is the player's own or in the hands of somebody near."""
    if item := player.character.items.get(guid):
        return item, player
    for other in shard.world.players.values():
        item = other.character.items.get(guid)
        if item and item.in_hand and sight.find(shard, player, other.guid):
            return item, other
    return None


def appraise(shard: Shard, player: Player, action: Appraise) -> None:
    """Describe an object. Only an item has anything to show, and nothing resists."""
    if found := find(shard, player, action.guid):
        player.send(_appraisal(found[0]))
    elif action.guid:
        player.send(Appraisal(guid=action.guid, success=bool(sight.find(shard, player, action.guid))))


def _appraisal(item: Item) -> Appraisal:
    description = item.description
    shown: dict[int, int | None] = {
        _VALUE: description.value,
        IntProperty.BURDEN: description.burden,
        _MAX_USES: description.max_uses,
        IntProperty.USES_LEFT: description.uses,
    }
    ints = {**item.kind.ints, **{key: value for key, value in shown.items() if value is not None}}
    if catalogue.ARMOUR_LEVEL in ints:
        _, more = enchantments.modifiers(item.enchantments, Modifies.INT, catalogue.ARMOUR_LEVEL)
        ints[catalogue.ARMOUR_LEVEL] += round(more)
    own = (description.spell,) if description.spell else ()
    spells = (*own, *(each.spell | ENCHANTED for each in item.enchantments))
    return Appraisal(
        guid=item.guid, success=True, ints=ints, floats=item.kind.floats or None, spells=spells or None
    )


def _show_load(character: Character, changed: Item) -> None:
    if player := character.player:
        money = changed.description.item_type == ItemType.MONEY
        for key in (IntProperty.BURDEN, IntProperty.COINS) if money else (IntProperty.BURDEN,):
            body.show_int(player, key, skills.int_property(character.sheet, key))
