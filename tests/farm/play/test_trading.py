"""`buy` and `sell`, through the whole farm and the practice server."""

import pytest

from farm.control.protocol import result_of
from farm.sim import dispatch
from farm.sim.play import vendors
from farm.sim.world.catalogue import ItemType, altered
from farm.sim.world.fixtures import Npc, Vendor
from farm.wire.appraisal import Appraisal, Appraise
from farm.wire.vendors import Buy, Sell
from tests.farm.play.duties.test_route import at
from tests.shopping import COIN, SCARAB, TAPER, Market


@pytest.fixture
def market(tmp_path):
    rig = Market(tmp_path, 15, 10)
    rig.begin()
    yield rig
    rig.discard()
    assert not rig.failures


def buy(market, item, count, vendor="wyn"):
    return market.one("buy", target="orla", vendor=vendor, item=item, count=count)


def sell(market, item, vendor="Wyn", **more):
    market.run_for(0.5)
    return market.one("sell", target="orla", vendor=vendor, item=item, **more)


def test_a_purchase_walks_up_and_is_in_history(market):
    result = buy(market, "lead scarab", 107)
    assert (result["count"], result["coins"]) == (107, 1350 + 95)
    assert result["detail"] == "bought 107 of Lead Scarab from Wyn for 1445 pyreals"
    assert (market.has(SCARAB), market.has(COIN)) == (107, 5000 - 1445)
    (entry,) = market.history("bought")
    assert entry.data == {"item": SCARAB, "count": 107, "vendor": "Wyn", "coins": 1445, "confirmed": True}


def test_gifts_that_come_around_a_deal_are_not_counted_as_its_goods_or_coins(market, monkeypatch):
    def between_gifts(*arguments):
        for deals in (True, False):
            market.operator.give("Orla", SCARAB, 3)
            market.operator.give("Orla", COIN, 1000)
            if deals:
                vendors.deal(*arguments)

    market.operator.give("Orla", "Wand")
    monkeypatch.setitem(dispatch.IN_WORLD, Buy, between_gifts)
    monkeypatch.setitem(dispatch.IN_WORLD, Sell, between_gifts)
    results = [buy(market, SCARAB, 7), sell(market, "Wand")]
    assert [(each["count"], each["coins"]) for each in results] == [(7, 95), (1, 180)]


def test_a_purchase_that_cannot_be_made_in_full_buys_nothing_and_says_why(market):
    market.operator.place(Npc(position=at(10, 12), name="Jon"))
    market.operator.place(Vendor(position=at(10, 40), name="Far"))
    market.run_for(1)
    for arguments, reason in {
        (TAPER, 169): "that costs 5020 pyreals, and the character has 5000",
        ("Prismatic Tapers", 1): 'Wyn does not sell "Prismatic Tapers"; did you mean "Prismatic Taper"?',
        ("Apple", 520): "cannot carry that much",
        (TAPER, 0): "the count must be from 1",
        (TAPER, 1, "Jon"): "Jon is not a vendor",
        (TAPER, 1, "Far"): "bring the character within 20 m",
    }.items():
        result = buy(market, *arguments)
        assert not result["ok"]
        assert reason in result["detail"]
    market.fill_packs(free=1)
    assert "too few free slots" in buy(market, SCARAB, 101)["detail"]
    assert not market.deals()


def test_part_of_a_stack_is_split_off_and_sold_for_what_the_dry_run_said(market):
    (stack,) = market.operator.give("Orla", SCARAB, 50)
    dry = sell(market, SCARAB, count=7, dry_run=True)
    assert dry["detail"] == "would sell 7 of Lead Scarab to Wyn for 63 pyreals"
    assert (stack.amount, market.deals()) == (50, [])
    assert sell(market, SCARAB, count=7)["coins"] == dry["coins"]
    assert (market.has(SCARAB), market.has(COIN)) == (43, 5063)
    assert "the largest of Lead Scarab has 43" in sell(market, SCARAB, count=44)["detail"]
    assert sell(market, SCARAB)["count"] == 43
    market.run_for(3)
    assert [entry.data["count"] for entry in market.history("sold")] == [7, 43]


