"""The rules of items and vendors that no recording holds, from ACE's source."""

import pytest

from farm.sim.world import catalogue, possessions, skills
from farm.sim.world.catalogue import CASTER_HAND, MELEE_HAND, RETAINED
from farm.sim.world.fixtures import Vendor
from farm.wire.appraisal import Appraisal, Appraise
from farm.wire.chat import TransientString, WeenieErrorWithString
from farm.wire.items import Drop, Give, ItemContained, ItemFailed, Merge, PutInContainer, Split, Wield
from farm.wire.magic import ChangeCombatMode, CombatMode
from farm.wire.objects import CreateObject, Use, UseDone
from farm.wire.player import IntProperty
from farm.wire.recalls import RecallToLifestone
from farm.wire.vendors import Buy, Lot, Sell, VendorGoods
from tests.farm.sim.script import codes, east, kinds, only

BUSY = 0x1D


def item(client, name):
    return possessions.stacks(client.character, name)[0]


def holdings(client):
    return {
        each.name: possessions.count(client.character, each.name) for each in client.character.items.values()
    }


def fill(client):
    """Leave no slot free in the main pack."""
    inside = possessions.contents(client.character, client.guid)
    client.character.item_slots = sum(possessions.slot_kind(each) == possessions.ORDINARY for each in inside)


def do(client, *actions, seconds=3):
    client.take()
    client.send(*actions)
    client.stage.wait(seconds)
    return client.take()


def stow(client, guid):
    return PutInContainer(item=guid, container=client.guid)


def open_vendor(stage, client, *sells):
    thing = stage.operator.place(Vendor(name="Wyn", position=east(2), sells=sells))
    return only(VendorGoods, do(client, Use(guid=thing.guid)))


def deal(kind, goods, guid, amount=1):
    return kind(vendor=goods.vendor, lots=(Lot(amount=amount, guid=guid),))


def test_an_item_put_away_with_every_pack_full_vanishes_until_the_next_entry(stage):
    orla = stage.player(wielded=["Long Sword"])
    fill(orla)
    assert ItemFailed in kinds(do(orla, stow(orla, item(orla, "Long Sword").guid)))
    assert (holdings(orla), stage.world.item_log[-1].deed) == ({}, "vanished")
    orla.log_off()
    orla.enter(orla.character)
    assert item(orla, "Long Sword").description.location == MELEE_HAND


def test_an_item_put_into_a_full_pack_goes_to_another_unannounced(stage):
    orla = stage.player(wielded=["Long Sword"], items={"Sack": 1})
    fill(orla)
    answer = kinds(do(orla, stow(orla, item(orla, "Long Sword").guid)))
    assert (ItemFailed in answer, ItemContained in answer) == (True, False)
    assert item(orla, "Long Sword").description.container == item(orla, "Sack").guid


def test_outside_peace_mode_putting_a_weapon_away_waits_for_the_stance(stage):
    orla = stage.player(wielded=["Wand"])
    do(orla, ChangeCombatMode(mode=CombatMode.MAGIC))
    assert ItemContained not in kinds(orla.ask(stow(orla, item(orla, "Wand").guid)))
    assert ItemContained in kinds(do(orla))


@pytest.mark.parametrize(
    ("requirement", "error"), [((7, 1, 2), 0x420), ((1, 24, 400), 0x468), ((4, 1, 400), 0x468)]
)
def test_a_wield_requirement_is_refused_with_its_code(stage, requirement, error):
    orla = stage.player()
    (wand,) = stage.operator.give("Orla", "Wand", ints=dict(enumerate(requirement, 270)))
    assert only(ItemFailed, do(orla, Wield(item=wand.guid, location=CASTER_HAND))).error == error


def test_clothing_names_what_is_in_its_way(stage):
    orla = stage.player(wielded=["Shirt"])
    (second,) = stage.operator.give("Orla", "Shirt")
    answer = do(orla, Wield(item=second.guid, location=0x2))
    assert only(TransientString, answer).text == "You must remove your Shirt to wield Shirt"


def test_a_pick_up_refuses_a_move_on_the_way_down_and_queues_one_on_the_way_up(stage):
    orla = stage.player(at=east(0))
    first, second, third = (stage.operator.lay(name, 1, east(0.5)) for name in ("Wand", "Ring", "Dagger"))
    do(orla, stow(orla, first.guid), seconds=0.2)
    assert codes(do(orla, stow(orla, second.guid), seconds=0.5)) == [BUSY]
    assert codes(do(orla, stow(orla, second.guid), stow(orla, third.guid))) == [BUSY]
    assert holdings(orla) == {"Wand": 1, "Ring": 1}


def test_of_two_who_stoop_for_one_item_the_second_is_cancelled(stage):
    orla, pell = stage.gathering(0, 1)
    ring = stage.operator.lay("Ring", 1, east(0.5))
    orla.ask(stow(orla, ring.guid))
    assert only(ItemFailed, do(pell, stow(pell, ring.guid))).error == 0x36
    assert (holdings(orla), holdings(pell)) == ({"Ring": 1}, {})


def test_a_stack_merged_whole_from_the_ground_is_announced_again_with_no_place(stage):
    orla = stage.player(at=east(0), items={"Pyreal": 5})
    heap = stage.operator.lay("Pyreal", 7, east(0.5))
    stage.wait()
    ghost = only(CreateObject, do(orla, Merge(source=heap.guid, target=item(orla, "Pyreal").guid, amount=7)))
    assert (ghost.guid, ghost.physics.position, ghost.description.container) == (heap.guid, None, None)
    assert skills.int_property(orla.character.sheet, IntProperty.COINS) == 12
    assert heap.guid not in stage.world.things


