"""Restocking, through the whole farm and the practice server."""

import pytest

from farm.config.problems import ConfigError
from farm.sim.world.fixtures import Portal
from tests.farm.play.duties.test_route import at, place, point, spot
from tests.shopping import COIN, SCARAB, TAPER, Market
from tests.virtual import config_from

ITEMS = '{ "Prismatic Taper" = 100, "lead scarab" = 20 }'
START, CORNER, COUNTER = (10, 10), (40, 10), (40, 40)


def restocker(routes='route = "shop"', more="", vendor="Wyn", items=ITEMS):
    keys = ", ".join(filter(None, (f'vendor = "{vendor}"', f"items = {items}", routes)))
    return f"[accounts.orla]\nrestock = {{ {keys} }}\n{more}"


@pytest.fixture
def market(tmp_path):
    rig = Market(tmp_path, 40, 44)
    rig.write(point(*START), point(*CORNER), point(*COUNTER), name="shop")
    rig.operator.give("Orla", TAPER, 30)
    rig.operator.give("Orla", SCARAB, 10)
    yield rig
    rig.discard()
    assert not rig.failures


def run_low(market):
    market.operator.take("Orla", TAPER, leave=24)


def goes_and_returns(market, home=START, within=120):
    market.run_until(lambda: market.has(TAPER) == 100, within)
    market.run_until(lambda: spot(market.orla) == home, within)


def test_it_sets_off_when_one_item_is_low_tops_all_up_and_returns_to_its_spot(market):
    market.orla.position = at(20, 12)
    market.begin(restocker())
    market.run_for(10)
    assert spot(market.orla) == (20, 12)
    run_low(market)
    goes_and_returns(market, (20, 12))
    market.run_for(10)
    assert market.deals() == [("bought", TAPER, 76), ("bought", SCARAB, 10)]
    assert market.corners({START, CORNER, COUNTER, (20, 10)}) == [(20, 10), CORNER, COUNTER, CORNER, (20, 10)]
    assert market.account("orla")["play"] == {"duty": None, "action": None, "problem": None, "waiting": None}
    assert not [fact for fact in market.journal.facts.values() if fact.table == "trips"]


def test_an_imported_route_is_run_as_far_as_its_vendor_waypoint(market):
    stop = 'stop "waypoint 4 (line 20) opens the vendor Wyn, which a route cannot do"'
    market.write(point(*START), point(*CORNER), point(*COUNTER), stop, point(70, 40), name="shop")
    run_low(market)
    market.begin(restocker())
    goes_and_returns(market)
    assert market.corners({CORNER, COUNTER, (70, 40)}) == [CORNER, COUNTER, CORNER]


def test_a_route_runner_turns_off_where_the_routes_meet_and_then_goes_on(market):
    market.orla.position = at(10, 60)
    market.write(point(10, 60), point(10, 30), point(10, 10), point(1, 1), name="round")
    run_low(market)
    market.begin(restocker(more='route = "round"'))
    assert market.problem().startswith("low on Prismatic Taper, but the route shop does not come within 5 m")
    goes_and_returns(market, (1, 1))
    assert market.corners({(10, 30), COUNTER, (1, 1)}) == [(10, 30), COUNTER, (1, 1)]


def test_a_follower_goes_once_its_leader_stands_and_then_follows_on(market):
    market.write(point(10, 10), point(30, 10), name="first")
    market.write(point(30, 10), point(30, 1), point(60, 1), name="second")
    market.begin(restocker(more='follow = "pell"\n[accounts.pell]'))
    market.must("route.run", target="pell", name="first")
    market.run_for(1)
    run_low(market)
    assert "keeps up with Pell" in market.problem()
    market.run_until(lambda: market.orla.position.origin[1] > 15)
    market.must("route.run", target="pell", name="second")
    market.run_until(lambda: market.has(TAPER) == 100)
    market.run_until(lambda: market.orla.position.origin[0] > 57, 60)
    assert market.corners({COUNTER}) == [COUNTER]


def test_a_buffer_without_tapers_fetches_them_and_then_buffs(market):
    (mage,) = market.add("mage", "Mage", level=100, build="mage")
    mage.position = at(*START)
    market.operator.take("Mage", TAPER)
    market.operator.give("Mage", COIN, 5000)
    config = restocker(items='{ "Prismatic Taper" = 100 }', more='buff = { lines = ["strength"] }')
    market.begin(config.replace("orla", "mage"))
    market.run_until(lambda: market.world.cast_log, 60)
    market.run_until(lambda: spot(mage) == START, 60)
    assert market.deals() == [("bought", TAPER, 100)]


