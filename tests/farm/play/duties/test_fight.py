"""Hunters on the practice server, judged by its log of attacks."""

import pytest

from farm.runtime.world.fights import AIM_LASTS
from farm.sim.world.creatures import Camp
from farm.sim.world.fixtures import Npc, Pet
from farm.sim.world.geography import distance, shifted
from farm.sim.world.terrain import Wall
from farm.wire.option_table import Option
from tests.buffing.party import Party

BLOWS = {"hit", "evaded", "resisted", "blocked"}


class Hunt(Party):
    def hunter(self, name="Orla", build="soldier", keys="hunt = true", **character):
        member = self.join(name, build, keys, level=60, **character)
        self.home = self.members["Orla"].position
        return member

    def at(self, north, east=0):
        return shifted(self.home, east, north, 0)

    def camp(self, north, name="Drudge", east=0, **more):
        settings = {"radius": 0, "fights": False, "health": 40, "defence": 1, **more}
        return self.operator.add_camp(Camp(position=self.at(north, east), name=name, **settings))

    def attacked(self, attacker=None):
        log = (each for each in self.world.attack_log if attacker in {None, each.attacker})
        return list(dict.fromkeys(each.name for each in log))

    def blows(self, attacker="Orla"):
        return [each for each in self.world.attack_log if each.attacker == attacker and each.outcome in BLOWS]

    def run_until_dead(self, *monsters, within=60):
        self.run_until(lambda: not any(each.alive for each in monsters), within)

    def run_until_problem(self, words, within=60):
        self.run_until(lambda: words in (self.problem("orla") or ""), within)


def wielded(character):
    return {each.name for each in character.items.values() if each.description.location}


@pytest.fixture
def hunt():
    hunt = Hunt()
    yield hunt
    hunt.discard()


def test_a_soldier_an_archer_and_a_mage_wield_their_own_and_take_one_monster_after_another(hunt):
    for name, build in (("Orla", "soldier"), ("Pell", "archer"), ("Ivo", "mage")):
        hunt.hunter(name, build, keys="")
    hunt.gather("hunt = true")
    monsters = [*hunt.camp(20, "Far", health=500), *hunt.camp(9, "Near", health=500)]
    hunt.run_until_dead(*monsters)
    blows = [each for name in hunt.members for each in hunt.blows(name)]
    styles = {(each.attacker, each.style) for each in blows}
    assert styles == {("Orla", "melee"), ("Pell", "missile"), ("Ivo", "spell")}
    assert max(each.time for each in blows if each.name == "Near") < min(
        each.time for each in blows if each.name == "Far"
    )
    orla = hunt.members["Orla"]
    assert (orla.options.has(Option.USE_CHARGE_ATTACK), orla.options.has(Option.AUTO_REPEAT_ATTACK)) == (
        False,
        True,
    )
    hunt.run_for(1)
    hunt.stop()
    assert sorted(name for each in hunt.history("kills") for name in each.data["names"]) == ["Far", "Near"]


def test_what_attacks_a_fellow_goes_before_the_present_target(hunt):
    hunt.hunter()
    hunt.gather()
    [dummy] = hunt.camp(6, "Dummy", health=100_000)
    hunt.run_until(hunt.blows)
    hunt.run_until_dead(*hunt.camp(16, "Biter", fights=True, damage=1))
    assert dummy.alive
    assert not [each for each in hunt.world.attack_log if each.outcome == "ignored"]


def test_only_monsters_within_the_radius_that_the_lists_allow_are_attacked(hunt):
    orla = hunt.hunter(keys='hunt = { radius = 15, only = ["drudge"], spare = ["Drudge Elder"] }')
    hunt.gather()
    hunt.operator.place(Pet(position=hunt.at(2), name="Drudge Pet", owner=orla.guid))
    hunt.operator.place(Npc(position=hunt.at(3), name="Drudge Guard"))
    hunt.camp(4, "Drudge Envoy", radar_colour=8)
    hunt.camp(5, "Old Drudge Elder")
    hunt.camp(6, "Drudgery")
    hunt.camp(20, "Drudge Afar")
    hunt.run_until_dead(*hunt.camp(14, "Drudge Skulker"))
    hunt.run_for(10)
    assert hunt.attacked() == ["Drudge Skulker"]


