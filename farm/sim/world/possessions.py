"""What a character carries and wears, and where there is room. Nothing here tells the player.

See docs/internals/protocol/items.md, sections 2 and 3.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from farm.sim.world import enchantments, skills
from farm.sim.world.catalogue import (
    ATTUNED,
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

PACK_SLOTS = 7
ORDINARY, SIDE_PACK, FOCUS = range(3)

_STRENGTH, _MORE_CAPACITY = 1, 230
_BURDEN_PER_STRENGTH, _MORE_PER_STRENGTH, _MOST_CAPACITIES = 150, 30, 3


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


def bundle(character: Character, item: Item) -> list[Item]:
    """The item and, if it is a side pack, what it holds."""
    return [item, *reversed(contents(character, item.guid))]


def is_attuned(items: Iterable[Item]) -> bool:
    """Whether any of them can be neither dropped nor given."""
    return any(each.kind.ints.get(ATTUNED) for each in items)


def packs(character: Character) -> list[int]:
    """The main pack, then the side packs."""
    return [character.guid, *(each.guid for each in character.items.values() if slot_kind(each) == SIDE_PACK)]


def free_slots(character: Character, container: int, item: Item) -> int:
    """How many such items one of the character's packs could take. Packs do not nest."""
    ordinary = slot_kind(item) == ORDINARY
    if container == character.guid:
        slots = character.item_slots if ordinary else PACK_SLOTS
    else:
        slots = (character.items[container].description.item_capacity or 0) if ordinary else 0
    others = (each for each in contents(character, container) if each is not item)
    return max(slots - sum((slot_kind(each) == ORDINARY) == ordinary for each in others), 0)


def pack_with_room(character: Character, item: Item) -> int | None:
    """The main pack or, if that is full, a side pack."""
    return next((pack for pack in packs(character) if free_slots(character, pack, item)), None)


def spare_burden(character: Character) -> int:
    """How much more it can be made to carry."""
    sheet = character.sheet
    each_point = _BURDEN_PER_STRENGTH + _MORE_PER_STRENGTH * skills.int_property(sheet, _MORE_CAPACITY)
    most = _MOST_CAPACITIES * each_point * skills.attribute(sheet, _STRENGTH)
    return most - skills.int_property(sheet, IntProperty.BURDEN)


def can_carry(character: Character, items: Iterable[Item]) -> bool:
    """Whether these would leave its burden within three times its capacity."""
    return sum(each.burden for each in items) <= spare_burden(character)


def in_the_way(character: Character, item: Item, place: int) -> Item | None:
    """What keeps an item from being wielded there. Only a one-handed weapon goes with a shield."""
    for other in equipped(character):
        taken = other.description.location or 0
        if place & HANDS and taken & HANDS:
            collides = place | taken != MELEE_HAND | SHIELD_HAND or bool((place | taken) & BOTH_HANDS)
        elif item.description.priority:
            collides = bool(item.description.priority & (other.description.priority or 0))
        else:
            collides = bool(place & taken)
        if collides and other is not item:
            return other
    return None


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
    added = []
    for item in create_stacks(kind, amount, new_guid):
        if (pack := pack_with_room(character, item)) is None:
            raise ValueError(f"the packs have no room for {amount:,} of {item.name}")
        put(character, item, pack)
        _weigh(character, item, 1)
        added.append(item)
    return added


def create(guid: int, kind: Kind, amount: int = 1) -> Item:
    """A new item or stack, which is nowhere yet."""
    item = Item(guid, kind, kind.description)
    set_amount(item, amount)
    return item


def create_stacks(kind: Kind, amount: int, new_guid: Callable[[], int]) -> Iterator[Item]:
    """So many new items, in full stacks."""
    most = kind.description.max_stack or 1
    return (create(new_guid(), kind, min(most, amount - done)) for done in range(0, amount, most))


def part_of(guid: int, stack: Item, amount: int) -> Item:
    """A new stack for a part of another. ACE makes it afresh from the class, so it has none of the traits."""
    return create(guid, stack.kind.base or stack.kind, amount)


def set_amount(item: Item, amount: int) -> None:
    """Change the size of a stack that nobody carries."""
    one = item.kind.description
    if one.max_stack:
        value, burden = (each and each * amount for each in (one.value, one.burden))
        item.description = replace(item.description, stack=amount, value=value, burden=burden)


def resize(character: Character, item: Item, amount: int) -> None:
    """Change the size of one of the character's stacks. At 0 the item is gone."""
    _weigh(character, item, -1)
    if amount:
        set_amount(item, amount)
        _weigh(character, item, 1)
    else:
        del character.items[item.guid]


def take_out(character: Character, item: Item) -> list[Item]:
    """Take an item from a character, and return its `bundle`."""
    items = bundle(character, item)
    for each in items:
        resize(character, each, 0)
        _shift_clock(each, character.clock)
    item.description = replace(item.description, flags=0, container=None, wielder=None, location=None)
    return items


def take_in(character: Character, items: list[Item], container: int) -> None:
    """Put a `bundle` into one of the character's packs."""
    for each in items:
        put(character, each, container if each is items[0] else items[0].guid)
        _weigh(character, each, 1)
        _shift_clock(each, -character.clock)


def vanish(character: Character, item: Item) -> None:
    """Lose a wielded item for the rest of the stay. ACE has not saved the loss."""
    resize(character, item, 0)
    character.vanished.append(item)


def restore_vanished(character: Character) -> None:
    """Put what has vanished back on the body."""
    while character.vanished:
        item = character.vanished.pop()
        character.items[item.guid] = item
        _weigh(character, item, 1)


def _shift_clock(item: Item, seconds: float) -> None:
    item.enchantments = tuple(enchantments.as_sent(each, seconds) for each in item.enchantments)


def _weigh(character: Character, item: Item, sign: int) -> None:
    def adjust(key: int, change: int) -> None:
        total = max(skills.int_property(character.sheet, key) + sign * change, 0)
        character.sheet = skills.with_int(character.sheet, key, total)

    adjust(IntProperty.BURDEN, item.burden)
    if item.description.item_type == ItemType.MONEY:
        adjust(IntProperty.COINS, item.amount)