def test_what_is_dropped_rots_after_five_minutes(stage):
    orla = stage.player(items={"Ring": 1})
    ring = item(orla, "Ring")
    do(orla, Drop(item=ring.guid), seconds=300)
    assert ring.guid in stage.world.things
    stage.wait(1)
    assert ring.guid not in stage.world.things


def test_a_part_of_a_retained_stack_is_not_retained(stage):
    orla = stage.player()
    (stack,) = stage.operator.give("Orla", "Lead Scarab", 9, bools={RETAINED: True})
    stage.wait()
    part = only(CreateObject, do(orla, Split(item=stack.guid, container=orla.guid, amount=4)))
    assert [each.behaviour & catalogue.IS_RETAINED for each in (stack.description, part.description)] == [
        0x1000000,
        0,
    ]


def test_an_appraisal_shows_an_items_traits(stage):
    orla = stage.player()
    (dagger,) = stage.operator.give("Orla", "Dagger", ints={171: 3}, strings={7: "Mine"}, spells=(1616,))
    seen = only(Appraisal, do(orla, Appraise(guid=dagger.guid)))
    assert (seen.ints[171], seen.strings, seen.spells, seen.weapon.damage) == (3, {7: "Mine"}, (1616,), 5)


def test_a_pack_is_given_with_what_it_holds(stage):
    orla, pell = stage.gathering(0, 1)
    (sack,), (coins,) = stage.operator.give("Orla", "Sack"), stage.operator.give("Orla", "Pyreal", 50)
    do(orla, PutInContainer(item=coins.guid, container=sack.guid), Give(receiver=pell.guid, item=sack.guid))
    assert (holdings(orla), holdings(pell)) == ({}, {"Sack": 1, "Pyreal": 50})
    assert [skills.int_property(each.character.sheet, IntProperty.COINS) for each in (orla, pell)] == [0, 50]


def test_a_receiver_must_be_able_to_carry_the_whole_stack_to_get_a_part(stage):
    orla, pell = stage.gathering(0, 1)
    stage.operator.set_attribute("Pell", "strength", 10)
    (apples,) = stage.operator.give("Orla", "Apple", 100)
    assert only(ItemFailed, do(orla, Give(receiver=pell.guid, item=apples.guid, amount=1))).error == 0
    assert holdings(pell) == {}


def test_a_busy_receiver_takes_no_gift(stage):
    orla, pell = stage.gathering(0, 1)
    (ring,) = stage.operator.give("Orla", "Ring")
    pell.send(RecallToLifestone())
    assert only(WeenieErrorWithString, do(orla, Give(receiver=pell.guid, item=ring.guid))).error == 0x1E
    assert holdings(orla) == {"Ring": 1}


@pytest.mark.parametrize(("kind", "words"), [(Buy, "pack space to buy"), (Sell, "free pack space to sell")])
def test_a_deal_needs_a_free_slot_although_it_would_free_one(stage, kind, words):
    orla = stage.player(at=east(0), items={"Pyreal": 270, "Ring": 1})
    goods = open_vendor(stage, orla, "Wand")
    fill(orla)
    answer = do(orla, deal(kind, goods, goods.offers[0].guid if kind is Buy else item(orla, "Ring").guid))
    assert words in only(TransientString, answer).text
    assert (only(ItemFailed, answer).item, only(UseDone, answer).error) == (orla.guid, 0)
    assert holdings(orla) == {"Pyreal": 270, "Ring": 1}


def test_a_huge_order_is_refused_as_too_heavy(stage):
    orla = stage.player(at=east(0))
    goods = open_vendor(stage, orla, "Wand")
    answer = do(orla, deal(Buy, goods, goods.offers[0].guid, 0x7FFFFFFF))
    assert only(TransientString, answer).text == "You are too encumbered to buy that!"


def test_a_vendor_buys_a_wielded_item_from_any_distance_and_offers_it_for_five_minutes(stage):
    orla = stage.player(at=east(0), wielded=["Wand"], items={"Pyreal": 100})
    goods, wand = open_vendor(stage, orla), item(orla, "Wand")
    orla.walk_to(east(40))
    (offer,) = only(VendorGoods, do(orla, deal(Sell, goods, wand.guid))).offers
    assert (offer.guid, offer.supply, holdings(orla)) == (wand.guid, 1, {"Pyreal": 280})
    do(orla, deal(Buy, goods, wand.guid, 5))
    assert holdings(orla) == {"Pyreal": 10, "Wand": 1}
    do(orla, deal(Sell, goods, wand.guid), seconds=298)
    assert len(stage.world.things[goods.vendor].second_hand) == 1
    stage.wait(3)
    assert not stage.world.things[goods.vendor].second_hand


def test_trade_notes_have_rates_of_their_own(stage):
    orla = stage.player(at=east(0), items={"Pyreal": 115})
    goods = open_vendor(stage, orla, "Trade Note (100)")
    do(orla, deal(Buy, goods, goods.offers[0].guid))
    do(orla, deal(Sell, goods, item(orla, "Trade Note (100)").guid))
    assert [(each.deed, each.coins) for each in stage.world.item_log] == [("bought", 115), ("sold", 100)]


def test_a_busy_character_makes_no_deal(stage):
    orla = stage.player(at=east(0), items={"Ring": 1})
    goods = open_vendor(stage, orla)
    answer = do(orla, RecallToLifestone(), deal(Sell, goods, item(orla, "Ring").guid))
    assert (only(UseDone, answer).error, holdings(orla)) == (BUSY, {"Ring": 1})
