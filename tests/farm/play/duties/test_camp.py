"""Looting, the ways to hunt and deaths, through the whole farm and the practice server."""

from dataclasses import replace

import pytest

from farm.planning.pacing import LONGEST_SPACING
from farm.play.arbiter import PlayState
from farm.runtime.actions.slot import SlotState
from farm.runtime.world.appraisals import AppraisalsState
from farm.runtime.world.objects import NearbyState
from farm.sim.play import corpses
from farm.sim.world import possessions
from farm.sim.world.catalogue import ATTUNED, altered
from farm.sim.world.creatures import Camp
from farm.sim.world.fixtures import Vendor
from tests.farm.notify.test_incidents import Reader
from tests.farm.play.duties.test_route import Field, at, point, spot
from tests.loot import rule, utl
from tests.virtual import config_from

LOOT = {"Ring": 1, "Apple": 3}
MULE = "[accounts.pell]\noptions = { AllowGive = true }\n"


def hunter(keys='loot = "all"', more=""):
    return f"[accounts.sol]\nhunt = {{ {keys} }}\n{more}\n"


def party(keys='loot = "all"', more=""):
    members = 'leader = "sol"\nmembers = ["sol", "ash"]'
    return f"[accounts.sol]\n[accounts.ash]\n[fellowships.red]\n{members}\nhunt = {{ {keys} }}\n{more}\n"


class Meadow(Field):
    """Sol, a soldier, and Ash, an archer, stand at (10, 10)."""

    def __init__(self, folder):
        super().__init__(folder)
        self.operator = self.server.operator
        (self.sol,) = self.add("sol", "Sol", level=100, build="soldier")
        (self.ash,) = self.add("ash", "Ash", level=100, build="archer")
        self.sol.position, self.ash.position, self.pell.position = at(10, 10), at(10, 11), at(7, 10)

    def config(self, text=""):
        config = config_from(text, "allow_combat = true")
        return replace(config, routes=str(self.folder), path=self.folder / "farm.toml")

    def camp(self, x, y, **traits):
        usual = {"level": 5, "radius": 0, "fights": False, "loot": LOOT}
        return self.operator.add_camp(Camp(position=at(x, y), name="Drudge", **usual | traits))

    def play(self, label="sol"):
        return self.account(label)["play"]

    def opened(self):
        return [(each.character, each.guid) for each in self.world.corpse_log if each.outcome == "opened"]

    def worn(self):
        return {each.guid for each in self.sol.items.values() if each.description.location}

    def die(self):
        """Sol dies, and has come back to life."""
        self.operator.kill("Sol")
        self.run_until(lambda: not self.state(SlotState).able)
        self.run_until(lambda: self.state(SlotState).able)

    def state(self, kind):
        """Sol's own, which the status shows only later."""
        return self.actor("sol")._session.context.state(kind)  # noqa: SLF001


has = possessions.count


@pytest.fixture
def meadow(tmp_path):
    rig = Meadow(tmp_path)
    yield rig
    rig.discard()
    assert not rig.failures


def test_each_corpse_has_one_looter_and_the_mule_gets_the_loot_and_nothing_else(meadow):
    meadow.operator.give("Sol", "Apple", 2)
    meadow.operator.give("Sol", "Ring")
    meadow.camp(25, 15, count=3, radius=5)
    meadow.begin(party('loot = "all", mule = "pell"', MULE))
    meadow.run_until(lambda: (has(meadow.pell, "Ring"), has(meadow.pell, "Apple")) == (3, 9), 90)
    meadow.run_until(lambda: spot(meadow.sol) == (10, 10) and spot(meadow.ash) == (10, 11), 30)
    assert (has(meadow.sol, "Ring"), has(meadow.sol, "Apple"), has(meadow.ash, "Apple")) == (1, 2, 0)
    assert len({guid for _, guid in meadow.opened()}) == len(meadow.world.corpse_log) == 3
    meadow.run_for(15)
    assert meadow.play()["waiting"] == "waiting for a monster to hunt within 30 m"
    assert meadow.play()["problem"] is None
    meadow.stop()
    assert sum(each.data["count"] for each in meadow.history("loot")) == 6


