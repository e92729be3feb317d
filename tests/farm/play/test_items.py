"""Listing, wielding, dropping, giving and merging, judged by the practice server's own state."""

from dataclasses import replace

import pytest

from farm.cli.views.carried import render_carried
from farm.control.protocol import RequestError
from farm.sim.world import catalogue, possessions
from tests.buffing.conftest import new_party, party  # noqa: F401

TAPER = "Prismatic Taper"


@pytest.fixture
def pair(party):  # noqa: F811
    """Orla and her mule Pell, who own nothing and have not logged in yet."""
    for name in ("Orla", "Pell"):
        party.join(name, build=None, level=10).items.clear()
    return party


def enter(pair, *items):
    for item in items:
        pair.operator.give("Orla", *([item] if isinstance(item, str) else item))
    pair.gather(None).run_for(1)


def stacks(pair, name, item):
    return sorted(each.amount for each in possessions.stacks(pair.world.character(name), item))


def worn(pair):
    return sorted(each.name for each in pair.members["Orla"].items.values() if each.description.location)


def wield(pair, item):
    return pair.one("wield", target="orla", item=item)["detail"]


def give(pair, item, who="pell", **more):
    return pair.one("give", target="orla", who=who, item=item, **more)


def gifts(pair):
    return [(each.data["count"], each.data["confirmed"]) for each in pair.history("gave", "orla")]


def test_the_list_is_the_servers(pair):
    enter(pair, "Dagger", "Sack", (TAPER, 30), ("Pyreal", 70))
    wield(pair, "dagger")
    listed = pair.one("items.list", target="orla")
    assert [(each["name"], each["count"], each["pack"]) for each in listed["items"]] == [
        ("Dagger", 1, None),
        (TAPER, 30, "main pack"),
        ("Pyreal", 70, "main pack"),
        ("Sack", 1, "main pack"),
    ]
    assert {each["guid"] for each in listed["items"]} == set(pair.members["Orla"].items)
    assert (listed["coins"], listed["burden"], listed["free_slots"]) == (70, 135 + 15 + 30 * 6, 100 + 24)
    assert render_carried([listed]).renderables[0].row_count == 4


def test_wielding_puts_away_only_what_is_in_the_way(pair):
    enter(pair, "Dagger", "Kite Shield", "Longbow", ("Arrow", 9), "Shirt", "Leather Coat", "Ring", "Ring")
    for item in ("Dagger", "Kite Shield", "Arrow", "Shirt", "Leather Coat", "Ring", "Ring"):
        assert wield(pair, item) == f"wielded {item}"
    assert wield(pair, "Longbow") == "put Dagger and Kite Shield away; wielded Longbow"
    assert wield(pair, "Longbow") == "Longbow is wielded already"
    pair.must("unwield", target="orla", item="shirt")
    assert worn(pair) == ["Arrow", "Leather Coat", "Longbow", "Ring", "Ring"]


def test_with_too_few_slots_nothing_is_put_away(pair):
    enter(pair, "Dagger", "Kite Shield", "Wand")
    wield(pair, "Dagger"), wield(pair, "Kite Shield")
    pair.operator.give("Orla", "Ring", 100)
    pair.run_for(1)
    assert wield(pair, "Wand") == "no pack has room for Dagger and Kite Shield"
    assert worn(pair) == ["Dagger", "Kite Shield"]


def test_a_name_that_is_in_doubt_moves_nothing(pair):
    for _ in range(2):
        pair.operator.give("Orla", "Dagger", ints={catalogue.WORKMANSHIP: 5})
    enter(pair, "Ring", "Ring", "Wand", (TAPER, 5))
    wield(pair, "Wand")
    for item, count, reason in [
        ("Dagger", 1, "2 different items are called Dagger; give a guid: 0x8"),
        ("Ring", None, "the character has 2 of Ring; give --count, or a guid: 0x8"),
        ("Wand", None, "Wand is wielded or worn; `farm unwield` it first"),
        (TAPER, 6, f"the character has only 5 of {TAPER} in its packs"),
        ("Prismatic Tapers", None, f'the character carries no "Prismatic Tapers"; did you mean "{TAPER}"?'),
    ]:
        assert give(pair, item, count=count)["detail"].startswith(reason)
        assert pair.one("drop", account="orla", item=item, count=count)["detail"].startswith(reason)
    assert give(pair, TAPER, who="Pel")["detail"].startswith('"Pel" is not in view')
    assert give(pair, TAPER, who="orla")["detail"] == "orla is the giver itself"
    for wrong in ({"account": "all"}, {"account": "orla", "count": 0}):
        with pytest.raises(RequestError):
            pair.request("drop", item=TAPER, **wrong)
    assert list(pair.world.item_log) == []


def test_an_item_can_be_named_with_its_material_as_a_search_shows_it(pair):
    iron, _gold = (pair.operator.give("Orla", "Dagger", ints={131: each})[0] for each in (61, 60))
    enter(pair)
    assert give(pair, "iron dagger")["ok"]
    assert list(pair.members["Pell"].items) == [iron.guid]


def test_things_of_one_class_differ_by_an_inscription_or_an_icon(pair):
    pair.operator.give("Orla", "Ring", strings={7: "From Pell"})
    (dagger,) = pair.operator.give("Orla", "Dagger")
    dagger.description = replace(dagger.description, icon=dagger.description.icon + 1)
    enter(pair, "Ring", "Dagger", ("Wand", 2))
    assert give(pair, "Ring", count=1)["detail"].startswith("some Ring is inscribed; give a guid")
    assert give(pair, "Dagger", count=1)["detail"].startswith("2 different items are called Dagger")
    assert give(pair, "Wand", count=1)["count"] == 1


