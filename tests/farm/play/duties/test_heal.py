"""Healing, through the whole farm, judged by the practice server's state."""

import pytest

from farm.model.spells import shipped_spells
from farm.play.patients import CLAIM_TIMEOUT
from farm.sim.link import Faults
from farm.sim.world.geography import shifted
from tests.virtual import Rig

FULL = 300
PATIENTS = ("Pell", "Tarn")


class Ward(Rig):
    """Orla is the healer, unless she is given another build. Pell and Tarn are her fellows."""

    def begin(self, heal="true", *, others=None, more="", **orla):
        builds = {"Orla": orla or {"build": "healer"}, **{name: {} for name in PATIENTS}, **(others or {})}
        for name, build in builds.items():
            [character] = self.add(name.lower(), name, level=100, **build)
            self.server.operator.set_attribute(name, "health", FULL)
            character.vitals = character.max_vitals
        self.operator = self.server.operator
        keys = {name: f"heal = {heal}" if name not in PATIENTS else "" for name in builds}
        accounts = "".join(
            f"[accounts.{name.lower()}]\n{key}\n{more * bool(key)}\n" for name, key in keys.items()
        )
        self.start(f"{accounts}[fellowships.red]\nmembers = {[name.lower() for name in builds]}")
        self.run_until_ready(120)
        self.run_for(3)
        return self

    def health(self, name):
        return self.world.character(name).vitals.health

    def wound(self, name, left, vital="health"):
        self.operator.hurt(name, getattr(self.world.character(name).vitals, vital) - left, vital)

    def heals(self):
        casts = (each for each in self.world.cast_log if each.outcome == "cast")
        return [each for each in casts if shipped_spells()[each.spell].line == "heal"]

    def carried(self, item):
        items = self.world.character("Orla").items.values()
        return sum(each.amount for each in items if each.name == item)

    def problem(self):
        return self.account("orla")["play"]["problem"]


@pytest.fixture
def ward(request):
    rig = Ward(**getattr(request, "param", {}))
    yield rig
    rig.discard()
    assert not rig.failures


def test_the_most_hurt_goes_first_and_healing_stops_halfway_to_full(ward):
    ward.begin()
    for name, left in {"Orla": 150, "Pell": 20, "Tarn": 185}.items():
        ward.wound(name, left)
    ward.run_for(60)
    targets = [each.target for each in ward.heals()]
    assert (targets[0], set(targets)) == ("Pell", {"Pell", "Orla"})
    assert min(ward.health("Orla"), ward.health("Pell")) >= 0.8 * FULL
    assert ward.account("orla")["play"] == {"duty": None, "action": None, "problem": None, "waiting": None}


def test_the_table_sets_the_threshold_and_leaves_the_fellows_out(ward):
    ward.begin('{ below = "90%", others = "none" }')
    ward.wound("Orla", 250)
    ward.wound("Pell", 20)
    ward.run_for(20)
    assert {each.target for each in ward.heals()} == {"Orla"}
    assert not ward.world.character("Orla").player.panel_open


@pytest.mark.parametrize("ward", [{}, {"faults": Faults(loss=0.1)}], indirect=True)
def test_two_healers_never_treat_one_patient_at_once(ward):
    ward.begin(others={"Wyn": {"build": "healer"}})
    healers = [ward.world.character(name).player for name in ("Orla", "Wyn")]
    seen = set()

    def patients():
        casts = [each.cast for each in healers if each.cast and each.cast.spell.line == "heal"]
        seen.add(tuple(sorted(cast.target.name for cast in casts)))

    ward.always.append(patients)
    for wounded in (PATIENTS, ["Pell"], PATIENTS):
        for name in wounded:
            ward.wound(name, 20)
        ward.run_until(lambda: min(map(ward.health, PATIENTS)) >= 0.8 * FULL, within=120)
    assert {each for each in seen if len(each) == 2} == {PATIENTS}


def test_a_heal_starts_as_soon_as_the_buff_in_hand_has_ended(ward):
    ward.begin(more="buff = true")
    orla = ward.world.character("Orla").player
    for _ in range(3):
        ward.run_until(lambda: orla.cast and orla.cast.spell.kind == "enchant", within=60)
        ward.wound("Pell", 170)
        ward.run_until(lambda: not orla.cast and not orla.occupied)
        ward.run_until(lambda: orla.cast, within=0.1)
        assert (orla.cast.spell.line, orla.cast.target.name) == ("heal", "Pell")