def a_healer_beside_a_corpse_and_a_long_fight(meadow):
    """Returns the monster that Sol is fighting."""
    (ivo,) = meadow.add("ivo", "Ivo", level=100, build="healer")
    ivo.position = at(10, 12)
    meadow.camp(13, 10)
    [boss] = meadow.camp(16, 10, health=100_000, fights=True, damage=0, sight=1)
    members = 'leader = "sol"\nmembers = ["sol", "ivo"]\nhunt = { loot = "all" }'
    meadow.begin(f"[accounts.sol]\n[accounts.ivo]\nheal = true\n[fellowships.red]\n{members}")
    meadow.run_until(lambda: meadow.world.kill_log)
    meadow.operator.teleport("Sol", at(15.5, 10))
    meadow.run_until(lambda: meadow.world.corpses and boss.wounds)
    return boss


def test_a_healer_loots_only_once_the_fight_is_over(meadow):
    boss = a_healer_beside_a_corpse_and_a_long_fight(meadow)
    meadow.run_for(20)
    assert not meadow.opened()
    meadow.operator.slay(boss.guid, by="Sol")
    meadow.run_until(lambda: "Ivo" in dict(meadow.opened()))


def test_a_healer_lets_no_loot_rot_in_a_fight_that_does_not_end(meadow):
    boss = a_healer_beside_a_corpse_and_a_long_fight(meadow)
    meadow.run_until(lambda: has(meadow.world.character("Ivo"), "Ring"), within=300)
    assert boss.alive


def test_attuned_loot_stays_with_its_finder_and_is_no_problem(meadow):
    meadow.camp(20, 10)
    meadow.begin(hunter('loot = "all", mule = "pell"') + MULE)
    meadow.run_until(lambda: meadow.world.corpses, within=60)
    (corpse,) = meadow.world.corpses.values()
    for item in corpse.items.values():
        item.kind = altered(item.kind, ints={ATTUNED: 1})
    meadow.run_for(40)
    assert (has(meadow.sol, "Ring"), has(meadow.sol, "Apple")) == (1, 3)
    assert meadow.play()["problem"] is None


def test_loot_that_is_picked_up_in_dying_and_left_on_the_corpse_still_goes_to_the_mule(meadow):
    meadow.sol.lifestone = at(10, 10)
    meadow.camp(20, 10, loot={"Leather Cap": 1})
    meadow.operator.take("Sol", "Leather Cap")
    meadow.begin(hunter('loot = "all", mule = "pell"') + MULE)
    meadow.run_until(lambda: meadow.sol.player.occupied, within=60)
    meadow.die()
    assert [each.deed for each in meadow.world.item_log if each.item == "Leather Cap"] == [
        "picked_up",
        "lost",
    ]
    meadow.run_until(lambda: has(meadow.pell, "Leather Cap"), within=60)


def test_a_mule_merges_what_it_is_given(meadow):
    meadow.operator.give("Pell", "Apple")
    meadow.camp(20, 10, loot={"Apple": 3})
    meadow.begin(hunter('loot = "all", mule = "pell"') + MULE)
    meadow.run_until(lambda: [each.amount for each in possessions.stacks(meadow.pell, "Apple")] == [4], 60)


def test_a_profile_picks_and_a_strangers_kill_is_never_opened(meadow):
    (meadow.folder / "rings.utl").write_text(utl(rule((1, "Ring", 1))), encoding="utf-8")
    meadow.begin(hunter('loot = "rings.utl"', MULE))
    meadow.operator.slay(meadow.camp(12, 12)[0].guid, by="Pell")
    meadow.camp(20, 10)
    meadow.run_for(40)
    assert [each.killer for each in meadow.world.corpse_log] == ["Sol"]
    assert (has(meadow.sol, "Ring"), has(meadow.sol, "Apple")) == (1, 0)