def test_a_spared_attacker_is_named_in_the_status(hunt):
    hunt.hunter(keys='hunt = { spare = ["Cow"] }')
    hunt.gather().camp(5, "Cow", fights=True, damage=1)
    hunt.operator.teleport("Orla", hunt.at(1))
    hunt.run_until_problem("Cow attacks a fellow, but is in `spare`")
    assert hunt.attacked() == []


def test_an_archer_reloads_and_says_when_nothing_is_left(hunt):
    hunt.hunter(build="archer", keys="")
    hunt.gather().operator.take("Orla", "Arrow", leave=2)
    hunt.camp(10, health=100_000)
    hunt.must("hunt", target="orla")
    hunt.run_until_problem("no ammunition for Longbow")
    hunt.operator.give("Orla", "Arrow", 3)
    hunt.run_until(lambda: len(hunt.blows()) == 5)


@pytest.mark.parametrize(("build", "why"), [("archer", "hit a wall"), ("mage", "did not hit Drudge")])
def test_a_monster_behind_a_wall_is_left_alone_for_a_minute_with_the_reason(hunt, build, why):
    hunt.hunter(build=build)
    start, end = hunt.at(5, -10), hunt.at(5, 10)
    hunt.gather().operator.build(Wall(cell=start.cell, start=start.origin[:2], end=end.origin[:2]))
    hunt.camp(10)
    hunt.run_until_problem("Drudge is left alone for 60 s")
    assert why in hunt.problem("orla")
    hunt.run_for(3)
    tries = len(hunt.blows())
    hunt.run_for(50)
    assert len(hunt.blows()) == tries <= 6
    hunt.run_until(lambda: len(hunt.blows()) > tries, 20)


def test_a_boss_is_fought_for_as_long_as_it_loses_health_and_one_that_never_does_is_left(hunt):
    hunt.hunter()
    hunt.gather()
    [boss] = hunt.camp(3, "Boss", health=100_000)
    hunt.run_for(70)
    assert hunt.blows()[-1].time > hunt.now - 3
    hunt.operator.slay(boss.guid)
    hunt.camp(3, "Wisp", defence=10_000)
    hunt.run_until_problem("Wisp is left alone for 60 s: it lost no health in 45 s")


def test_a_monster_whose_health_the_server_does_not_give_is_forgotten(hunt):
    hunt.hunter()
    hunt.gather().operator.spawn("Ghost", hunt.at(3), behaviour=0x10)
    hunt.run_for(20)
    tries = len(hunt.world.attack_log)
    hunt.run_for(90)
    assert (len(hunt.world.attack_log), hunt.problem("orla")) == (tries, None)
    assert tries


def test_a_strangers_monster_is_left_alone(hunt):
    hunt.hunter()
    hunt.hunter("Pell", keys=None)
    hunt.gather().must("halt", target="orla")
    hunt.camp(4, "Theirs", health=100_000)
    hunt.person("[accounts.pell]\nhunt = true\n")
    hunt.run_until(lambda: hunt.blows("Pell"))
    hunt.must("auto", target="orla")
    hunt.run_until_dead(*hunt.camp(15, "Ours"))
    hunt.run_for(10)
    assert hunt.attacked("Orla") == ["Ours"]


def test_a_strangers_monster_stays_theirs_for_as_long_as_they_shoot_at_it(hunt):
    hunt.hunter()
    hunt.hunter("Pell", build="archer", keys=None)
    [ours] = hunt.gather().camp(3, "Ours", health=100_000)
    hunt.run_until(hunt.blows)
    hunt.camp(12, "Theirs", health=100_000)
    hunt.person('[accounts.pell]\nhunt = { only = ["Theirs"] }\n')
    hunt.run_until(lambda: hunt.blows("Pell"))
    hunt.run_for(AIM_LASTS)
    ours.health = 1
    hunt.run_until_dead(ours)
    hunt.run_for(10)
    assert hunt.attacked("Orla") == ["Ours"]


