"""What a character carries and wears, and where there is room. Nothing here tells the player.

See docs/internals/protocol/items.md, sections 2 and 3.
"""

from collections.abc import Callable
from dataclasses import replace

from farm.sim.world import skills
from farm.sim.world.catalogue import (
    BOTH_HANDS,
    HANDS,
    MELEE_HAND,
    SHIELD_HAND,
    TAKES_A_PACK_SLOT,
    ItemType,
    Kind,
)
from farm.sim.world.entities import Character, Item
from farm.wire.player import IntProperty

ITEM_SLOTS, PACK_SLOTS = 102, 7
"""Those of the main pack."""
ORDINARY, SIDE_PACK, FOCUS = range(3)


def slot_kind(item: Item) -> int:
    """Which kind of slot an item takes, as the wire numbers them."""
    if item.description.item_type == ItemType.CONTAINER:
        return SIDE_PACK
    return FOCUS if item.description.behaviour & TAKES_A_PACK_SLOT else ORDINARY


def contents(character: Character, container: int) -> list[Item]:
    """What is in the main pack, whose guid is the character's, or in a side pack. The latest comes first."""
    return [each for each in reversed(character.items.values()) if each.description.container == container]


def equipped(character: Character, places: int = ~0) -> list[Item]:
    """What is worn or wielded in any of these places."""
    return [each for each in character.items.values() if (each.description.location or 0) & places]


def stacks(character: Character, name: str) -> list[Item]:
    """The items of one name, in all packs."""
    return [each for each in character.items.values() if each.name == name]


def count(character: Character, name: str) -> int:
    """How many there are of one name, in all packs."""
    return sum(each.amount for each in stacks(character, name))


def takes_banes(item: Item) -> bool:
    """Whether it is clothing, armour or a shield."""
    return item.description.item_type in {ItemType.ARMOUR, ItemType.CLOTHING}


def has_room(character: Character, container: int, item: Item) -> bool:
    """Whether one of the character's packs could take the item. Packs do not nest."""
    ordinary = slot_kind(item) == ORDINARY
    if container == character.guid:
        slots = ITEM_SLOTS if ordinary else PACK_SLOTS
    else:
        slots = (character.items[container].description.item_capacity or 0) if ordinary else 0
    others = (each for each in contents(character, container) if each is not item)
    return sum((slot_kind(each) == ORDINARY) == ordinary for each in others) < slots


def pack_with_room(character: Character, item: Item) -> int | None:
    """The main pack or, if that is full, a side pack."""
    side_packs = (each.guid for each in character.items.values() if slot_kind(each) == SIDE_PACK)
    return next((pack for pack in (character.guid, *side_packs) if has_room(character, pack, item)), None)


def can_wield(character: Character, item: Item, place: int) -> bool:
    """Whether the item fits there and nothing is in its way. Only a one-handed weapon goes with a shield."""
    if not place or place & ~(item.description.locations or 0):
        return False
    for other in equipped(character):
        taken = other.description.location or 0
        if place & HANDS and taken & HANDS:
            collides = place | taken != MELEE_HAND | SHIELD_HAND or bool((place | taken) & BOTH_HANDS)
        elif item.description.priority:
            collides = bool(item.description.priority & (other.description.priority or 0))
        else:
            collides = bool(place & taken)
        if collides:
            return False
    return True


def put(character: Character, item: Item, container: int) -> None:
    """Make an item the first in one of the character's packs."""
    item.description = replace(item.description, flags=0, container=container, wielder=None, location=None)
    character.items.pop(item.guid, None)
    character.items[item.guid] = item


def wear(character: Character, item: Item, place: int) -> None:
    """Move one of the character's items from its pack to its body."""
    item.description = replace(
        item.description, flags=0, container=None, wielder=character.guid, location=place
    )


def add(character: Character, kind: Kind, amount: int, new_guid: Callable[[], int]) -> list[Item]:
    """Put new items into the packs, in full stacks. Raises `ValueError` at the first that finds no room."""
    most, added = kind.description.max_stack or 1, []
    for done in range(0, amount, most):
        item = Item(new_guid(), kind, kind.description)
        if (pack := pack_with_room(character, item)) is None:
            raise ValueError(f"the packs have no room for {amount:,} of {item.name}")
        put(character, item, pack)
        _weigh(character, kind, 1)
        resize(character, item, min(most, amount - done))
        added.append(item)
    return added


def resize(character: Character, item: Item, amount: int) -> None:
    """Change the size of a stack. At 0 the item is gone."""
    one = item.kind.description
    _weigh(character, item.kind, amount - item.amount)
    if not amount:
        del character.items[item.guid]
    elif one.max_stack:
        value, burden = (each and each * amount for each in (one.value, one.burden))
        item.description = replace(item.description, stack=amount, value=value, burden=burden)


def _weigh(character: Character, kind: Kind, change: int) -> None:
    def adjust(key: int, each: int) -> None:
        total = max(skills.int_property(character.sheet, key) + change * each, 0)
        character.sheet = skills.with_int(character.sheet, key, total)

    adjust(IntProperty.BURDEN, kind.description.burden or 0)
    if kind.description.item_type == ItemType.MONEY:
        adjust(IntProperty.COINS, 1)