@pytest.mark.parametrize("action", ["appraise", "open", "pick_up"])
def test_a_corpse_that_vanishes_holds_up_nothing(meadow, action):
    meadow.begin(hunter())
    meadow.camp(20, 10)
    meadow.camp(20, 20, loot={"Dagger": 1})
    daggers = has(meadow.sol, "Dagger")
    meadow.run_until(lambda: meadow.world.corpses and meadow.state(PlayState).action == action, 60)
    meadow.operator.remove(next(iter(meadow.world.corpses)))
    meadow.run_until(lambda: has(meadow.sol, "Dagger") > daggers, 20)


def test_full_packs_are_a_problem_and_the_hunt_goes_on(meadow):
    meadow.sol.item_slots = 0
    meadow.begin(hunter())
    meadow.camp(20, 10, count=2, radius=3)
    meadow.run_until(lambda: len(meadow.opened()) == 2, 60)
    meadow.run_until(lambda: spot(meadow.sol) == (10, 10))
    assert meadow.play()["problem"].startswith("no pack has room for")


def test_on_a_route_it_turns_off_for_a_monster_and_comes_back_to_the_same_place(meadow):
    meadow.write(point(10, 10), point(100, 10), point(100, 40))
    meadow.begin(hunter('route = "way", radius = 15, loot = "all"'))
    meadow.camp(70, 20)
    meadow.camp(70, 60)
    meadow.run_until(lambda: spot(meadow.sol) == (100, 40), 60)
    assert (len(meadow.world.kill_log), has(meadow.sol, "Ring")) == (1, 1)
    reports = [
        r.position.origin[:2] for s in meadow.wiretap.tracks[meadow.sol.guid].stretches for r in s.reports
    ]
    off = [at for at, (x, y) in enumerate(reports) if x < 99 and y > 10.1]
    assert reports[off[0] - 1] == pytest.approx(reports[off[-1] + 1])


def test_a_hunter_cuts_no_corner_of_its_route(meadow):
    meadow.write(point(10, 10), point(60, 10), point(60, 30), point(45, 30))
    meadow.begin(hunter('route = "way"'))
    meadow.run_until(lambda: spot(meadow.sol) == (45, 30))
    assert meadow.actor("sol")._counters.actions == {("move", "done"): 1}  # noqa: SLF001


def test_after_a_death_it_goes_back_recovers_its_corpse_and_wields_again(meadow):
    meadow.sol.lifestone = at(10, 10)
    meadow.write(point(10, 10), point(100, 10), point(100, 60))
    meadow.begin(hunter('route = "way", loot = "all"'))
    meadow.camp(110, 70)
    meadow.run_until(lambda: has(meadow.sol, "Ring") and has(meadow.sol, "Apple"), 60)
    worn, names = meadow.worn(), sorted(each.name for each in meadow.sol.items.values())
    meadow.die()
    assert meadow.worn() < worn
    meadow.run_until(lambda: meadow.worn() == worn and spot(meadow.sol) == (100, 60), 90)
    assert sorted(each.name for each in meadow.sol.items.values()) == names


def test_without_a_route_a_death_far_from_the_lifestone_is_a_problem(meadow):
    meadow.sol.lifestone = at(150, 150)
    meadow.begin(hunter())
    meadow.run_for(2)
    meadow.die()
    meadow.run_for(5)
    assert meadow.play()["problem"].startswith("has died, and no route leads back to the spot")
    assert spot(meadow.sol) == (150, 150)


def test_three_deaths_stop_the_hunt_until_it_is_asked_for_again(meadow):
    meadow.sol.lifestone = at(10, 10)
    meadow.begin(party(""))
    for _ in range(3):
        meadow.run_for(20)
        meadow.die()
    meadow.camp(20, 10)
    meadow.run_for(20)
    assert not meadow.world.attack_log
    assert meadow.play("ash")["problem"].startswith(
        "the hunt has stopped: Sol died 3 times within 30 minutes"
    )
    meadow.must("hunt", target="sol")
    meadow.run_until(lambda: meadow.world.kill_log, 40)


