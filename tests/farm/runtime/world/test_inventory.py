"""The possessions. ACE's own accounts of them are in test_world_recordings.py."""

import pytest

from farm.runtime.world.inventory import MAX_ITEMS, Inventory, InventoryState
from farm.wire.items import ItemContained, ItemDropped, ItemWielded
from farm.wire.objects import DeleteObject, PickUpObject, RemovePossession, SetStackSize
from farm.wire.properties import PrivateInt, PublicInstanceId, PublicInt
from tests.sessions import ME, ORLA
from tests.surroundings import HOME, at_home, east, thing

SACK, TURNIP, WAND, FOCUS, CORPSE = range(0x80000001, 0x80000006)
IN_HAND = 0x01000000


def sack(container=ME):
    return thing(SACK, None, "Sack", item_type=0x200, item_capacity=2, container=container)


def turnips(container=ME, position=None):
    return thing(TURNIP, position, container=container, stack=10, value=50, burden=200)


def places(*messages):
    return {guid: item.container for guid, item in at_home(*messages)[InventoryState].items.items()}


def test_what_a_side_pack_holds_is_a_possession_whichever_is_announced_first():
    assert places(turnips(SACK)) == {}
    assert places(turnips(SACK), sack()) == places(sack(), turnips(SACK)) == {SACK: ME, TURNIP: SACK}


@pytest.mark.parametrize(
    "parting",
    [
        RemovePossession(guid=SACK),
        DeleteObject(guid=SACK, instance=1),
        ItemDropped(item=SACK),
        ItemContained(item=SACK, container=ORLA),
    ],
)
def test_a_pack_leaves_with_what_it_holds(parting):
    bot = at_home(sack(), turnips(SACK))
    assert len(bot[InventoryState].items) == 2
    assert bot.feed(parting)[InventoryState].items == {}


@pytest.mark.parametrize("loose", [turnips(None, east(1)), turnips(CORPSE)], ids=["ground", "corpse"])
def test_a_loose_item_is_a_possession_once_it_is_picked_up(loose):
    assert places(loose) == {}
    picked_up = ItemContained(item=TURNIP, container=ME), PickUpObject(guid=TURNIP, instance=1, stamp=1)
    assert places(loose, *picked_up) == {TURNIP: ME}


def test_anothers_equipment_and_a_stack_that_a_merge_has_ended_are_not_possessions():
    assert places(thing(WAND, HOME, wielder=ORLA, location=IN_HAND), turnips(), turnips(None)) == {}


def test_wielding_is_not_undone_by_the_false_properties_that_come_with_it():
    false = PublicInstanceId(guid=WAND, key=3, value=0), PublicInt(guid=WAND, key=10, value=0)
    bot = at_home(thing(WAND, None, "Wand", container=ME), ItemWielded(item=WAND, location=IN_HAND), *false)
    assert [(item.name, item.container) for item in bot[InventoryState].wielded_at(IN_HAND)] == [("Wand", 0)]
    assert bot.feed(ItemContained(item=WAND, container=ME))[InventoryState].wielded_at(IN_HAND) == []


def test_a_stacks_burden_follows_its_size_and_a_kits_uses_are_counted():
    bot = at_home(
        turnips(), SetStackSize(guid=TURNIP, size=3, value=15), PublicInt(guid=TURNIP, key=92, value=4)
    )
    item = bot[InventoryState].items[TURNIP]
    assert (item.amount, item.value, item.burden, item.uses) == (3, 15, 60, 4)
    assert bot.feed(thing(WAND, None, container=ME))[InventoryState].amount_of(1) == 4


def test_packs_foci_and_equipment_take_no_slot_of_an_item():
    bot = at_home(
        thing(ME, HOME, item_capacity=6, pack_capacity=7),
        sack(),
        turnips(),
        thing(FOCUS, None, container=ME, behaviour=0x800000),
        thing(WAND, None, wielder=ME, location=IN_HAND),
    )
    assert (bot[InventoryState].free_slots, bot[InventoryState].free_pack_slots) == ({ME: 5, SACK: 2}, 5)


@pytest.mark.parametrize(("augmentations", "capacity"), [(0, 15_000), (2, 21_000), (6, 30_000)])
def test_the_capacity(augmentations, capacity):
    assert at_home(PrivateInt(key=230, value=augmentations))[InventoryState].capacity(100) == capacity


def test_a_flood_of_loose_items_is_bounded_and_costs_no_possession():
    litter = (thing(0x81000000 + n, None, container=CORPSE) for n in range(MAX_ITEMS + 1))
    bot = at_home(sack(), turnips(SACK), *litter)
    assert set(bot[InventoryState].items) == {SACK, TURNIP}
    assert len(vars(bot.owner(Inventory))["_known"]) == MAX_ITEMS


def test_wielding_can_overtake_a_new_items_announcement():
    bot = at_home(ItemWielded(item=WAND, location=IN_HAND), thing(WAND, None, container=ME))
    assert [item.guid for item in bot[InventoryState].wielded_at(IN_HAND)] == [WAND]
    assert bot.feed(thing(WAND, None, container=ME))[InventoryState].wielded_at(IN_HAND) == []