def test_the_mule_is_no_stranger(hunt):
    hunt.hunter(keys='hunt = { loot = "all", mule = "pell" }')
    hunt.hunter("Pell", keys="")
    hunt.gather(None).must("halt", target="orla")
    [biter] = hunt.camp(25, fights=True, damage=1, sight=5)
    hunt.operator.teleport("Pell", hunt.at(22))
    hunt.run_until(lambda: biter.target)
    hunt.must("auto", target="orla")
    hunt.run_until_dead(biter)


def test_a_follower_fights_only_what_its_leader_fights(hunt):
    hunt.hunter(build="archer", keys='hunt = true\nfollow = "Pell"')
    hunt.hunter("Pell", keys=None)
    hunt.gather().camp(5, "Nearer")
    hunt.person('[accounts.pell]\nhunt = { only = ["Chosen"] }\n')
    hunt.run_until_dead(*hunt.camp(12, "Chosen", health=400))
    hunt.run_for(10)
    assert hunt.attacked("Orla") == ["Chosen"]


def test_no_fight_begins_while_a_fellow_buffs(hunt):
    hunt.hunter()
    hunt.hunter("Pell", "mage", 'hunt = true\nbuff = { lines = ["attributes"] }')
    monsters = hunt.camp(10)
    hunt.gather().run_until_problem("waits for Pell before the next fight")
    hunt.run_until_dead(*monsters, within=120)
    assert hunt.casts()[-1].time < hunt.world.attack_log[0].time


def test_halt_ends_an_attack_on_the_server(hunt):
    hunt.hunter()
    hunt.gather().camp(3, health=100_000)
    hunt.run_until(hunt.blows)
    hunt.must("halt", target="orla")
    hunt.run_for(2)
    blows = len(hunt.blows())
    hunt.run_for(10)
    assert len(hunt.blows()) == blows


def test_nothing_is_hunted_without_allow_combat_or_by_a_player_killer(hunt):
    hunt.hunter()
    hunt.start(hunt.config(), server="allow_combat = false").run_until_ready()
    hunt.camp(3)
    hunt.run_for(5)
    hunt.run_until_problem("`allow_combat` is false")
    assert "allow_combat" in hunt.one("hunt", target="orla")["detail"]
    assert "allow_combat" in hunt.one("attack", target="orla", what="Drudge")["detail"]
    hunt.operator.set_property("Orla", 134, 4)
    hunt.reload(hunt.config())
    hunt.run_until_problem("player killer")
    hunt.run_for(10)
    assert hunt.attacked() == []


@pytest.mark.parametrize("build", ["soldier", "archer", "mage"])
def test_attack_kills_one_monster_and_refuses_all_else(hunt, build):
    orla = hunt.hunter(build=build, keys="")
    hunt.hunter("Pell", keys="")
    hunt.gather().operator.place(Pet(position=hunt.at(2), name="Rex", owner=orla.guid))
    near, far = *hunt.camp(20, health=150), *hunt.camp(50)
    hunt.run_for(1)

    def attack(what):
        result = hunt.one("attack", target="orla", what=what)
        return result["ok"], result["detail"]

    assert attack("Pell") == (False, "Pell is a player, and the farm harms only monsters")
    assert attack("Rex") == (False, "Rex is somebody's pet, and the farm harms only monsters")
    assert attack(str(far.guid)) == (False, "Drudge is beyond the radius of 30 m")
    assert attack("drudge") == (True, "Drudge is dead")
    assert attack(str(near.guid)) == (False, "Drudge is dead")
    assert (near.alive, {each.target for each in hunt.world.attack_log}) == (False, {near.guid})
    assert (distance(orla.position, near.position) < 4) == (build == "soldier")


def test_an_attack_that_the_server_repeats_ends_when_allow_combat_is_taken_back(hunt):
    hunt.hunter(keys="")
    hunt.gather().camp(3, health=100_000)
    hunt.run_for(1)
    hunt.submit("attack", target="orla", what="Drudge")
    hunt.run_until(hunt.blows)
    hunt.reload(hunt.config(), server="allow_combat = false")
    hunt.run_for(5)
    blows = len(hunt.blows())
    hunt.run_for(10)
    assert len(hunt.blows()) == blows