@pytest.mark.parametrize("online", ["on-demand", "always"])
def test_when_the_window_closes_they_finish_the_fight_and_begin_no_other(meadow, online):
    meadow.set_wall_clock("2026-01-05T20:59:00+01:00")
    schedule = 'schedule = [{ from = "20:00", until = "21:00" }]'
    meadow.begin(f'online = "{online}"\n' + party("", schedule))
    meadow.run_for(1060 - meadow.now - 8)
    meadow.camp(20, 10, health=1500)
    meadow.camp(30, 20)
    meadow.run_for(10)
    assert meadow.world.attack_log
    assert not meadow.world.kill_log
    meadow.run_for(70)
    assert meadow.sol.online == meadow.ash.online == (online == "always")
    assert meadow.play()["duty"] is None
    assert len(meadow.world.kill_log) == 1
    assert spot(meadow.sol) == (10, 10)


def test_a_farm_that_was_killed_in_a_fight_finds_the_route_again(meadow):
    meadow.write(point(10, 10), point(60, 10))
    config = hunter('route = "way"')
    meadow.begin(config)
    meadow.camp(70, 30)
    meadow.run_until(lambda: meadow.world.kill_log, 60)
    meadow.crash()
    meadow.launch(meadow.config(config))
    meadow.run_until(lambda: spot(meadow.sol) == (60, 10), 200)


def test_a_hunter_that_runs_low_goes_back_to_its_way_restocks_and_hunts_on(meadow):
    meadow.write(point(10, 10), point(10, 60), name="shop")
    meadow.operator.place(Vendor(position=at(10, 62), name="Wyn", sells=("Apple",)))
    meadow.operator.give("Sol", "Apple", 10)
    meadow.operator.give("Sol", "Pyreal", 1000)
    meadow.begin(hunter("", 'restock = { vendor = "Wyn", route = "shop", items = { Apple = 10 } }'))
    meadow.camp(30, 10, respawn=1)
    meadow.run_until(lambda: meadow.world.kill_log, 60)
    meadow.operator.take("Sol", "Apple")
    meadow.run_until(lambda: has(meadow.sol, "Apple") == 10, 60)
    kills = len(meadow.world.kill_log)
    meadow.run_until(lambda: len(meadow.world.kill_log) > kills, 60)


def test_behind_a_leader_it_loots_and_then_follows_on(meadow):
    meadow.write(point(7, 10), point(60, 10))
    meadow.begin(hunter('loot = "all"', f'follow = "pell"\n{MULE}'))
    meadow.camp(15, 20, fights=True)
    meadow.run_until(lambda: has(meadow.sol, "Ring"), 60)
    meadow.must("route.run", target="pell", name="way")
    meadow.run_until(lambda: meadow.sol.position.origin[0] > 57, 40)
    assert meadow.sol.position.origin[1] == pytest.approx(10, abs=0.5)


def test_a_mage_buffs_before_it_travels_and_again_after_a_death(meadow):
    (mage,) = meadow.add("mage", "Mage", level=100, build="mage")
    mage.position = mage.lifestone = at(10, 10)
    meadow.operator.give("Mage", "Wand", 8)  # more than a death takes
    meadow.write(point(10, 10), point(100, 10))
    meadow.begin('[accounts.mage]\nhunt = { route = "way" }\nbuff = { lines = ["strength"] }')
    for _ in range(2):
        meadow.run_until(lambda: mage.position.origin[0] > 12, 90)
        assert any(each.outcome == "cast" for each in meadow.world.cast_log)
        meadow.run_until(lambda: spot(mage) == (100, 10), 60)
        meadow.world.cast_log.clear()
        meadow.operator.kill("Mage")
        meadow.run_until(lambda: spot(mage) == (10, 10))


