"""Items coming and going, and what their owner is told. See docs/internals/protocol/items.md, section 2."""

from farm.sim.world import body, possessions, sight, skills
from farm.sim.world.catalogue import ItemType, Kind
from farm.sim.world.entities import Character, Item, Player, Thing
from farm.sim.world.state import Shard
from farm.wire.chat import TransientString
from farm.wire.items import ItemContained, ItemFailed
from farm.wire.objects import DeleteObject, RemovePossession, SetStackSize
from farm.wire.player import IntProperty
from farm.wire.position import Position
from farm.wire.properties import PublicInstanceId, PublicInt

ROTTING_SECONDS = 300.0

_CONTAINER, _WIELDER, _WIELDED_AT = 2, 3, 10


def receive(shard: Shard, character: Character, kind: Kind, amount: int = 1) -> list[Item]:
    """Give a character new items, online or not. Raises `ValueError` at the first that finds no room."""
    most, added = kind.description.max_stack or 1, []
    for done in range(0, amount, most):
        (item,) = possessions.add(character, kind, min(most, amount - done), shard.world.take_object_guid)
        _announce(character, [item])
        added.append(item)
    return added


def accept(character: Character, bundle: list[Item]) -> bool:
    """Put an item from elsewhere into any pack with room, if the character can carry it."""
    pack = possessions.pack_with_room(character, bundle[0])
    if pack is None or not possessions.can_carry(character, bundle):
        return False
    possessions.take_in(character, bundle, pack)
    _announce(character, bundle)
    return True


def consume(character: Character, item: Item, amount: int = 1) -> None:
    """Destroy some of a stack, or a whole item."""
    resize(character, item, item.amount - amount)
    show_load(character, [item])


def resize(character: Character, item: Item, amount: int) -> None:
    """Change the size of a stack, and show that but not the burden. At 0 the item is gone."""
    possessions.resize(character, item, amount)
    character.send(stack_size(item) if amount else RemovePossession(guid=item.guid))


def stack_size(item: Item) -> SetStackSize:
    """The message that gives a stack's size."""
    stamp, value = item.property_stamp(SetStackSize, 0), item.description.value or 0
    return SetStackSize(stamp=stamp, guid=item.guid, size=item.amount, value=value)


def contained(item: Item, container: int | None = None) -> ItemContained:
    """The message that says which pack an item is in, or who has it now."""
    container = container or item.description.container or 0
    return ItemContained(item=item.guid, container=container, kind=possessions.slot_kind(item))


def show_container(player: Player, item: Item) -> None:
    """Announce the property that names an item's pack."""
    stamp, value = item.property_stamp(PublicInstanceId, _CONTAINER), item.description.container or 0
    player.send(PublicInstanceId(stamp=stamp, guid=item.guid, key=_CONTAINER, value=value))


def show_contents(character: Character, bundle: list[Item]) -> None:
    """Announce what is in a side pack that the character has just got."""
    item, *inside = bundle
    if possessions.slot_kind(item) == possessions.SIDE_PACK:
        character.send(body.pack_contents(character, item), *map(body.create_item, inside))


def show_load(character: Character, changed: list[Item]) -> None:
    """Announce the burden, and the coins if any of these are money."""
    if player := character.player:
        money = any(each.description.item_type == ItemType.MONEY for each in changed)
        for key in (IntProperty.BURDEN, IntProperty.COINS) if money else (IntProperty.BURDEN,):
            body.show_int(player, key, skills.int_property(character.sheet, key))


def lay(shard: Shard, bundle: list[Item], place: Position) -> Thing:
    """Put an item on the ground, where it rots away unless it is picked up."""

    def rot() -> None:
        if shard.world.things.get(thing.guid) is thing:
            sight.remove(shard, thing)

    thing = Thing(bundle[0].guid, bundle[0].description, place, body.AT_REST, bundle=bundle)
    sight.add(shard, thing)
    shard.timers.after(ROTTING_SECONDS, rot)
    return thing


def lose(character: Character, item: Item) -> None:
    """Take an item away for good, online or not. One that is wielded goes by DeleteObject."""
    player, wielded, seen = character.player, item.description.location, item.in_hand
    possessions.take_out(character, item)
    if player and wielded:
        show_unwielded(player, item)
        body.show_appearance(player)
        for each in (player, *(player.watchers if seen else ())):
            each.send(DeleteObject(guid=item.guid, instance=0))
    elif player:
        show_container(player, item)
        player.send(RemovePossession(guid=item.guid))
    show_load(character, [item])


def show_unwielded(player: Player, item: Item) -> None:
    """Announce the properties that name an item's wielder and its place on the body."""
    for kind, key in (PublicInstanceId, _WIELDER), (PublicInt, _WIELDED_AT):
        player.send(kind(stamp=item.property_stamp(kind, key), guid=item.guid, key=key, value=0))


def refuse(player: Player, guid: int, text: str, error: int = 0) -> None:
    """Say why an action on an item has failed."""
    player.send(TransientString(text=text), ItemFailed(item=guid, error=error))


def find(shard: Shard, player: Player, guid: int) -> tuple[Item, Player] | None:
    """An item and its owner, if it is the player's own or in the hands of somebody near."""
    if item := player.character.items.get(guid):
        return item, player
    for other in shard.world.players.values():
        item = other.character.items.get(guid)
        if item and item.in_hand and sight.find(shard, player, other.guid):
            return item, other
    return None


def _announce(character: Character, bundle: list[Item]) -> None:
    character.send(body.create_item(bundle[0]))
    show_contents(character, bundle)
    character.send(contained(bundle[0]))
    show_load(character, bundle)