def test_a_drop_is_in_history(pair):
    enter(pair, "Ring", "Ring", "Ring")
    assert pair.one("drop", account="orla", item="ring", count=2)["detail"] == "dropped 2 of Ring"
    assert (stacks(pair, "Orla", "Ring"), len(pair.history("discarded", "orla"))) == ([1], 2)


def test_a_hand_over_takes_the_smallest_stacks_and_the_mule_merges_them(pair):
    enter(pair, (TAPER, 100), (TAPER, 70))
    result = give(pair, TAPER, count=120)
    assert (result["detail"], result["count"]) == (f"gave 120 of {TAPER} to Pell", 120)
    assert (stacks(pair, "Orla", TAPER), stacks(pair, "Pell", TAPER)) == ([50], [50, 70])
    pair.run_for(5)
    assert (stacks(pair, "Pell", TAPER), gifts(pair)) == ([120], [(70, True), (50, True)])
    pair.operator.give("Pell", TAPER, 1)
    pair.run_for(10)
    assert stacks(pair, "Pell", TAPER) == [1, 120], "with no duty, it leaves alone what others bring"


def test_a_character_with_a_duty_merges_where_that_frees_a_slot(party):  # noqa: F811
    party.join("Orla", build=None, keys="heal = true")
    for item, amount in [("Apple", 60), ("Apple", 60), (TAPER, 600), (TAPER, 600), (TAPER, 600)]:
        party.operator.give("Orla", item, amount)
    party.operator.give("Orla", "Apple", 1, bools={catalogue.RETAINED: True})
    party.gather(None).run_for(5)
    assert (stacks(party, "Orla", "Apple"), stacks(party, "Orla", TAPER)) == ([1, 60, 60], [800, 1000])


def test_a_mule_that_fills_up_is_named_and_what_went_is_counted(pair):
    pair.members["Pell"].item_slots = 2
    enter(pair, "Ring", "Ring", "Ring")
    result = give(pair, "Ring", count=3)
    assert result["detail"] == "gave 2 of Ring to Pell, and then: Pell is full: no slot is free for Ring"
    assert (result["ok"], result["count"], stacks(pair, "Pell", "Ring")) == (False, 2, [1, 1])


def test_a_mule_that_cannot_take_a_gift_says_why(pair):
    pair.operator.set_attribute("Pell", "strength", 10)
    enter(pair, (TAPER, 1000), "Ring")
    assert give(pair, TAPER, count=1)["detail"] == f"Pell is full: too burdened to take {TAPER}"
    pair.must("options.set", target="pell", options={"AllowGive": False})
    pair.must("options.save", target="pell")
    assert give(pair, "Ring")["detail"].startswith("Pell has AllowGive off; run `farm options set pell")
    pair.must("down", target="pell", wait=30)
    assert give(pair, "Ring")["detail"].startswith("pell is not in the world")


def test_a_hand_over_is_not_done_while_the_receiver_has_not_seen_the_item(pair):
    enter(pair, "Ring")
    pair.cut_off("pell")
    result = give(pair, "Ring")
    assert result["detail"].startswith("Ring has left, but Pell has not been seen to have it")
    assert (result["ok"], stacks(pair, "Pell", "Ring"), gifts(pair)) == (False, [1], [(1, True)])


def test_a_gift_whose_answer_is_lost_with_the_session_is_in_history_and_is_not_repeated(pair):
    enter(pair, (TAPER, 10))
    pair.network.drop_down = lambda _data, _port: pair.world.item_log
    assert give(pair, TAPER, count=3)["detail"] == "the session ended before the server had answered"
    pair.network.drop_down = lambda _data, _port: False
    pair.run_until_ready(within=200)
    pair.run_for(5)
    assert pair.history("gave")[0].character == "Orla"
    assert (stacks(pair, "Pell", TAPER), gifts(pair)) == ([3], [(3, False)])


def restart(pair):
    pair.crash()
    pair.run_for(30)
    pair.launch(pair.planner.config)
    pair.run_for(1)


def test_a_gift_that_a_kill_cuts_short_is_logged_once_with_its_own_time(pair):
    enter(pair, (TAPER, 10))
    asked_at = pair.clock.unix_time()
    pair.submit("give", target="orla", who="pell", item=TAPER, count=3)
    pair.network.drop_down = lambda _data, _port: pair.world.item_log
    pair.run_until(lambda: pair.world.item_log, within=10)
    given_at = pair.clock.unix_time()
    assert gifts(pair) == []
    restart(pair)
    restart(pair)
    (entry,) = pair.history("gave")
    assert (entry.account, entry.character, gifts(pair)) == ("orla", "Orla", [(3, False)])
    assert asked_at <= entry.time <= given_at


def test_a_request_waits_a_second_for_a_locked_database_and_no_longer(pair):
    enter(pair, "Ring")
    pair.journal.locked = True
    pair.submit("drop", account="orla", item="Ring")
    pair.run_for(0.9)
    assert stacks(pair, "Orla", "Ring") == [1]
    pair.run_until(lambda: pair.world.item_log, within=2)


def test_a_kill_after_the_answer_adds_no_entry(pair):
    enter(pair, (TAPER, 10))
    give(pair, TAPER, count=3)
    pair.run_for(1)
    restart(pair)
    assert gifts(pair) == [(3, True)]


def test_somebody_else_gets_a_gift_only_by_name(pair):
    pair.join("Wren", build=None, keys=None)
    enter(pair, "Ring")
    pair.visitor("Wren")
    pair.run_for(1)
    assert give(pair, "Ring", who="Wren")["detail"] == "gave Ring to Wren"
    assert stacks(pair, "Wren", "Ring") == [1]