def test_a_corpse_without_room_for_its_things_is_tried_again(meadow):
    meadow.sol.lifestone = at(12, 12)
    meadow.begin(hunter(""))
    meadow.run_for(2)
    meadow.operator.kill("Sol")
    meadow.run_until(lambda: meadow.world.corpses)
    rings = meadow.operator.give("Sol", "Ring", 1)
    slots = sum(possessions.free_slots(meadow.sol, pack, rings[0]) for pack in possessions.packs(meadow.sol))
    meadow.operator.give("Sol", "Ring", slots - 1)
    meadow.run_until(
        lambda: (meadow.play()["problem"] or "").startswith("its corpse is not empty: no pack"), 60
    )
    meadow.operator.take("Sol", "Ring")
    meadow.run_until(lambda: not any(each.items for each in meadow.world.corpses.values()), 90)


def test_nobody_runs_to_a_corpse_that_a_fellow_has_emptied_and_not_yet_closed(meadow):
    meadow.camp(20, 10, loot={"Ring": 1})
    meadow.begin(party())
    meadow.run_until(meadow.opened)
    meadow.camp(20, 12, fights=True, health=1500, damage=1, loot={})
    meadow.run_until(lambda: len(meadow.world.kill_log) == 2, 90)
    meadow.run_for(5)
    first = meadow.opened()[0][1]
    assert [each.outcome for each in meadow.world.corpse_log if each.guid == first] == ["opened"]


def test_a_follower_comes_back_from_a_death_by_the_route(meadow):
    meadow.sol.lifestone = at(100, 100)
    meadow.write(point(100, 100), point(100, 10), point(8, 10))
    meadow.begin(hunter('route = "way"', f'follow = "pell"\n{MULE}'))
    for _ in range(2):
        meadow.run_for(5)
        worn = meadow.worn()
        meadow.die()
        meadow.run_until(
            lambda worn=worn: (
                meadow.worn() == worn
                and meadow.play()["duty"] == "follow"
                and meadow.sol.position.origin[0] < 15
            ),
            90,
        )
        meadow.run_for(10)
        assert meadow.play()["problem"] is None


def test_the_stop_is_notified_though_the_hunter_had_a_problem_already(meadow):
    meadow.sol.lifestone = at(10, 10)
    meadow.begin(hunter('loot = "missing.utl"'))
    reader = Reader(meadow)
    assert reader.next().title == "Problem: a duty of sol cannot be done"
    for _ in range(3):
        meadow.die()
    message = reader.next(10)
    assert message.title == "Problem: the hunt of sol stopped by deaths"
    assert "Sol died 3 times within 30 minutes" in message.body


def test_a_corpse_with_a_rare_is_left_to_its_killer(meadow):
    meadow.ash.position = at(10, 30)
    meadow.begin(party())
    meadow.must("halt", target="all")
    meadow.operator.slay(meadow.camp(11, 10)[0].guid, by="Ash")
    meadow.run_until(lambda: meadow.world.corpses)
    next(iter(meadow.world.corpses.values())).rare = True
    meadow.must("auto", target="sol")
    meadow.run_for(10)
    meadow.must("auto", target="ash")
    meadow.run_until(lambda: has(meadow.ash, "Ring"), 30)
    assert [(each.character, each.outcome) for each in meadow.world.corpse_log] == [("Ash", "opened")]