@pytest.mark.parametrize("moment", ["on the way", "at the deal", "on the way back"])
@pytest.mark.parametrize("fault", ["relog", "kill"])
def test_an_errand_outlasts_a_relog_and_a_kill_and_buys_nothing_twice(market, fault, moment):
    market.orla.position = at(20, 12)
    run_low(market)
    market.begin(restocker())
    market.run_until(market.deals if moment != "on the way" else lambda: market.orla.position.origin[1] > 20)
    if moment == "on the way back":
        # Cut off here, the character seems to itself to come home before the connection times out.
        market.run_until(lambda: market.orla.position.origin[0] < 35)
    if fault == "kill":
        market.crash()
        market.launch(market.config(restocker()))
    else:
        market.cut_off("orla")
    goes_and_returns(market, (20, 12), within=300)
    assert market.deals() == [("bought", TAPER, 76), ("bought", SCARAB, 10)]


def test_with_few_coins_it_buys_what_it_can_and_goes_again_only_with_more(market):
    market.operator.take("Orla", COIN, leave=100)
    market.operator.take("Orla", TAPER)
    market.begin(restocker())
    assert "could not pay for or carry more" in market.problem()
    market.run_for(60)
    assert (market.deals(), spot(market.orla)) == ([("bought", TAPER, 3)], START)
    assert market.corners({START, COUNTER}).count(COUNTER) == 1
    market.operator.give("Orla", COIN, 4000)
    goes_and_returns(market)


def test_topping_up_leaves_two_slots_free(market):
    market.fill_packs(free=3)
    market.begin(restocker(items="{ Dagger = 10 }"))
    assert "could not pay for or carry more" in market.problem()
    assert market.has("Dagger") == 1


def test_a_route_with_a_portal_needs_another_for_the_return(market):
    market.operator.place(Portal(position=at(20, 10), destination=at(40, 30), name="Gate"))
    market.operator.place(Portal(position=at(50, 40), destination=at(10, 30), name="Exit"))
    market.write(
        point(*START),
        point(19, 10),
        f'portal "Gate" at {place(20, 10)} to {place(40, 30)}',
        point(40, 30),
        point(*COUNTER),
        name="shop",
    )
    market.write(
        point(*COUNTER),
        point(49, 40),
        f'portal "Exit" at {place(50, 40)} to {place(10, 30)}',
        point(10, 30),
        point(10, 1),
        name="home",
    )
    run_low(market)
    market.begin(restocker())
    assert "because the route has a teleport; name a route for the return in `back`" in market.problem()
    assert spot(market.orla) == START
    market.submit_reload(market.config(restocker('route = "shop", back = "home"')))
    goes_and_returns(market)
    market.run_for(5)
    assert spot(market.orla) == START


def test_without_a_route_it_buys_from_a_vendor_beside_it(market):
    run_low(market)
    market.begin(restocker(routes=""))
    assert "Wyn is 45.3 m away" in market.problem()
    market.operator.teleport("Orla", at(40, 42))
    goes_and_returns(market, (40, 42))


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        (restocker(vendor="Wynn"), '"Wynn" is not in view'),
        (restocker(items="{ Taper = 5 }"), 'Wyn does not sell "Taper"'),
        (restocker('route = "nowhere"'), "nowhere"),
        (restocker('route = "short"'), "Wyn is 14 m from the end of the route"),
        (restocker('route = "shop", back = "short"'), "short does not begin within 5 m of the end of shop"),
    ],
    ids=["vendor", "item", "route", "too short", "back"],
)
def test_an_obstacle_has_a_reason_and_leaves_the_character_where_it_was(market, config, reason):
    market.write(point(*START), point(*CORNER), point(40, 30), name="short")
    run_low(market)
    market.begin(config)
    assert reason in market.problem()
    market.run_for(2)
    assert (market.deals(), spot(market.orla)) == ([], START)


def test_after_a_death_on_the_way_it_says_so_and_a_halt_ends_the_errand(market):
    market.orla.lifestone = at(100, 100)
    run_low(market)
    market.begin(restocker())
    market.run_until(lambda: market.orla.position.origin[1] > 20)
    market.operator.kill("Orla")
    assert market.problem().startswith("on the way to Wyn: the route shop does not come within 5 m")
    market.must("halt", target="orla")
    market.run_for(3)
    assert not [fact for fact in market.journal.facts.values() if fact.table == "trips"]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("true", "must be false, or a table"),
        ('{ vendor = "Wyn" }', "needs a vendor and items"),
        ('{ vendor = "Wyn", items = { Arrow = 0 } }', "must be at least 1"),
        ('{ vendor = "Wyn", items = { Arrow = 1, arrow = 2 } }', 'names "Arrow" twice'),
        ('{ vendor = "Wyn", items = { Arrow = 1 }, back = "home" }', "add route"),
        ('{ vendor = "Wyn", items = { Arrow = 1 }, rout = "x" }', 'did you mean "route"'),
    ],
)
def test_a_faulty_key_is_refused_with_its_cause(written, message):
    with pytest.raises(ConfigError, match=message):
        config_from(f"[accounts.orla]\nrestock = {written}")