def test_a_hunter_whom_a_person_takes_over_leads_the_fight_as_a_person(hunt):
    hunt.hunter(build="archer", keys='hunt = true\nfollow = "pell"')
    hunt.hunter("Pell")
    hunt.gather().run_for(2)
    hunt.must("stay", target="pell")
    hunt.run_for(15)
    hunt.camp(3, "Chosen", health=100_000)
    hunt.run_for(1)
    hunt.submit("attack", target="pell", what="Chosen")
    hunt.run_until(hunt.blows, 20)


def test_without_a_weapon_it_puts_its_wand_away_and_uses_its_fists(hunt):
    orla = hunt.hunter()
    hunt.gather().operator.take("Orla", "Long Sword")
    hunt.operator.give("Orla", "Wand")
    hunt.run_for(1)
    hunt.must("wield", target="orla", item="Wand")
    hunt.run_until_dead(*hunt.camp(8, health=10))
    assert {each.style for each in hunt.blows()} == {"melee"}
    assert "Wand" not in wielded(orla)


def test_a_two_handed_weapon_takes_the_place_of_sword_and_shield(hunt):
    orla = hunt.hunter(keys="")
    hunt.operator.set_skill("Orla", "two_handed_combat", 400)
    hunt.operator.give("Orla", "Spadone")
    hunt.gather().must("wield", target="orla", item="Kite Shield")
    hunt.must("hunt", target="orla")
    hunt.run_until_dead(*hunt.camp(8))
    assert wielded(orla) & {"Spadone", "Long Sword", "Kite Shield"} == {"Spadone"}


@pytest.mark.parametrize("build", ["soldier", "mage"])
def test_its_own_death_is_not_held_against_the_monster_and_it_strikes_only_once_alive(
    hunt, build, monkeypatch
):
    monkeypatch.setattr("farm.play.party.MAX_FAILURES", 1)
    orla = hunt.hunter(build=build)
    hunt.gather().camp(3, health=100_000)
    hunt.run_until(lambda: len(hunt.world.attack_log) > 2)
    hunt.operator.kill("Orla")
    hunt.run_for(2)
    hunt.world.attack_log.clear()
    hunt.run_until(lambda: not orla.player.dying)
    assert not hunt.world.attack_log
    hunt.run_until(hunt.blows, 15)


def test_a_command_waits_until_the_character_is_alive_again(hunt):
    orla = hunt.hunter(keys="")
    hunt.gather().camp(3)
    hunt.operator.kill("Orla")
    hunt.run_until(lambda: orla.player.in_portal_space)
    hunt.run_until(lambda: not orla.player.in_portal_space)
    assert orla.player.dying
    assert hunt.one("attack", target="orla", what="Drudge")["detail"] == "Drudge is dead"
    assert {each.outcome for each in hunt.world.attack_log} <= {"begun", *BLOWS}


@pytest.mark.parametrize(("stranger_at", "at_once"), [(-90, True), (60, False)])
def test_a_monster_that_wakes_is_an_attacker_at_once_unless_it_could_be_after_a_stranger(
    hunt, stranger_at, at_once
):
    orla = hunt.hunter(build="archer", keys='hunt = true\nfollow = "pell"')
    hunt.hunter("Pell", keys="")
    hunt.hunter("Ivo", keys=None).position = hunt.at(stranger_at)
    hunt.gather().visitor("Ivo")
    hunt.run_until_dead(*hunt.camp(12, "First", fights=True, damage=1))
    hunt.run_for(5)
    [second] = hunt.camp(12, "Second", fights=True, damage=1)
    hunt.run_until(lambda: "Second" in hunt.attacked())
    assert hunt.members["Ivo"].player in orla.player.known
    assert second.awake
    assert (second.heading_for is None) == at_once


def test_a_walk_at_the_start_of_an_attack_does_not_hold_up_the_next_attack(hunt):
    orla = hunt.hunter()
    hunt.gather()
    [first], _ = hunt.camp(3, "First", health=100_000), hunt.camp(3.5, "Second", health=100_000)
    first.position = hunt.at(5.5)  # with no word to anybody, as when it clings to its target
    hunt.run_until(lambda: len(hunt.blows()) == 2)
    assert distance(orla.position, hunt.home) > 1
    hunt.operator.slay(first.guid)
    hunt.run_until(lambda: orla.player.attack.over)
    assert hunt.run_until(lambda: "Second" in hunt.attacked()) < 0.1