def test_a_guid_that_the_server_gives_to_another_corpse_is_judged_afresh(meadow, monkeypatch):
    meadow.begin(hunter())
    meadow.camp(20, 10)
    meadow.run_until(lambda: has(meadow.sol, "Ring") and not meadow.world.corpses, 60)
    [(_, guid)] = meadow.opened()
    [monster] = meadow.camp(10, 20)
    meadow.run_until(lambda: not monster.alive, 30)
    leave = corpses.leave

    def leave_under_the_old_guid(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(meadow.world, "take_object_guid", lambda: guid)
            return leave(*arguments)

    monkeypatch.setattr(corpses, "leave", leave_under_the_old_guid)
    meadow.run_until(lambda: has(meadow.sol, "Ring") == 2, 30)
    assert meadow.opened() == [("Sol", guid)] * 2


def test_it_comes_back_from_a_walk_that_the_server_orders_for_a_swing(meadow):
    [monster] = meadow.camp(13, 10)
    meadow.begin(hunter(""))
    monster.position = at(15.8, 10)  # it has moved off, and no position has been sent
    meadow.run_until(lambda: spot(meadow.sol) != (10, 10), 30)
    meadow.run_until(lambda: not monster.alive and spot(meadow.sol) == (10, 10), 30)


def test_a_looter_is_free_as_soon_as_it_hears_that_a_corpse_is_in_use(meadow):
    meadow.camp(12, 10)
    meadow.begin(hunter(more=MULE))
    meadow.run_until(lambda: meadow.world.corpses)
    (corpse,) = meadow.world.corpses.values()
    corpse.viewer = meadow.pell.player
    meadow.run_until(lambda: meadow.world.corpse_log)
    assert meadow.world.corpse_log[0].outcome == "in_use"
    assert meadow.run_until(lambda: meadow.state(PlayState).action != "open") < 0.05


def test_a_looter_finishes_the_corpse_that_it_has_open_whoever_has_claimed_it_since(meadow):
    meadow.camp(12, 10)
    meadow.begin(hunter())
    meadow.run_until(lambda: has(meadow.sol, "Ring") or has(meadow.sol, "Apple"))
    (guid,) = meadow.world.corpses
    body, known = meadow.state(NearbyState).objects[guid], meadow.state(PlayState).role.hunt.party.corpses
    meadow.always.append(lambda: known.see(body, meadow.now).claim(0, meadow.now))
    meadow.run_until(lambda: meadow.world.corpses[guid].looted, 5)
    assert (has(meadow.sol, "Ring"), has(meadow.sol, "Apple")) == (1, 3)


def test_a_hunt_brings_a_whole_pass_only_every_two_seconds(meadow):
    meadow.camp(15, 10, count=9, radius=5)
    meadow.begin(party())
    meadow.run_until(lambda: meadow.world.kill_log)
    before = meadow.live.plan_duration.buckets()[-1][1]
    meadow.run_for(30)
    assert len(meadow.opened()) >= 3
    assert meadow.live.plan_duration.buckets()[-1][1] - before <= 30 / LONGEST_SPACING + 1


def test_appraising_a_corpse_stores_no_holdings(meadow):
    meadow.begin(hunter())
    meadow.run_for(20)
    meadow.camp(12, 10, loot={})
    meadow.run_until(lambda: meadow.world.kill_log)
    meadow.run_for(2)
    before = len(meadow.journal.holdings)
    meadow.run_until(lambda: meadow.state(AppraisalsState).by_guid.keys() & meadow.world.corpses.keys())
    meadow.run_for(5)
    assert len(meadow.journal.holdings) == before


@pytest.mark.parametrize(("build", "action"), [("archer", "attack"), ("mage", "cast")])
def test_a_blow_hurries_the_socket_only_while_a_bolt_outlasts_its_cast(meadow, build, action):
    (ivo,) = meadow.add("ivo", "Ivo", level=100, build=build)
    ivo.position = at(10, 12)
    meadow.camp(38, 12, health=100_000)
    meadow.begin("[accounts.ivo]\nhunt = true")
    meadow.run_until(lambda: any(each.outcome == "hit" for each in meadow.world.attack_log))
    session, seen = meadow.actor("ivo")._session, set()  # noqa: SLF001
    for _ in range(50):
        meadow.run_for(0.23)
        if session.context.state(PlayState).action == action:
            seen.add((action == "cast" and not ivo.player.busy, session.awaits_answer))
    assert seen == {(False, False), (action == "cast", action == "cast")}


def test_a_follower_of_the_farms_own_leader_does_not_hurry_its_socket(meadow):
    meadow.camp(25, 10)
    meadow.begin(hunter(more='[accounts.ash]\nfollow = "sol"'))
    meadow.run_until(lambda: has(meadow.sol, "Ring"), 60)
    meadow.run_for(20)
    assert not meadow.actor("ash")._session.awaits_answer  # noqa: SLF001