def test_the_other_healer_takes_over_from_one_who_dies(ward):
    ward.begin(others={"Wyn": {"build": "healer"}})
    ward.wound("Pell", 20)
    ward.run_until(lambda: any(each.cast for each in ward.world.players.values()))
    [first] = (each.name for each in ward.world.players.values() if each.cast)
    ward.operator.kill(first)
    ward.run_until(ward.heals, within=CLAIM_TIMEOUT)
    assert ward.heals()[0].caster != first


def test_a_guest_is_healed_after_the_healers_relog_and_nobody_after_a_halt(ward):
    ward.add("orla", "Orla", level=100, build="healer")
    ward.add("me", "My Main", level=100, build="soldier")
    ward.operator = ward.server.operator
    ward.start(
        '[accounts.orla]\nheal = true\n[fellowships.red]\nmembers = ["orla"]\nmin_members = 1\n'
        'guests = ["My Main"]\ninvite_guests = "online"'
    )
    ward.run_until_ready()
    ward.operator.log_off("Orla")
    ward.run_for(30)
    ward.person("[accounts.me]\noptions = { FellowshipAutoAcceptRequests = true }")
    ward.run_until(lambda: ward.seated().get("red") == ("orla", {"orla", "me"}), within=60)
    ward.wound("My Main", 10)
    ward.run_for(30)
    assert {each.target for each in ward.heals()} == {"My Main"}

    ward.must("halt", target="orla")
    ward.run_for(1)
    before = ward.heals()
    ward.wound("My Main", 10)
    ward.run_for(10)
    assert (ward.heals(), ward.world.character("Orla").player.panel_open) == (before, False)


def test_it_recharges_for_a_heal_and_again_afterwards(ward):
    ward.begin(build="mage")
    ward.wound("Orla", 40, "mana")
    ward.wound("Pell", 20)
    ward.run_for(60)
    casts = len(ward.world.cast_log)
    assert ward.health("Pell") >= 0.8 * FULL
    assert ward.world.character("Orla").vitals.mana >= 2 * 70
    ward.run_for(60)
    assert len(ward.world.cast_log) == casts


def test_it_drinks_the_weakest_potion_that_will_do_and_no_other_kind(ward):
    names = ("Potion of Healing", "Health Elixir", "Stamina Elixir")
    ward.begin('{ below = "95%" }', items=dict.fromkeys(names, 5))
    ward.wound("Orla", FULL - 65 - 20)
    ward.run_for(10)
    assert (ward.health("Orla"), [*map(ward.carried, names)]) == (FULL, [4, 4, 5])


def test_a_kit_heals_a_fellow_beside_it_and_it_says_why_not_one_further_off(ward):
    ward.begin(build="soldier")
    here = ward.world.character("Orla").position
    ward.operator.teleport("Tarn", shifted(here, 20, 0, 0))
    ward.operator.teleport("Pell", shifted(here, 3, 0, 0))
    ward.run_for(5)
    ward.wound("Tarn", 20)
    ward.wound("Pell", 170)
    ward.run_for(60)
    assert (ward.health("Pell") >= 0.8 * FULL, ward.health("Tarn")) == (True, 20)
    assert ward.problem() == "cannot heal Tarn: knows no Heal spell for others; a kit reaches 5 m"


def test_without_components_it_says_so_until_it_has_some(ward):
    ward.begin(build="mage")
    ward.operator.take("Orla", "Prismatic Taper")
    ward.wound("Pell", 20)
    ward.run_for(10)
    assert ward.problem() == "cannot heal Pell: no Prismatic Tapers; Healing is not trained"
    assert not ward.world.cast_log
    ward.operator.give("Orla", "Prismatic Taper", 50)
    ward.run_for(30)
    assert (ward.health("Pell") >= 0.8 * FULL, ward.problem()) == (True, None)


def test_the_dead_and_those_out_of_view_are_no_patients(ward):
    ward.begin()
    ward.operator.teleport("Tarn", shifted(ward.world.character("Orla").position, 2000, 0, 0))
    ward.run_for(30)
    ward.wound("Tarn", 20)
    ward.operator.kill("Pell")
    ward.run_for(2)
    assert (list(ward.world.cast_log), ward.problem()) == ([], None)


def test_an_idle_healer_casts_as_soon_as_it_hears_of_a_wound(ward):
    ward.begin()
    healer = ward.world.character("Orla").player
    ward.wound("Pell", 170)
    ward.run_for(30)
    # A scratch has the arbiter choose, which it then need not do again for a while.
    ward.wound("Tarn", FULL - 1)
    ward.run_for(0.02)
    assert not healer.busy
    ward.wound("Tarn", 20)
    assert ward.run_until(lambda: healer.cast) < 0.02