def test_what_is_to_be_kept_is_neither_sold_nor_split(market):
    for reason, traits in {
        "is retained": {"bools": {91: True}},
        "is inscribed": {"strings": {7: "From Pell"}},
        "has been tinkered": {"ints": {171: 1}},
        "is imbued": {"ints": {179: 4}},
        "cannot be sold": {"bools": {69: False}},
    }.items():
        (stack,) = market.operator.give("Orla", SCARAB, 5, **traits)
        assert sell(market, str(stack.guid), count=2)["detail"] == f"not sold: Lead Scarab {reason}"
        assert stack.amount == 5
        market.operator.take("Orla", SCARAB)
    market.operator.give("Orla", "Long Sword")
    market.run_for(1)
    market.must("wield", target="orla", item="Long Sword")
    assert sell(market, "Long Sword")["detail"] == "not sold: Long Sword is wielded"
    assert sell(market, COIN)["detail"] == "not sold: Pyreal is money"
    assert not market.deals()


@pytest.mark.parametrize("known_before", [False, True])
def test_an_item_that_resists_its_appraisal_is_not_sold(market, monkeypatch, known_before):
    def resist(_shard, player, action):
        player.send(Appraisal(guid=action.guid, success=False, ints={19: 40}))

    market.operator.give("Orla", "Dagger")
    if known_before:
        assert sell(market, "Dagger", dry_run=True)["ok"]
    monkeypatch.setitem(dispatch.IN_WORLD, Appraise, resist)
    assert sell(market, "Dagger")["detail"] == "not sold: Dagger could not be appraised"
    assert not market.deals()


def test_a_sale_does_not_trust_an_old_appraisal(market):
    (dagger,) = market.operator.give("Orla", "Dagger")
    assert sell(market, "Dagger", dry_run=True)["ok"]
    dagger.kind = altered(dagger.kind, strings={7: "Mine"})
    assert sell(market, "Dagger")["detail"] == "not sold: Dagger is inscribed"
    (stack,) = market.operator.give("Orla", SCARAB, 5)
    assert sell(market, SCARAB, dry_run=True)["ok"]
    stack.kind = altered(stack.kind, strings={7: "Mine"})
    assert sell(market, SCARAB, count=2)["detail"] == "not sold: Lead Scarab is inscribed"


def test_of_several_with_one_name_only_a_plain_one_goes_and_only_with_a_count(market):
    (kept,) = market.operator.give("Orla", "Dagger", ints={171: 2})
    market.operator.give("Orla", "Dagger", 2)
    assert "give --count, or a guid" in sell(market, "Dagger")["detail"]
    assert sell(market, "Dagger", count=1)["ok"]
    assert sell(market, "Dagger")["ok"]
    assert not sell(market, "Dagger")["ok"]
    assert kept.guid in market.orla.items
    # The vendor now offers those two as well, one of each.
    assert buy(market, "Dagger", 3)["count"] == 3


def test_a_sale_needs_a_vendor_for_its_type_and_a_slot_for_the_coins(market):
    market.operator.place(Vendor(position=at(10, 12), name="Grocer", buys=ItemType.FOOD))
    (stack,) = market.operator.give("Orla", SCARAB, 5)
    assert sell(market, SCARAB, "Grocer", count=2)["detail"] == "Grocer does not buy the likes of Lead Scarab"
    assert stack.amount == 5
    market.fill_packs(free=1)
    assert "no free slot for the coins" in sell(market, SCARAB, count=2)["detail"]
    assert sell(market, SCARAB)["detail"].startswith("sold 5")


@pytest.mark.parametrize(("verb", "deed"), [("buy", "bought"), ("sell", "sold")])
def test_a_deal_whose_answer_is_lost_is_not_repeated_and_is_in_history(market, verb, deed):
    market.operator.give("Orla", SCARAB, 50)
    market.run_for(1)
    replies = market.submit(verb, target="orla", vendor="Wyn", item=SCARAB, count=5)
    market.run_until(market.deals)
    market.cut_off("orla")
    market.run_until(lambda: replies, within=120)
    assert not result_of(replies[0])["results"][0]["ok"]
    market.run_for(30)
    market.run_until_ready(200)
    market.run_for(10)
    assert market.deals() == [(deed, SCARAB, 5)]
    assert [(entry.data["count"], entry.data["confirmed"]) for entry in market.history(deed)] == [(5, False)]


def test_a_deal_is_answered_only_once_history_has_it(market):
    market.journal.locked = True
    replies = market.submit("buy", target="orla", vendor="Wyn", item=SCARAB, count=5)
    market.run_until(market.deals)
    market.run_for(0.5)
    assert not replies
    market.run_until(lambda: replies)
    assert result_of(replies[0])["results"][0]["ok"], "a locked database does not make a deal a failure"
